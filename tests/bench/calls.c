// SPDX-License-Identifier: MIT
/* The rows that use the kernel directly.  Arguments are patterns of rows; none means all. */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "interface.h"
#include "partner.h"

#define FEW_CONTEXTS 100
#define MANY_CONTEXTS 1000
#define BYSTANDER_STACK (64 * 1024)

struct row {
	const char *name;
	struct cost (*run)(const struct row *row);
	unsigned int nr_events;
	bool user_reads;
	bool unloaded;
	enum sampling sampling;
	bool scaled; /* also measured beside many other contexts */
};

struct trial {
	const struct row *row;
	const char *side;
	unsigned int bystanders;
};

static const struct interface *use;

static void read_values(uint64_t *values)
{
	use->read();
	use->values(values);
}

/* From stopped to stopped: only what runs between start and stop must be counted. */
static void check_counting(const struct row *row)
{
	uint64_t before[NR_EVENTS], after[NR_EVENTS];

	read_values(before);
	spin(CHECKED_SPIN);
	use->start();
	spin(CHECKED_SPIN);
	use->stop();
	spin(CHECKED_SPIN);
	read_values(after);
	check_counts(before, after, row->nr_events);

	if (row->user_reads) {
		use->start();
		before[0] = use->rdpmc();
		spin(CHECKED_SPIN);
		after[0] = use->rdpmc();
		check_counts(before, after, 1);
	}
}

static void open_self(const struct row *row)
{
	use->open(gettid(), row->nr_events, row->user_reads);
}

static struct cost run_read(const struct row *row)
{
	uint64_t before[NR_EVENTS], after[NR_EVENTS];
	struct cost cost;

	open_self(row);
	use->start();
	cost = measure_call(use->read);
	read_values(before);
	spin(CHECKED_SPIN);
	read_values(after);
	check_counts(before, after, row->nr_events);
	return cost;
}

static struct cost run_start_stop(const struct row *row)
{
	struct cost cost;

	open_self(row);
	cost = measure_call(use->start_stop);
	check_counting(row);
	return cost;
}

/* A start that comes long after the last stop. */
static void idle(void)
{
	usleep(IDLE_US);
}

static struct cost run_cold_start_stop(const struct row *row)
{
	const struct job job = { .operation = use->start_stop, .before = idle, .repetitions = 31 };
	struct cost cost;

	open_self(row);
	cost = measure(&job);
	check_counting(row);
	return cost;
}

static struct cost run_reload(const struct row *row)
{
	uint64_t values[NR_EVENTS];
	struct cost cost;

	open_self(row);
	use->unload();
	cost = measure_call(use->reload);
	use->load();
	read_values(values);
	if (!values[INSTRUCTIONS] || values[INSTRUCTIONS] > 100)
		errx(1, "the last round did not count from zero");
	check_counting(row);
	return cost;
}

static const struct row *current_row;

static void whole_life(void)
{
	open_self(current_row);
	use->start_stop();
	use->close();
}

static struct cost run_life(const struct row *row)
{
	struct cost cost;

	current_row = row;
	cost = measure(&(struct job){ .operation = whole_life, .repetitions = 201 });
	open_self(row);
	check_counting(row);
	return cost;
}

static struct cost run_sample(const struct row *row)
{
	const struct cost loop = measure_loop();
	struct cost cost;
	uint64_t in_spin;

	use->sample(row->sampling);
	cost = measure_sample(use->samples, loop);
	in_spin = use->samples_in_spin();
	check_addresses(in_spin, use->samples());
	return cost;
}

/* The round trip without counters, once perf's scheduler hooks are on. */
static struct cost measure_bare_switch(void)
{
	partner_start();
	perf_interface.open(getppid(), 1, false);
	return measure_baseline(partner_round_trip);
}

static struct cost run_switch(const struct row *row)
{
	const struct cost bare = measure_bare_switch();
	uint64_t values[NR_EVENTS];
	struct cost cost;

	open_self(row);
	use->start();
	cost = measure_call(partner_round_trip);
	use->stop();
	read_values(values);
	if (values[INSTRUCTIONS] < REPETITIONS)
		errx(1, "nothing was counted across the switches");
	check_counting(row);
	return cost_less(cost, bare);
}

static struct cost run_idle_switch(const struct row *row)
{
	const struct cost bare = measure_bare_switch();
	struct cost cost;

	open_self(row);
	use->start_stop();
	if (row->unloaded)
		use->unload();
	idle();
	cost = measure_call(partner_round_trip);
	if (row->unloaded)
		use->load();
	check_counting(row);
	return cost_less(cost, bare);
}

static const struct row rows[] = {
	{ "read-1", run_read, .nr_events = 1 },
	{ "read-3", run_read, .nr_events = 3, .scaled = true },
	{ "start-stop", run_start_stop, .nr_events = 3, .scaled = true },
	{ "start-stop-rdpmc", run_start_stop, .nr_events = 3, .user_reads = true },
	{ "start-stop-cold", run_cold_start_stop, .nr_events = 3 },
	{ "overflow", run_sample, .sampling = SIGNAL_AND_RESTART, .scaled = true },
	{ "overflow-lean", run_sample, .sampling = SIGNAL_AND_RESTART_LEAN },
	{ "rearm", run_sample, .sampling = SIGNAL_FREE_RUNNING },
	{ "sample-default", run_sample, .sampling = BUFFER_DEFAULT },
	{ "sample-ring", run_sample, .sampling = BUFFER_RING, .scaled = true },
	{ "reload", run_reload, .nr_events = 3, .scaled = true },
	{ "life", run_life, .nr_events = 3, .scaled = true },
	{ "switch", run_switch, .nr_events = 2, .scaled = true },
	{ "switch-rdpmc", run_switch, .nr_events = 2, .user_reads = true },
	{ "switch-stopped", run_idle_switch, .nr_events = 2 },
	{ "switch-unloaded", run_idle_switch, .nr_events = 2, .unloaded = true },
};

static pid_t bystanders[MANY_CONTEXTS];
static sem_t bystander_ready;

static void *stand_by(void *id)
{
	*(pid_t *)id = gettid();
	sem_post(&bystander_ready);
	for (;;)
		pause();
	return NULL;
}

static void start_bystanders(unsigned int count)
{
	pthread_attr_t attr;
	pthread_t thread;

	sem_init(&bystander_ready, 0, 0);
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, BYSTANDER_STACK);
	for (unsigned int i = 0; i < count; i++) {
		errno = pthread_create(&thread, &attr, stand_by, &bystanders[i]);
		if (errno || sem_wait(&bystander_ready))
			err(1, "starting a thread");
	}
}

static void monitor_bystanders(unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		use->open(bystanders[i], NR_EVENTS, false);
		use->start();
	}
}

static void run_trial(const void *argument)
{
	const struct trial *const trial = argument;
	char name[64];

	start_bystanders(trial->bystanders);
	monitor_bystanders(trial->bystanders);
	snprintf(name, sizeof(name), "%s%s", trial->bystanders ? "flat-" : "", trial->row->name);
	record(name, trial->side, trial->row->run(trial->row));
}

static int64_t kernel_bytes(void)
{
	FILE *const file = fopen("/proc/meminfo", "r");
	long sum = 0, kib;
	char line[128];

	if (!file)
		err(1, "/proc/meminfo");
	while (fgets(line, sizeof(line), file))
		if (sscanf(line, "Slab: %ld", &kib) == 1 ||
		    sscanf(line, "Percpu: %ld", &kib) == 1 ||
		    sscanf(line, "VmallocUsed: %ld", &kib) == 1)
			sum += kib;
	fclose(file);
	return sum * 1024;
}

/* Without @is_recorded it only lets the allocators grow, which the first side would pay for. */
static void run_memory(const void *is_recorded)
{
	int64_t before;

	start_bystanders(MANY_CONTEXTS);
	sleep(1); /* for what earlier rows left to RCU */
	before = kernel_bytes();
	monitor_bystanders(MANY_CONTEXTS);
	if (is_recorded)
		record_bytes("memory", use->side, (kernel_bytes() - before) / MANY_CONTEXTS);
}

static void allow_descriptors(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		err(1, "getrlimit");
	limit.rlim_cur = limit.rlim_max;
	if (setrlimit(RLIMIT_NOFILE, &limit))
		err(1, "setrlimit");
}

int main(int argc __attribute__((unused)), char **argv)
{
	static const struct interface *const sides[] = { &perfmon_interface, &perf_interface };

	meter_init();
	allow_descriptors();
	for (size_t side = 0; side < ARRAY_SIZE(sides); side++) {
		use = sides[side];
		for (const struct row *row = rows; row < rows + ARRAY_SIZE(rows); row++)
			if (is_wanted(argv, row->name, use->side))
				isolate(row->name, run_trial, &(struct trial){ row, use->side, 0 });
		if (is_wanted(argv, "memory", use->side)) {
			isolate("memory", run_memory, NULL);
			isolate("memory", run_memory, use);
		}
	}

	/* Here the peer is ourselves, with fewer contexts. */
	use = &perfmon_interface;
	for (const struct row *row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		char name[64];

		snprintf(name, sizeof(name), "flat-%s", row->name);
		if (row->scaled && is_wanted(argv, name, "peer"))
			isolate(name, run_trial, &(struct trial){ row, "peer", FEW_CONTEXTS });
		if (row->scaled && is_wanted(argv, name, "ours"))
			isolate(name, run_trial, &(struct trial){ row, "ours", MANY_CONTEXTS });
	}
	return 0;
}
