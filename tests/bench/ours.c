// SPDX-License-Identifier: MIT
/* The work, through perfmon's system calls. */
#include <linux/perfmon.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <x86intrin.h>

#include "interface.h"

#define BUFFER_BYTES (128 * 1024)
#define SELECT_USER 0x410000 /* enabled, at user level */
#define FIXED_USER 0x2
#define INTEL_FIXED 16

#define CALL(name, b, c) checked_syscall(#name, base + PFM_CALL_##name, fd, (long)(b), (long)(c))

static long base;
static int fd, nr_pmcs, nr_pmds;
static struct pfarg_pmc pmcs[NR_EVENTS];
static struct pfarg_pmd pmds[NR_EVENTS], readings[NR_EVENTS];
static struct pfarg_load target;
static const volatile struct pfm_view *view;

static enum sampling sampling;
static void *buffer;
static volatile uint64_t signals, in_spin;

static void find_calls(void)
{
	static const char path[] = "/sys/kernel/perfmon/syscall";
	FILE *const file = fopen(path, "r");

	if (!file || fscanf(file, "%ld", &base) != 1)
		err(1, "%s", path);
	fclose(file);
}

static void choose_registers(unsigned int nr_events)
{
	static const uint64_t amd_codes[NR_EVENTS] = { 0xc0, 0x76, 0xc2 };
	const bool intel = __builtin_cpu_is("intel");

	nr_pmcs = 0;
	nr_pmds = nr_events;
	if (intel)
		pmcs[nr_pmcs++] = (struct pfarg_pmc){ .reg_num = INTEL_FIXED };
	for (unsigned int i = 0; i < nr_events; i++) {
		if (intel && i != BRANCHES) {
			pmcs[0].reg_value |= FIXED_USER << 4 * i;
			pmds[i] = (struct pfarg_pmd){ .reg_num = INTEL_FIXED + i };
		} else {
			pmds[i] = (struct pfarg_pmd){ .reg_num = intel ? 0 : i };
			pmcs[nr_pmcs++] = (struct pfarg_pmc){
				.reg_num = pmds[i].reg_num,
				.reg_value = SELECT_USER | (intel ? 0xc4 : amd_codes[i]),
			};
		}
		readings[i] = pmds[i];
	}
}

static void load(void)
{
	CALL(LOAD_CONTEXT, &target, 0);
}

static void create(pid_t thread, uint32_t flags, const char *format, const void *arg, size_t size)
{
	const struct pfarg_ctx ctx = { .ctx_flags = flags | PFM_FL_OVFL_INDEX };

	if (!base)
		find_calls();
	fd = syscall(base + PFM_CALL_CREATE_CONTEXT, &ctx, format, arg, size);
	if (fd < 0)
		err(1, "pfm_create_context");
	if (flags & (PFM_FL_USER_READ | PFM_FL_REARM))
		view = map(fd, sizeof(*view), PROT_READ, PFM_VIEW_OFFSET);
	target.load_pid = thread;
	CALL(WRITE_PMCS, pmcs, nr_pmcs);
	CALL(WRITE_PMDS, pmds, nr_pmds);
	load();
}

static void open_context(pid_t thread, unsigned int nr_events, bool user_reads)
{
	choose_registers(nr_events);
	create(thread, user_reads ? PFM_FL_USER_READ : 0, NULL, NULL, 0);
}

static void close_context(void)
{
	SYSCALL(SYS_close, fd, 0, 0);
}

static void start(void)
{
	CALL(START, NULL, 0);
}

static void stop(void)
{
	CALL(STOP, 0, 0);
}

static void start_stop(void)
{
	CALL(START, NULL, 0);
	CALL(STOP, 0, 0);
}

static void unload(void)
{
	CALL(UNLOAD_CONTEXT, 0, 0);
}

static void reload(void)
{
	CALL(WRITE_PMCS, pmcs, nr_pmcs);
	CALL(WRITE_PMDS, pmds, nr_pmds);
	CALL(LOAD_CONTEXT, &target, 0);
	CALL(START, NULL, 0);
	CALL(STOP, 0, 0);
	CALL(UNLOAD_CONTEXT, 0, 0);
}

static void read_pmds(void)
{
	CALL(READ_PMDS, readings, nr_pmds);
}

static void values(uint64_t *out)
{
	for (int i = 0; i < nr_pmds; i++)
		out[i] = readings[i].reg_value;
}

static uint64_t read_view(void)
{
	const volatile struct pfm_view_pmd *const pmd = &view->pmds[pmds[0].reg_num];
	const unsigned int shift = 64 - view->pmc_width;
	uint64_t value;
	uint32_t seq;

	do {
		seq = view->seq;
		if ((int32_t)pmd->index <= 0)
			errx(1, "the view offers no counter to read");
		value = pmd->offset + ((int64_t)(__rdpmc(pmd->index - 1) << shift) >> shift);
	} while (view->seq != seq);
	return value;
}

static void read_and_restart(int signal __attribute__((unused)))
{
	struct pfarg_msg message;

	SYSCALL(SYS_read, fd, &message, sizeof(message));
	in_spin += is_in_spin(message.msg_ovfl_ip);
	signals++;
	CALL(RESTART, 0, 0);
}

static void take_from_view(int signal __attribute__((unused)))
{
	in_spin += is_in_spin(view->msgs[(view->msg_head - 1) % PFM_VIEW_MSGS].msg_ovfl_ip);
	signals++;
}

static void sample(enum sampling how)
{
	const struct pfm_dfl_smpl_arg default_arg = { .buf_size = BUFFER_BYTES };
	const struct pfm_ring_arg ring_arg = { .ring_size = 2 * BUFFER_BYTES };
	const struct pfm_ring_hdr *header;

	sampling = how;
	choose_registers(1);
	pmds[0].reg_value = pmds[0].reg_long_reset = pmds[0].reg_short_reset = -PERIOD;
	pmds[0].reg_flags = PFM_REGFL_OVFL_NOTIFY;

	switch (how) {
	case SIGNAL_AND_RESTART:
	case SIGNAL_AND_RESTART_LEAN:
		create(gettid(), 0, NULL, NULL, 0);
		signal_me(fd, read_and_restart);
		break;
	case SIGNAL_FREE_RUNNING:
		create(gettid(), PFM_FL_REARM, NULL, NULL, 0);
		signal_me(fd, take_from_view);
		break;
	case BUFFER_DEFAULT:
		create(gettid(), 0, PFM_DFL_SMPL_NAME, &default_arg, sizeof(default_arg));
		buffer = map(fd, BUFFER_BYTES, PROT_READ, 0);
		break;
	case BUFFER_RING:
		create(gettid(), 0, PFM_RING_NAME, &ring_arg, sizeof(ring_arg));
		header = map(fd, sizeof(*header), PROT_READ | PROT_WRITE, 0);
		buffer = map(fd, header->map_size, PROT_READ | PROT_WRITE, 0);
		break;
	}
	start();
}

static uint64_t samples(void)
{
	const volatile struct pfm_dfl_smpl_hdr *const plain = buffer;
	const volatile struct pfm_ring_hdr *const ring = buffer;

	if (sampling == BUFFER_DEFAULT)
		return plain->hdr_count;
	if (sampling == BUFFER_RING)
		return ring->rings[sched_getcpu()].head / sizeof(struct pfm_ring_entry);
	return signals;
}

static uint64_t buffered_address(uint64_t i)
{
	const struct pfm_dfl_smpl_hdr *const plain = buffer;
	const struct pfm_ring_hdr *const ring = buffer;
	const struct pfm_ring_entry *entries;

	if (sampling == BUFFER_DEFAULT)
		return ((const struct pfm_dfl_smpl_entry *)(plain + 1))[i].ip;
	entries = buffer + ring->data_offset + sched_getcpu() * ring->ring_size;
	return entries[i].ip;
}

static uint64_t samples_in_spin(void)
{
	struct pfm_status status;

	stop();
	SYSCALL(SYS_ioctl, fd, PFM_IOC_STATUS, &status);
	if (status.overflows != samples() || status.missed_overflows || status.throttles)
		errx(1, "%llu overflows, %llu missed and %llu throttles gave %llu samples",
		     status.overflows, status.missed_overflows, status.throttles, (__u64)samples());
	for (uint64_t i = 0; buffer && i < samples(); i++)
		in_spin += is_in_spin(buffered_address(i));
	return in_spin;
}

const struct interface perfmon_interface = {
	.side = "ours",
	.open = open_context,
	.close = close_context,
	.start = start,
	.stop = stop,
	.start_stop = start_stop,
	.unload = unload,
	.load = load,
	.reload = reload,
	.read = read_pmds,
	.values = values,
	.rdpmc = read_view,
	.sample = sample,
	.samples = samples,
	.samples_in_spin = samples_in_spin,
};
