// SPDX-License-Identifier: MIT
/* Software events in sessions, for an ordinary user too.  Most need no PMU. */
#include "software_work.h"
#include "tally.h"

#define FAULTS 200
#define ROUNDS 1000000
#define LOOP_NS (ROUNDS * SPIN_INSTRUCTIONS * NS_PER_INSTRUCTION)

static void add_region(struct pfg_session *session, int faults)
{
	OK(pfg_start(session, &error));
	fault(faults);
	OK(pfg_stop(session, &error));
}

/* After a first region, in which a forked test also faults its own pages in. */
static int64_t gain_from_faults(struct pfg_session *session, size_t event)
{
	uint64_t before;

	add_region(session, 1);
	before = exact_count(session, event);
	add_region(session, FAULTS);
	return exact_count(session, event) - before;
}

static void each_fresh_page_is_a_minor_fault(void)
{
	struct pfg_session *const session = open_session("page-faults,minor-faults,major-faults",
							 NULL);

	CHECK_EQ(gain_from_faults(session, 0), FAULTS);
	CHECK_EQ(gain_from_faults(session, 1), FAULTS);
	CHECK_EQ(gain_from_faults(session, 2), 0);
}

static void switches_are_those_that_getrusage_knows(void)
{
	struct pfg_session *const session = start_session("context-switches", NULL);
	long outer = -switches_so_far(), inner;
	int64_t count = -exact_count(session, 0);

	inner = -switches_so_far();
	nap(25);
	inner += switches_so_far();
	count += exact_count(session, 0);
	outer += switches_so_far();
	CHECK(inner >= 25);
	CHECK_RANGE(count, inner, outer);
}

static void each_move_is_a_migration(void)
{
	struct pfg_session *session;

	migrate(1);
	session = start_session("cpu-migrations", NULL);
	migrate(13);
	CHECK_EQ(exact_count(session, 0), 13);
}

static void the_clocks_leave_sleep_out(void)
{
	struct pfg_session *const session = start_session("task-clock,cpu-clock", NULL);

	spin(ROUNDS);
	usleep(100000);
	OK(pfg_stop(session, &error));
	CHECK_RANGE(exact_count(session, 0), LOOP_NS, LOOP_NS * 1.1);
	CHECK_RANGE(exact_count(session, 1), LOOP_NS, LOOP_NS * 1.1);
}

static void a_peek_asks_the_kernel(void)
{
	struct pfg_session *const session = start_session("faults",
							  OPTIONS(.flags = PFG_FAST_READ));
	struct pfg_counter counter;
	uint64_t before, after;

	OK(pfg_session_counter(session, 0, &counter, &error));
	for (int pass = 0; pass < 2; pass++) {
		CHECK_EQ(pfg_peek(&counter, &before), 0);
		fault(FAULTS);
		CHECK_EQ(pfg_peek(&counter, &after), 0);
	}
	CHECK_EQ(after - before, FAULTS);
}

static void *fault_in_thread(void *unused)
{
	fault(FAULTS);
	return unused;
}

static void inheritance_adds_threads(void)
{
	struct pfg_session *const session = start_session("faults", OPTIONS(.flags = PFG_INHERIT));
	uint64_t before;

	for (int pass = 0; pass < 2; pass++) {
		before = exact_count(session, 0);
		CHECK(!pthread_join(spawn(fault_in_thread, NULL), NULL));
	}
	CHECK_RANGE(exact_count(session, 0) - before, FAULTS, FAULTS + 2);
}

static void fault_in_callback(struct tally *tally)
{
	(void)tally;
	fault(3);
}

static void faults_are_sampled_without_the_callbacks(void)
{
	struct tally tally = { .then = fault_in_callback };

	open_tally(&tally, "page-faults@10");
	add_region(tally.session, 30);
	CHECK_EQ(gain_from_faults(tally.session, 0), FAULTS);
	CHECK_EQ(tally.samples[0], exact_count(tally.session, 0) / 10);
	CHECK_EQ(missed(&tally), 0);
}

static void time_is_sampled_where_it_is_spent(void)
{
	struct tally tally = { 0 };

	open_tally(&tally, "task-clock@2M");
	count_spin(tally.session, 4 * ROUNDS);
	CHECK_RANGE(exact_count(tally.session, 0), 4 * LOOP_NS, 4 * LOOP_NS * 1.2);
	CHECK_RANGE(tally.samples[0], exact_count(tally.session, 0) / 2000000 - 1,
		    exact_count(tally.session, 0) / 2000000);
	CHECK_RANGE(tally.in_spin, tally.samples[0] - 1, tally.samples[0]);
	CHECK_EQ(missed(&tally), 0);
}

/* Returns what the one event gains from the faults. */
static uint64_t program_and_count(int fd, const char *name)
{
	struct pfg_value value;
	struct pfg_event event;
	struct pfarg_pmd pmd;
	struct pfg_slot slot;

	OK(pfg_event_find(name, &event, &error));
	CHECK_EQ(pfg_assign(pfg_pmu(NULL), &event, 1, 0, &slot, &error), 1);
	OK(pfg_program(fd, pfg_pmu(NULL), &event, &slot, 1, 0, &error));
	pmd = (struct pfarg_pmd){ .reg_num = slot.pmd };
	CHECK(!pfm_write_pmds(fd, &pmd, 1));
	CHECK(!pfm_load_context(fd, &(struct pfarg_load){ .load_pid = gettid() }));
	CHECK(!pfm_start(fd, NULL));
	fault(FAULTS);
	CHECK(!pfm_unload_context(fd));
	OK(pfg_read_values(fd, &pmd, 1, &value, &error));
	CHECK_EQ(value.state, PFG_EXACT);
	return value.count;
}

static void the_layer_below_programs_them_anew(void)
{
	const int fd = pfm_create_context(&(struct pfarg_ctx){ .ctx_flags = PFM_FL_STRICT }, NULL,
					  NULL, 0);

	CHECK_EQ(program_and_count(fd, "major-faults"), 0);
	CHECK_EQ(program_and_count(fd, "minor-faults"), FAULTS);
}

static void a_ninth_is_refused(void)
{
	pfg_close(open_session("cs,cs,cs,cs,cs,cs,cs,cs", NULL));
	CHECK_REFUSED("cs,cs,cs,cs,cs,cs,cs,cs,faults", NULL, ENOSPC, "at most 8 software events");
	CHECK(!strstr(error.text, "PFG_MULTIPLEX"));
}

static void they_mix_with_counters_that_are_all_taken(void)
{
	const int counters = __builtin_cpu_is("intel") ? 4 : 5;
	struct pfg_session *const session = open_session(strcat(branch_events(counters), ",faults"),
							 NULL);

	count_spin(session, ROUNDS);
	CHECK_RANGE(exact_count(session, 0), ROUNDS, ROUNDS + OVERHEAD);
	CHECK_EQ(gain_from_faults(session, counters), FAULTS);
}

/* The faults come in bursts, of which an estimate would be far off. */
static void stay_exact_beside_turns(uint32_t flags)
{
	struct pfg_session *const session = start_session(strcat(branch_events(10), ",faults"),
							  OPTIONS(.flags = PFG_MULTIPLEX | flags));
	struct pfg_value hardware;
	uint64_t before;

	for (int pass = 0; pass < 2; pass++) {
		before = exact_count(session, 10);
		for (int i = 0; i < 10; i++) {
			spin(ROUNDS / 7);
			fault(1 + pass * i);
		}
	}
	CHECK_EQ(exact_count(session, 10) - before, 55);
	OK(pfg_read(session, &hardware, 1, &error));
	CHECK_EQ(hardware.state, PFG_SCALED);
}

static void they_stay_exact_while_sets_take_turns(void)
{
	stay_exact_beside_turns(0);
}

static void they_stay_exact_while_sets_rotate(void)
{
	stay_exact_beside_turns(PFG_INHERIT);
}

static void a_hardware_event_is_refused_with_the_kernels_reason(void)
{
	const char *const reason = pfg_why_no_counters(pfg_pmu(NULL));
	FILE *const file = fopen("/sys/kernel/perfmon/state", "r");
	char state[256];

	CHECK_EQ(fscanf(file, "unavailable: %255[^\n]", state), 1);
	fclose(file);
	CHECK(!strcmp(reason, state));
	CHECK_REFUSED("task-clock,cycles", NULL, EOPNOTSUPP, reason);
}

int main(void)
{
	const struct pfg_pmu *const pmu = pfg_pmu(&error);

	OK(!pmu);
	RUN(each_fresh_page_is_a_minor_fault);
	RUN(switches_are_those_that_getrusage_knows);
	RUN(each_move_is_a_migration);
	RUN(the_clocks_leave_sleep_out);
	RUN(a_peek_asks_the_kernel);
	RUN(inheritance_adds_threads);
	RUN(faults_are_sampled_without_the_callbacks);
	RUN(time_is_sampled_where_it_is_spent);
	RUN(the_layer_below_programs_them_anew);
	RUN(a_ninth_is_refused);
	if (pmu->pmds) {
		RUN(they_mix_with_counters_that_are_all_taken);
		RUN(they_stay_exact_while_sets_take_turns);
		RUN(they_stay_exact_while_sets_rotate);
	} else {
		RUN(a_hardware_event_is_refused_with_the_kernels_reason);
	}
	return finish_tests();
}
