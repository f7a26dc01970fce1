// SPDX-License-Identifier: GPL-2.0
/* Ways for a thread to watch its own overflows and counters. */
#include <sched.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "self.h"

struct record records[MAX_RECORDS];
int nr_records;
bool record_resets;

static int add_record(int signo, siginfo_t *info, void *ucontext)
{
	const ucontext_t *interrupted = ucontext;
	struct record *record = &records[nr_records];
	struct pfarg_pmd pmd = {};

	if (nr_records++ == MAX_RECORDS)
		fail("more than %d overflows", MAX_RECORDS);
	MUST(take_message(info->si_fd, &record->msg));
	record->resumes_at = interrupted->uc_mcontext.gregs[REG_RIP];
	if (record_resets)
		MUST(pfm_read_pmds(info->si_fd, &pmd, 1));
	record->last_reset = pmd.reg_last_reset_val;
	return info->si_fd;
}

void record_overflows(int fd)
{
	nr_records = 0;
	restart_hook = add_record;
	handle_signal(OVERFLOW_SIGNAL, restarting_handler);
	request_signal(fd, OVERFLOW_SIGNAL);
}

int expected_records(__u64 instructions, __u64 period)
{
	return (instructions - RESTART_INSTRUCTIONS) / (period - RESTART_INSTRUCTIONS);
}

__u64 record_position(int index, __u64 period)
{
	return period + index * (period - RESTART_INSTRUCTIONS);
}

struct pfarg_msg overflow_once(int fd, __u64 instructions)
{
	struct pfarg_msg msg, extra;

	MUST(run_counted(fd, loop_nops, (instructions + COUNT_SLACK) / NOPS_LENGTH, NULL));
	MUST(take_message(fd, &msg));
	if (take_message(fd, &extra) != -EAGAIN)
		fail("a second message, with the vector %#llx", extra.msg_ovfl_pmds[0]);
	return msg;
}

const struct pfm_view *map_view(int fd)
{
	void *view = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, PFM_VIEW_OFFSET);

	MUST(or_errno((long)view));
	return view;
}

__u64 rdpmc(__u32 counter)
{
	__u32 low, high;

	asm volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(counter) : "memory");
	return (__u64)high << 32 | low;
}

bool view_read(const struct pfm_view *view, int reg, __u64 *value)
{
	__u32 seq, index;

	do {
		seq = __atomic_load_n(&view->seq, __ATOMIC_ACQUIRE);
		index = __atomic_load_n(&view->pmds[reg].index, __ATOMIC_ACQUIRE);
		*value = __atomic_load_n(&view->pmds[reg].offset, __ATOMIC_ACQUIRE);
		if (index != PFM_VIEW_SYSCALL && index != PFM_VIEW_STOPPED) {
			const int unused = 64 - view->pmc_width;

			*value += (__s64)(rdpmc(index - 1) << unused) >> unused;
		}
	} while (seq != __atomic_load_n(&view->seq, __ATOMIC_ACQUIRE));
	return index != PFM_VIEW_SYSCALL;
}

void migration_steps(struct step steps[2], __u64 spin)
{
	static cpu_set_t cpus[2];

	for (int cpu = 0; cpu < 2; cpu++) {
		CPU_SET(cpu, &cpus[cpu]);
		steps[cpu] = (struct step){
			.number = SYS_sched_setaffinity,
			.args = { 0, sizeof(cpus[cpu]), (long)&cpus[cpu] },
			.spin = spin,
		};
	}
}

__u64 step_instructions(__u64 rounds, __u64 spin)
{
	return RUN_INSTRUCTIONS + rounds * (STEP_LENGTH + SHORT_LENGTH * spin);
}
