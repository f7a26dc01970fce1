// SPDX-License-Identifier: GPL-2.0
/*
 * Each thing that can happen to a context or its target, against each other, under a stream of
 * overflows.  A call may fail only in a way that its rival explains.  Afterwards the state must
 * be that of one order of the two, and counts, samples and messages must agree.
 */
#include <pthread.h>
#include <sched.h>

#include "lib/scene.h"
#include "lib/race_fixture.h"

#define MOST_REPEATS 8
/* Prime to the number of pairs, so that a short run has a mixture and a long one has all. */
#define STRIDE 31

enum trait {
	CALLS = 0x01, /* needs the descriptor */
	CLOSES = 0x02,
	UNMAPS = 0x04,
	UNLOADS = 0x08,
	LOADS = 0x10,
	BY_TARGET = 0x20,
	EXITS = 0x40,
	KILLS = 0x80,
	UNPLUGS = 0x100,
	REPEATS = 0x200, /* while its rival lasts */
	ONLY_ONE = 0x400, /* cannot meet itself */
};

#define ENDS (EXITS | KILLS)

struct racer;

struct action {
	const char *name;
	void (*run)(struct racer *racer);
	unsigned int traits;
	__u64 took; /* ns, last time */
};

struct racer {
	struct action *action;
	struct racer *rival;
	struct scene *scene;
	enum actor actor;
	int cpu;
	int successor; /* the context that it loads */
	unsigned int round;
	__u64 delay;
	struct span span;
	atomic_bool ready, done;
};

static const char *const stream_names[NR_STREAMS] = {
	"messages", "blocking", "buffer", "ring", "sets", "cpu", "self",
};

static char race_name[128];
static struct rounds rounds;

/* The traits that take the context off its target. */
static unsigned int detaching(const struct scene *scene)
{
	return UNLOADS | (scene->stream == STREAM_CPU ? UNPLUGS : ENDS);
}

/* Takes @error for success if the rival has one of @traits. */
static int excuse(const struct racer *racer, int result, int error, unsigned int traits)
{
	return result == -error && (racer->rival->action->traits & traits) ? 0 : result;
}

static void expect_success(const struct racer *racer, int result)
{
	if (excuse(racer, result, EBADF, CLOSES))
		fail("%s: %s: %s", race_name, racer->action->name, strerror(-result));
}

/* New events cannot be made on a thread that is on its way out. */
static int excuse_exit(const struct racer *racer, int result)
{
	if (racer->scene->stream == STREAM_CPU)
		return excuse(racer, result, EINVAL, UNPLUGS);
	return excuse(racer, excuse(racer, result, ESRCH, ENDS), EPERM, ENDS);
}

static void run_close(struct racer *racer)
{
	MUST(or_errno(close(SCENE_FD)));
}

static void run_munmap(struct racer *racer)
{
	scene_unmap(racer->scene);
}

static void run_unload(struct racer *racer)
{
	expect_success(racer, pfm_unload_context(SCENE_FD));
}

/* Another context takes the target over. */
static void run_load(struct racer *racer)
{
	const struct scene *scene = racer->scene;
	int err;

	run_unload(racer);
	err = load_on(racer->successor, scene->target);
	if (err)
		err = excuse_exit(racer, err);
	else
		err = excuse(racer, pfm_start(racer->successor, NULL), EINVAL,
			     detaching(scene) & ~UNLOADS);
	expect_success(racer, err);
}

static void run_restart(struct racer *racer)
{
	const int err = scene_restart(racer->scene);

	expect_success(racer, err == -EBUSY ? 0 : err);
}

static void run_switch(struct racer *racer)
{
	const struct pfarg_start start = { .start_set = !(racer->round % 2) };
	const int err = (racer->round % 3 ? 0 : pfm_stop(SCENE_FD)) ?: pfm_start(SCENE_FD, &start);

	expect_success(racer, excuse(racer, err, EINVAL, detaching(racer->scene)));
}

/* The flag makes no difference to PMD1, but the set gets new events. */
static void run_rewrite(struct racer *racer)
{
	const struct pfarg_pmc pmc = {
		.reg_num = 1,
		.reg_flags = racer->round % 2 ? 0 : PFM_REGFL_NO_EMUL64,
		.reg_value = selector(INSTRUCTIONS, USER),
	};

	expect_success(racer, excuse_exit(racer, pfm_write_pmcs(SCENE_FD, &pmc, 1)));
}

static void run_fork(struct racer *racer)
{
	scene_order(racer->scene, racer->actor, ORDER_FORK);
}

static void run_exec(struct racer *racer)
{
	scene_order(racer->scene, racer->actor, ORDER_EXEC);
}

static void run_exit(struct racer *racer)
{
	scene_order(racer->scene, racer->actor, ORDER_EXIT);
}

static void run_sigkill(struct racer *racer)
{
	MUST(or_errno(kill(racer->scene->process, SIGKILL)));
	scene_await_end(racer->scene);
}

static void run_hotplug(struct racer *racer)
{
	plug_last_cpu(false);
}

static struct action actions[] = {
	{ "close", run_close, CLOSES | ONLY_ONE },
	{ "munmap", run_munmap, UNMAPS | ONLY_ONE },
	{ "unload", run_unload, CALLS | UNLOADS },
	{ "load", run_load, CALLS | UNLOADS | LOADS },
	{ "restart", run_restart, CALLS | REPEATS },
	{ "switch", run_switch, CALLS | REPEATS },
	{ "rewrite", run_rewrite, CALLS | REPEATS },
	{ "fork", run_fork, BY_TARGET },
	{ "exec", run_exec, BY_TARGET | EXITS },
	{ "exit", run_exit, BY_TARGET | EXITS },
	{ "sigkill", run_sigkill, KILLS | ONLY_ONE },
	{ "hotplug", run_hotplug, UNPLUGS | ONLY_ONE },
};

static void *run_racer(void *data)
{
	struct racer *racer = data;
	const unsigned int most = racer->action->traits & REPEATS ? MOST_REPEATS : 1;
	__u64 due;

	pin_to_cpu(racer->cpu);
	racer->ready = true;
	while (!racer->rival->ready)
		sched_yield();

	due = now(CLOCK_MONOTONIC) + racer->delay;
	sleep_ms(racer->delay / MILLISECOND / 2);
	do {
		racer->span.began = now(CLOCK_MONOTONIC);
	} while (racer->span.began < due);

	do {
		racer->action->run(racer);
	} while (++racer->round < most && !racer->rival->done);
	racer->span.ended = now(CLOCK_MONOTONIC);
	racer->done = true;
	return NULL;
}

/* Makes a random moment of one action meet a random moment of the other. */
static void aim(struct racer racers[2], __u64 *seed)
{
	const __u64 first = random_below(seed, racers[0].action->took + 1);
	const __u64 second = random_below(seed, racers[1].action->took + 1);

	racers[0].delay = first < second ? second - first : 0;
	racers[1].delay = first < second ? 0 : first - second;
}

static void run_both(struct racer racers[2])
{
	pthread_t thread;

	MUST(-pthread_create(&thread, NULL, run_racer, &racers[1]));
	run_racer(&racers[0]);
	MUST(-pthread_join(thread, NULL));

	rounds.met += spans_overlap(racers[0].span, racers[1].span);
	for (int i = 0; i < 2; i++) {
		racers[i].action->took = racers[i].span.ended - racers[i].span.began;
		if (racers[i].action->traits & LOADS)
			close(racers[i].successor);
	}
}

static void check_end(struct scene *scene, unsigned int traits)
{
	const int status = scene_await_end(scene);

	if (!(traits & EXITS && !status) && !(traits & KILLS && status == 128 + SIGKILL))
		fail("%s: the target ended with status %d", race_name, status);
}

/* Nothing of the context may be left on the target, nor hold it up. */
static void check_released(struct scene *scene, unsigned int traits)
{
	int fds[PLACES];

	scene_quiet();
	if (traits & ENDS || scene->stream == STREAM_SELF)
		return;

	scene_await_lap(scene);
	for (int i = 0; i < PLACES; i++) {
		const __u32 flags = scene->stream == STREAM_CPU ? PFM_FL_SYSTEM_WIDE : 0;
		int err;

		fds[i] = i ? MUST(create_context(flags)) : counting_context(flags);
		err = load_on(fds[i], scene->target);
		if (err)
			fail("%s: a load beside %d others: %s", race_name, i, strerror(-err));
	}
	for (int i = 0; i < PLACES; i++)
		close(fds[i]);
}

static void check_state(struct scene *scene, unsigned int traits)
{
	const struct pfm_status status = status_of(SCENE_FD);
	const bool detached = traits & detaching(scene);
	const bool may_be_gone = traits & detaching(scene) & ~UNLOADS;
	const bool unloaded = status.state == PFM_STATE_UNLOADED;
	const bool gone = status.flags & PFM_STATUS_TARGET_GONE;
	const char *finding;

	if (unloaded != detached || (gone != may_be_gone && (gone || !(traits & UNLOADS))))
		fail("%s: state %u, flags %#x", race_name, status.state, status.flags);
	if (!detached && !(traits & ENDS))
		scene_await_overflow();

	finding = scene_audit(scene);
	if (finding)
		fail("%s: %s", race_name, finding);
}

static void race(struct action *first, struct action *second, enum stream stream, __u64 number)
{
	__u64 seed = number;
	const unsigned int traits = first->traits | second->traits;
	const bool needs_two = first->traits & second->traits & BY_TARGET;
	const enum cast cast = needs_two + random_below(&seed, 3 - needs_two);
	const bool last_is_munmap = traits & UNMAPS && !(traits & (CALLS | CLOSES));
	const bool swapped = needs_two ? one_in(&seed, 2) : cast != CAST_ALONE && one_in(&seed, 3);
	struct racer racers[2] = { { .action = first }, { .action = second } };
	struct scene *scene;

	snprintf(race_name, sizeof(race_name), "%s against %s, stream %s, PERFMON_SEED=%llu",
		 first->name, second->name, stream_names[stream], number);
	scene = scene_open(stream, cast);
	for (int i = 0; i < 2; i++) {
		racers[i].rival = &racers[!i];
		racers[i].scene = scene;
		racers[i].cpu = i;
		racers[i].actor = swapped != (needs_two && i) ? SIBLING_THREAD : MONITORED_THREAD;
		/* Nobody answers this one, so it must not block. */
		if (racers[i].action->traits & LOADS)
			racers[i].successor = scene_context(stream == STREAM_CPU ? STREAM_CPU :
										   STREAM_SETS);
	}

	/* Let a close or an munmap be the one that frees the context. */
	if (traits & CLOSES && !(traits & UNMAPS))
		scene_unmap(scene);
	if (last_is_munmap)
		close(SCENE_FD);

	aim(racers, &seed);
	run_both(racers);
	if (traits & UNPLUGS)
		plug_last_cpu(true);

	if (traits & ENDS)
		check_end(scene, traits);
	if (!(traits & CLOSES) && !last_is_munmap) {
		if (!scene->mapping)
			scene_map(scene);
		check_state(scene, traits);
	}
	check_released(scene, traits);
	scene_close(scene);
}

/* Races are numbered, and the seed names the first.  An effort of 700 has every pair and stream. */
TEST_F_TIMEOUT(race, every_pair, RACE_TIMEOUT)
{
	const int nr_actions = ARRAY_SIZE(actions);
	struct action *pairs[ARRAY_SIZE(actions) * ARRAY_SIZE(actions)][2];
	int nr_pairs = 0;

	for (int i = 0; i < nr_actions; i++) {
		for (int j = i + !!(actions[i].traits & ONLY_ONE); j < nr_actions; j++) {
			pairs[nr_pairs][0] = &actions[i];
			pairs[nr_pairs++][1] = &actions[j];
		}
	}

	plug_last_cpu(true);
	scene_init();

	rounds = plan_rounds(nr_pairs);
	for (__u64 number = self->seed; next_round(&rounds); number++) {
		const int pair = number * STRIDE % nr_pairs;

		race(pairs[pair][0], pairs[pair][1], (pair + number / nr_pairs) % NR_STREAMS,
		     number);
	}
}

TEST_HARNESS_MAIN
