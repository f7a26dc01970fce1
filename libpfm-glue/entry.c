// SPDX-License-Identifier: MIT
/*
 * Chooses the way into perfmon.  System calls are cheaper, but valgrind warns of them, and the only
 * way to learn what a seccomp filter does with one is to risk being killed.  So both get ioctls.
 */
#include "entry.h"

#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Numbers up to here belong to other system calls, whatever a file says. */
#define LAST_FOREIGN_CALL 547

enum wish {
	WISH_NONE,
	WISH_SYSCALL,
	WISH_IOCTL,
	WISH_BAD
};

/* It leaves ENTRY_UNKNOWN once, and after that can only become ENTRY_IOCTL. */
atomic_int pfg_entry;

static enum wish users_wish(void)
{
	const char *const text = secure_getenv(ENTRY_VARIABLE);

	if (!text || !*text)
		return WISH_NONE;
	if (!strcmp(text, "syscall"))
		return WISH_SYSCALL;
	return !strcmp(text, "ioctl") ? WISH_IOCTL : WISH_BAD;
}

static bool is_filtered(void)
{
	const int mode = prctl(PR_GET_SECCOMP, 0, 0, 0, 0);

	/* EINVAL is a kernel without seccomp.  Any other failure is a filter's doing. */
	return mode > 0 || (mode < 0 && errno != EINVAL);
}

/* What stands in the way of system calls; NULL if nothing does. */
static const char *obstacle(void)
{
	if (pfg_under_valgrind())
		return "valgrind";
	return is_filtered() ? "a seccomp filter" : NULL;
}

/* ENTRY_UNKNOWN, with errno, if a lack of descriptors or memory hides the answer for now. */
static int read_first_number(void)
{
	uint64_t number;
	char text[16];

	if (pfg_read_text(PFG_SYSFS "syscall", text, sizeof(text)))
		return errno == ENOENT || errno == ENOTDIR ? ENTRY_NONE : ENTRY_UNKNOWN;
	if (!pfg_parse_number(text, &number) || number <= LAST_FOREIGN_CALL || number > INT16_MAX)
		return ENTRY_NONE;
	return number;
}

/*
 * Returns a call number or ENTRY_IOCTL; otherwise ENTRY_NONE, with errno.  It is asked again for
 * each new context, since a program can take on a filter at any time.
 */
int pfg_choose_entry(void)
{
	int known = atomic_load(&pfg_entry);
	int entry = known == ENTRY_UNKNOWN ? read_first_number() : known;
	const enum wish wish = users_wish();

	if (entry == ENTRY_UNKNOWN)
		return ENTRY_NONE;
	if (entry != ENTRY_NONE && wish == WISH_BAD) {
		errno = EINVAL;
		return ENTRY_NONE;
	}
	if (entry > 0 && (wish == WISH_IOCTL || (wish == WISH_NONE && obstacle()))) {
		entry = ENTRY_IOCTL;
		atomic_store(&pfg_entry, entry);
	} else if (known == ENTRY_UNKNOWN) {
		atomic_compare_exchange_strong(&pfg_entry, &known, entry);
	}
	if (entry == ENTRY_NONE)
		errno = ENOSYS;
	return entry;
}

static bool explain_device(int code, const char *action, struct pfg_error *error)
{
	const char *const cause = users_wish() == WISH_IOCTL ? NULL : obstacle();
	const int device = pfg_open_device();

	if (device >= 0)
		close(device);
	if (device >= 0 || errno != code || (code != ENOSYS && code != EACCES && code != EPERM))
		return false;
	pfg_describe(error, code, "%s: " PFM_DEVICE " is needed under %s, but %s", action,
		     cause ? cause : ENTRY_VARIABLE "=ioctl",
		     code == ENOSYS ? "is missing" : "may not be opened");
	pfg_append(error, "; %s, and pass it to a container (--device " PFM_DEVICE ")",
		   "install perfmon's udev rule");
	if (cause && !pfg_under_valgrind())
		pfg_append(error, "; if the filter allows perfmon's system calls, set %s",
			   ENTRY_VARIABLE "=syscall");
	return true;
}

/* Describes a failure to create a context, if the call never reached perfmon. */
bool pfg_explain_entry(int code, const char *action, struct pfg_error *error)
{
	const int entry = atomic_load(&pfg_entry);

	if (code == ENOSYS && entry == ENTRY_NONE) {
		pfg_describe(error, code, "%s: this kernel has no perfmon (%s); %s", action,
			     "there is no " PFG_SYSFS "syscall",
			     "boot one built with CONFIG_PERFMON");
		return true;
	}
	if (code == EINVAL && users_wish() == WISH_BAD) {
		pfg_describe(error, code, "%s: %s is '%s'; it can be syscall or ioctl", action,
			     ENTRY_VARIABLE, secure_getenv(ENTRY_VARIABLE));
		return true;
	}
	return entry == ENTRY_IOCTL && explain_device(code, action, error);
}
