/* SPDX-License-Identifier: MIT */
/* The root directories of processes in containers and chroots, kept for after they have gone. */
#ifndef PFMON_ROOTS_H
#define PFMON_ROOTS_H

#include <sys/stat.h>

#include "base/util.h"

/* Each takes two descriptors. */
#define MAX_ROOTS 64

struct root {
	char path[32]; /* leads there for as long as pfmon runs */
	int fd;
	int mounts_fd; /* without its namespace, it would lose what is mounted within */
	dev_t device;
	ino_t inode;
	ino_t mounts;
};

struct roots {
	struct root own;
	struct root others[MAX_ROOTS];
	size_t count;
};

/* What to put before a path of @pid's.  Empty if its root is ours, or cannot be had. */
const char *roots_find(struct roots *roots, pid_t pid);
void roots_free(struct roots *roots);

#endif
