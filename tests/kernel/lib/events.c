// SPDX-License-Identifier: GPL-2.0
/* Naming events without PMCs, and causing page faults. */
#include <sys/ioctl.h>

#include "events.h"
#include "sampling.h"

#define FRESH_PAGES 65536UL

static void *fresh;
static __u64 fresh_used;

struct pfarg_event core_event(int set, int reg, enum event event)
{
	return (struct pfarg_event){
		.reg_num = reg,
		.reg_set = set,
		.source = PFM_SOURCE_CORE,
		.levels = PFM_LEVEL_USER,
		.code = selector(event, USER) & ~(SEL_USER | SEL_INTERRUPT | SEL_ENABLE),
	};
}

struct pfarg_event software_event(int set, int reg, __u64 code)
{
	return (struct pfarg_event){
		.reg_num = reg,
		.reg_set = set,
		.source = PFM_SOURCE_SOFTWARE,
		.levels = PFM_LEVEL_USER,
		.code = code,
	};
}

int write_events(int fd, const struct pfarg_event *events, int n)
{
	return or_errno(ioctl(fd, PFM_IOC_WRITE_EVENTS(n), events));
}

int write_event(int fd, struct pfarg_event event)
{
	return write_events(fd, &event, 1);
}

void count_event(int fd, struct pfarg_event event)
{
	MUST(write_event(fd, event));
	MUST(write_pmd(fd, event.reg_set, event.reg_num, 0));
}

int software_context(__u32 flags, __u64 code)
{
	const int fd = MUST(create_context(PFM_FL_STRICT | flags));

	count_event(fd, software_event(0, PMD_SOFT, code));
	return fd;
}

void fill_counters(int fd, int set)
{
	for (int reg = 0; reg < pmu()->nr_general; reg++)
		count_event(fd, core_event(set, reg, BRANCHES));
}

const char *fdinfo_of(int fd)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", fd);
	return read_text(path);
}

static void drop_fresh_pages(void)
{
	if (fresh)
		munmap(fresh, FRESH_PAGES * PAGE);
	fresh = NULL;
}

/* A read maps the zero page, so they take no memory. */
void renew_fresh_pages(void)
{
	drop_fresh_pages();
	fresh = mmap(NULL, FRESH_PAGES * PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	MUST(or_errno((long)fresh));
	/* It fails where there are no huge pages. */
	madvise(fresh, FRESH_PAGES * PAGE, MADV_NOHUGEPAGE);
	fresh_used = 0;
}

const void *fresh_pages(__u64 count)
{
	if (!fresh)
		renew_fresh_pages();
	fresh_used += count;
	if (fresh_used > FRESH_PAGES)
		fail("more than %lu fresh pages", FRESH_PAGES);
	return fresh + (fresh_used - count) * PAGE;
}

void prefault(void)
{
	drop_fresh_pages();
	MUST(or_errno(mlockall(MCL_CURRENT)));
	MUST(or_errno(munlockall()));
	renew_fresh_pages();
}

int touch_counted(int fd, __u64 pages)
{
	return run_counted(fd, loop_touch, pages, (void *)fresh_pages(pages));
}
