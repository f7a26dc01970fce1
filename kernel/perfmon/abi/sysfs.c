// SPDX-License-Identifier: GPL-2.0
/* /sys/kernel/perfmon.  Documentation/ABI/testing/sysfs-kernel-perfmon describes each file. */

#include <linux/cred.h>
#include <linux/kobject.h>
#include <linux/moduleparam.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

#include <asm/unistd.h>

#include "abi/sysfs.h"
#include "core/access.h"
#include "core/pmu.h"
#include "core/stats.h"
#include "core/trace.h"

#define MAX_ARG_MEM SZ_4M

#define SHOW(name, ...)                                                                          \
	static ssize_t name##_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf) \
	{                                                                                        \
		return sysfs_emit(buf, __VA_ARGS__);                                             \
	}

/* A store function around int parse_<name>(const char *text). */
#define STORE(name)                                                                    \
	static ssize_t name##_store(struct kobject *kobj, struct kobj_attribute *attr, \
				    const char *buf, size_t count)                     \
	{                                                                              \
		return parse_##name(buf) ?: count;                                     \
	}

static int parse_number(const char *text, unsigned long min, unsigned long max,
			unsigned long *number)
{
	unsigned long value;

	if (kstrtoul(text, 0, &value) || value < min || value > max)
		return -EINVAL;
	WRITE_ONCE(*number, value);
	return 0;
}

static int parse_group(const char *text, kgid_t *group)
{
	unsigned long gid;
	kgid_t value = INVALID_GID;

	if (!sysfs_streq(text, "-1")) {
		if (parse_number(text, 0, U32_MAX, &gid))
			return -EINVAL;
		value = make_kgid(current_user_ns(), gid);
		if (!gid_valid(value))
			return -EINVAL;
	}
	WRITE_ONCE(*group, value);
	return 0;
}

static long group_number(kgid_t group)
{
	return gid_valid(group) ? (long)from_kgid_munged(current_user_ns(), group) : -1;
}

static int parse_task_group(const char *text)
{
	return parse_group(text, &pfm_settings.task_group);
}

static int parse_sys_group(const char *text)
{
	return parse_group(text, &pfm_settings.sys_group);
}

static int parse_arg_mem_max(const char *text)
{
	return parse_number(text, PAGE_SIZE, MAX_ARG_MEM, &pfm_settings.arg_mem_max);
}

static int parse_smpl_buffer_mem_max(const char *text)
{
	return parse_number(text, PAGE_SIZE, ULONG_MAX, &pfm_settings.buffer_mem_max);
}

static int parse_ovfl_vector(const char *text)
{
	if (!sysfs_streq(text, "index") && !sysfs_streq(text, "pmd"))
		return -EINVAL;
	WRITE_ONCE(pfm_settings.index_vector, sysfs_streq(text, "index"));
	return 0;
}

static int parse_debug(const char *text)
{
	unsigned long bits;

	if (parse_number(text, 0, PFM_TRACE_CALLS | PFM_TRACE_OVERFLOWS, &bits))
		return -EINVAL;
	pfm_trace_set(bits);
	return 0;
}

static int parse_reset_stats(const char *text)
{
	long any;

	if (kstrtol(text, 0, &any))
		return -EINVAL;
	pfm_stats_reset();
	return 0;
}

/* libpfm 3 needs the first two even without a PMU, or it would make other system calls. */
SHOW(version, "2.9\n")
SHOW(syscall, "%d\n", __NR_pfm_create_context)
SHOW(state, "%s%s\n", pfm_no_pmu ? "unavailable: " : "ready", pfm_no_pmu ?: "")
SHOW(features, "ovfl_vector\nstatus\ninherit\nuser_read\nrearm\ntotals\ncloexec\nioctl\n"
	       "pause\nrotate\nstart_on_exec\nstrict\nevents\nseveral\nfollow\nstack\n")
SHOW(task_sessions_count, "%ld\n", pfm_sessions_sum().threads)
SHOW(sys_sessions_count, "%ld\n", pfm_sessions_sum().cpus)
SHOW(smpl_buffer_mem_cur, "%lu\n", pfm_buffer_bytes())
SHOW(task_group, "%ld\n", group_number(READ_ONCE(pfm_settings.task_group)))
SHOW(sys_group, "%ld\n", group_number(READ_ONCE(pfm_settings.sys_group)))
SHOW(arg_mem_max, "%lu\n", READ_ONCE(pfm_settings.arg_mem_max))
SHOW(smpl_buffer_mem_max, "%lu\n", READ_ONCE(pfm_settings.buffer_mem_max))
SHOW(ovfl_vector, "%s\n", READ_ONCE(pfm_settings.index_vector) ? "index" : "pmd")
SHOW(debug, "%u\n", pfm_trace_get())
SHOW(reset_stats, "0")
SHOW(format_version, "1.0\n")
SHOW(model, "%s\n", pfm_pmu.model ?: "none")

STORE(task_group)
STORE(sys_group)
STORE(arg_mem_max)
STORE(smpl_buffer_mem_max)
STORE(ovfl_vector)
STORE(debug)
STORE(reset_stats)

#define READ_ONLY(name) (&((struct kobj_attribute)__ATTR_RO(name)).attr)
#define WRITABLE(name) (&((struct kobj_attribute)__ATTR_RW(name)).attr)

static struct attribute *top_attrs[] = {
	READ_ONLY(version),
	READ_ONLY(syscall),
	READ_ONLY(state),
	READ_ONLY(features),
	READ_ONLY(task_sessions_count),
	READ_ONLY(sys_sessions_count),
	READ_ONLY(smpl_buffer_mem_cur),
	WRITABLE(task_group),
	WRITABLE(sys_group),
	WRITABLE(arg_mem_max),
	WRITABLE(smpl_buffer_mem_max),
	WRITABLE(ovfl_vector),
	WRITABLE(debug),
	WRITABLE(reset_stats),
	NULL,
};

static const struct attribute_group top_group = { .attrs = top_attrs };

static struct kobj_attribute format_version = __ATTR(version, 0444, format_version_show, NULL);
static struct attribute *format_attrs[] = { &format_version.attr, NULL };
static const struct attribute_group default_group = { .name = PFM_DFL_SMPL_NAME,
						      .attrs = format_attrs };
static const struct attribute_group ring_group = { .name = PFM_RING_NAME, .attrs = format_attrs };
static const struct attribute_group *format_groups[] = { &default_group, &ring_group, NULL };

static struct kobj_attribute model = __ATTR_RO(model);

/* A register's directory, which is never removed. */
struct pfm_reg_dir {
	struct kobject kobj;
	const struct pfm_reg *reg;
};

static const struct pfm_reg *reg_of(struct kobject *kobj)
{
	return container_of(kobj, struct pfm_reg_dir, kobj)->reg;
}

SHOW(name, "%s\n", reg_of(kobj)->name)
SHOW(width, "%u\n", reg_of(kobj)->width)
SHOW(addr, "0x%x\n", reg_of(kobj)->addr)
SHOW(dfl_val, "0x%llx\n", reg_of(kobj)->dfl_val)
SHOW(rsvd_msk, "0x%llx\n", reg_of(kobj)->rsvd_msk)

static struct attribute *reg_attrs[] = {
	READ_ONLY(name),    READ_ONLY(width),	 READ_ONLY(addr),
	READ_ONLY(dfl_val), READ_ONLY(rsvd_msk), NULL,
};
ATTRIBUTE_GROUPS(reg);

static void release_reg_dir(struct kobject *kobj)
{
	kfree(container_of(kobj, struct pfm_reg_dir, kobj));
}

static const struct kobj_type reg_dir_type = {
	.release = release_reg_dir,
	.sysfs_ops = &kobj_sysfs_ops,
	.default_groups = reg_groups,
};

static int __init add_registers(struct kobject *parent, const char *kind, unsigned long numbers,
				const struct pfm_reg *regs)
{
	unsigned int number;
	int err;

	pfm_for_each_reg(number, numbers) {
		struct pfm_reg_dir *dir = kzalloc(sizeof(*dir), GFP_KERNEL);

		if (!dir)
			return -ENOMEM;

		dir->reg = &regs[number];
		err = kobject_init_and_add(&dir->kobj, &reg_dir_type, parent, "%s%u", kind, number);
		if (err) {
			kobject_put(&dir->kobj);
			return err;
		}
	}
	return 0;
}

/* Dynamic debug is not ready when the command line is read, so these wait. */
static char *boot_ovfl_vector;
static char *boot_debug;
module_param_named(ovfl_vector, boot_ovfl_vector, charp, 0);
module_param_named(debug, boot_debug, charp, 0);

/* The name that earlier kernels had for perfmon.debug=1. */
static bool boot_trace_calls;
core_param(perfmon_debug, boot_trace_calls, bool, 0);

static void __init apply_boot_options(void)
{
	if (boot_ovfl_vector && parse_ovfl_vector(boot_ovfl_vector))
		pr_warn("perfmon: ignoring ovfl_vector=%s: it must be index or pmd\n",
			boot_ovfl_vector);
	if (boot_trace_calls)
		pfm_trace_set(PFM_TRACE_CALLS);
	if (boot_debug && parse_debug(boot_debug))
		pr_warn("perfmon: ignoring debug=%s: it must be 0 to 3\n", boot_debug);
}

/*
 * Programs for perfmon2 open this file.  PAPI's configure only tests it with access(2), and if
 * that succeeds it gives up on perf_event, in a way that no release since 5.7 can build.
 */
static int __init hide_version_from_configure(struct kobject *top)
{
	struct kernfs_node *version = sysfs_get_dirent(top->sd, "version");

	if (!version)
		return -ENOENT;
	kernfs_set_open_only(version);
	sysfs_put(version);
	return 0;
}

/* After a failure, what was made stays: it is still true. */
int __init pfm_sysfs_init(void)
{
	struct kobject *top, *formats, *pmu;
	int err;

	apply_boot_options();

	top = kobject_create_and_add("perfmon", kernel_kobj);
	if (!top)
		return -ENOMEM;
	err = sysfs_create_group(top, &top_group);
	if (!err)
		err = hide_version_from_configure(top);
	if (err)
		return err;

	formats = kobject_create_and_add("formats", top);
	pmu = kobject_create_and_add("pmu_desc", top);
	if (!formats || !pmu)
		return -ENOMEM;

	err = sysfs_create_groups(formats, format_groups) ?: sysfs_create_file(pmu, &model.attr);
	if (!err)
		err = add_registers(pmu, "pmc", pfm_pmu.pmcs, pfm_pmu.pmc);
	return err ?: add_registers(pmu, "pmd", pfm_pmu.pmds, pfm_pmu.pmd);
}
