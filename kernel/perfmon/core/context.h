/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A context, and the rules for touching it.
 *
 * A context has sets, a set has PMDs, and a PMD stands for an event.  Once the
 * context is loaded, an engine (engine/engine.h) runs perf events for them.
 *
 * Fields marked "live" have no lock, because the overflow NMI uses them.  While a
 * gated context is loaded, they may be touched only in a live section: on the
 * target's CPU with interrupts off, or with the target kept from running.  While
 * it is not loaded, and always in a summed context, the mutex covers them.
 *
 * Lock order:
 *	pfm_context.mutex
 *	  signal_struct.exec_update_lock
 *	    pfm_target.mutex
 *	      perf's context mutex
 *	        perf_event.child_mutex
 *	        mmap_lock
 *	          perf's context locks
 *	            pfm_refusal.lock
 *	          pfm_thread_queue.lock
 *
 * A live section may hold perf's context lock, which nests inside the run
 * queue's.  So it neither wakes nor prints, and leaves both to the irq_work.
 */
#ifndef _PERFMON_CORE_CONTEXT_H
#define _PERFMON_CORE_CONTEXT_H

#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/prandom.h>
#include <linux/spinlock.h>
#include <linux/wait.h>
#include <linux/xarray.h>
#include <uapi/linux/perfmon.h>

#include "perf/label.h"

struct pfm_buffer;
struct pfm_engine;
struct pfm_format;
struct pfm_group;
struct pfm_set;
struct pfm_target;

#define PFM_QUEUE_LEN 8

/* An assertion of CONFIG_PERFMON_DEBUG. */
#define pfm_assert(condition) WARN_ON_ONCE(IS_ENABLED(CONFIG_PERFMON_DEBUG) && !(condition))

enum pfm_phase {
	PFM_UNLOADED,
	PFM_STOPPED,
	PFM_STARTED,
} __packed;

/* Why counting is held up, whether or not the program has stopped it too. */
enum pfm_mask {
	PFM_UNMASKED,
	PFM_SATURATED, /* a PMD overflowed that tells nobody; only a new load resumes */
	PFM_NOTIFIED, /* the program was told of an overflow, and owes a restart */
	PFM_PAUSED, /* its signal handler is running, and owes a restart; nothing is lost */
} __packed;

/* Whether another user has taken the counters, so that counts are short. */
enum pfm_loss {
	PFM_LOSS_NONE,
	PFM_LOSS_NEVER_HAD, /* the target's first run after the load found no counters */
	PFM_LOSS_LATER,
} __packed;

/*
 * No set counts from an overflow that asks for a set switch until that switch.
 * This says whether the next set can have missed any event meanwhile.
 */
enum pfm_switch_delay {
	PFM_DELAY_NONE, /* no such switch is waiting */
	PFM_DELAY_USER, /* not unless the thread runs user code first */
	PFM_DELAY_KERNEL, /* not unless it runs at all: the next set counts the kernel too */
	PFM_DELAY_LOSSY, /* it may have; the switch will add to the throttles */
};

/**
 * struct pfm_run - the run state, all of it live; only engine/state.h writes it
 * @phase: What the program has asked for.
 * @mask: What an overflow or a pause has imposed.
 * @gate_open: The active set's PMDs follow their counters.
 * @loss: If set, reads fail until the next load.
 * @blocked: The target is to sleep until the restart.
 * @by_self: The target made the last load itself, and so outranks observers.
 * @ever_started: Since the creation.
 * @target_gone: It exited, gained privilege or went offline, after the last load.
 * @delay: Of the switch to @next_set.  The irq_work changes it from outside a live
 *	   section too, so it is changed atomically.
 * @active: The set that counts, or would.
 * @next_set: The set that is to take over, or NULL.
 * @account: To which the target's time since @since belongs, or NULL for none.
 * @since: On the target's clock.
 * @pending: Bits of enum pfm_work.  Atomic.
 */
struct pfm_run {
	enum pfm_phase phase;
	enum pfm_mask mask;
	bool gate_open;
	enum pfm_loss loss;
	bool blocked;
	bool by_self;
	bool ever_started;
	bool target_gone;
	enum pfm_switch_delay delay;
	struct pfm_set *active;
	struct pfm_set *next_set;
	u64 *account;
	u64 since;
	unsigned long pending;
};

/**
 * struct pfm_section - who is in a live section, and who may be; only engine/state.h writes it
 * @task: The thread that may begin one by disabling interrupts, or NULL.
 * @cpu: The CPU on which anyone may, or -1.
 * @busy: One is in progress, so an NMI must not touch the state.
 * @replay: An NMI found @busy set, and has left its work to the section's end.
 * @replay_ip: Where that NMI hit, or 0.
 */
struct pfm_section {
	struct task_struct *task;
	int cpu;
	bool busy;
	bool replay;
	unsigned long replay_ip;
};

/**
 * struct pfm_gated - what only the gated engine needs; live, even while unloaded
 * @node: In the target's list of loaded contexts.
 * @enabled: Its one group that has counters or is asking for them, or NULL.
 * @idle_since: When @enabled was last needed, in jiffies, if anyone may be waiting.
 * @idle_switches: How often the thread has been switched in since.
 * @unscheduled_group: Set if the target was asleep at the load, so that perf could
 *	not yet say whether the group fits.  An eviction before it has ever run then
 *	fails pfm_stop() too.  Only compared.
 * @unscheduled_time: That group's time on the counters at the load.
 */
struct pfm_gated {
	struct hlist_node node;
	struct pfm_group *enabled;
	unsigned long idle_since;
	unsigned int idle_switches;
	const struct pfm_group *unscheduled_group;
	u64 unscheduled_time;
};

/**
 * struct pfm_summed - what only the summed engine needs; under the mutex
 * @roots: A struct pfm_root for each thread or CPU on which events were created.
 * @short_pmds: PMDs that have not been written since the counters were lost.
 */
struct pfm_summed {
	struct list_head roots;
	unsigned long short_pmds;
};

/* Live.  The programming round; abi/vector.c explains it. */
struct pfm_round {
	u64 number;
	unsigned long notifying_positions;
	u32 next_position;
	bool over;
};

/**
 * struct pfm_identity - the target thread; live
 * @pid: Its process, as the context's namespace numbers it.
 * @tid: Itself, likewise.
 * @process: Set while the context is loaded on it.  Only compared.
 */
struct pfm_identity {
	u32 pid;
	u32 tid;
	const struct signal_struct *process;
};

/* See struct pfm_status.  The plain fields are live, and any CPU adds to the atomic ones. */
struct pfm_tally {
	u64 overflows;
	u64 missed_overflows;
	u64 lost_messages;
	u64 ignored_wraps;
	u64 throttles;
	u64 time_masked;
	u64 time_without_counters;
	u64 time_yielded;
	u64 broken_blocks;
	u64 cpu_offlines;
	atomic64_t summed_overflows;
	atomic64_t summed_missed;
	atomic64_t summed_throttles;
	atomic64_t lost_samples;
	atomic64_t lost_records;
	atomic64_t lost_threads;
	atomic64_t skipped_tasks;
	atomic64_t privileged_execs;
};

enum pfm_end {
	PFM_END_NONE,
	PFM_END_QUEUED,
	PFM_END_READ,
};

/* Messages.  One producer, which is live; any number of readers, which race for the tail. */
struct pfm_queue {
	unsigned int head;
	unsigned int tail;
	enum pfm_end end;
	wait_queue_head_t wait;
	struct pfarg_msg *slots; /* PFM_QUEUE_LEN of them, from before any PMD notifies */
};

/* The reports of PFM_FL_THREAD_COUNTS, for which @memcg pays. */
struct pfm_thread_queue {
	spinlock_t lock; /* for the next two */
	struct list_head reports;
	unsigned int length;
	struct mem_cgroup *memcg;
};

/**
 * struct pfm_signals - the signals that go with messages
 * @fasync: Set while O_ASYNC is.
 * @owed: How many are yet to be sent.
 * @fd: What they have, or had, in si_fd.
 * @wait_for_user_mode: Live.  The last overflow was found in the kernel, maybe in execve().
 * @ended: The owner's exec or close has cleared O_ASYNC.
 * @held_pmds: Live.  PMDs that overflowed while PFM_FL_REARM's signal was blocked or pending.
 */
struct pfm_signals {
	struct fasync_struct *fasync;
	atomic_t owed;
	int fd;
	bool wait_for_user_mode;
	bool ended;
	unsigned long held_pmds;
};

/**
 * struct pfm_pause - what PFM_FL_PAUSE remembers; live; see engine/pause.c
 * @handler: The handler that last asked for a pause, or NULL.  Only compared.
 * @sent_at: When a signal was sent with no pause, or 0 once its handler has paused.
 * @grace: How long the thread is left alone after that handler's restart.
 * @quiet_until: The local_clock() before which no signal is sent without a pause.
 */
struct pfm_pause {
	__sighandler_t handler;
	u64 sent_at;
	u64 grace;
	u64 quiet_until;
};

/**
 * struct pfm_sampling - where samples go; fixed at creation
 * @format: NULL if there are none.
 * @buffer: Maybe shared with other contexts.
 * @max_frames: Of a call chain.
 * @max_stack: The bytes of user stack that a sample can carry.
 * @sees_every_stack: The creator had CAP_SYS_PTRACE.
 * @owns_buffer: This context created it.
 * @records: The rings get records of tasks and mappings too.
 */
struct pfm_sampling {
	const struct pfm_format *format;
	struct pfm_buffer *buffer;
	u32 max_frames;
	u32 max_stack;
	bool sees_every_stack;
	bool owns_buffer;
	bool records;
};

/* Why the last call that failed did. */
struct pfm_refusal {
	raw_spinlock_t lock; /* for the rest */
	int error;
	int element;
	char text[PFM_REFUSAL_LEN];
};

/**
 * struct pfm_context - what is behind a descriptor; the file is its only owner
 * @section: See struct pfm_section.
 * @run: See struct pfm_run.
 * @flags: Fixed.  PFM_FL_*.
 * @index_vector: Fixed.  The overflow vector has positions, and not register numbers.
 * @resets_alone: Fixed.  An overflow need not mask: there is a format, or PFM_FL_REARM.
 * @beside_watchdog: Fixed.  The NMI watchdog had a counter at the creation.
 * @view_has_pmds: Live.  pfm_view.pmds is being kept up to date.
 * @first_set: Set 0.  Like the other sets and @target, it changes only while unloaded.
 * @target: The thread or CPU of the last load, or NULL.
 * @view: Fixed.  The page that the target maps, or NULL.
 * @gated: See struct pfm_gated.
 * @round: See struct pfm_round.
 * @identity: See struct pfm_identity.
 * @signals: See struct pfm_signals.
 * @sampling: See struct pfm_sampling.
 * @pause: See struct pfm_pause.
 * @tally: See struct pfm_tally.
 * @summed: See struct pfm_summed.
 * @work: Does what a live section or an NMI may not.
 * @random: Live.  For PFM_REGFL_RANDOM.
 * @queue: See struct pfm_queue.
 * @threads: See struct pfm_thread_queue.
 * @id: Fixed, and unique.
 * @engine: Fixed.
 * @pid_ns: Fixed.  The creator's, by which threads are numbered in all output.
 * @label: Fixed.
 * @file: Fixed.  Holds no reference.
 * @mutex: Taken by every call, but for those that a gated context's target makes live.
 * @sets: By id.
 * @nr_sets: Their number.
 * @target_id: The thread or CPU as the last load named it, or -1.
 * @refusal: See struct pfm_refusal.
 * @rcu: @work may still be running after the last close.
 */
struct pfm_context {
	struct pfm_section section;
	struct pfm_run run;
	u32 flags;
	bool index_vector;
	bool resets_alone;
	bool beside_watchdog;
	bool view_has_pmds;
	struct pfm_set *first_set;
	struct pfm_target *target;
	struct pfm_view *view;

	struct pfm_gated gated;
	struct pfm_round round;
	struct pfm_identity identity;
	struct pfm_signals signals;
	struct pfm_sampling sampling;
	struct pfm_pause pause;
	struct pfm_tally tally;
	struct pfm_summed summed;
	struct irq_work work;
	struct rnd_state random;
	struct pfm_queue queue;
	struct pfm_thread_queue threads;

	u64 id;
	const struct pfm_engine *engine;
	struct pid_namespace *pid_ns;
	struct pfm_label label;
	struct file *file;

	struct mutex mutex; /* see above */
	struct xarray sets;
	unsigned int nr_sets;
	int target_id;
	struct pfm_refusal refusal;
	struct rcu_head rcu;
};

void __init pfm_contexts_init(void);
struct pfm_context *pfm_context_alloc(void);
void pfm_context_free(struct pfm_context *ctx);

/* Under the mutex, a false answer stays false; a true one lasts until the target exits. */
static inline bool pfm_is_loaded(const struct pfm_context *ctx)
{
	/* Pairs with pfm_state_unloaded(), after which the live fields are the mutex's again. */
	return smp_load_acquire(&ctx->run.phase) != PFM_UNLOADED;
}

static inline bool pfm_is_started(const struct pfm_context *ctx)
{
	return ctx->run.phase == PFM_STARTED;
}

static inline bool pfm_restart_is_owed(const struct pfm_context *ctx)
{
	return ctx->run.mask >= PFM_NOTIFIED;
}

#endif /* _PERFMON_CORE_CONTEXT_H */
