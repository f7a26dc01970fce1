// SPDX-License-Identifier: MIT
/*
 * The guest's view of files.  The root stays the initramfs, which holds /rig, and each top-level
 * entry of the host is bound into it.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "init.h"

#define HOST_ROOT "/job/host"
#define SHARE_OPTIONS "trans=virtio,version=9p2000.L,msize=262144,cache=loose"

static void make_directory(const char *path)
{
	if (access(path, F_OK) && mkdir(path, 0755))
		die("create %s", path);
}

static void mount_at(const char *path, const char *source, const char *type, unsigned long flags,
		     const char *options)
{
	make_directory(path);
	if (mount(source, path, type, flags, options))
		die("mount %s on %s", source, path);
}

static void make_link(const char *path, const char *target)
{
	if (symlink(target, path))
		die("create %s", path);
}

void mount_kernel_filesystems(void)
{
	mount_at("/dev", "dev", "devtmpfs", 0, NULL);
	mount_at("/dev/pts", "devpts", "devpts", 0, "ptmxmode=666");
	mount_at("/dev/shm", "shm", "tmpfs", 0, NULL);
	mount_at("/proc", "proc", "proc", 0, NULL);
	mount_at("/sys", "sys", "sysfs", 0, NULL);
	mount_at("/sys/kernel/debug", "debug", "debugfs", 0, NULL);
	mount_at("/sys/fs/cgroup", "cgroup", "cgroup2", 0, NULL);
	mount_at("/tmp", "tmp", "tmpfs", 0, NULL);
	mount_at("/run", "run", "tmpfs", 0, "mode=755");
	make_directory("/rig");

	/* As the udev rule does.  A kernel without perfmon has no such device. */
	if (chmod("/dev/perfmon", 0666) && errno != ENOENT)
		die("open /dev/perfmon to all");

	make_link("/dev/fd", "/proc/self/fd");
	make_link("/dev/stdin", "fd/0");
	make_link("/dev/stdout", "fd/1");
	make_link("/dev/stderr", "fd/2");
}

static bool belongs_to_guest(const char *name)
{
	static const char *const names[] = {
		".", "..", "dev", "init", "job", "proc", "rig", "run", "sys", "tmp",
	};

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
		if (!strcmp(name, names[i]))
			return true;
	}
	return false;
}

/* The current directory is the host's root. */
static void show_host_entry(const char *name)
{
	char path[NAME_MAX + 2], target[PATH_MAX] = "";
	struct stat status;

	/* What the host's user cannot see, the guest does not need. */
	if (belongs_to_guest(name) || lstat(name, &status))
		return;
	snprintf(path, sizeof(path), "/%s", name);
	if (S_ISLNK(status.st_mode)) {
		if (readlink(name, target, sizeof(target) - 1) < 0)
			die("read the link %s", path);
		make_link(path, target);
	} else if (S_ISDIR(status.st_mode) || S_ISREG(status.st_mode)) {
		if (S_ISREG(status.st_mode) && mknod(path, S_IFREG, 0))
			die("create %s", path);
		mount_at(path, name, NULL, MS_BIND, NULL);
	}
}

static bool may_search(const struct job *job, const char *path)
{
	struct stat status;

	if (stat(path, &status))
		die("examine %s", path);
	if (!job->uid || status.st_uid == job->uid)
		return true;
	return status.st_mode & (status.st_gid == job->gid ? S_IXGRP : S_IXOTH);
}

/*
 * Creates the directories above @path where the guest's own file systems hide the host's, and
 * covers one that the job's user could not pass, such as /root, with an empty one.
 */
static void clear_way_to(const struct job *job, const char *path)
{
	char above[PATH_MAX];

	for (const char *end = strchr(path + 1, '/'); end; end = strchr(end + 1, '/')) {
		snprintf(above, sizeof(above), "%.*s", (int)(end - path), path);
		make_directory(above);
		if (!may_search(job, above))
			mount_at(above, "way", "tmpfs", 0, "mode=755");
	}
}

void mount_host(const struct job *job)
{
	const struct dirent *entry;
	DIR *root;

	mount_at(HOST_ROOT, "root", "9p", MS_RDONLY, SHARE_OPTIONS);
	root = opendir(HOST_ROOT);
	if (!root || chdir(HOST_ROOT))
		die("read the host's root directory");
	while ((entry = readdir(root)))
		show_host_entry(entry->d_name);
	closedir(root);

	if (strcmp(job->checkout, job->cwd)) {
		clear_way_to(job, job->checkout);
		mount_at(job->checkout, "checkout", "9p", MS_RDONLY, SHARE_OPTIONS);
	}
	clear_way_to(job, job->cwd);
	mount_at(job->cwd, "cwd", "9p", 0, SHARE_OPTIONS);
	if (chdir(job->cwd))
		die("enter %s", job->cwd);
}
