// SPDX-License-Identifier: MIT
#include "symbols/roots.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* With @keep, it also opens the two. */
static bool identify(struct root *root, const char *process, bool keep)
{
	char directory[48], mounts[48];
	struct stat status;

	snprintf(directory, sizeof(directory), "/proc/%s/root", process);
	snprintf(mounts, sizeof(mounts), "/proc/%s/ns/mnt", process);
	if (stat(directory, &status))
		return false;
	root->device = status.st_dev;
	root->inode = status.st_ino;
	root->mounts = stat(mounts, &status) ? 0 : status.st_ino;
	if (!keep)
		return true;
	root->fd = open(directory, O_PATH | O_CLOEXEC);
	if (root->fd < 0)
		return false;
	root->mounts_fd = open(mounts, O_RDONLY | O_CLOEXEC);
	snprintf(root->path, sizeof(root->path), "/proc/self/fd/%d", root->fd);
	return true;
}

static bool is_same(const struct root *a, const struct root *b)
{
	return a->device == b->device && a->inode == b->inode && a->mounts == b->mounts;
}

const char *roots_find(struct roots *roots, pid_t pid)
{
	struct root found;
	char process[16];

	snprintf(process, sizeof(process), "%d", pid);
	if (!roots->own.inode)
		identify(&roots->own, "self", false);
	if (!identify(&found, process, false) || is_same(&found, &roots->own))
		return "";
	for (size_t i = 0; i < roots->count; i++)
		if (is_same(&found, &roots->others[i]))
			return roots->others[i].path;
	if (roots->count == MAX_ROOTS || !identify(&roots->others[roots->count], process, true))
		return "";
	return roots->others[roots->count++].path;
}

void roots_free(struct roots *roots)
{
	for (size_t i = 0; i < roots->count; i++) {
		close(roots->others[i].fd);
		if (roots->others[i].mounts_fd >= 0)
			close(roots->others[i].mounts_fd);
	}
}
