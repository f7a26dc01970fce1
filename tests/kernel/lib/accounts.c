// SPDX-License-Identifier: GPL-2.0
/* Ways to hold less than all of root's power. */
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "accounts.h"

void become_user_with(int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};

	sets[CAP_TO_INDEX(capability)].permitted = CAP_TO_MASK(capability);
	sets[CAP_TO_INDEX(capability)].effective = CAP_TO_MASK(capability);
	MUST(or_errno(prctl(PR_SET_KEEPCAPS, 1)));
	become_ordinary_user();
	MUST(or_errno(syscall(SYS_capset, &header, sets)));
}

void act_as(uid_t account)
{
	MUST(or_errno(setresuid(0, 0, 0)));
	MUST(or_errno(setresuid(account, account, 0)));
}

/* The copy has no name, so no set-uid file is ever left behind. */
static int copy_cat(mode_t mode)
{
	const int original = MUST(or_errno(open("/bin/cat", O_RDONLY)));
	const int copy = MUST(or_errno(open("/tmp", O_TMPFILE | O_WRONLY, 0700)));
	char path[32];
	int program;

	while (MUST(or_errno(sendfile(copy, original, NULL, 1 << 20))))
		;
	MUST(or_errno(fchown(copy, OTHER_ACCOUNT, OTHER_ACCOUNT)));
	MUST(or_errno(fchmod(copy, mode)));
	snprintf(path, sizeof(path), "/proc/self/fd/%d", copy);
	program = MUST(or_errno(open(path, O_RDONLY)));
	close(copy);
	close(original);
	return program;
}

pid_t spawn_cat(bool set_uid, int *input)
{
	const int program = copy_cat(set_uid ? 04755 : 0755);
	char *const arguments[] = { "cat", NULL };
	int ends[2];
	pid_t child;
	char go;

	become_ordinary_user();
	MUST(or_errno(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)));
	child = MUST(or_errno(fork()));
	if (!child) {
		close(ends[0]);
		dup2(ends[1], STDIN_FILENO);
		dup2(ends[1], STDOUT_FILENO);
		if (read(STDIN_FILENO, &go, 1) == 1)
			fexecve(program, arguments, arguments + 1);
		fail("cannot run cat: %m");
	}
	close(ends[1]);
	*input = ends[0];
	return child;
}

void exec_cat(int input)
{
	char echo;

	if (write(input, "ab", 2) != 2 || read(input, &echo, 1) != 1)
		fail("cat does not answer");
}
