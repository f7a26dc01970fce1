/* SPDX-License-Identifier: MIT */
/* What each process has mapped, as of the last record that was applied. */
#ifndef PFMON_SPACES_H
#define PFMON_SPACES_H

#include "symbols/code.h"

struct mapping {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	struct module *module;
};

struct space {
	const char *program;
	struct mapping *mappings; /* in order, and apart */
	size_t count;
};

struct spaces {
	struct table by_pid;
	struct table leaderless; /* pid to whether the whole process is known to be gone */
};

struct space *spaces_get(struct spaces *spaces, pid_t pid);
const struct space *spaces_find(const struct spaces *spaces, pid_t pid);
void spaces_fork(struct spaces *spaces, pid_t parent, pid_t child);
void spaces_exec(struct spaces *spaces, pid_t pid);
/* Learns a running process from /proc. */
void spaces_read(struct spaces *spaces, struct code *code, pid_t pid);

/*
 * Threads can outlive their leader, so its exit only makes the process worth watching.  One that
 * spaces_probe() finds gone has no samples to come after the next drain, and spaces_sweep() then
 * forgets it.
 */
void spaces_leader_exit(struct spaces *spaces, pid_t pid);
void spaces_probe(struct spaces *spaces);
void spaces_sweep(struct spaces *spaces);
void spaces_free(struct spaces *spaces);

/* The new mapping replaces whatever it overlaps. */
void space_map(struct space *space, const struct mapping *mapping);
const struct mapping *space_lookup(const struct space *space, uint64_t address);

#endif
