/* SPDX-License-Identifier: MIT */
#ifndef RIG_INIT_H
#define RIG_INIT_H

#include <stdbool.h>
#include <sys/types.h>

/* What tests/rig/vm asks for.  It leaves one file per field in /job. */
struct job {
	char **argv;
	char **env;
	const char *checkout;
	const char *cwd;
	uid_t uid;
	gid_t gid;
	/* The size of the user's terminal, or 0 if the command gets pipes. */
	unsigned short rows, columns;
};

/* Names the step and errno on the console, and stops the machine without a status. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

void mount_kernel_filesystems(void);
void mount_host(const struct job *job);

/* Returns once the host has all of the command's output, with a status like the shell's. */
int run_command(const struct job *job);

/* The virtio serial ports, as tests/rig/vm numbers them. */
enum port {
	PORT_STDIN = 1,
	PORT_STDOUT,
	PORT_STDERR,
	PORT_VERDICT
};

int open_port(enum port port);
bool copy_stream(int from, int to);

#endif
