// SPDX-License-Identifier: GPL-2.0
/*
 * Random sequences of nearly valid calls, checked against the model in oracle.c: every result,
 * the status after each turn, and every count to the instruction.
 *
 * Only code of known length is ever counted.  Workers run jobs, and a context on the tester
 * itself is started only within a script of calls that was made up beforehand.  Contexts share
 * these threads as far as the counters go, and each must behave as if it were alone.  If
 * there is a third CPU, one worker has it to itself, and so a context on that CPU is exact too.
 *
 * Each sequence starts afresh from its own seed.  PERFMON_VERBOSE prints all that it does.
 */
#include <sys/sysinfo.h>

#include "lib/crew.h"
#include "lib/deed.h"
#include "lib/sampling.h"
#include "lib/self.h"
#include "lib/race_fixture.h"

#define CALLS_IN_SEQUENCE 1000
#define SLOTS 3
#define WORKERS 2
#define TESTER WORKERS
#define NOBODY (-1)
#define HERMIT 0 /* the worker that has a CPU to itself */
#define HERMITS_CPU 2
#define SPARE_SEQUENCES 20
#define NO_SUCH_THREAD 0x3fffffff
#define LONGEST_SCRIPT 12
#define MOST_STEPS (LONGEST_SCRIPT + SLOTS - 1)
#define MOST_DEEDS (2 * MOST_STEPS + 4)

/* What is done to one context between two looks at its status. */
struct turn {
	int nr_deeds;
	struct deed deeds[MOST_DEEDS];
};

struct slot {
	struct oracle model;
	int fd;
	int host; /* the worker that it is loaded on, TESTER or NOBODY */
	void *mapping;
	size_t mapping_size;
	__u64 signals, ring_samples;
	struct turn *turn;
};

static struct slot slots[SLOTS];
static struct member *founder, *workers[WORKERS];
static struct turn *turns; /* shared with children */
static __u64 sequence, seed;
static bool verbose, has_hermit;
static bool was_polled; /* calls were made during the job that is being judged */

static struct {
	__u64 calls, refusals, others, overflows, late_overflows, in_company, faults;
	__u64 cpu_overflows, draws, lengthened, early_switches;
} totals;

static bool is_for_cpu(const struct slot *slot)
{
	return slot->model.status.ctx_flags & PFM_FL_SYSTEM_WIDE;
}

static struct deed *add_deed(struct slot *slot, int kind, int n, long result)
{
	struct deed *deed = &slot->turn->deeds[slot->turn->nr_deeds++];

	deed->kind = kind;
	deed->flaw = FLAW_NONE;
	deed->n = n;
	deed->result = result;
	return deed;
}

static void perform(struct deed *deed, int fd)
{
	const struct step step = deed_step(deed, fd);

	deed->result = or_errno(syscall(step.number, step.args[0], step.args[1], step.args[2]));
}

static __u64 stored(struct slot *slot)
{
	const struct pfm_dfl_smpl_hdr *buffer = slot->mapping;
	const struct pfm_view *view = slot->mapping;
	struct pfm_ring_hdr *rings = slot->mapping;

	if (slot->model.format == FORMAT_DEFAULT)
		return buffer->hdr_count;
	if (slot->model.format == FORMAT_NONE)
		return view ? view->msg_head : 0;

	for (unsigned int cpu = 0; cpu < rings->nr_rings; cpu++)
		slot->ring_samples += ring_drain(rings, cpu);
	return slot->ring_samples;
}

static int signal_of(const struct slot *slot)
{
	return OVERFLOW_SIGNAL + (slot - slots);
}

/* The signal stays blocked, so that it can be counted. */
static void collect_signals(struct slot *slot)
{
	const struct timespec no_wait = {};
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, signal_of(slot));
	while (sigtimedwait(&set, NULL, &no_wait) > 0)
		slot->signals++;
}

static void compare_status(struct verdict *verdict, const struct pfm_status *model,
			   const struct pfm_status *kernel)
{
	verdict_compare(verdict, "state", model->state, kernel->state);
	verdict_compare(verdict, "flags", model->flags, kernel->flags);
	verdict_compare(verdict, "ctx_flags", model->ctx_flags, kernel->ctx_flags);
	verdict_compare(verdict, "target", model->target, kernel->target);
	verdict_compare(verdict, "active_set", model->active_set, kernel->active_set);
	verdict_compare(verdict, "unread_messages", model->unread_messages,
			kernel->unread_messages);
	verdict_compare(verdict, "overflows", model->overflows, kernel->overflows);
	verdict_compare(verdict, "missed_overflows", model->missed_overflows,
			kernel->missed_overflows);
	verdict_compare(verdict, "lost_samples", model->lost_samples, kernel->lost_samples);
	verdict_compare(verdict, "lost_messages", model->lost_messages, kernel->lost_messages);
	verdict_compare(verdict, "ignored_wraps", model->ignored_wraps, kernel->ignored_wraps);
	verdict_compare(verdict, "throttles", model->throttles, kernel->throttles);
	verdict_compare(verdict, "time_yielded", model->time_yielded, kernel->time_yielded);
	verdict_compare(verdict, "refusal_errno", model->refusal_errno, kernel->refusal_errno);
	verdict_compare(verdict, "refusal_element", model->refusal_element,
			kernel->refusal_element);
	verdict_compare(verdict, "a reason", !!model->refusal_errno, !!kernel->refusal[0]);
}

static struct verdict replay(struct slot *slot, const struct pfm_status *status,
			     struct oracle *model, int late_overflow, unsigned int early_switches)
{
	struct verdict verdict = {};

	*model = slot->model;
	model->late_overflow = late_overflow;
	model->early_switches = early_switches;
	model->nr_open_switches = 0;
	for (int i = 0; i < slot->turn->nr_deeds; i++)
		deed_judge(&slot->turn->deeds[i], model, &verdict);

	compare_status(&verdict, &model->status, status);
	verdict_compare(&verdict, "signals", model->signals, slot->signals);
	verdict_compare(&verdict, "samples", model->stored, stored(slot));
	return verdict;
}

static void print_turn(const struct slot *slot)
{
	fprintf(stderr, "# context %td, flags %#x, format %d, state %u, set %u\n", slot - slots,
		slot->model.status.ctx_flags, slot->model.format, slot->model.status.state,
		slot->model.status.active_set);
	for (int i = 0; i < slot->turn->nr_deeds; i++)
		deed_print(&slot->turn->deeds[i]);
}

/* Tries what timing may have decided, and leaves in @model the course that fits. */
static bool chance_explains(struct slot *slot, const struct pfm_status *status,
			    struct oracle *model)
{
	unsigned int courses = 1;

	for (unsigned int early = 0; early < courses; early++) {
		/* A preemption may have caught a counter 1 short of its wrap. */
		for (int late = 0; late < 2 || !model->late_overflow; late++) {
			if (!replay(slot, status, model, late, early).what) {
				totals.late_overflows += !!late;
				totals.early_switches += !!early;
				return true;
			}
			if (was_polled && courses < BIT(model->nr_open_switches))
				courses = BIT(model->nr_open_switches);
		}
	}
	return false;
}

static void judge_turn(struct slot *slot)
{
	const struct pfm_status status = status_of(slot->fd);
	struct verdict verdict;
	struct oracle model;

	collect_signals(slot);
	slot->model.task_on_cpu = workers[HERMIT]->pid;
	verdict = replay(slot, &status, &model, 0, 0);
	if (verbose)
		print_turn(slot);

	if (verdict.what && !chance_explains(slot, &status, &model)) {
		print_turn(slot);
		fail("PERFMON_SEED=%llu: %s: the model has %lld, the kernel %lld", sequence,
		     verdict.what, verdict.model, verdict.kernel);
	}

	totals.overflows += model.status.overflows - slot->model.status.overflows;
	if (is_for_cpu(slot))
		totals.cpu_overflows += model.status.overflows - slot->model.status.overflows;
	totals.draws += model.draws - slot->model.draws;
	totals.lengthened += model.lengthened - slot->model.lengthened;
	totals.faults += model.faults - slot->model.faults;
	slot->model = model;
	if (status.state == PFM_STATE_UNLOADED)
		slot->host = NOBODY;
	slot->turn->nr_deeds = 0;
}

static void add_counts(struct slot *slot)
{
	struct deed *deed = add_deed(slot, PFM_CALL_READ_PMDS, 0, 0);

	deed_read_all(deed, &slot->model);
	perform(deed, slot->fd);
}

static void end_turn(struct slot *slot)
{
	judge_turn(slot);
	if (oracle_lacks_a_draw(&slot->model)) {
		add_counts(slot);
		judge_turn(slot);
	}
}

static void end_turn_with_counts(struct slot *slot)
{
	add_counts(slot);
	end_turn(slot);
}

static void count_deed(const struct deed *deed)
{
	totals.calls += deed->kind < DEED_READ;
	totals.refusals += deed->kind < DEED_READ && deed->result < 0;
	totals.others += deed->kind >= DEED_READ;
}

/* In the soak, a context on the CPU may have the other counters. */
static int usable_counters(void)
{
	return machine_is_shared() ? ORACLE_COUNTERS : pmu()->nr_general;
}

static bool has_room(int host, const struct slot *newcomer)
{
	int needed = 0;

	for (struct slot *slot = slots; slot < slots + SLOTS; slot++)
		needed += slot == newcomer || slot->host == host ? slot->model.nr_regs : 0;
	return needed <= usable_counters();
}

static int pick_host(const struct slot *slot)
{
	const int first = random_below(&seed, WORKERS + 1);

	if (one_in(&seed, 20))
		return NOBODY;
	if (is_for_cpu(slot))
		return has_room(HERMIT, slot) ? HERMIT : NOBODY;
	for (int i = 0; i <= WORKERS; i++)
		if (has_room((first + i) % (WORKERS + 1), slot))
			return (first + i) % (WORKERS + 1);
	return NOBODY;
}

/* Returns how many there are. */
static int list_guests(int host, struct slot *guests[SLOTS])
{
	int count = 0;

	for (struct slot *slot = slots; slot < slots + SLOTS; slot++)
		if (slot->host == host)
			guests[count++] = slot;
	return count;
}

static void aim_load(struct deed *deed, const struct slot *slot, int host)
{
	if (host == NOBODY) {
		deed->sent.load.load_pid = NO_SUCH_THREAD;
		deed->target = TARGET_IS_MISSING;
		return;
	}
	deed->sent.load.load_pid = host == TESTER ? getpid() : workers[host]->pid;
	if (is_for_cpu(slot))
		deed->sent.load.load_pid = HERMITS_CPU;
	deed->target = host == TESTER ? TARGET_IS_CALLER : 0;
}

static void add_runs(struct slot **guests, int count, int instructions)
{
	for (int i = 0; i < count; i++)
		add_deed(guests[i], DEED_RUN, instructions, 0);
}

/* The steps go to any context on the tester, and the last ones stop all but the first. */
static void run_script(struct slot *first)
{
	struct slot *guests[SLOTS];
	const int nr_guests = list_guests(TESTER, guests);
	const int length = 1 + random_below(&seed, LONGEST_SCRIPT) + nr_guests - 1;
	const int longest_spin = MOST_IN_TURN / length / SHORT_LENGTH - STEP_LENGTH;
	int instructions = RUN_INSTRUCTIONS_BEFORE_LOOP, stopped = 0, err;
	struct deed *deeds[MOST_STEPS];
	struct step steps[MOST_STEPS];

	count_deed(add_deed(first, PFM_CALL_START, 0, 0));
	for (int i = 0; i < length; i++) {
		const bool ending = i > length - nr_guests;
		struct slot *slot = guests[random_below(&seed, nr_guests)];
		int kind = one_in(&seed, 5) ? PFM_CALL_RESTART :
					      deed_random_kind(&slot->model, &seed);

		if (ending) {
			stopped += guests[stopped] == first;
			slot = guests[stopped++];
			kind = PFM_CALL_STOP;
		}
		add_runs(guests, nr_guests, instructions + STEP_LENGTH_TO_CALL);
		deeds[i] = add_deed(slot, kind, 0, 0);
		if (!ending)
			deed_invent(deeds[i], kind, &slot->model, &seed);
		if (kind == PFM_CALL_LOAD_CONTEXT)
			aim_load(deeds[i], slot, TESTER);
		steps[i] = deed_step(deeds[i], slot->fd);
		steps[i].spin = 1 + random_below(&seed, longest_spin);
		instructions = STEP_LENGTH - STEP_LENGTH_TO_CALL + SHORT_LENGTH * steps[i].spin +
			       (kind == DEED_RAISE ? TALLY_INSTRUCTIONS : 0);
	}
	add_runs(guests, nr_guests, instructions + RUN_INSTRUCTIONS - RUN_INSTRUCTIONS_BEFORE_LOOP);

	/* After a fork, the handler's write would be a fault. */
	signal_tally = 0;
	err = run_counted(first->fd, loop_script, length, steps);
	count_deed(add_deed(first, PFM_CALL_STOP, 0, err));
	for (int i = 0; i < length; i++) {
		deeds[i]->result = steps[i].result;
		count_deed(deeds[i]);
	}
	totals.in_company += nr_guests > 1;
	for (int i = 0; i < nr_guests; i++)
		end_turn_with_counts(guests[i]);
}

/* A child shares the descriptor, and then closes it by exiting. */
static void perform_in_child(struct deed *deed, int fd)
{
	const pid_t child = MUST(or_errno(fork()));

	if (!child) {
		perform(deed, fd);
		_exit(0);
	}
	if (wait_for(child))
		fail("PERFMON_SEED=%llu: a child failed", sequence);
	totals.others++;
}

static void make_call(struct slot *slot)
{
	const int kind = deed_random_kind(&slot->model, &seed);
	const int host = pick_host(slot);
	struct deed *deed;

	if (kind == PFM_CALL_START && slot->host == TESTER)
		return run_script(slot);

	deed = add_deed(slot, kind, 0, 0);
	deed_invent(deed, kind, &slot->model, &seed);
	if (kind == PFM_CALL_LOAD_CONTEXT)
		aim_load(deed, slot, host);

	if (kind != PFM_CALL_LOAD_CONTEXT && one_in(&seed, 300))
		perform_in_child(deed, slot->fd);
	else
		perform(deed, slot->fd);
	if (kind == PFM_CALL_LOAD_CONTEXT && !deed->result)
		slot->host = host;
	count_deed(deed);
	end_turn(slot);
}

static bool blocks(const struct slot *slot)
{
	return slot->model.status.ctx_flags & PFM_FL_NOTIFY_BLOCK;
}

static bool any_blocks(struct slot **guests, int count)
{
	return count && (blocks(*guests) || any_blocks(guests + 1, count - 1));
}

/* Each job's result is the number of restarts that its context has needed. */
static void see_through(struct member *worker, struct slot **guests, struct deed **jobs, int count)
{
	bool over, restarted;

	if (!any_blocks(guests, count))
		return crew_wait(worker);

	do {
		over = crew_rests(worker);
		restarted = false;
		for (int i = 0; i < count; i++) {
			if (!blocks(guests[i]) ||
			    !(status_of(guests[i]->fd).flags & PFM_STATUS_RESTART_OWED))
				continue;
			jobs[i]->result += !MUST(pfm_restart(guests[i]->fd));
			restarted = true;
		}
		if (!over && !restarted)
			usleep(50);
	} while (!over);
}

static void run_job(int host)
{
	const unsigned long cpus = 1 + random_below(&seed, 3);
	struct act *order = crew_order(workers[host]);
	struct slot *guests[SLOTS];
	const int nr_guests = list_guests(host, guests);
	struct deed *jobs[SLOTS];

	if (one_in(&seed, 8) && !(has_hermit && host == HERMIT))
		MUST(or_errno(sched_setaffinity(workers[host]->pid, sizeof(cpus),
						(const cpu_set_t *)&cpus)));
	order->spin = random_below(&seed, MOST_IN_TURN / SPIN_LENGTH);
	order->pages = random_below(&seed, MOST_PAGES + 1);
	order->address = fresh_pages(order->pages);
	for (int i = 0; i < nr_guests; i++) {
		jobs[i] = add_deed(guests[i], DEED_JOB, ORDER_INSTRUCTIONS(order->spin), 0);
		jobs[i]->sent.pages = order->pages;
	}

	crew_release(workers[host]);
	see_through(workers[host], guests, jobs, nr_guests);
	count_deed(jobs[0]);
	totals.in_company += nr_guests > 1;
	was_polled = any_blocks(guests, nr_guests);
	for (int i = 0; i < nr_guests; i++)
		end_turn_with_counts(guests[i]);
	was_polled = false;
}

static void spawn_worker(int host)
{
	workers[host] = crew_spawn(founder, NEW_FORK);
	if (has_hermit && host == HERMIT)
		crew_pin(workers[host], HERMITS_CPU);
}

static void replace_worker(int host)
{
	struct slot *guests[SLOTS];
	const int nr_guests = list_guests(host, guests);

	if (!any_blocks(guests, nr_guests) && one_in(&seed, 2)) {
		crew_exit(workers[host]);
		add_runs(guests, nr_guests, END_INSTRUCTIONS);
	} else {
		kill(workers[host]->pid, SIGKILL);
		crew_bury(workers[host]);
	}
	for (int i = 0; i < nr_guests; i++) {
		if (!is_for_cpu(guests[i])) {
			count_deed(add_deed(guests[i], DEED_EXIT, 0, 0));
			guests[i]->host = NOBODY;
		}
		end_turn_with_counts(guests[i]);
	}
	spawn_worker(host);
}

static __u32 random_flags(void)
{
	static const __u32 rare[] = { PFM_FL_NOTIFY_BLOCK, PFM_FL_OVFL_NO_MSG, PFM_FL_INHERIT,
				      PFM_FL_USER_READ,	   PFM_FL_REARM,       PFM_FL_TOTALS,
				      PFM_FL_CLOEXEC,	   PFM_FL_OVFL_PMD,    PFM_FL_STRICT };
	__u32 flags = one_in(&seed, 2) ? PFM_FL_OVFL_INDEX : PFM_FL_OVFL_PMD;

	if (one_in(&seed, 3) && has_hermit)
		flags |= PFM_FL_SYSTEM_WIDE;
	/* Many of these are refused on a CPU. */
	for (size_t i = 0; i < ARRAY_SIZE(rare); i++)
		flags |= one_in(&seed, flags & PFM_FL_SYSTEM_WIDE ? 14 : 7) ? rare[i] : 0;
	return flags;
}

static void map_slot(struct slot *slot)
{
	const struct pfm_dfl_smpl_hdr *buffer;
	struct pfm_ring_hdr *rings;

	slot->mapping_size = PAGE;
	if (slot->model.format == FORMAT_RING) {
		rings = map_rings(slot->fd);
		slot->mapping = rings;
		slot->mapping_size = rings->map_size;
	} else if (slot->model.format == FORMAT_DEFAULT) {
		buffer = map_default(slot->fd, PAGE);
		slot->mapping = (void *)buffer;
		slot->model.capacity = default_capacity(buffer);
	} else if (slot->model.status.ctx_flags & (PFM_FL_REARM | PFM_FL_USER_READ)) {
		slot->mapping = (void *)map_view(slot->fd);
	} else if (try_mapping(slot->fd, PAGE, PROT_READ, MAP_SHARED) !=
		   oracle_refuse(&slot->model, EINVAL, -1)) {
		fail("PERFMON_SEED=%llu: mmap() with nothing to map is not EINVAL", sequence);
	}
}

static bool open_slot(struct slot *slot)
{
	const struct pfm_ring_arg rings = { .ring_size = SMALLEST_RING };
	const int most_regs = pmu()->nr_general < ORACLE_COUNTERS ? pmu()->nr_general :
								    ORACLE_COUNTERS;
	const int nr_regs = 1 + random_below(&seed, most_regs);
	const __u32 flags = random_flags();
	enum oracle_format format = one_in(&seed, 2) ? 1 + random_below(&seed, 2) : 0;
	int expected;

	/* random_family_test has those. */
	if ((flags & PFM_FL_INHERIT) && format == FORMAT_RING)
		format = FORMAT_NONE;

	*slot = (struct slot){ .host = NOBODY, .turn = &turns[slot - slots] };
	expected = oracle_create(&slot->model, flags, format, nr_regs);
	if (format == FORMAT_DEFAULT)
		slot->fd = create_default(flags, 400 + random_below(&seed, 400));
	else
		slot->fd = format ? create_ring(flags, &rings) : create_context(flags);
	totals.calls++;
	totals.refusals += slot->fd < 0;
	if ((slot->fd < 0 ? slot->fd : 0) != expected)
		fail("PERFMON_SEED=%llu: flags %#x, format %d: the model has %d, the kernel %d",
		     sequence, flags, format, expected, slot->fd);
	if (expected)
		return false;

	MUST(or_errno(fcntl(slot->fd, F_SETFL, O_NONBLOCK)));
	MUST(or_errno(fcntl(slot->fd, F_SETOWN, getpid())));
	MUST(or_errno(fcntl(slot->fd, F_SETSIG, signal_of(slot))));
	map_slot(slot);
	return true;
}

static void close_slot(struct slot *slot)
{
	const bool close_first = one_in(&seed, 2);

	if (close_first)
		close(slot->fd);
	if (slot->mapping)
		munmap(slot->mapping, slot->mapping_size);
	if (!close_first)
		close(slot->fd);
}

static void take_turn(void)
{
	struct slot *slot = &slots[random_below(&seed, SLOTS)];
	const bool on_worker = slot->host != NOBODY && slot->host != TESTER;
	const int choice = random_below(&seed, 1000);

	if (choice < 8) {
		close_slot(slot);
		while (!open_slot(slot))
			;
	} else if (choice < 11) {
		replace_worker(random_below(&seed, WORKERS));
	} else if (choice < 21) {
		const int copy = MUST(or_errno(dup(slot->fd)));

		close(slot->fd);
		slot->fd = copy;
	} else if (choice < 22) {
		/* Long enough for stopped contexts to give their counters back. */
		sleep_ms(25);
	} else if (choice < 250 && on_worker) {
		run_job(slot->host);
	} else {
		make_call(slot);
	}
}

static void run_sequence(void)
{
	const __u64 end = totals.calls + CALLS_IN_SEQUENCE;

	seed = sequence;
	founder = crew_found(ANY_CPU);
	for (int i = 0; i < WORKERS; i++)
		spawn_worker(i);
	for (struct slot *slot = slots; slot < slots + SLOTS;)
		slot += open_slot(slot);

	while (totals.calls < end)
		take_turn();

	for (struct slot *slot = slots; slot < slots + SLOTS; slot++) {
		end_turn_with_counts(slot);
		close_slot(slot);
	}
	crew_dismiss();
}

static bool has_tried_everything(void)
{
	return totals.lengthened && (totals.cpu_overflows || !has_hermit);
}

TEST_F_TIMEOUT(race, sequences_agree_with_the_model, 4 * RACE_TIMEOUT)
{
	const __u64 end = self->seed + with_effort(2);

	if (!pmu_is_exact())
		SKIP(return, "the model needs exact counters");

	verbose = getenv("PERFMON_VERBOSE");
	turns = mmap(NULL, SLOTS * sizeof(*turns), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	ASSERT_NE(MAP_FAILED, turns);
	prefault();
	for (struct slot *slot = slots; slot < slots + SLOTS; slot++)
		block_signal(signal_of(slot), true);
	handle_signal(SIGUSR1, tallying_handler);

	has_hermit = get_nprocs() > HERMITS_CPU && !machine_is_shared();
	if (has_hermit)
		race_on_two_cpus();

	for (sequence = self->seed; sequence < end || !has_tried_everything(); sequence++) {
		ASSERT_GT(end + SPARE_SEQUENCES, sequence);
		run_sequence();
	}

	TH_LOG("%llu calls, %llu refused; %llu other operations; %llu overflows, %llu late",
	       totals.calls, totals.refusals, totals.others, totals.overflows,
	       totals.late_overflows);
	TH_LOG("%llu runs under several contexts; %llu faults counted, %llu switches within one",
	       totals.in_company, totals.faults, totals.early_switches);
	TH_LOG("%llu wraps on a whole CPU; %llu random periods, %llu longer than the shortest",
	       totals.cpu_overflows, totals.draws, totals.lengthened);
	/* Chance cannot explain more. */
	EXPECT_GE(2 + totals.overflows / 500, totals.late_overflows);
}

TEST_HARNESS_MAIN
