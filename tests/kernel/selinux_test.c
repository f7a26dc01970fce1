// SPDX-License-Identifier: GPL-2.0
/*
 * A security module's say on each perf hook.  This loads and enforces the compiled form of
 * selinux_policy.cil, named by $POLICY, so it needs a boot of its own with selinux=1.
 */
#include <sys/ioctl.h>
#include <sys/mount.h>

#include "lib/sampling.h"
#include "lib/worker.h"
#include "../kselftest_harness.h"

#define SELINUXFS "/sys/fs/selinux"

static void enter_domain(const char *type)
{
	char context[32];

	snprintf(context, sizeof(context), "u:r:%s", type);
	MUST(write_text("/proc/thread-self/attr/current", context));
}

TEST(nothing_denied_means_everything_works)
{
	int fd;

	enter_domain("free");
	fd = counting_context(PFM_FL_SYSTEM_WIDE);
	count_on(fd, 0, 0, INSTRUCTIONS, KERNEL);
	monitor(fd, 0);
	sleep_ms(10);
	EXPECT_LT(0, read_pmd(fd, 0, 0));
}

TEST(open_is_checked_at_create_and_load)
{
	const int fd = counting_context(0);

	MUST(load_self(fd));
	MUST(pfm_unload_context(fd));
	enter_domain("no_open");
	EXPECT_EQ(-EACCES, create_context(0));
	EXPECT_EQ(-EACCES, load_self(fd));
}

TEST(cpu_is_checked_at_create_and_load)
{
	const int fd = counting_context(PFM_FL_SYSTEM_WIDE);

	MUST(load_on(fd, 0));
	MUST(pfm_unload_context(fd));
	enter_domain("no_cpu");
	EXPECT_EQ(-EACCES, create_context(PFM_FL_SYSTEM_WIDE));
	EXPECT_EQ(-EACCES, load_on(fd, 0));
	EXPECT_EQ(0, load_self(counting_context(0)));
}

TEST(kernel_is_checked_at_write_and_load)
{
	const int fd = counting_context(0);

	count_on(fd, 0, 0, INSTRUCTIONS, KERNEL);
	enter_domain("no_kernel");
	EXPECT_EQ(-EACCES, write_pmc(fd, 0, 1, selector(CYCLES, KERNEL)));
	EXPECT_EQ(-EACCES, load_self(fd));
	EXPECT_EQ(0, load_self(counting_context(0)));
}

FIXTURE(hook)
{
	int fd;
};

FIXTURE_VARIANT(hook)
{
	bool loaded;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(hook, unloaded) { .loaded = false };
FIXTURE_VARIANT_ADD(hook, loaded) { .loaded = true };
/* clang-format on */

FIXTURE_SETUP(hook)
{
	self->fd = default_context(0, PAGE, BIT(40));
	MUST(create_set(self->fd, 1, 0, 0));
	ASSERT_EQ(0, fcntl(self->fd, F_SETFL, O_NONBLOCK));
	if (variant->loaded)
		monitor(self->fd, gettid());
}

FIXTURE_TEARDOWN(hook)
{
}

TEST_F(hook, read_guards_every_way_to_look)
{
	struct pfarg_setinfo info = {};
	struct pfarg_pmd pmd = {};
	struct pfm_status status;
	struct pfarg_msg msg;
	char path[32];

	enter_domain("no_read");
	EXPECT_EQ(-EACCES, pfm_read_pmds(self->fd, &pmd, 1));
	EXPECT_EQ(-EACCES, pfm_getinfo_evtsets(self->fd, &info, 1));
	EXPECT_EQ(-EACCES, or_errno(ioctl(self->fd, PFM_IOC_STATUS, &status)));
	EXPECT_EQ(-EACCES, or_errno(read(self->fd, &msg, sizeof(msg))));
	EXPECT_EQ(-EACCES, try_mapping(self->fd, PAGE, PROT_READ, MAP_PRIVATE));
	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", self->fd);
	EXPECT_EQ(NULL, strstr(read_text(path), "pfm-pmd"));
	EXPECT_EQ(0, write_pmd(self->fd, 0, 0, 0));
}

TEST_F(hook, write_guards_every_way_to_act)
{
	struct pfarg_pmd pmd = {};

	enter_domain("no_write");
	EXPECT_EQ(-EACCES, write_pmc(self->fd, 0, 0, 0));
	EXPECT_EQ(-EACCES, write_pmd(self->fd, 0, 0, 0));
	EXPECT_EQ(-EACCES, load_self(self->fd));
	EXPECT_EQ(-EACCES, pfm_start(self->fd, NULL));
	EXPECT_EQ(-EACCES, pfm_stop(self->fd));
	EXPECT_EQ(-EACCES, pfm_restart(self->fd));
	EXPECT_EQ(-EACCES, create_set(self->fd, 2, 0, 0));
	EXPECT_EQ(-EACCES, delete_set(self->fd, 1));
	EXPECT_EQ(-EACCES, pfm_unload_context(self->fd));
	EXPECT_EQ(0, pfm_read_pmds(self->fd, &pmd, 1));
}

static void enforce_policy(const char *path)
{
	static char policy[1 << 16];
	const int file = MUST(or_errno(open(path, O_RDONLY)));
	const long size = MUST(or_errno(read(file, policy, sizeof(policy))));
	int load;

	if (strcmp(read_text("/proc/self/attr/current"), "kernel"))
		fail("this machine has a policy already");
	MUST(or_errno(mount("selinuxfs", SELINUXFS, "selinuxfs", 0, NULL)));
	load = MUST(or_errno(open(SELINUXFS "/load", O_WRONLY)));
	MUST(or_errno(write(load, policy, size)));
	MUST(write_text(SELINUXFS "/enforce", "1"));
}

int main(int argc, char **argv)
{
	const char *policy = getenv("POLICY");

	if (!policy)
		fail("POLICY must name the compiled policy");
	enforce_policy(policy);
	return test_harness_run(argc, argv);
}
