/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Threads and processes to monitor, whose user-level instructions and page faults are known from
 * birth to exit.  A member rests until it gets an order.  A script needs no orders: it is a graph
 * of acts, which any number of threads can play at once.
 *
 * All share the caller's descriptors.  There is one crew at a time, and it dies with the caller.
 */
#ifndef PERFMON_CREW_H
#define PERFMON_CREW_H

#include <sched.h>

#include "events.h"
#include "worker.h"

#define MAX_MEMBERS 9
#define CREW_FRAMES 3

/* From one rest to the next, from birth to the first, and from the last to the exit. */
#define ORDER_INSTRUCTIONS(spin) (3 * ACT_LENGTH + SPIN_LENGTH * (__u64)(spin))
#define ORDER_BRANCHES(spin) (3 * ACT_BRANCHES + (__u64)(spin))
#define BIRTH_INSTRUCTIONS (2 * ACT_LENGTH)
#define END_INSTRUCTIONS ACT_LENGTH
/* The whole life of a thread that plays a new_life(). */
#define LIFE_INSTRUCTIONS(spin) (ACT_LENGTH + SPIN_LENGTH * (__u64)(spin))
/* A new process has yet to map the code and the members. */
#define FORK_FAULTS 2

/* The flags of clone(). */
#define NEW_THREAD (CLONE_FILES | CLONE_VM | CLONE_SIGHAND | CLONE_THREAD)
#define NEW_FORK (CLONE_FILES | SIGCHLD)
#define NEW_VFORK (CLONE_FILES | CLONE_VM | CLONE_VFORK | SIGCHLD)

/* Read so many pages, spin, make a system call, and go on to another act.  acts.S knows this. */
struct act {
	__u64 times; /* that it has been begun */
	__u64 limit;
	__u64 pages;
	const void *address;
	__u64 spin;
	long number;
	long args[6];
	long result;
	struct act *next;
	struct act *last; /* in place of next, once times has reached limit */
	struct act *child; /* for the task that the call creates */
	long childless;
};

struct member {
	struct act order, report, rest;
	pid_t tid; /* 0 if there is no such member */
	pid_t pid;
	__u32 bed, held; /* futexes */
	bool resting;
};

/* Places in the code, and the return addresses that every call chain has. */
extern const char act_begin[], act_touch[], act_spin[], act_return[], act_end[];
extern const __u64 crew_frames[CREW_FRAMES];

/* Plays from that act on, with the frame pointer set. */
void __noreturn play_with_frames(struct act *act, const void *frames);

/* The first member: a child of the caller. */
struct member *crew_found(int cpu);
/* Kills them all.  It does nothing if there is no crew. */
void crew_dismiss(void);

/* The member's next order, for the caller to fill in.  As it is, it does no work. */
struct act *crew_order(struct member *member);
void crew_release(struct member *member);
bool crew_rests(struct member *member);
void crew_wait(struct member *member);

/* These give an order, and return once it has been carried out. */
void crew_run(struct member *member, __u64 spin);
void crew_touch(struct member *member, __u64 pages);
long crew_call(struct member *member, long number, long first, long second, long third);
/* With NEW_VFORK, the parent rests only after the child's exit. */
struct member *crew_spawn(struct member *parent, long flags);
void crew_exit(struct member *member);
/* The member makes the load itself. */
int crew_load(struct member *member, int fd);

/* The same order again and again, until the halt, which returns how often that was. */
void crew_keep_busy(struct member *member, __u64 spin);
__u64 crew_halt(struct member *member);
__u64 crew_repeats(const struct member *member);
/* Members give way to each other so often, each after its spin.  Returns once all rest. */
void crew_take_turns(struct member **players, const __u64 *spins, int count, __u64 turns);
#define TURNS_INSTRUCTIONS(turns, spin) (2 * ACT_LENGTH + LIFE_INSTRUCTIONS(spin) * (turns))
/* For a member that has been killed or told to end. */
void crew_bury(struct member *member);
void crew_pin(const struct member *member, int cpu);

/* Scripts.  A member leaves for one by an order's next, and comes back by going to its report. */
struct act *new_act(__u64 spin, long number, struct act *next);
/* Spins and exits. */
struct act *new_life(__u64 spin);
void make_spawner(struct act *act, long flags, struct act *child);
/* Has the member create so many tasks, each with that script, and returns at once. */
void crew_breed(struct member *member, long flags, struct act *child, __u64 count);
/* Memory that all members see. */
void *crew_share(const void *bytes, size_t size);

/* Returns once the thread has exited, though it may be a zombie. */
void await_end_of(pid_t thread);
void await_threads(pid_t process, int count);

#endif
