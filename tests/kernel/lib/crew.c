// SPDX-License-Identifier: GPL-2.0
/* Threads and processes of known length. */
#include <assert.h>
#include <linux/futex.h>
#include <poll.h>

#include "crew.h"
#include "sampling.h"

#define SHARED_SIZE (64 * PAGE)
#define NAP_US 100

struct frame {
	const struct frame *caller;
	__u64 return_address;
};

const __u64 crew_frames[CREW_FRAMES] = { 0x1110, 0x2220, 0x3330 };

/* The first page has the members, and the rest is for crew_share(). */
static struct member *members;
static size_t shared_used;
static pid_t founder, keeper;

static_assert(MAX_MEMBERS * sizeof(struct member) <= PAGE, "FORK_FAULTS counts on one page");

static struct act plain_act(__u64 spin, long number, struct act *next)
{
	return (struct act){
		.limit = UINT64_MAX,
		.spin = spin,
		.number = number,
		.next = next,
		.childless = true,
	};
}

static struct member *new_member(void)
{
	struct member *member = members;

	while (member->tid)
		if (++member == members + MAX_MEMBERS)
			fail("more than %d members", MAX_MEMBERS);

	*member = (struct member){
		.report = plain_act(0, SYS_futex, &member->rest),
		.rest = plain_act(0, SYS_futex, &member->order),
	};
	member->report.args[0] = (long)&member->report.times;
	member->report.args[1] = FUTEX_WAKE;
	member->report.args[2] = 1;
	member->rest.args[0] = (long)&member->bed;
	member->rest.args[1] = FUTEX_WAIT;
	return member;
}

/* It leads the crew's process group, and ends that when the tester ends, however that happens. */
static void __noreturn keep(pid_t tester)
{
	struct pollfd end = { .events = POLLIN };

	closefrom(0);
	setpgid(0, 0);
	end.fd = syscall(SYS_pidfd_open, tester, 0);
	if (end.fd >= 0)
		poll(&end, 1, -1);
	_exit(kill(-getpid(), SIGKILL));
}

static void __noreturn begin_founder(struct member *member, int cpu)
{
	struct frame frames[CREW_FRAMES];

	for (int i = 0; i < CREW_FRAMES; i++)
		frames[i] = (struct frame){ i + 1 < CREW_FRAMES ? &frames[i + 1] : NULL,
					    crew_frames[i] };
	MUST(or_errno(setpgid(0, keeper)));
	signal(SIGCHLD, SIG_IGN);
	if (cpu != ANY_CPU)
		pin_to_cpu(cpu);
	play_with_frames(&member->report, frames);
}

struct member *crew_found(int cpu)
{
	const pid_t tester = getpid();
	struct member *member;

	crew_dismiss();
	renew_fresh_pages();
	keeper = MUST(or_errno(fork()));
	if (!keeper)
		keep(tester);
	MUST(or_errno(setpgid(keeper, keeper)));

	members = mmap(NULL, SHARED_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		       0);
	MUST(or_errno((long)members));
	shared_used = PAGE;
	member = new_member();
	founder = MUST(or_errno(syscall(SYS_clone, NEW_FORK, 0, 0, 0, 0)));
	if (!founder)
		begin_founder(member, cpu);
	member->tid = founder;
	member->pid = founder;
	crew_wait(member);
	return member;
}

void crew_dismiss(void)
{
	if (!members)
		return;
	MUST(or_errno(kill(-keeper, SIGKILL)));
	wait_for(keeper);
	wait_for(founder);
	for (int i = 0; i < MAX_MEMBERS; i++)
		if (members[i].tid)
			await_end_of(members[i].tid);
	munmap(members, SHARED_SIZE);
	members = NULL;
}

struct act *crew_order(struct member *member)
{
	crew_wait(member);
	member->order = plain_act(0, SYS_getpid, &member->report);
	member->order.last = &member->report;
	return &member->order;
}

void crew_release(struct member *member)
{
	const __u64 reports = member->report.times;

	member->report.times = 0;

	/* Any lock can wake a former waiter late.  It goes back to bed within the same call. */
	while (syscall(SYS_futex, &member->held, FUTEX_WAKE, 1) != 1) {
		if (reports != 1 || member->report.times)
			fail("something else has woken thread %d", member->tid);
		member->resting = false;
		if (!crew_rests(member))
			usleep(NAP_US);
	}
	member->resting = false;
}

/* Only a thread that is inside its system call can be moved to another futex. */
bool crew_rests(struct member *member)
{
	if (!member->resting)
		member->resting = MUST(or_errno(syscall(SYS_futex, &member->bed, FUTEX_CMP_REQUEUE,
							0, 1, &member->held, 0)));
	return member->resting;
}

void crew_wait(struct member *member)
{
	if (!member->resting)
		syscall(SYS_futex, &member->report.times, FUTEX_WAIT, 0, NULL);
	while (!crew_rests(member))
		usleep(NAP_US);
}

static long carry_out(struct member *member)
{
	crew_release(member);
	crew_wait(member);
	return member->order.result;
}

void crew_run(struct member *member, __u64 spin)
{
	crew_order(member)->spin = spin;
	carry_out(member);
}

void crew_touch(struct member *member, __u64 pages)
{
	struct act *order = crew_order(member);

	order->pages = pages;
	order->address = fresh_pages(pages);
	carry_out(member);
}

long crew_call(struct member *member, long number, long first, long second, long third)
{
	struct act *order = crew_order(member);

	order->number = number;
	order->args[0] = first;
	order->args[1] = second;
	order->args[2] = third;
	return carry_out(member);
}

void make_spawner(struct act *act, long flags, struct act *child)
{
	act->number = SYS_clone;
	act->args[0] = flags;
	act->child = child;
	act->childless = false;
}

struct member *crew_spawn(struct member *parent, long flags)
{
	struct act *order = crew_order(parent);
	struct member *child = new_member();

	make_spawner(order, flags | CLONE_PARENT_SETTID, &child->report);
	order->args[2] = (long)&child->tid;
	crew_release(parent);
	if (!(flags & CLONE_VFORK)) {
		crew_wait(parent);
		MUST(order->result);
	}
	crew_wait(child);
	child->pid = flags & CLONE_THREAD ? parent->pid : child->tid;
	return child;
}

void crew_bury(struct member *member)
{
	await_end_of(member->tid);
	member->tid = 0;
}

void crew_exit(struct member *member)
{
	crew_order(member)->number = SYS_exit;
	crew_release(member);
	crew_bury(member);
}

int crew_load(struct member *member, int fd)
{
	const struct pfarg_load load = { .load_pid = member->tid };

	return crew_call(member, pfm_number(PFM_CALL_LOAD_CONTEXT), fd,
			 (long)crew_share(&load, sizeof(load)), 0);
}

__u64 crew_repeats(const struct member *member)
{
	return __atomic_load_n(&member->order.times, __ATOMIC_RELAXED);
}

void crew_take_turns(struct member **players, const __u64 *spins, int count, __u64 turns)
{
	for (int i = 0; i < count; i++) {
		struct act *order = crew_order(players[i]);

		order->spin = spins[i];
		order->number = SYS_sched_yield;
		order->next = order;
		order->limit = turns;
	}
	for (int i = 0; i < count; i++)
		crew_release(players[i]);
	for (int i = 0; i < count; i++)
		crew_wait(players[i]);
}

void crew_keep_busy(struct member *member, __u64 spin)
{
	struct act *order = crew_order(member);

	order->spin = spin;
	order->next = order;
	crew_release(member);
	while (!crew_repeats(member))
		usleep(NAP_US);
}

__u64 crew_halt(struct member *member)
{
	__atomic_store_n(&member->order.limit, 0, __ATOMIC_RELAXED);
	crew_wait(member);
	return member->order.times;
}

void crew_pin(const struct member *member, int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	MUST(or_errno(sched_setaffinity(member->tid, sizeof(set), &set)));
}

void *crew_share(const void *bytes, size_t size)
{
	void *copy = (void *)members + shared_used;

	shared_used += (size + 7) / 8 * 8;
	if (shared_used > SHARED_SIZE)
		fail("the crew's shared memory is used up");
	return memcpy(copy, bytes, size);
}

struct act *new_act(__u64 spin, long number, struct act *next)
{
	const struct act act = plain_act(spin, number, next);

	return crew_share(&act, sizeof(act));
}

struct act *new_life(__u64 spin)
{
	return new_act(spin, SYS_exit, NULL);
}

void crew_breed(struct member *member, long flags, struct act *child, __u64 count)
{
	struct act *order = crew_order(member);

	make_spawner(order, flags, child);
	order->next = order;
	order->limit = count;
	crew_release(member);
}

static bool has_ended(pid_t thread)
{
	char text[128] = "";
	ssize_t size;
	int fd;

	snprintf(text, sizeof(text), "/proc/%d/stat", thread);
	fd = open(text, O_RDONLY);
	if (fd < 0)
		return true;
	size = read(fd, text, sizeof(text) - 1);
	close(fd);
	return size <= 0 || strrchr(text, ')')[2] == 'Z';
}

void await_end_of(pid_t thread)
{
	do {
		usleep(3 * NAP_US);
	} while (!has_ended(thread));
}

void await_threads(pid_t process, int count)
{
	char path[32], line[32];

	snprintf(path, sizeof(path), "/proc/%d/status", process);
	snprintf(line, sizeof(line), "Threads:\t%d\n", count);
	while (!strstr(read_text(path), line))
		sleep_ms(2);
}
