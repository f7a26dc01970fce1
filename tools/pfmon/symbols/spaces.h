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
	/* If not NULL, a file that the memory has replaced, and whose code it may hold. */
	struct module *beneath;
	uint64_t beneath_base; /* the address of that file's offset 0 */
};

struct space {
	const char *program;
	const struct module *executable; /* NULL if unknown */
	bool just_executed; /* the next mapping is the executable's */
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
/* The same for one that the process has just made, which may hold a copy of what it replaces. */
void space_add(struct space *space, struct mapping mapping);
struct mapping *space_lookup(const struct space *space, uint64_t address);
/* Decides whether a mapping is a copy of the file beneath, now that @pid has run @address in it. */
void space_settle(const struct space *space, struct code *code, struct mapping *mapping, pid_t pid,
		  uint64_t address);

#endif
