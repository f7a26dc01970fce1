// SPDX-License-Identifier: GPL-2.0
/* PFM_RING_FL_RECORDS: what it takes to name the addresses in samples. */
#include <limits.h>
#include <linux/elf.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>

#include "lib/accounts.h"
#include "lib/following.h"
#include "lib/racing.h"
#include "lib/crew_fixture.h"

#define NOTE_BUILD_ID 3

static struct pfm_ring_hdr *rings;

static void __attribute__((constructor(101))) run_without_a_pmu(void)
{
	pmu_is_needed = false;
}

/* It has no events. */
static int recorder(__u32 flags, __u64 size)
{
	const struct pfm_ring_arg arg = { .ring_size = size, .flags = PFM_RING_FL_RECORDS };
	const int fd = MUST(create_ring(PFM_FL_STRICT | flags, &arg));

	rings = map_rings(fd);
	return fd;
}

/* The next one, which must be of that type and thread, and hold nothing that it should not. */
static const struct pfm_ring_record *take(int type, pid_t pid, pid_t tid)
{
	const struct pfm_ring_record *record = next_record(rings);
	size_t room, length;

	if (!record)
		fail("no record, where one of type %d is due", type);
	if (record->type != type || record->pid != pid || record->tid != tid)
		fail("a record of type %u for %u/%u, where one of type %d for %d/%d is due",
		     record->type, record->pid, record->tid, type, pid, tid);

	room = record->size - sizeof(*record);
	length = strnlen(record->name, room);
	if (length == room || !is_zero(record->name + length, room - length))
		fail("a record of type %d has a name with no end, or stray bytes after it", type);
	if (record->flags != PFM_RING_ENTRY_RECORD || record->time > now(CLOCK_MONOTONIC))
		fail("a record has the flags %#x and the time %llu", record->flags, record->time);
	if ((type != PFM_RECORD_FORK && (record->parent_pid || record->parent_tid)) ||
	    (type != PFM_RECORD_MAP &&
	     !is_zero(&record->start, sizeof(*record) - offsetof(struct pfm_ring_record, start))))
		fail("a record of type %d has a field of another type", type);
	return record;
}

static void rename_member(struct member *member, const char *name)
{
	MUST(crew_call(member, SYS_prctl, PR_SET_NAME, (long)crew_share(name, strlen(name) + 1),
		       0));
}

static __u64 map_in(struct member *member, int protection, int fd, off_t offset)
{
	struct act *order = crew_order(member);
	const long args[] = { 0,  2 * PAGE, protection, MAP_PRIVATE | (fd < 0 ? MAP_ANONYMOUS : 0),
			      fd, offset };

	order->number = SYS_mmap;
	memcpy(order->args, args, sizeof(args));
	crew_release(member);
	crew_wait(member);
	return MUST(order->result);
}

TEST_F(crew, births_names_and_exits_come_in_their_order)
{
	const pid_t first = self->first->tid;
	const __u64 began = now(CLOCK_MONOTONIC);
	const struct pfm_ring_record *record;
	struct member *thread, *child;
	pid_t thread_id, child_id;

	monitor(recorder(PFM_FL_INHERIT, SMALLEST_RING), first);
	thread = crew_spawn(self->first, NEW_THREAD);
	child = crew_spawn(thread, NEW_FORK);
	thread_id = thread->tid;
	child_id = child->tid;
	rename_member(thread, "a \"name\"\n\xff");
	crew_exit(child);
	crew_exit(thread);
	crew_exit(self->first);

	record = take(PFM_RECORD_FORK, first, thread_id);
	EXPECT_LT(began, record->time);
	EXPECT_EQ(first, record->parent_pid);
	EXPECT_EQ(first, record->parent_tid);
	record = take(PFM_RECORD_FORK, child_id, child_id);
	EXPECT_EQ(first, record->parent_pid);
	EXPECT_EQ(thread_id, record->parent_tid);
	EXPECT_STREQ("a \"name\"\n\xff", take(PFM_RECORD_NAME, first, thread_id)->name);
	take(PFM_RECORD_EXIT, child_id, child_id);
	take(PFM_RECORD_EXIT, first, thread_id);
	take(PFM_RECORD_EXIT, first, first);
	EXPECT_EQ(NULL, next_record(rings));
}

static const struct elf64_note *build_id_note(int file)
{
	const void *image = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, file, 0);
	const struct elf64_hdr *header = image;
	const struct elf64_phdr *segments = image + header->e_phoff;

	for (int i = 0; i < header->e_phnum; i++) {
		const struct elf64_note *note = image + segments[i].p_offset;

		if (segments[i].p_type == PT_NOTE && note->n_type == NOTE_BUILD_ID)
			return note;
	}
	fail("this program has no build id");
}

TEST_F(crew, a_mapping_of_code_names_its_file)
{
	const int file = MUST(or_errno(open("/proc/self/exe", O_RDONLY)));
	const struct elf64_note *note = build_id_note(file);
	const struct pfm_ring_record *record;
	char path[PATH_MAX] = "";
	struct member *thread;
	struct stat about;
	__u64 start;

	ASSERT_EQ(0, fstat(file, &about));
	ASSERT_LT(0, readlink("/proc/self/exe", path, sizeof(path) - 1));
	monitor(recorder(PFM_FL_INHERIT, SMALLEST_RING), self->first->tid);
	thread = crew_spawn(self->first, NEW_THREAD);
	take(PFM_RECORD_FORK, thread->pid, thread->tid);
	map_in(thread, PROT_READ, file, 0);
	start = map_in(thread, PROT_READ | PROT_EXEC, file, 3 * PAGE);

	record = take(PFM_RECORD_MAP, thread->pid, thread->tid);
	EXPECT_STREQ(path, record->name);
	EXPECT_EQ(start, record->start);
	EXPECT_EQ(2 * PAGE, record->length);
	EXPECT_EQ(3 * PAGE, record->offset);
	EXPECT_EQ(about.st_ino, record->inode);
	EXPECT_EQ(about.st_dev, makedev(record->major, record->minor));
	ASSERT_EQ(note->n_descsz, record->build_id_size);
	EXPECT_EQ(0, memcmp((void *)(note + 1) + note->n_namesz, record->build_id, note->n_descsz));
	EXPECT_EQ(NULL, next_record(rings));
}

/* As a compiler at run time does. */
TEST_F(crew, memory_that_becomes_code_has_a_record_too)
{
	const pid_t tid = self->first->tid;
	const struct pfm_ring_record *record;
	__u64 start;

	monitor(recorder(PFM_FL_INHERIT, SMALLEST_RING), tid);
	start = map_in(self->first, PROT_READ | PROT_WRITE, -1, 0);
	ASSERT_EQ(0, crew_call(self->first, SYS_mprotect, start, PAGE, PROT_READ | PROT_EXEC));
	record = take(PFM_RECORD_MAP, tid, tid);
	EXPECT_EQ(start, record->start);
	EXPECT_EQ(PAGE, record->length);
	EXPECT_EQ(0, record->inode);
	EXPECT_EQ(0, record->build_id_size);
}

TEST(from_an_exec_on_they_begin_with_its_own)
{
	const int fd = recorder(PFM_FL_INHERIT | PFM_FL_START_ON_EXEC, ROOMY_RING);
	const pid_t child = MUST(or_errno(fork()));
	const struct pfm_ring_record *record;
	int with_the_loop = 0;

	if (!child) {
		raise(SIGSTOP);
		prctl(PR_SET_NAME, "too early");
		exec_spinner(1);
	}
	ASSERT_EQ(child, waitpid(child, NULL, WUNTRACED));
	ASSERT_EQ(0, load_on(fd, child));
	ASSERT_EQ(0, kill(child, SIGCONT));
	ASSERT_EQ(0, wait_for(child));

	EXPECT_STREQ("exe", take(PFM_RECORD_EXEC, child, child)->name);
	while ((record = next_record(rings)) && record->type == PFM_RECORD_MAP)
		with_the_loop += !!strstr(record->name, "records_test");
	EXPECT_EQ(1, with_the_loop);
	ASSERT_NE(NULL, record);
	EXPECT_EQ(PFM_RECORD_EXIT, record->type);
	EXPECT_EQ(NULL, next_record(rings));
}

TEST_F(crew, there_are_none_while_it_is_stopped_or_unloaded)
{
	const int fd = recorder(PFM_FL_INHERIT, SMALLEST_RING);
	struct member *thread;

	ASSERT_EQ(0, load_on(fd, self->first->tid));
	thread = crew_spawn(self->first, NEW_THREAD);
	ASSERT_EQ(0, pfm_start(fd, NULL));
	rename_member(thread, "started");
	ASSERT_EQ(0, pfm_stop(fd));
	rename_member(thread, "stopped");
	ASSERT_EQ(0, pfm_start(fd, NULL));
	ASSERT_EQ(0, pfm_unload_context(fd));
	rename_member(thread, "unloaded");
	EXPECT_STREQ("started", take(PFM_RECORD_NAME, thread->pid, thread->tid)->name);
	EXPECT_EQ(NULL, next_record(rings));
}

TEST_F(crew, a_child_that_is_skipped_has_only_its_birth)
{
	struct member *child;

	monitor(recorder(PFM_FL_INHERIT | PFM_FL_SKIP_FORKS, SMALLEST_RING), self->first->tid);
	child = crew_spawn(self->first, NEW_FORK);
	take(PFM_RECORD_FORK, child->pid, child->tid);
	rename_member(child, "skipped");
	crew_exit(child);
	EXPECT_EQ(NULL, next_record(rings));
}

TEST_F(crew, sets_that_rotate_do_not_repeat_them)
{
	const int fd = recorder(PFM_FL_INHERIT | PFM_FL_ROTATE, SMALLEST_RING);

	for (int set = 0; set < 3; set++) {
		ASSERT_EQ(0, create_set(fd, set, 0, 0));
		count_event(fd, software_event(set, PMD_SOFT, PFM_SW_PAGE_FAULTS));
	}
	monitor(fd, self->first->tid);
	rename_member(self->first, "once");
	take(PFM_RECORD_NAME, self->first->pid, self->first->tid);
	EXPECT_EQ(NULL, next_record(rings));
}

TEST_F(crew, a_cpu_has_those_of_whatever_runs_there)
{
	await_quiet();
	monitor(recorder(PFM_FL_SYSTEM_WIDE | PFM_FL_ROTATE, SMALLEST_RING), 1);
	ASSERT_EQ(0, prctl(PR_SET_NAME, "elsewhere"));
	rename_member(self->first, "there");
	EXPECT_STREQ("there", take(PFM_RECORD_NAME, self->first->pid, self->first->tid)->name);
	EXPECT_EQ(NULL, next_record(rings));
}

TEST_F(crew, samples_leave_them_an_eighth_and_those_lost_are_counted)
{
	const int fd = recorder(PFM_FL_INHERIT, SMALLEST_RING);
	const struct pfm_ring_control *ring = &rings->rings[1];
	__u64 kept = 0;
	char line[48];

	ASSERT_EQ(0, write_event(fd, software_event(0, PMD_SOFT, PFM_SW_PAGE_FAULTS)));
	sample_pmd(fd, 0, PMD_SOFT, 1);
	monitor(fd, self->first->tid);
	crew_touch(self->first, 200);
	EXPECT_LT(0, status_of(fd).lost_samples);
	EXPECT_BETWEEN(SMALLEST_RING * 7 / 8 - 64, ring->head, SMALLEST_RING * 7 / 8);

	for (int i = 0; i < 30; i++)
		rename_member(self->first, "name");
	while (next_record(rings))
		kept++;
	EXPECT_LE(SMALLEST_RING / 8 / (sizeof(struct pfm_ring_record) + 16), kept);
	EXPECT_EQ(30 - kept, status_of(fd).lost_records);
	EXPECT_EQ(status_of(fd).lost_samples, ring->lost);
	snprintf(line, sizeof(line), "pfm-lost-records:\t%llu\n", 30 - kept);
	EXPECT_NE(NULL, strstr(fdinfo_of(fd), line));
}

TEST_F(crew, so_do_the_samples_of_another_context)
{
	const struct pfm_ring_arg arg = {
		.flags = PFM_RING_FL_SHARE,
		.share_fd = recorder(PFM_FL_INHERIT, SMALLEST_RING),
	};
	const int fd = MUST(create_ring(PFM_FL_STRICT | PFM_FL_INHERIT, &arg));

	ASSERT_EQ(0, write_event(fd, software_event(0, PMD_SOFT, PFM_SW_PAGE_FAULTS)));
	sample_pmd(fd, 0, PMD_SOFT, 1);
	monitor(fd, self->first->tid);
	crew_touch(self->first, 200);
	EXPECT_BETWEEN(SMALLEST_RING * 7 / 8 - 64, rings->rings[1].head, SMALLEST_RING * 7 / 8);
}

TEST(a_gain_of_privilege_is_an_exit_and_shows_no_mapping)
{
	const struct pfm_ring_record *record;
	int input, fd;
	pid_t cat;

	change_setting(PARANOID, "2");
	cat = spawn_cat(true, &input);
	fd = recorder(PFM_FL_INHERIT, SMALLEST_RING);
	monitor(fd, cat);
	exec_cat(input);
	close(input);
	ASSERT_EQ(0, wait_for(cat));
	take(PFM_RECORD_EXEC, cat, cat);
	record = take(PFM_RECORD_EXIT, cat, cat);
	EXPECT_STREQ("", record->name);
	EXPECT_EQ(NULL, next_record(rings));
}

TEST(einval_in_a_gated_context)
{
	const struct pfm_ring_arg arg = { .ring_size = SMALLEST_RING,
					  .flags = PFM_RING_FL_RECORDS };

	EXPECT_EQ(-EINVAL, create_ring(PFM_FL_STRICT, &arg));
	EXPECT_EQ(-EINVAL, create_ring(PFM_FL_STRICT | PFM_FL_SYSTEM_WIDE, &arg));
}

TEST_HARNESS_MAIN
