/* SPDX-License-Identifier: GPL-2.0 */
/*
 * perfmon's objects, and the rules for touching them.
 *
 * A context has sets, a set has registers, and a set that has been loaded has
 * a group of perf events which stands for them.  The active set's events run
 * freely.  Starting, stopping and masking only open and shut a gate in
 * software: while it is open a PMD is its event's count plus an offset, and
 * while it is shut a plain number.
 *
 * Fields marked "live" have no lock, because the overflow NMI uses them.  While
 * a context is loaded, they may be touched only in a live section (live.h): on
 * the target's CPU with interrupts off, or with the target kept from running.
 * While it is not, or if it is summed (summed.c), the context's mutex covers them.
 *
 * Lock order:
 *	pfm_context.mutex
 *	  signal_struct.exec_update_lock
 *	    pfm_target.mutex
 *	      perf's context mutex
 *	        mmap_lock
 *	        perf's context locks
 *	          pfm_context.refusal.lock
 *
 * A live section may hold perf's context lock, which nests inside the run
 * queue's.  So it neither wakes nor prints, and leaves both to the irq_work.
 */
#ifndef _PERFMON_H
#define _PERFMON_H

#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/perfmon_pmu.h>
#include <linux/prandom.h>
#include <linux/refcount.h>
#include <linux/spinlock.h>
#include <linux/wait.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>
#include <uapi/linux/perfmon.h>

struct pfm_buffer;
struct pfm_counter;
struct pfm_format;
struct pfm_group;
struct pt_regs;
struct seq_file;
struct vm_area_struct;

#define PFM_MAX_SETS 4096
#define PFM_QUEUE_LEN 8

/* perf walks all of a thread's events with interrupts off at an exec. */
#define PFM_MAX_TARGET_EVENTS 65536

/* Those of summed contexts it also walks at each task switch, and copies at each fork. */
#define PFM_MAX_SUMMED_EVENTS 4096
#define PFM_MAX_ROTATING_SETS 256

/* Tries to make events for a thread that keeps forking meanwhile. */
#define PFM_MAX_TRIES 32

/* PMDs to one live section: every counter of a set, without keeping interrupts off long. */
#define PFM_PMD_BATCH 12U

#define pfm_for_each_reg(reg, mask) \
	for (unsigned long _regs = (mask); _regs && ((reg) = __ffs(_regs), 1); _regs &= _regs - 1)

/**
 * struct pfm_pmd - a 64-bit counter; all of it is live
 * @value: The value, less the count of @counter if there is one.
 * @counter: The counter behind it, while the gate is open.
 * @last_reset: What the last write or reset loaded.
 * @switch_left: Overflows until the set gives way.
 * @rewound: With PFM_FL_TOTALS, what resets have taken off since it was written.
 * @fixed_period: Its period if that is constant and its overflow touches no other PMD or set.
 * @next_short: The next short reset, drawn ahead because perf reloads first.
 * @long_reset: As written.
 * @short_reset: As written.
 * @random_mask: As written, or 0 without PFM_REGFL_RANDOM.
 * @switch_count: As written.
 * @eventid: As written.
 * @reset_pmds: As written.
 * @smpl_pmds: As written.
 * @position: Its place in the programming round, if pfm_set_in_round() has it.
 * @notify: Whether it has PFM_REGFL_OVFL_NOTIFY.
 */
struct pfm_pmd {
	u64 value;
	struct pfm_counter *counter;
	u64 last_reset;
	u64 switch_left;
	u64 rewound;
	u64 fixed_period;
	u64 next_short;
	u64 long_reset;
	u64 short_reset;
	u64 random_mask;
	u64 switch_count;
	u64 eventid;
	u32 reset_pmds;
	u32 smpl_pmds;
	u32 position;
	bool notify;
};

/**
 * struct pfm_set - a copy of all the registers
 * @id: Fixed.
 * @flags: PFM_SETFL_*.  Changes only while unloaded.
 * @timeout: The time slice in ns, or 0.  Changes only while unloaded.
 * @group: Its events.  Changing it takes the mutex, and a live section if loaded.
 * @used: Live.  PMDs that may be read.
 * @armed: Live.  PMDs that are near their wrap, or past it and not yet handled.
 * @ovfl_pmds: Live.  PMDs of the latest overflow.
 * @reset_list: Live.  PMDs to reset when it next counts.
 * @written: Live.  PMDs written in @round.
 * @round: Live.  The last programming round that wrote one of its PMDs.
 * @runs: Live.  Activations.
 * @duration: Live.  Time spent counting.
 * @enabled_duration: Mutex.  With PFM_FL_ROTATE, that and the time spent waiting for counters.
 * @slice_end: Live.  The @duration at which the time slice ends.
 * @edited: Mutex.  @pmcs or @timeout may differ from what @group was made for.
 * @pmcs: Mutex.  By register number.
 * @pmds: Use pfm_set_pmd().
 */
struct pfm_set {
	u16 id;
	u32 flags;
	u64 timeout;
	struct pfm_group *group;
	unsigned long used;
	unsigned long armed;
	unsigned long ovfl_pmds;
	unsigned long reset_list;
	unsigned long written;
	u64 round;
	u64 runs;
	u64 duration;
	u64 enabled_duration;
	u64 slice_end;
	bool edited;
	u64 pmcs[PFM_NR_PMCS];
	struct pfm_pmd pmds[];
};

/**
 * struct pfm_target - a thread or CPU, shared by the contexts that have events on it
 * @task: The thread, with a reference, or NULL.
 * @cpu: The CPU, or -1.
 * @claim: The one context that is loaded here or being loaded, summed ones aside.  Only compared.
 * @holder: Live.  That context once loaded.
 * @enabled: Live.  The one group that is enabled, of @holder or of an earlier context.
 * @idle_since: Live.  When @enabled was last needed, in jiffies.
 * @blocked: Live.  The thread must sleep before it runs user code.
 * @offline: Live.  The CPU is going or gone.
 * @resume_queued: Bit 0 guards @resume_work.
 * @resume_work: Runs in the thread on its way to user mode.
 * @delayed_work: Gives idle counters back, and finishes what was throttled.
 * @wait: Where a blocked thread sleeps.
 * @mutex: Keeps any group that @enabled points to from being freed.
 * @nr_events: The perf events of all its contexts, loaded or not.
 * @refs: One for each context and each queued work.
 * @node: In the table of threads.
 * @rcu: A context's irq_work may still see the target after the last reference.
 */
struct pfm_target {
	struct task_struct *task;
	int cpu;
	struct pfm_context *claim;
	struct pfm_context *holder;
	struct pfm_group *enabled;
	unsigned long idle_since;
	bool blocked;
	bool offline;
	unsigned long resume_queued;
	struct callback_head resume_work;
	struct delayed_work delayed_work;
	wait_queue_head_t wait;
	struct mutex mutex; /* see above */
	atomic_t nr_events;
	refcount_t refs;
	struct hlist_node node;
	struct rcu_head rcu;
};

enum pfm_loss {
	PFM_LOSS_NONE,
	PFM_LOSS_NEVER_HAD, /* the target's first run after the load found no counters */
	PFM_LOSS_LATER,
};

/* What the irq_work does on request, besides waking readers and sending signals. */
enum pfm_work {
	PFM_WORK_UPDATE,
	PFM_WORK_BLOCK,
	PFM_WORK_UNBLOCK,
	PFM_WORK_WATCH_IDLE,
	PFM_WORK_WAKE_RING,
};

enum pfm_end {
	PFM_END_NONE,
	PFM_END_QUEUED,
	PFM_END_READ,
};

/* One producer, which is live; any number of readers, which race for the tail. */
struct pfm_queue {
	unsigned int head;
	unsigned int tail;
	enum pfm_end end;
	wait_queue_head_t wait;
	struct pfarg_msg slots[PFM_QUEUE_LEN];
};

/* No set counts between an overflow and the switch that it causes. */
enum pfm_gap {
	PFM_GAP_NONE,
	PFM_GAP_USER, /* the next set counts user code alone */
	PFM_GAP_KERNEL, /* it counts the kernel */
	PFM_GAP_LOSSY, /* the thread can run what it counts; to be added to the throttles */
};

/* Live.  See struct pfm_status. */
struct pfm_tally {
	u64 overflows;
	u64 missed_overflows;
	u64 lost_samples;
	u64 lost_messages;
	u64 ignored_wraps;
	u64 throttles;
	u64 time_masked;
	u64 time_without_counters;
	u64 broken_blocks;
	u64 cpu_offlines;
	atomic64_t privileged_execs; /* not live: any descendant adds to it */
};

/**
 * struct pfm_pause - the state of PFM_FL_PAUSE, all of it live; see pause.c
 * @on: The context is masked for a signal handler, and so loses nothing.
 * @handler: The handler that last asked for a pause, or NULL.  Only compared.
 * @sent_at: When a signal was sent with no pause, or 0 once its handler has paused.
 * @grace: How long the thread is left alone after that handler's restart.
 * @quiet_until: The local_clock() before which no signal is sent without a pause.
 */
struct pfm_pause {
	bool on;
	__sighandler_t handler;
	u64 sent_at;
	u64 grace;
	u64 quiet_until;
};

struct pfm_refusal {
	raw_spinlock_t lock;
	int error;
	int element;
	char text[PFM_REFUSAL_LEN];
};

/* The file is its only owner. */
struct pfm_context {
	/* Live: whose CPU may enter a live section without the mutex, if anyone's. */
	struct task_struct *live_task;
	int live_cpu;

	/* Live: an NMI that finds @busy leaves its work, and where it hit, to the section. */
	bool busy;
	bool deferred;
	unsigned long deferred_ip;

	/* Live: the state.  The gate is open if started, and neither masked nor switching. */
	bool loaded;
	bool started;
	bool masked;
	bool gate_open;
	bool restart_owed;
	bool self_loaded;
	bool ever_started;
	bool target_gone;
	enum pfm_loss loss;
	struct pfm_set *active;
	struct pfm_set *next_set;
	enum pfm_gap gap; /* @work changes it from outside a live section too, so atomically */

	/* Live: the group that had yet to run when loaded, and its running time then. */
	const struct pfm_group *unscheduled_group;
	u64 unscheduled_time;

	/* Live: the target's time since @clock_stamp belongs to *@clock, if that is set. */
	u64 *clock;
	u64 clock_stamp;

	/* Live: the programming round, and the first of its positions that notify; see vector.c. */
	u64 round;
	unsigned long notifying_positions;
	u32 next_position;
	bool round_over;

	/* Live: requests to @work, which may run after the target has left its CPU. */
	bool update_due;
	bool timed_out;
	bool signal_later;
	unsigned long pending;
	atomic_t signals_owed;
	struct irq_work work;

	/* Live: how often overflows have update_due the context in this tick. */
	unsigned long settle_tick;
	unsigned int settle_count;
	/* Live: the local_clock() before which a switch by overflow is put off. */
	u64 next_switch;

	/* Live: PMDs that overflowed while PFM_FL_REARM's signal was held up. */
	unsigned long held_pmds;
	/* Live: whether pfm_view.pmds is in use. */
	bool view_live;

	/* Live: the thread as @pid_ns numbers it, and its process, which is only compared. */
	u32 pid;
	u32 tid;
	const struct signal_struct *process;

	/* Mutex: a summed context's PMDs that have not been written since it lost its counters. */
	unsigned long short_pmds;

	struct pfm_pause pause;
	struct rnd_state random;
	struct pfm_tally tally;
	struct pfm_queue queue;

	/* Fixed at creation. */
	u32 flags;
	bool index_vector;
	bool resets_alone; /* an overflow need not mask: it has a format, or re-arms */
	bool beside_watchdog;
	u64 id;
	const struct pfm_format *format;
	struct pfm_buffer *buffer;
	u32 max_frames;
	bool owns_buffer;
	struct pfm_view *view;
	struct pid_namespace *pid_ns;
	struct perf_event *lsm_object;
	struct file *file; /* no reference */
	struct pfm_set *first_set;

	/* Changed only while unloaded, under the mutex. */
	struct mutex mutex;
	struct xarray sets;
	unsigned int nr_sets;
	struct pfm_target *target;
	int target_id;

	struct fasync_struct *fasync;
	int signal_fd; /* what its signals have, or had, in si_fd */
	bool signals_ended;

	struct pfm_refusal refusal;
	struct rcu_head rcu;
};

/* What sysfs lets the administrator change. */
struct pfm_settings {
	unsigned long arg_mem_max;
	unsigned long buffer_mem_max;
	kgid_t task_group;
	kgid_t sys_group;
	bool index_vector;
};

/* init.c */
extern struct pfm_pmu pfm_pmu;
extern const char *pfm_unavailable;
extern u16 pfm_pmd_offset[PFM_NR_PMDS];

static inline struct pfm_pmd *pfm_set_pmd(struct pfm_set *set, unsigned int reg)
{
	return (void *)set + pfm_pmd_offset[reg];
}

static inline bool pfm_pmd_is_available(unsigned int reg)
{
	return reg < PFM_NR_PMDS && (pfm_pmu.pmds & BIT(reg));
}

static inline bool pfm_is_summed(const struct pfm_context *ctx)
{
	return ctx->flags & (PFM_FL_INHERIT | PFM_FL_ROTATE);
}

static inline const char *pfm_summed_flag_name(const struct pfm_context *ctx)
{
	return ctx->flags & PFM_FL_INHERIT ? "PFM_FL_INHERIT" : "PFM_FL_ROTATE";
}

/* The PMDs of @set that have a position. */
static inline unsigned long pfm_set_in_round(const struct pfm_context *ctx,
					     const struct pfm_set *set)
{
	return set->round == ctx->round ? set->written : 0;
}

/* Within 2^62 of the wrap.  No counter gets there from further away. */
static inline bool pfm_value_is_armed(u64 value)
{
	return value >= -BIT_ULL(62);
}

/* Under the mutex, a false answer stays false; a true one lasts until the target exits. */
static inline bool pfm_is_loaded(const struct pfm_context *ctx)
{
	/* Pairs with pfm_target_left(), after which the live fields are the mutex's again. */
	return smp_load_acquire(&ctx->loaded);
}

/* NMI-safe. */
static inline void pfm_request(struct pfm_context *ctx, enum pfm_work chore)
{
	set_bit(chore, &ctx->pending);
	irq_work_queue(&ctx->work);
}

/* context.c */
int pfm_context_create(const struct pfarg_ctx __user *arg, const char __user *format,
		       const void __user *format_arg, size_t format_size);
void pfm_context_destroy(struct pfm_context *ctx);
bool pfm_watchdog_has_counter(void);

/* control.c */
int pfm_start(struct pfm_context *ctx, const struct pfarg_start *arg);
int pfm_stop(struct pfm_context *ctx);
int pfm_restart(struct pfm_context *ctx);
void pfm_halt(struct pfm_context *ctx);

/* file.c */
extern const struct file_operations pfm_file_ops;

/* ioctl.c */
long pfm_context_ioctl(struct file *file, unsigned int request, unsigned long arg);
int __init pfm_device_init(void);

/* load.c */
int pfm_load(struct pfm_context *ctx, u32 target_id, u16 set_id);
int pfm_allow_as_loaded(struct pfm_context *ctx);
void pfm_unload(struct pfm_context *ctx);
void pfm_unbind(struct pfm_context *ctx);
int pfm_reload_set(struct pfm_context *ctx, struct pfm_set *set);
void pfm_target_left(struct pfm_context *ctx);
void pfm_on_exec(struct pfm_context *ctx, const struct pfm_group *group);
void pfm_on_exit(struct pfm_context *ctx, const struct pfm_group *group);

/* message.c */
void pfm_message_post_end(struct pfm_context *ctx);
void pfm_message_discard_all(struct pfm_context *ctx);
unsigned int pfm_message_count(const struct pfm_context *ctx);
ssize_t pfm_message_read(struct file *file, char __user *buf, size_t size, loff_t *pos);

/* pmc.c */
int pfm_write_pmcs(struct pfm_context *ctx, const struct pfarg_pmc *args, unsigned int count);
int pfm_refuse_register(struct pfm_context *ctx, unsigned int reg, bool is_pmd);

/* pmd.c */
int pfm_write_pmds(struct pfm_context *ctx, const struct pfarg_pmd *args, unsigned int count);
void pfm_pmds_reset_listed(struct pfm_context *ctx, struct pfm_set *set, bool is_long);
void pfm_pmds_reset_companions(struct pfm_context *ctx, struct pfm_set *set, unsigned long regs);
void pfm_pmd_rearm(struct pfm_context *ctx, struct pfm_set *set, unsigned int reg);

/* read.c */
int pfm_read_batch(struct pfm_context *ctx, struct pfarg_pmd __user *args, unsigned int count,
		   unsigned int first);
int pfm_read_pmds(struct pfm_context *ctx, struct pfarg_pmd __user *args, unsigned int count);

/* sets.c */
int pfm_sets_init(struct pfm_context *ctx);
void pfm_sets_free(struct pfm_context *ctx);
int pfm_create_sets(struct pfm_context *ctx, const struct pfarg_setdesc *args, unsigned int count);
int pfm_delete_sets(struct pfm_context *ctx, const struct pfarg_setdesc *args, unsigned int count);
int pfm_getinfo_sets(struct pfm_context *ctx, struct pfarg_setinfo *args, unsigned int count);
struct pfm_set *pfm_set_lookup(struct pfm_context *ctx, u16 id);
struct pfm_set *pfm_set_next(struct pfm_context *ctx, const struct pfm_set *set);
void pfm_set_activate(struct pfm_context *ctx, struct pfm_set *set, bool long_resets);

/* Returns NULL, having left the reason on the context, if there is no such set. */
static inline struct pfm_set *pfm_set_find(struct pfm_context *ctx, u16 id)
{
	return id ? pfm_set_lookup(ctx, id) : ctx->first_set;
}

/* The set with the next higher id, or NULL.  NMI-safe: a loaded context's sets do not change. */
static inline struct pfm_set *pfm_set_after(struct pfm_context *ctx, const struct pfm_set *set)
{
	unsigned long id = set->id;

	return ctx->nr_sets > 1 ? xa_find_after(&ctx->sets, &id, U16_MAX, XA_PRESENT) : NULL;
}

/* signal.c */
void pfm_signal_send(struct pfm_context *ctx, struct pfm_target *target);
void pfm_signal_send_now(struct pfm_context *ctx);
bool pfm_signal_has_owner(const struct pfm_context *ctx);
void pfm_signal_end_own(struct pfm_context *ctx);
void pfm_signal_end_for_exec(struct pfm_context *ctx, struct task_struct *execing);

/* status.c */
__printf(3, 4) __cold
	void pfm_note_refusal(struct pfm_context *ctx, int error, const char *fmt, ...);
__cold int pfm_blame_element(struct pfm_context *ctx, int error, unsigned int element);
void pfm_copy_refusal(struct pfm_context *ctx, struct pfm_refusal *copy);
void pfm_get_status(struct pfm_context *ctx, struct pfm_status *status);
void pfm_show_fdinfo(struct pfm_context *ctx, struct seq_file *m);

/* Leave the cause of a failure on the context, and evaluate to the error. */
#define pfm_refuse(ctx, error, ...)                         \
	({                                                  \
		const int _error = (error);                 \
		pfm_note_refusal(ctx, _error, __VA_ARGS__); \
		_error;                                     \
	})

/* summed.c */
int pfm_summed_attach(struct pfm_context *ctx);
int pfm_summed_start(struct pfm_context *ctx);
void pfm_summed_stop(struct pfm_context *ctx);
void pfm_summed_collect(struct pfm_context *ctx);
void pfm_summed_note_write(struct pfm_context *ctx, unsigned int reg);

/* sysfs.c */
extern struct pfm_settings pfm_settings;
int __init pfm_sysfs_init(void);

/* target.c */
struct pfm_target *pfm_target_get(struct task_struct *task, int cpu);
struct pfm_target *pfm_target_find(const struct task_struct *task);
void pfm_target_put(struct pfm_target *target);
int pfm_target_enable(struct pfm_target *target, struct pfm_group *group);
void pfm_target_disable(struct pfm_target *target, const struct pfm_group *group);
bool pfm_target_queue_task_work(struct pfm_target *target);
void pfm_target_queue_delayed(struct pfm_target *target, unsigned long delay);
void pfm_target_watch_idle(struct pfm_target *target);
int __init pfm_target_init(void);

/* view.c */
int pfm_view_create(struct pfm_context *ctx);
int pfm_view_mmap(struct pfm_context *ctx, struct vm_area_struct *vma);
void pfm_view_publish_pmds(struct pfm_context *ctx);
void pfm_view_withdraw_pmds(struct pfm_context *ctx);
void pfm_on_reload(struct pfm_context *ctx, struct pfm_counter *counter);

/* Every live section that changes a PMD or the gate calls this before it ends. */
static inline void pfm_view_publish(struct pfm_context *ctx)
{
	if (ctx->view_live)
		pfm_view_publish_pmds(ctx);
}

#endif /* _PERFMON_H */
