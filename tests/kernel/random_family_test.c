// SPDX-License-Identifier: GPL-2.0
/*
 * A random family of threads and processes, under several contexts that come and go.  A model
 * knows which thread each context follows, and what each thread has done.  After every move it
 * predicts the status, the sums, each thread's own counts and the records, and bounds the samples.
 *
 * Each sequence starts afresh from its own seed.  PERFMON_VERBOSE prints all that it does.
 */
#include "lib/following.h"
#include "lib/race_fixture.h"

#define MOVES_IN_SEQUENCE 250
#define WATCHES 3
#define LONGEST_SPIN 5000
#define MOST_PAGES 20
#define MOST_AT_ONCE 3
#define NOBODY (-1)

enum measure {
	BY_INSTRUCTIONS,
	BY_FAULTS,
	NR_MEASURES
};

static const int pmd_of[NR_MEASURES] = { 0, PMD_SOFT };

/* What one context knows of one member. */
struct share {
	bool followed;
	bool has_run; /* while the context was started */
	bool report_due;
	__u16 report_flags;
	__u64 before[NR_MEASURES], count[NR_MEASURES]; /* the move, and now */
};

struct watch {
	int fd;
	struct pfm_ring_hdr *rings;
	__u32 flags;
	__u64 period[NR_MEASURES]; /* 0 if it only counts */
	__u64 sum[NR_MEASURES];
	__u64 skipped, overflows;
	bool loaded, started, gone, end_due;
	int births_due, exits_due;

	/* Since the load. */
	pid_t target, process;
	__u64 threads, count[NR_MEASURES], samples[NR_MEASURES];
	struct share shares[MAX_MEMBERS];
};

/* The ids outlast the member until the end of the move. */
static struct {
	struct member *member;
	pid_t tid, pid;
} family[MAX_MEMBERS];

static struct watch watches[WATCHES];
static __u64 sequence, seed;
static char move[128];

static struct {
	__u64 moves, threads, samples, reports;
} totals;

#define DESCRIBE(...) snprintf(move, sizeof(move), __VA_ARGS__)

static void expect_within(const struct watch *watch, const char *what, __s64 least, __s64 kernel,
			  __s64 most)
{
	if (kernel < least || kernel > most)
		fail("PERFMON_SEED=%llu: '%s', context %td, flags %#x: %s: %lld, not %lld to %lld",
		     sequence, move, watch - watches, watch->flags, what, kernel, least, most);
}

static void expect(const struct watch *watch, const char *what, __s64 model, __s64 kernel)
{
	expect_within(watch, what, model, kernel, model);
}

static bool is_summed(const struct watch *watch)
{
	return watch->flags & PFM_FL_INHERIT;
}

/* The model */

static bool counts_now(const struct watch *watch, int who)
{
	return watch->started && watch->shares[who].followed;
}

static void spend(int who, __u64 instructions, __u64 faults)
{
	const __u64 events[NR_MEASURES] = { instructions, faults };

	for (struct watch *watch = watches; watch < watches + WATCHES; watch++) {
		for (int by = 0; by < NR_MEASURES && counts_now(watch, who); by++) {
			watch->shares[who].has_run = true;
			watch->shares[who].count[by] += events[by];
			watch->count[by] += events[by];
			watch->sum[by] += events[by];
		}
	}
}

static void follow(struct watch *watch, int who, bool followed)
{
	watch->shares[who] = (struct share){ .followed = followed };
	watch->threads += followed;
}

static void note_birth(struct watch *watch, int parent, int child, __u32 skipped_by)
{
	const bool inherits = watch->shares[parent].followed && is_summed(watch);

	follow(watch, child, inherits && !(watch->flags & skipped_by));
	watch->skipped += inherits && (watch->flags & skipped_by);
	watch->births_due += inherits && watch->started;
}

static void note_report(struct watch *watch, int who, __u16 flags)
{
	struct share *share = &watch->shares[who];

	if (!share->followed)
		return;
	share->report_due = watch->flags & PFM_FL_THREAD_COUNTS;
	share->report_flags = flags;
	share->followed = !flags;
}

static bool is_alive(pid_t process)
{
	for (int who = 0; who < MAX_MEMBERS; who++)
		if (family[who].member && family[who].pid == process)
			return true;
	return false;
}

static void note_exit(struct watch *watch, int who)
{
	const bool was_last = watch->flags & PFM_FL_PROCESS ? !is_alive(watch->process) :
							      family[who].tid == watch->target;

	watch->exits_due += is_summed(watch) && counts_now(watch, who);
	note_report(watch, who, PFM_THREAD_EXITED);
	if (!watch->loaded || watch->gone || !was_last)
		return;
	watch->gone = true;
	watch->end_due = true;
	watch->loaded &= is_summed(watch);
	watch->started &= is_summed(watch);
}

/* The checks */

static struct share *share_of(struct watch *watch, pid_t pid, pid_t tid)
{
	for (int who = 0; who < MAX_MEMBERS; who++) {
		if (family[who].tid == tid) {
			expect(watch, "the thread's process", family[who].pid, pid);
			return &watch->shares[who];
		}
	}
	fail("PERFMON_SEED=%llu: after '%s': thread %d is a stranger", sequence, move, tid);
}

static void check_sample(struct watch *watch, const struct pfm_ring_entry *entry)
{
	const struct share *share = share_of(watch, entry->pid, entry->tid);
	const enum measure by = entry->ovfl_pmd == PMD_SOFT;

	expect(watch, "a sample's PMD", pmd_of[by], entry->ovfl_pmd);
	expect(watch, "a sample's period", watch->period[by], entry->period);
	expect(watch, "a sample in the crew's code", true, is_in_crew_code(entry->ip));
	/* A gated context records the register. */
	if (is_summed(watch))
		expect_within(watch, "a sample's value", share->before[by] + 1, *PAYLOAD(entry),
			      share->count[by]);
	watch->samples[by]++;
	watch->overflows++;
	totals.samples++;
}

static void check_rings(struct watch *watch)
{
	const struct pfm_ring_entry *entry;
	int records[PFM_RECORD_EXIT + 1] = {};

	while ((entry = oldest_entry(watch->rings))) {
		const struct pfm_ring_record *record = (const void *)entry;

		if (!(entry->flags & PFM_RING_ENTRY_RECORD)) {
			check_sample(watch, entry);
			continue;
		}
		share_of(watch, record->pid, record->tid);
		expect_within(watch, "a record's type", PFM_RECORD_FORK, record->type,
			      PFM_RECORD_EXIT);
		records[record->type]++;
	}
	expect(watch, "records of births", watch->births_due, records[PFM_RECORD_FORK]);
	expect(watch, "records of exits", watch->exits_due, records[PFM_RECORD_EXIT]);

	/* Each further thread begins and ends somewhere in a period. */
	for (int by = 0; by < NR_MEASURES && is_summed(watch) && watch->threads; by++) {
		const __s64 periods = watch->period[by] ? watch->count[by] / watch->period[by] : 0;
		const __s64 others = watch->threads - 1;

		expect_within(watch, "samples", periods - others, watch->samples[by],
			      periods + others);
	}
}

/* One that has run only while the context was stopped may be reported, with nothing. */
static void check_reports(struct watch *watch)
{
	struct pfm_thread_counts counts;

	while (MUST(read_threads(watch->fd, &counts, 1))) {
		struct share *share = share_of(watch, counts.pid, counts.tid);

		expect(watch, "a report is due", share->report_due, true);
		expect(watch, "a report's flags", share->report_flags, counts.flags);
		for (int by = 0; by < NR_MEASURES; by++)
			expect(watch, "a thread's count", share->count[by],
			       counts.values[pmd_of[by]]);
		share->report_due = false;
		totals.reports++;
	}
	for (struct share *share = watch->shares; share < watch->shares + MAX_MEMBERS; share++)
		expect(watch, "a report is missing", false, share->report_due && share->has_run);
}

static void check_status(struct watch *watch)
{
	const struct pfm_status status = status_of(watch->fd);
	bool any_followed = false;
	struct pfarg_msg msg;

	for (int who = 0; who < MAX_MEMBERS; who++)
		any_followed |= watch->shares[who].followed;
	expect(watch, "state", watch->loaded, status.state);
	expect(watch, "started", watch->started, !!(status.flags & PFM_STATUS_STARTED));
	expect(watch, "gone", watch->gone, !!(status.flags & PFM_STATUS_TARGET_GONE));
	expect(watch, "descendants", watch->gone && any_followed,
	       !!(status.flags & PFM_STATUS_DESCENDANTS));
	expect(watch, "skipped_tasks", watch->skipped, status.skipped_tasks);
	expect(watch, "overflows", watch->overflows, status.overflows);
	expect(watch, "losses", 0,
	       status.missed_overflows + status.lost_samples + status.lost_records +
		       status.lost_threads + status.throttles + status.time_yielded +
		       status.time_without_counters + status.privileged_execs);
	expect(watch, "messages", watch->end_due, status.unread_messages);
	if (watch->end_due && !MUST(take_message(watch->fd, &msg)))
		expect(watch, "the message", PFM_MSG_END, msg.msg_type);
}

static void check(struct watch *watch)
{
	check_rings(watch);
	if (watch->flags & PFM_FL_THREAD_COUNTS)
		check_reports(watch);
	check_status(watch);
	for (int by = 0; by < NR_MEASURES; by++)
		expect(watch, "a sum", watch->sum[by], read_pmd(watch->fd, 0, pmd_of[by]));

	watch->end_due = false;
	watch->births_due = 0;
	watch->exits_due = 0;
	for (struct share *share = watch->shares; share < watch->shares + MAX_MEMBERS; share++) {
		memcpy(share->before, share->count, sizeof(share->before));
		share->report_due = false;
	}
}

/* The moves */

static __u32 random_flags(void)
{
	__u32 flags = PFM_FL_INHERIT;

	if (one_in(&seed, 5))
		return PFM_FL_TOTALS;
	flags |= one_in(&seed, 3) ? 0 : PFM_FL_THREAD_COUNTS;
	flags |= one_in(&seed, 3) ? PFM_FL_ROTATE : 0;
	flags |= one_in(&seed, 6) ? PFM_FL_SKIP_FORKS : 0;
	flags |= one_in(&seed, 6) ? PFM_FL_SKIP_VFORKS : 0;
	if (one_in(&seed, 2))
		return flags | PFM_FL_PROCESS;
	return flags | (one_in(&seed, 4) ? PFM_FL_SKIP_THREADS : 0);
}

static void open_watch(struct watch *watch)
{
	const __u32 flags = random_flags();
	const struct pfm_ring_arg rings = {
		.ring_size = 4 * SMALLEST_RING,
		.flags = flags & PFM_FL_INHERIT ? PFM_RING_FL_RECORDS : 0,
	};

	*watch = (struct watch){ .flags = flags };
	watch->fd = MUST(create_ring(PFM_FL_STRICT | flags, &rings));
	watch->rings = map_rings(watch->fd);
	count_event(watch->fd, core_event(0, 0, INSTRUCTIONS));
	count_event(watch->fd, software_event(0, PMD_SOFT, PFM_SW_PAGE_FAULTS));
	if (!one_in(&seed, 3))
		watch->period[BY_INSTRUCTIONS] = 2 * (1000 + random_below(&seed, 3000));
	if (one_in(&seed, 2))
		watch->period[BY_FAULTS] = 1 + random_below(&seed, MOST_PAGES);
	for (int by = 0; by < NR_MEASURES; by++) {
		watch->sum[by] = -watch->period[by];
		if (watch->period[by])
			sample_pmd(watch->fd, 0, pmd_of[by], watch->period[by]);
	}
}

static void close_watch(struct watch *watch)
{
	munmap(watch->rings, watch->rings->map_size);
	close(watch->fd);
}

static int any_member(void)
{
	int who;

	do {
		who = random_below(&seed, MAX_MEMBERS);
	} while (!family[who].member);
	return who;
}

static void enrol(int who, struct member *member)
{
	family[who].member = member;
	family[who].tid = member->tid;
	family[who].pid = member->pid;
	totals.threads++;
}

static void make_load(struct watch *watch)
{
	const int target = any_member();

	DESCRIBE("load %td on %d", watch - watches, target);
	expect(watch, "the load", watch->loaded ? -EBUSY : 0,
	       load_on(watch->fd, family[target].tid));
	if (watch->loaded)
		return;

	watch->loaded = true;
	watch->gone = false;
	watch->target = family[target].tid;
	watch->process = family[target].pid;
	watch->threads = 0;
	memset(watch->count, 0, sizeof(watch->count));
	memset(watch->samples, 0, sizeof(watch->samples));
	for (int who = 0; who < MAX_MEMBERS; who++)
		follow(watch, who,
		       who == target || ((watch->flags & PFM_FL_PROCESS) && family[who].member &&
					 family[who].pid == watch->process));
}

static void make_unload(struct watch *watch)
{
	DESCRIBE("unload %td", watch - watches);
	expect(watch, "the unload", 0, pfm_unload_context(watch->fd));
	watch->loaded = false;
	watch->started = false;
	for (int who = 0; who < MAX_MEMBERS; who++)
		note_report(watch, who, PFM_THREAD_UNLOADED);
}

static void start_or_stop(struct watch *watch, bool on)
{
	DESCRIBE("%s %td", on ? "start" : "stop", watch - watches);
	expect(watch, "the call", watch->loaded ? 0 : -EINVAL,
	       on ? pfm_start(watch->fd, NULL) : pfm_stop(watch->fd));
	watch->started = watch->loaded && on;
}

static void make_report(struct watch *watch)
{
	DESCRIBE("report %td", watch - watches);
	expect(watch, "the request", watch->flags & PFM_FL_THREAD_COUNTS ? 0 : -EINVAL,
	       report_threads(watch->fd));
	for (int who = 0; who < MAX_MEMBERS; who++)
		note_report(watch, who, 0);
}

/* It sets the sum, and leaves the threads' own counts alone. */
static void write_sum(struct watch *watch)
{
	const enum measure by = random_below(&seed, NR_MEASURES);
	const __u64 value = random_below(&seed, BIT(50));

	DESCRIBE("write PMD%d of %td", pmd_of[by], watch - watches);
	if (!watch->period[by]) {
		expect(watch, "the write", 0, write_pmd(watch->fd, 0, pmd_of[by], value));
		watch->sum[by] = value;
	} else if (watch->loaded && is_summed(watch)) {
		expect(watch, "the write", -EBUSY, write_pmd(watch->fd, 0, pmd_of[by], value));
	}
}

/* Those that share a CPU give way to each other in the middle. */
static void run_jobs(void)
{
	unsigned int chosen = 0;

	for (int i = 1 + random_below(&seed, MOST_AT_ONCE); i; i--)
		chosen |= BIT(any_member());
	DESCRIBE("run %#x", chosen);

	for (int who = 0; who < MAX_MEMBERS; who++) {
		struct act *order;

		if (!(chosen & BIT(who)))
			continue;
		order = crew_order(family[who].member);
		order->spin = random_below(&seed, LONGEST_SPIN);
		order->pages = random_below(&seed, MOST_PAGES);
		order->address = fresh_pages(order->pages);
		order->number = SYS_sched_yield;
		order->next = order;
		order->limit = 1 + random_below(&seed, 3);
		spend(who,
		      TURNS_INSTRUCTIONS(order->limit, order->spin) +
			      order->limit * order->pages * TOUCH_LENGTH,
		      order->pages);
		if (one_in(&seed, 4))
			crew_pin(family[who].member, random_below(&seed, 2));
	}
	for (int who = 0; who < MAX_MEMBERS; who++)
		if (chosen & BIT(who))
			crew_release(family[who].member);
	for (int who = 0; who < MAX_MEMBERS; who++)
		if (chosen & BIT(who))
			crew_wait(family[who].member);
}

static void end_member(int who)
{
	spend(who, END_INSTRUCTIONS, 0);
	crew_exit(family[who].member);
	family[who].member = NULL;
	for (int i = 0; i < WATCHES; i++)
		note_exit(&watches[i], who);
}

/* A child of vfork() lives within the move, since its parent waits. */
static void spawn(int child)
{
	static const struct {
		long clone_flags;
		__u32 skipped_by;
	} kinds[] = {
		{ NEW_THREAD, PFM_FL_SKIP_THREADS },
		{ NEW_THREAD, PFM_FL_SKIP_THREADS },
		{ NEW_FORK, PFM_FL_SKIP_FORKS },
		{ NEW_VFORK, PFM_FL_SKIP_VFORKS },
	};
	const int parent = any_member(), kind = random_below(&seed, ARRAY_SIZE(kinds));
	const long flags = kinds[kind].clone_flags;

	DESCRIBE("%d clones %d with %#lx", parent, child, flags);
	enrol(child, crew_spawn(family[parent].member, flags));
	for (int i = 0; i < WATCHES; i++)
		note_birth(&watches[i], parent, child, kinds[kind].skipped_by);
	spend(parent, ORDER_INSTRUCTIONS(0), 0);
	spend(child, BIRTH_INSTRUCTIONS, flags & CLONE_VM ? 0 : FORK_FAULTS);
	if (flags & CLONE_VFORK)
		end_member(child);
	crew_wait(family[parent].member);
}

static void spawn_or_end(void)
{
	const int who = random_below(&seed, MAX_MEMBERS);
	int alive = 0;

	for (int i = 0; i < MAX_MEMBERS; i++)
		alive += !!family[i].member;
	DESCRIBE("exit %d of %d", who, alive);
	if (!family[who].member)
		spawn(who);
	else if (alive > 1)
		end_member(who);
}

static void make_move(void)
{
	struct watch *watch = &watches[random_below(&seed, WATCHES)];
	const int choice = random_below(&seed, 100);

	if (choice < 3) {
		DESCRIBE("replace %td", watch - watches);
		close_watch(watch);
		open_watch(watch);
	} else if (choice < (watch->loaded ? 4 : 50)) {
		make_load(watch);
	} else if (choice < (watch->gone ? 20 : 7)) {
		make_unload(watch);
	} else if (choice < (watch->started ? 12 : 52)) {
		start_or_stop(watch, !watch->started);
	} else if (choice < 50 || choice >= 90) {
		run_jobs();
	} else if (choice < 57) {
		make_report(watch);
	} else if (choice < 60) {
		write_sum(watch);
	} else {
		spawn_or_end();
	}
}

static void run_sequence(void)
{
	seed = sequence;
	memset(family, 0, sizeof(family));
	enrol(0, crew_found(1));
	for (int i = 0; i < WATCHES; i++)
		open_watch(&watches[i]);

	for (int moves = 0; moves < MOVES_IN_SEQUENCE; moves++, totals.moves++) {
		make_move();
		if (getenv("PERFMON_VERBOSE"))
			fprintf(stderr, "# %s\n", move);
		for (int i = 0; i < WATCHES; i++)
			check(&watches[i]);
	}

	for (int i = 0; i < WATCHES; i++) {
		make_unload(&watches[i]);
		check(&watches[i]);
		close_watch(&watches[i]);
	}
	crew_dismiss();
}

TEST_F_TIMEOUT(race, families_agree_with_the_model, 4 * RACE_TIMEOUT)
{
	if (!pmu_is_exact())
		SKIP(return, "the model needs exact counters");

	for (sequence = self->seed; sequence < self->seed + with_effort(4); sequence++)
		run_sequence();
	TH_LOG("%llu moves, %llu threads, %llu samples, %llu reports", totals.moves, totals.threads,
	       totals.samples, totals.reports);
	EXPECT_LT(0, totals.samples + totals.reports);
}

TEST_HARNESS_MAIN
