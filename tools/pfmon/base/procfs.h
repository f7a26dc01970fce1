/* SPDX-License-Identifier: MIT */
/* What /proc and /sys say about tasks and CPUs. */
#ifndef PFMON_PROCFS_H
#define PFMON_PROCFS_H

#include <sys/types.h>

#include "base/numbers.h"

/* The caller frees what these return.  NULL if it cannot be read. */
char *procfs_read(pid_t tid, const char *name);
char *procfs_maps(pid_t pid);
/* A name for the file that is mapped at @address, deleted or not, which only root can open. */
char *procfs_mapped_file(pid_t pid, uint64_t address);
/* The threads of @pid, or all processes for 0, ending with 0. */
pid_t *procfs_list(pid_t pid);
/* Likewise the living children of @pid, other than pfmon. */
pid_t *procfs_children(pid_t pid);

/* The id that the newest task got; 0 if unknown. */
pid_t procfs_last_pid(void);
/* A number in the task's status file, such as "Tgid"; 0 if there is none. */
pid_t procfs_status(pid_t tid, const char *field);
/* False only if the thread is known to be gone, or to have begun its exit. */
bool procfs_alive(pid_t tid);
/* The task's first argument, or all of them.  Interned, and never NULL. */
const char *procfs_command(pid_t tid, bool with_arguments);
/* A command line, cut as the above cuts it.  Interned. */
const char *command_label(const char *command);
/* The bytes of pfmon's own arguments; 0 if unknown. */
size_t procfs_own_command_size(void);

/* The number in a file of sysfs or sysctl; 0 if there is none. */
uint64_t read_setting(const char *path);
void online_cpus(bool cpus[MAX_CPUS]);

#endif
