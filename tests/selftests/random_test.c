// SPDX-License-Identifier: GPL-2.0
/*
 * Random sequences of nearly valid calls, checked against the model in oracle.c: every result,
 * the status after each turn, and every count to the instruction.
 *
 * Only code of known length is ever counted.  Workers run jobs, and a context on the tester
 * itself is started only around a script of calls that was made up beforehand.
 *
 * Each sequence starts afresh from its own seed.  PERFMON_VERBOSE prints all that it does.
 */
#include <sched.h>
#include <sys/wait.h>

#include "lib/deed.h"
#include "lib/sampling.h"
#include "lib/self.h"
#include "lib/worker.h"
#include "lib/race_fixture.h"

#define CALLS_IN_SEQUENCE 1000
#define SLOTS 3
#define WORKERS 2
#define TESTER WORKERS
#define NOBODY (-1)
#define NO_SUCH_THREAD 0x3fffffff
#define LONGEST_SCRIPT 12
/* Too few for a ring to get three quarters full. */
#define MOST_IN_TURN (24 * DEED_SHORTEST_PERIOD)
#define MOST_DEEDS (2 * LONGEST_SCRIPT + 4)

struct slot {
	struct oracle model;
	int fd;
	int host; /* the worker that it is loaded on, TESTER or NOBODY */
	void *mapping;
	size_t mapping_size;
	__u64 signals, ring_samples;
};

/* What is done to one context between two looks at its status. */
struct turn {
	int nr_deeds;
	struct deed deeds[MOST_DEEDS];
};

static struct slot slots[SLOTS];
static struct worker *workers[WORKERS];
static struct turn *turn; /* shared with children */
static __u64 sequence, seed;
static bool verbose;

static struct {
	__u64 calls, refusals, others, overflows, late_overflows;
} totals;

static struct deed *add_deed(int kind, int n, long result)
{
	struct deed *deed = &turn->deeds[turn->nr_deeds++];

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

/* The signal stays blocked, so that it can be counted. */
static void collect_signals(struct slot *slot)
{
	const struct timespec no_wait = {};
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, OVERFLOW_SIGNAL);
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
	verdict_compare(verdict, "refusal_errno", model->refusal_errno, kernel->refusal_errno);
	verdict_compare(verdict, "refusal_element", model->refusal_element,
			kernel->refusal_element);
	verdict_compare(verdict, "a reason", !!model->refusal_errno, !!kernel->refusal[0]);
}

static struct verdict replay(struct slot *slot, const struct pfm_status *status,
			     struct oracle *model, int late_overflow)
{
	struct verdict verdict = {};

	*model = slot->model;
	model->late_overflow = late_overflow;
	for (int i = 0; i < turn->nr_deeds; i++)
		deed_judge(&turn->deeds[i], model, &verdict);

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
	for (int i = 0; i < turn->nr_deeds; i++)
		deed_print(&turn->deeds[i]);
}

static void end_turn(struct slot *slot)
{
	const struct pfm_status status = status_of(slot->fd);
	struct verdict verdict;
	struct oracle model;
	int late = 0;

	collect_signals(slot);
	verdict = replay(slot, &status, &model, 0);
	if (verbose)
		print_turn(slot);

	/* A preemption may have caught a counter 1 short of its wrap. */
	while (verdict.what && replay(slot, &status, &model, ++late).what) {
		if (!model.late_overflow)
			continue;
		print_turn(slot);
		fail("PERFMON_SEED=%llu: %s: the model has %lld, the kernel %lld", sequence,
		     verdict.what, verdict.model, verdict.kernel);
	}

	totals.late_overflows += !!late;
	totals.overflows += model.status.overflows - slot->model.status.overflows;
	slot->model = model;
	if (status.state == PFM_STATE_UNLOADED)
		slot->host = NOBODY;
	turn->nr_deeds = 0;
}

static void end_turn_with_counts(struct slot *slot)
{
	struct deed *deed = add_deed(PFM_CALL_READ_PMDS, 0, 0);

	deed_read_all(deed, &slot->model);
	perform(deed, slot->fd);
	end_turn(slot);
}

static void count_deed(const struct deed *deed)
{
	totals.calls += deed->kind < DEED_READ;
	totals.refusals += deed->kind < DEED_READ && deed->result < 0;
	totals.others += deed->kind >= DEED_READ;
}

static struct slot *guest_of(int host)
{
	for (struct slot *slot = slots; slot < slots + SLOTS; slot++) {
		if (slot->host == host)
			return slot;
	}
	return NULL;
}

static void aim_load(struct deed *deed, const struct slot *slot, int host)
{
	if (host == NOBODY) {
		deed->sent.load.load_pid = NO_SUCH_THREAD;
		deed->target = TARGET_IS_MISSING;
		return;
	}
	deed->sent.load.load_pid = host == TESTER ? getpid() : workers[host]->pid;
	deed->target = (host == TESTER ? TARGET_IS_CALLER : 0) |
		       (guest_of(host) && guest_of(host) != slot ? TARGET_IS_TAKEN : 0);
}

static void run_script(struct slot *slot)
{
	const int length = 1 + random_below(&seed, LONGEST_SCRIPT);
	const int longest_spin = MOST_IN_TURN / length / SHORT_LENGTH - STEP_LENGTH;
	int instructions = RUN_INSTRUCTIONS_BEFORE_LOOP;
	struct deed *deeds[LONGEST_SCRIPT];
	struct step steps[LONGEST_SCRIPT];
	int err;

	count_deed(add_deed(PFM_CALL_START, 0, 0));
	for (int i = 0; i < length; i++) {
		const int kind = one_in(&seed, 5) ? PFM_CALL_RESTART :
						    deed_random_kind(&slot->model, &seed);

		add_deed(DEED_RUN, instructions + STEP_LENGTH_TO_CALL, 0);
		deeds[i] = add_deed(kind, 0, 0);
		deed_invent(deeds[i], kind, &slot->model, &seed);
		if (kind == PFM_CALL_LOAD_CONTEXT)
			aim_load(deeds[i], slot, TESTER);
		steps[i] = deed_step(deeds[i], slot->fd);
		steps[i].spin = 1 + random_below(&seed, longest_spin);
		instructions = STEP_LENGTH - STEP_LENGTH_TO_CALL + SHORT_LENGTH * steps[i].spin +
			       (kind == DEED_RAISE ? TALLY_INSTRUCTIONS : 0);
	}
	add_deed(DEED_RUN, instructions + RUN_INSTRUCTIONS - RUN_INSTRUCTIONS_BEFORE_LOOP, 0);

	err = run_counted(slot->fd, loop_script, length, steps);
	count_deed(add_deed(PFM_CALL_STOP, 0, err));
	for (int i = 0; i < length; i++) {
		deeds[i]->result = steps[i].result;
		count_deed(deeds[i]);
	}
	end_turn_with_counts(slot);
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
	const int host = one_in(&seed, 20) ? NOBODY : (int)random_below(&seed, WORKERS + 1);
	struct deed *deed;

	if (kind == PFM_CALL_START && slot->host == TESTER)
		return run_script(slot);

	deed = add_deed(kind, 0, 0);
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

/* Returns the number of restarts that it took. */
static int see_through(const struct slot *slot, int options)
{
	const bool blocks = slot->model.status.ctx_flags & PFM_FL_NOTIFY_BLOCK;
	int restarts = 0;
	bool over;

	do {
		over = MUST(or_errno(waitpid(workers[slot->host]->pid, NULL,
					     options | (blocks ? WNOHANG : 0))));
		if (blocks && (status_of(slot->fd).flags & PFM_STATUS_RESTART_OWED))
			restarts += !MUST(pfm_restart(slot->fd));
		else if (!over)
			usleep(50);
	} while (!over);
	return restarts;
}

static void run_job(struct slot *slot)
{
	const __u32 rounds = 1 + random_below(&seed, MOST_IN_TURN / 4);
	const unsigned long cpus = 1 + random_below(&seed, 3);

	if (one_in(&seed, 8))
		MUST(or_errno(sched_setaffinity(workers[slot->host]->pid, sizeof(cpus),
						(const cpu_set_t *)&cpus)));
	worker_release(workers[slot->host], rounds);
	count_deed(add_deed(DEED_RUN, JOB_INSTRUCTIONS(rounds), see_through(slot, WUNTRACED)));
	end_turn_with_counts(slot);
}

static void kill_worker(struct worker *worker)
{
	kill(worker->pid, SIGKILL);
	wait_for(worker->pid);
	munmap(worker, sizeof(*worker));
}

static void replace_worker(int host)
{
	struct slot *slot = guest_of(host);

	if (slot && !(slot->model.status.ctx_flags & PFM_FL_NOTIFY_BLOCK) && one_in(&seed, 2)) {
		worker_exit(workers[host]);
		munmap(workers[host], sizeof(*workers[host]));
		add_deed(DEED_RUN, EXIT_INSTRUCTIONS, 0);
	} else {
		kill_worker(workers[host]);
	}
	if (slot) {
		count_deed(add_deed(DEED_EXIT, 0, 0));
		end_turn_with_counts(slot);
		slot->host = NOBODY;
	}
	workers[host] = worker_create(ANY_CPU);
}

static __u32 random_flags(void)
{
	static const __u32 rare[] = { PFM_FL_NOTIFY_BLOCK, PFM_FL_OVFL_NO_MSG, PFM_FL_INHERIT,
				      PFM_FL_USER_READ,	   PFM_FL_REARM,       PFM_FL_TOTALS,
				      PFM_FL_CLOEXEC,	   PFM_FL_OVFL_PMD };
	__u32 flags = one_in(&seed, 2) ? PFM_FL_OVFL_INDEX : PFM_FL_OVFL_PMD;

	for (size_t i = 0; i < ARRAY_SIZE(rare); i++)
		flags |= one_in(&seed, 7) ? rare[i] : 0;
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
	const enum oracle_format format = one_in(&seed, 2) ? 1 + random_below(&seed, 2) : 0;
	const int nr_regs = pmu()->nr_general < ORACLE_REGS ? pmu()->nr_general : ORACLE_REGS;
	const __u32 flags = random_flags();
	int expected;

	*slot = (struct slot){ .host = NOBODY };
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
	MUST(or_errno(fcntl(slot->fd, F_SETSIG, OVERFLOW_SIGNAL)));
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
		run_job(slot);
	} else {
		make_call(slot);
	}
}

static void run_sequence(void)
{
	const __u64 end = totals.calls + CALLS_IN_SEQUENCE;

	seed = sequence;
	for (int i = 0; i < WORKERS; i++)
		workers[i] = worker_create(ANY_CPU);
	for (struct slot *slot = slots; slot < slots + SLOTS;)
		slot += open_slot(slot);

	while (totals.calls < end)
		take_turn();

	for (struct slot *slot = slots; slot < slots + SLOTS; slot++) {
		end_turn_with_counts(slot);
		close_slot(slot);
	}
	for (int i = 0; i < WORKERS; i++)
		kill_worker(workers[i]);
}

TEST_F_TIMEOUT(race, sequences_agree_with_the_model, 4 * RACE_TIMEOUT)
{
	const __u64 end = self->seed + with_effort(2);

	if (!pmu_is_exact())
		SKIP(return, "the model needs exact counters");

	verbose = getenv("PERFMON_VERBOSE");
	turn = mmap(NULL, sizeof(*turn), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	ASSERT_NE(MAP_FAILED, turn);
	block_signal(OVERFLOW_SIGNAL, true);
	handle_signal(SIGUSR1, tallying_handler);

	for (sequence = self->seed; sequence < end; sequence++)
		run_sequence();

	TH_LOG("%llu calls, %llu refused; %llu other operations; %llu overflows, %llu late",
	       totals.calls, totals.refusals, totals.others, totals.overflows,
	       totals.late_overflows);
	/* Chance cannot explain more. */
	EXPECT_GE(2 + totals.overflows / 500, totals.late_overflows);
}

TEST_HARNESS_MAIN
