// SPDX-License-Identifier: MIT
/*
 * Energy and uncore events, as root on zen4 with four CPUs in two sockets.  Intel's uncore is not
 * emulated: a mock of its files in sysfs leads to AMD's data fabric, which counts the stores below.
 */
#include <emmintrin.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "../rig/totals.h"
#include "guest.h"

#define DEVICES "/sys/bus/event_source/devices/"
#define CPU(n) "/sys/devices/system/cpu/cpu" #n "/online"
#define ENERGY "power/energy-pkg/"
#define WRITES "amd_df/event=0x1f,umask=0x7ff/"
#define FABRIC_COUNTERS 16
#define MAX_EVENTS (2 * FABRIC_COUNTERS)
#define STORES 1000
#define ROUNDS_PER_MS 62500

static struct pfg_socket_event events[MAX_EVENTS];
static struct pfg_value values[2 * MAX_EVENTS], gains[2 * MAX_EVENTS];

static struct pfg_sockets *start(const char *name, int copies)
{
	struct pfg_sockets *sockets;

	OK(pfg_socket_event_find(name, events, &error));
	for (int i = 1; i < copies; i++)
		events[i] = events[0];
	sockets = pfg_sockets_open(events, copies, NULL, 0, 0, &error);
	OK(!sockets || pfg_sockets_start(sockets, &error));
	return sockets;
}

static void take(struct pfg_sockets *sockets)
{
	OK(pfg_sockets_read(sockets, values, gains, &error));
}

static void store_on(int cpu, int count)
{
	static int cell;

	move_to_cpu(0, cpu);
	while (count--) {
		_mm_stream_si32(&cell, count);
		__asm__ volatile("" : : : "memory");
	}
}

static void check_refused(const char *name, int code, const char *says)
{
	const int result = pfg_socket_event_find(name, events, &error);

	CHECK_HAS(error.text, says);
	CHECK_EQ(result, -code);
}

/* The counter moves once in a millisecond, and wraps in 160 or less. */
static void energy_is_right_across_wraps(void)
{
	struct pfg_sockets *const sockets = start("rapl::RAPL_ENERGY_PKG", 1);

	spin(200 * ROUNDS_PER_MS);
	OK(pfg_sockets_stop(sockets, &error));
	take(sockets);
	CHECK(!strcmp(events[0].unit, "Joules") && pfg_sockets_count(sockets) == 2);
	for (int i = 0; i < 2; i++) {
		const double ms = values[i].count * events[0].scale / (100 + 20 * i) * 1000;

		CHECK_EQ(pfg_sockets_id(sockets, i), i);
		CHECK_EQ(values[i].state, PFG_EXACT);
		CHECK(ms >= 199);
		CHECK_RANGE(ms * 1e6, values[i].total_ns - 1100000, values[i].total_ns + 1100000);
	}
}

static void each_socket_counts_once(void)
{
	struct pfg_sockets *const sockets = start(WRITES, 1);

	store_on(0, STORES);
	store_on(1, STORES);
	store_on(3, STORES);
	take(sockets);
	CHECK(values[0].count == 2 * STORES && values[1].count == STORES);
	OK(pfg_sockets_stop(sockets, &error));
	store_on(3, STORES);
	OK(pfg_sockets_start(sockets, &error));
	store_on(3, 7);
	take(sockets);
	CHECK(values[1].count == STORES + 7 && gains[1].count == 7 && gains[0].count == 0);
	OK(pfg_sockets_reset(sockets, &error));
	store_on(3, 5);
	take(sockets);
	CHECK(values[1].count == 5 && values[1].state == PFG_EXACT && values[0].count == 0);
}

static void cpus_choose_sockets(void)
{
	const unsigned int cpus[] = { 3, 2, 4 };
	struct pfg_sockets *sockets;

	OK(pfg_socket_event_find("amd_l3/event=4,umask=1/", events, &error));
	CHECK(!pfg_sockets_open(events, 1, cpus, 3, 0, &error));
	CHECK_HAS(error.text, "CPU 4 is offline or does not exist");
	for (int nearest = 0; nearest < 2; nearest++) {
		sockets = pfg_sockets_open(events, 1, cpus, 2 - nearest,
					   nearest ? PFG_SOCKETS_NEAREST : 0, &error);
		OK(!sockets);
		CHECK(pfg_sockets_count(sockets) == 1 && pfg_sockets_id(sockets, 0) == 1);
		take(sockets);
		CHECK_EQ(values[0].state, PFG_NEVER_RAN);
		OK(pfg_sockets_start(sockets, &error));
		store_on(2, STORES);
		take(sockets);
		CHECK(values[0].count == STORES && values[0].state == PFG_EXACT);
		pfg_sockets_close(sockets);
	}
}

static void too_many_take_turns(void)
{
	struct pfg_sockets *sockets;

	move_to_cpu(0, 0);
	sockets = start(WRITES, FABRIC_COUNTERS + 1);
	spin(100 * ROUNDS_PER_MS);
	take(sockets);
	for (int i = 0; i <= FABRIC_COUNTERS; i++)
		CHECK_EQ(values[i].state, PFG_SCALED);
}

static void refusals_name_the_cause(void)
{
	check_refused(ENERGY "@1000", EOPNOTSUPP, "not sampled");
	check_refused("amd_l3/event=4,period=1000/", EOPNOTSUPP, "not sampled");
	check_refused(ENERGY "u", EOPNOTSUPP, "no modifier");
	check_refused("power/energy-pgk/", ENOENT, "did you mean " ENERGY);
	check_refused("amd_df/event=0x4000/", EINVAL, "at most 0x3fff");
	check_refused("amd_df/event=1,event=2/", EINVAL, "two values");
	check_refused("amd_df/evnt=1/", EINVAL, "terms event, umask");
	check_refused("uncore_imc/cas_count_read/", EOPNOTSUPP, "no PMU called uncore_imc");
	CHECK_REFUSED("cycles," ENERGY, NULL, EOPNOTSUPP, "pfg_sockets_open()");
	CHECK(!pfg_is_socket_event("cycles") && !pfg_is_socket_event("cpu/event=1/"));

	OK(pfg_socket_event_find("energy-pkg", events, &error));
	give_up_root();
	CHECK(!pfg_sockets_open(events, 1, NULL, 0, 0, &error) && error.code == EACCES);
	CHECK_HAS(error.text, "CAP_PERFMON, or kernel.perf_event_paranoid");
}

static void put_file(const char *box, const char *name, const char *text)
{
	char path[256];
	FILE *file;

	snprintf(path, sizeof(path), DEVICES "%s/%s", box, name);
	for (char *slash = path + strlen(DEVICES); (slash = strchr(slash, '/')); *slash++ = '/') {
		*slash = '\0';
		mkdir(path, 0755);
	}
	file = fopen(path, "w");
	CHECK(file && fprintf(file, "%s\n", text) > 0 && !fclose(file));
}

/* Three boxes in each socket, and a kind whose name begins like theirs. */
static void mock_intel(void)
{
	static const char *const boxes[] = { "uncore_imc_0", "uncore_imc_1", "uncore_imc_10",
					     "uncore_imc_free_running_0" };
	FILE *const file = fopen(DEVICES "amd_df/type", "r");
	char type[16];

	CHECK(file && fscanf(file, "%15s", type) == 1);
	CHECK(!unshare(CLONE_NEWNS) && !mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	CHECK(!mount("mock", DEVICES, "tmpfs", 0, NULL));
	for (size_t i = 0; i < COUNT_OF(boxes); i++) {
		put_file(boxes[i], "type", type);
		put_file(boxes[i], "cpumask", "0,2");
		put_file(boxes[i], "format/event", "config:0-7");
		put_file(boxes[i], "format/umask", "config:8-15,24-27");
		put_file(boxes[i], "format/filter", "config1:1,6-7,63");
		put_file(boxes[i], "events/clockticks", "event=0xff,umask=0x10");
		if (i == COUNT_OF(boxes) - 1)
			continue;
		put_file(boxes[i], "events/cas_count_write", "event=0x1f,umask=0x7ff");
		put_file(boxes[i], "events/cas_count_write.scale", "6.103515625e-5");
		put_file(boxes[i], "events/cas_count_write.unit", "MiB");
	}
}

static void boxes_are_summed(void)
{
	static const struct {
		const char *name;
		unsigned int boxes;
	} cases[] = {
		{ "uncore_imc/cas_count_write/", 3 },	  { "imc/CAS_COUNT_WRITE/", 3 },
		{ "uncore_imc_*/cas_count_write/", 3 },	  { "cas_count_write", 3 },
		{ "uncore_imc_1/ cas_count_write /", 1 },
	};
	struct pfg_event_info info;

	mock_intel();
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct pfg_sockets *const sockets = start(cases[i].name, 1);

		store_on(3, STORES);
		take(sockets);
		CHECK(values[0].count == 0 && values[1].count == cases[i].boxes * STORES);
		CHECK(!strcmp(events[0].unit, "MiB") && events[0].scale == 64.0 / (1 << 20));
		pfg_sockets_close(sockets);
	}
	OK(pfg_socket_event_find("imc/umask=0x1fe,cas_count_write,filter=0xd/", events, &error));
	CHECK(events[0].config[0] == 0x0100fe1f && events[0].config[1] == (1ULL << 63 | 0x82));
	check_refused("clockticks", EINVAL, "several PMUs");
	OK(pfg_socket_event_info(0, -1, &info, &error));
	CHECK(!strcmp(info.name, "uncore_imc/cas_count_write/") && info.flags & PFG_INFO_USABLE);
	CHECK_EQ(pfg_socket_event_info(3, -1, &info, NULL), -ENOENT);
}

static void libpfm4_names_find_their_boxes(void)
{
	static const char *const cases[][2] = {
		{ "skx_unc_imc0::UNC_M_CAS_COUNT:RD", "uncore_imc_0" },
		{ "skx_unc_imc::UNC_M_CAS_COUNT:RD", "uncore_imc" },
		{ "unc_m_cas_count.rd", "uncore_imc" },
	};
	struct pfg_event_info info;

	setenv("LIBPFM_FORCE_PMU", "skx_unc_imc0", 1);
	mock_intel();
	/* That is where libpfm4 looks for the box. */
	CHECK(!mount(DEVICES, "/sys/devices", NULL, MS_BIND, NULL));
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		OK(pfg_socket_event_find(cases[i][0], events, &error));
		CHECK(!strcmp(events[0].pmu, cases[i][1]));
		CHECK_EQ(events[0].config[0], 0x0304);
	}
	check_refused("UNC_M_CAS_CONUT", ENOENT, "did you mean UNC_M_CAS_COUNT");
	OK(pfg_socket_event_info(3, 0, &info, &error));
	CHECK(!strncmp(info.name, "UNC_M_", 6) && info.flags & PFG_INFO_USABLE);
}

/* Zen 3's table, whose event for requests Zen 4 has too. */
static void libpfm4_names_amds_l3(void)
{
	setenv("LIBPFM_FORCE_PMU", "amd64_fam19h_zen3_l3", 1);
	OK(pfg_socket_event_find("amd64_fam19h_zen3_l3::UNC_L3_REQUESTS", events, &error));
	CHECK(!strcmp(events[0].pmu, "amd_l3"));
	CHECK_EQ(events[0].config[0], 0xff04);
}

/* First the reading moves to the socket's other CPU, and then it has none. */
static void a_lost_cpu_makes_it_short(void)
{
	move_to_cpu(0, 0);
	for (int step = 0; step < 2; step++) {
		struct pfg_sockets *const sockets = start(ENERGY, 1);

		write_setting(step ? CPU(3) : CPU(2), "0");
		if (step) {
			write_setting(CPU(3), "1");
			write_setting(CPU(2), "1");
		}
		OK(pfg_sockets_stop(sockets, &error));
		take(sockets);
		CHECK_EQ(values[0].state, PFG_EXACT);
		CHECK(values[1].state == PFG_SHORT && values[1].causes == PFG_CAUSE_CPU_OFFLINE);
		pfg_sockets_close(sockets);
	}
}

static void a_stopped_counter_stays_so_when_it_moves(void)
{
	struct pfg_sockets *const sockets = start(WRITES, 1);

	store_on(3, STORES);
	OK(pfg_sockets_stop(sockets, &error));
	write_setting(CPU(2), "0");
	store_on(3, STORES);
	take(sockets);
	write_setting(CPU(2), "1");
	CHECK(values[1].count == STORES && values[1].state == PFG_EXACT);

	/* Back to where it was. */
	move_to_cpu(0, 0);
	write_setting(CPU(3), "0");
	write_setting(CPU(3), "1");
	OK(pfg_sockets_start(sockets, &error));
	store_on(3, 7);
	take(sockets);
	CHECK(values[1].count == STORES + 7 && values[1].state == PFG_EXACT);
}

static void a_socket_without_the_box_is_refused(void)
{
	const unsigned int cpu = 3;

	mock_intel();
	put_file("uncore_imc_1", "cpumask", "2");
	OK(pfg_socket_event_find("uncore_imc_0/cas_count_write/", &events[0], &error));
	OK(pfg_socket_event_find("uncore_imc_1/cas_count_write/", &events[1], &error));
	CHECK(!pfg_sockets_open(events, 2, NULL, 0, 0, &error));
	CHECK_HAS(error.text, "socket 0 has no PMU uncore_imc_1");
	OK(!pfg_sockets_open(events, 2, &cpu, 1, 0, &error));
}

static void a_lack_of_descriptors_is_named(void)
{
	mock_intel();
	OK(pfg_socket_event_find("imc/cas_count_write/", &events[0], &error));
	events[1] = events[0];
	for (rlim_t limit = 3; limit < 15; limit++) {
		CHECK(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit, 100 }));
		CHECK(!pfg_sockets_open(events, 2, NULL, 0, 0, &error));
		CHECK_HAS(error.text, "raise ulimit -n");
	}
}

/* Linux's own timer first reads this counter after 164 s. */
static void the_kernel_reads_unasked(void)
{
	uint64_t before;

	move_to_cpu(0, 0);
	start(ENERGY, 1);
	before = rig_total(RIG_RDMSRS);
	sleep(11);
	CHECK(rig_total(RIG_RDMSRS) > before);
}

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "--slow")) {
		RUN(the_kernel_reads_unasked);
		return finish_tests();
	}
	RUN(energy_is_right_across_wraps);
	RUN(each_socket_counts_once);
	RUN(cpus_choose_sockets);
	RUN(too_many_take_turns);
	RUN(refusals_name_the_cause);
	RUN(boxes_are_summed);
	RUN(libpfm4_names_find_their_boxes);
	RUN(libpfm4_names_amds_l3);
	RUN(a_socket_without_the_box_is_refused);
	RUN(a_lack_of_descriptors_is_named);
	RUN(a_stopped_counter_stays_so_when_it_moves);
	RUN(a_lost_cpu_makes_it_short);
	return finish_tests();
}
