// SPDX-License-Identifier: MIT
#include "base/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define COMMAND_MAX 200
#define TASK_FLAG_EXITING 0x4

static char *read_sized(pid_t tid, const char *name, size_t *size)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", tid, name);
	return read_file(path, size);
}

char *procfs_read(pid_t tid, const char *name)
{
	return read_sized(tid, name, NULL);
}

char *procfs_maps(pid_t pid)
{
	char *maps = procfs_read(pid, "maps");
	pid_t *threads;

	if (!maps || *maps)
		return maps;
	/* A leader that has exited shows none, though its threads run on. */
	threads = procfs_list(pid);
	if (threads[0] && threads[1]) {
		free(maps);
		maps = procfs_read(threads[1], "maps");
	}
	free(threads);
	return maps;
}

char *procfs_mapped_file(pid_t pid, uint64_t address)
{
	char *const path = format_string("/proc/%d/map_files", pid);
	DIR *const directory = opendir(path);
	const struct dirent *entry;
	char *found = NULL, *rest;

	while (directory && !found && (entry = readdir(directory)))
		if (strtoull(entry->d_name, &rest, 16) <= address && *rest == '-' &&
		    address < strtoull(rest + 1, NULL, 16))
			found = format_string("%s/%s", path, entry->d_name);
	if (directory)
		closedir(directory);
	free(path);
	return found;
}

pid_t *procfs_list(pid_t pid)
{
	char *const path = pid ? format_string("/proc/%d/task", pid) : format_string("/proc");
	DIR *const directory = opendir(path);
	const struct dirent *entry;
	pid_t *ids = NULL;
	size_t count = 0;

	while (directory && (entry = readdir(directory))) {
		const pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);

		if (id > 0)
			*APPEND(ids, count) = id;
	}
	if (directory)
		closedir(directory);
	free(path);
	return grow(ids, count, sizeof(*ids));
}

pid_t procfs_last_pid(void)
{
	char *const line = read_file("/proc/loadavg", NULL);
	const char *const field = line ? strrchr(line, ' ') : NULL;
	const pid_t pid = field ? (pid_t)strtol(field, NULL, 10) : 0;

	free(line);
	return pid;
}

pid_t procfs_status(pid_t tid, const char *field)
{
	char *const status = procfs_read(tid, "status");
	char *const label = format_string("\n%s:", field);
	const char *const line = status ? strstr(status, label) : NULL;
	const pid_t value = line ? (pid_t)strtol(line + strlen(label), NULL, 10) : 0;

	free(label);
	free(status);
	return value;
}

bool procfs_alive(pid_t tid)
{
	char *const stat = procfs_read(tid, "stat");
	const char *field = stat ? strrchr(stat, ')') : NULL;
	bool alive;

	if (!stat)
		return errno != ENOENT && errno != ESRCH;
	/* The flags are the seventh field after the name. */
	for (int i = 0; field && i < 7; i++)
		field = strchr(field + 1, ' ');
	alive = field && !(strtoul(field, NULL, 10) & TASK_FLAG_EXITING);
	free(stat);
	return alive;
}

pid_t *procfs_children(pid_t pid)
{
	pid_t *const ids = procfs_list(0);
	size_t count = 0;

	for (const pid_t *next = ids; *next; next++)
		if (*next != getpid() && procfs_status(*next, "PPid") == pid && procfs_alive(*next))
			ids[count++] = *next;
	ids[count] = 0;
	return ids;
}

const char *command_label(const char *command)
{
	char start[COMMAND_MAX];

	if (strnlen(command, COMMAND_MAX) < COMMAND_MAX)
		return intern(command);
	snprintf(start, sizeof(start), "%.*s...", COMMAND_MAX - 4, command);
	return intern(start);
}

const char *procfs_command(pid_t tid, bool with_arguments)
{
	size_t size = 0;
	char *const words = read_sized(tid, "cmdline", &size);
	const char *command;

	if (!words)
		return intern("");
	for (size_t i = 0; with_arguments && i + 1 < size; i++)
		if (!words[i])
			words[i] = ' ';
	command = with_arguments ? command_label(words) : intern(words);
	free(words);
	return command;
}

size_t procfs_own_command_size(void)
{
	size_t size = 0;

	free(read_file("/proc/self/cmdline", &size));
	return size;
}

uint64_t read_setting(const char *path)
{
	char *const text = read_file(path, NULL);
	const uint64_t number = text ? strtoull(text, NULL, 10) : 0;

	free(text);
	return number;
}

void online_cpus(bool cpus[MAX_CPUS])
{
	static const char path[] = "/sys/devices/system/cpu/online";
	char *const list = read_file(path, NULL);
	struct error error;
	bool valid;

	if (!list)
		die("cannot read %s: %s", path, strerror(errno));
	valid = parse_cpu_list(list, cpus, &error);
	free(list);
	if (!valid)
		die("%s: %s", path, error.text);
}
