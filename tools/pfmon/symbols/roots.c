// SPDX-License-Identifier: MIT
#include "symbols/roots.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

struct links {
	char directory[48];
	char mounts[48];
};

static bool identify(struct root *root, struct links *links, pid_t pid)
{
	struct stat status;

	snprintf(links->directory, sizeof(links->directory), "/proc/%d/root", pid);
	snprintf(links->mounts, sizeof(links->mounts), "/proc/%d/ns/mnt", pid);
	if (stat(links->directory, &status))
		return false;
	*root = (struct root){ .fd = -1,
			       .mounts_fd = -1,
			       .device = status.st_dev,
			       .inode = status.st_ino,
			       .witness = pid };
	root->mounts = stat(links->mounts, &status) ? 0 : status.st_ino;
	return true;
}

/* A chroot among our own mounts needs no descriptor, which would make its file system busy. */
static bool reach_by_name(struct root *root, const struct links *links)
{
	char path[PATH_MAX] = "";
	struct stat status;

	if (readlink(links->directory, path, sizeof(path) - 1) < 0 || stat(path, &status) ||
	    status.st_dev != root->device || status.st_ino != root->inode)
		return false;
	root->path = intern(path);
	return true;
}

static bool hold(struct root *root, const struct links *links)
{
	char path[32];

	root->fd = open(links->directory, O_PATH | O_CLOEXEC);
	if (root->fd < 0)
		return false;
	root->mounts_fd = open(links->mounts, O_RDONLY | O_CLOEXEC);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", root->fd);
	root->path = intern(path);
	return true;
}

static void release(const struct root *root)
{
	if (root->fd >= 0)
		close(root->fd);
	if (root->mounts_fd >= 0)
		close(root->mounts_fd);
}

static bool is_same(const struct root *a, const struct root *b)
{
	return a->device == b->device && a->inode == b->inode && a->mounts == b->mounts;
}

const char *roots_find(struct roots *roots, pid_t pid)
{
	struct links links;
	struct root found;

	if (!roots->own.inode)
		identify(&roots->own, &links, getpid());
	if (!identify(&found, &links, pid))
		return NULL;
	if (is_same(&found, &roots->own))
		return "";
	for (struct root *known = roots->others; known < roots->others + roots->count; known++) {
		if (is_same(&found, known)) {
			known->witness = pid;
			known->deserted = false;
			return known->path;
		}
	}
	if (roots->count == MAX_ROOTS)
		return NULL;
	if (!(found.mounts == roots->own.mounts && reach_by_name(&found, &links)) &&
	    !hold(&found, &links))
		return NULL;
	roots->others[roots->count++] = found;
	return found.path;
}

void roots_keep(struct roots *roots, const char *path)
{
	for (size_t i = 0; i < roots->count; i++)
		roots->others[i].kept |= roots->others[i].path == path;
}

void roots_probe(struct roots *roots)
{
	for (struct root *root = roots->others; root < roots->others + roots->count; root++)
		root->deserted = !root->kept && kill(root->witness, 0) && errno == ESRCH;
}

void roots_sweep(struct roots *roots)
{
	for (size_t i = roots->count; i--;) {
		if (roots->others[i].deserted && !roots->others[i].kept) {
			release(&roots->others[i]);
			roots->others[i] = roots->others[--roots->count];
		}
	}
}

void roots_free(struct roots *roots)
{
	for (size_t i = 0; i < roots->count; i++)
		release(&roots->others[i]);
}
