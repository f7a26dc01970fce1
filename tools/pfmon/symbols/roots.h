/* SPDX-License-Identifier: MIT */
/* The root directories of processes in containers and chroots, kept for after they have gone. */
#ifndef PFMON_ROOTS_H
#define PFMON_ROOTS_H

#include <sys/stat.h>

#include "base/util.h"

/* Each takes two descriptors. */
#define MAX_ROOTS 64

struct root {
	const char *path; /* interned */
	int fd; /* -1 if an ordinary path leads there */
	int mounts_fd; /* without its namespace, it would lose what is mounted within */
	dev_t device;
	ino_t inode;
	ino_t mounts;
	pid_t witness; /* the latest process that was seen in it */
	bool deserted; /* that one has gone */
	bool kept;
};

struct roots {
	struct root own;
	struct root others[MAX_ROOTS];
	size_t count;
};

/* What to put before a path of @pid's.  Empty if its root is ours, NULL if it cannot be had. */
const char *roots_find(struct roots *roots, pid_t pid);
/* Makes such a path last until roots_free(). */
void roots_keep(struct roots *roots, const char *path);
/* An open root holds its mounts.  So the others are let go as spaces are: see spaces_probe(). */
void roots_probe(struct roots *roots);
void roots_sweep(struct roots *roots);
void roots_free(struct roots *roots);

#endif
