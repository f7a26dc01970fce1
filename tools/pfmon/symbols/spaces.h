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
	size_t other_users; /* a child shares its parent's, until either changes it */
};

struct spaces {
	struct table by_pid;
	struct table gone; /* the same, from a probe until the sweep; the above comes first */
	size_t nr_survivors; /* of the last probe */
};

/* One that is the process's alone, and may be changed. */
struct space *spaces_get(struct spaces *spaces, pid_t pid);
const struct space *spaces_find(const struct spaces *spaces, pid_t pid);
void spaces_fork(struct spaces *spaces, pid_t parent, pid_t child);
void spaces_exec(struct spaces *spaces, pid_t pid);
/* Learns a running process from /proc. */
void spaces_read(struct spaces *spaces, struct code *code, pid_t pid);

/*
 * No record tells that a process has gone: threads can outlive their leader, and a child that is
 * not followed has a record of its birth alone.  So spaces_probe() asks after all of them, whenever
 * their number has doubled.  One that it finds gone has no samples to come after the next drain,
 * and spaces_sweep() then forgets it.
 */
void spaces_probe(struct spaces *spaces);
void spaces_sweep(struct spaces *spaces);
void spaces_free(struct spaces *spaces);

/* The new mapping replaces whatever it overlaps. */
void space_map(struct space *space, const struct mapping *mapping);
const struct mapping *space_lookup(const struct space *space, uint64_t address);

#endif
