/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * perfmon2: hardware performance counters behind a file descriptor.
 *
 * A context holds configuration registers (PMCs) and 64-bit data registers
 * (PMDs), in one or more sets.  A program creates one, writes the registers,
 * loads it on a thread or a CPU, starts it and reads.  A PMD overflows when it
 * passes from 2^64 - 1 to 0, so writing -P asks for an overflow after P events.
 *
 * Every structure has the same layout in 32-bit and 64-bit programs.
 * Documentation/userspace-api/perfmon.rst has the full contract.
 */
#ifndef _UAPI_LINUX_PERFMON_H
#define _UAPI_LINUX_PERFMON_H

#include <linux/ioctl.h>
#include <linux/types.h>

/* Add these to the number in /sys/kernel/perfmon/syscall. */
enum pfm_call {
	PFM_CALL_CREATE_CONTEXT,
	PFM_CALL_WRITE_PMCS,
	PFM_CALL_WRITE_PMDS,
	PFM_CALL_READ_PMDS,
	PFM_CALL_LOAD_CONTEXT,
	PFM_CALL_START,
	PFM_CALL_STOP,
	PFM_CALL_RESTART,
	PFM_CALL_CREATE_EVTSETS,
	PFM_CALL_GETINFO_EVTSETS,
	PFM_CALL_DELETE_EVTSETS,
	PFM_CALL_UNLOAD_CONTEXT,
};

/* In a register vector, register r is bit r % 64 of word r / 64. */
#define PFM_MAX_PMCS 320
#define PFM_MAX_PMDS 320
#define PFM_PMC_BV 5
#define PFM_PMD_BV 5

/* In a context that chose no form of overflow vector, PMD 256 + r is another name for PMD r. */
#define PFM_PMD_ALIAS 256

/* ctx_flags.  Other bits are ignored, unless PFM_FL_STRICT is set. */
#define PFM_FL_NOTIFY_BLOCK 0x01 /* the target sleeps from notification to restart */
#define PFM_FL_SYSTEM_WIDE 0x02 /* monitor a CPU, not a thread */
#define PFM_FL_OVFL_NO_MSG 0x80 /* signal overflows, but queue no message */

/* Extensions: /sys/kernel/perfmon/features names those that the kernel has. */
#define PFM_FL_OVFL_INDEX 0x0100 /* msg_ovfl_pmds bit i: i-th PMD of the round */
#define PFM_FL_OVFL_PMD 0x0200 /* msg_ovfl_pmds bit n: PMDn */
#define PFM_FL_INHERIT 0x0400 /* follow new threads and children, and add them up */
#define PFM_FL_USER_READ 0x0800 /* keep pfm_view.pmds up to date */
#define PFM_FL_REARM 0x1000 /* never mask: short reset, message in pfm_view.msgs */
#define PFM_FL_TOTALS 0x2000 /* PMDs read as if no overflow had reset them */
#define PFM_FL_CLOEXEC 0x4000 /* create the descriptor close-on-exec */
#define PFM_FL_PAUSE 0x8000 /* leave the signal handler's work out; see PFM_IOC_PAUSE */
#define PFM_FL_ROTATE 0x10000 /* all sets count at once, on the counters that others leave */
#define PFM_FL_START_ON_EXEC 0x20000 /* with INHERIT: a load starts it, from the next exec on */
#define PFM_FL_STRICT 0x40000 /* for new programs; see struct pfarg_ctx */
#define PFM_FL_PROCESS 0x80000 /* with INHERIT: load on every thread of the target's process */
#define PFM_FL_THREAD_COUNTS 0x100000 /* with INHERIT: see struct pfm_thread_counts */
#define PFM_FL_SKIP_THREADS 0x200000 /* with INHERIT: do not follow new threads, */
#define PFM_FL_SKIP_FORKS 0x400000 /* children of fork(), */
#define PFM_FL_SKIP_VFORKS 0x800000 /* or children of vfork() */

/* reg_flags */
#define PFM_REGFL_OVFL_NOTIFY 0x1 /* PMD: notify on overflow */
#define PFM_REGFL_RANDOM 0x2 /* PMD: lengthen periods by random & reg_random_mask */
#define PFM_REGFL_NO_EMUL64 0x4 /* PMC: its counter never overflows */

/* set_flags */
#define PFM_SETFL_OVFL_SWITCH 0x1
#define PFM_SETFL_TIME_SWITCH 0x2

/* msg_type */
#define PFM_MSG_OVFL 1
#define PFM_MSG_END 2

/*
 * With PFM_FL_STRICT, creation refuses unknown flags and reserved fields that are
 * not 0, and writes the cause of any refusal to ctx_refusal.  It succeeds on a machine
 * without a usable PMU, where the context can count software events.
 */
struct pfarg_ctx {
	__u32 ctx_flags;
	__u32 ctx_reserved1;
	__u64 ctx_refusal; /* the address of PFM_REFUSAL_LEN bytes, or 0 */
	__u32 ctx_reserved[12];
};

/* pfarg_event.source */
#define PFM_SOURCE_NONE 0 /* the PMD counts what its PMC selects, if it has one */
#define PFM_SOURCE_CORE 1 /* for the PMDs in set_avail_pmds */
#define PFM_SOURCE_SOFTWARE 2 /* for those below, which exist once they have been named */

#define PFM_FIRST_SOFTWARE_PMD 24
#define PFM_NR_SOFTWARE_PMDS 8

/*
 * The codes of PFM_SOURCE_SOFTWARE, which are perf's.  The clocks count ns.  Only
 * faults belong to a level; the others count the same whichever levels are given.
 */
#define PFM_SW_CPU_CLOCK 0
#define PFM_SW_TASK_CLOCK 1
#define PFM_SW_PAGE_FAULTS 2
#define PFM_SW_CONTEXT_SWITCHES 3
#define PFM_SW_CPU_MIGRATIONS 4
#define PFM_SW_MINOR_FAULTS 5
#define PFM_SW_MAJOR_FAULTS 6

/* pfarg_event.levels */
#define PFM_LEVEL_USER 0x1
#define PFM_LEVEL_KERNEL 0x2

/* What a PMD counts, said without PMCs; for PFM_IOC_WRITE_EVENTS. */
struct pfarg_event {
	__u16 reg_num; /* the PMD */
	__u16 reg_set;
	__u16 source;
	__u16 levels; /* at least one */
	__u64 code; /* of a core event: its selector, less the level, interrupt and enable bits */
	__u64 extra; /* the second code of an offcore response or front-end event; otherwise 0 */
	__u64 reserved[3]; /* zero */
};

struct pfarg_pmc {
	__u16 reg_num;
	__u16 reg_set;
	__u32 reg_flags;
	__u64 reg_value;
	__u64 reg_reserved[4];
};

/* A read takes reg_num and reg_set, fills the fields marked "out" and keeps the rest. */
struct pfarg_pmd {
	__u16 reg_num;
	__u16 reg_set;
	__u32 reg_flags;
	__u64 reg_value; /* in, out */
	__u64 reg_long_reset; /* loaded by a restart */
	__u64 reg_short_reset; /* loaded when the kernel handles an overflow alone */
	__u64 reg_last_reset_val; /* out: what the last write or reset loaded */
	__u64 reg_ovfl_switch_cnt; /* in, out: overflows until a set switch; 0 is never */
	__u64 reg_reset_pmds[PFM_PMD_BV]; /* also reset when this one overflows */
	__u64 reg_smpl_pmds[PFM_PMD_BV]; /* recorded when this one overflows */
	__u64 reg_smpl_eventid; /* copied to ring entries */
	__u64 reg_random_mask;
	__u32 reg_random_seed; /* ignored */
	__u32 reg_reserved[7];
};

struct pfarg_start {
	__u16 start_set;
	__u16 start_reserved[15];
};

struct pfarg_load {
	__u32 load_pid; /* a thread id, or a CPU number */
	__u16 load_set;
	__u16 load_reserved[13];
};

struct pfarg_setdesc {
	__u16 set_id;
	__u16 set_reserved1;
	__u32 set_flags;
	__u64 set_timeout; /* ns */
	__u64 set_reserved2[6];
};

struct pfarg_setinfo {
	__u16 set_id;
	__u16 set_reserved1;
	__u32 set_flags;
	__u64 set_ovfl_pmds[PFM_PMD_BV]; /* the latest overflow, by register number */
	__u64 set_runs;
	__u64 set_timeout; /* ns left of the time slice */
	__u64 set_act_duration; /* ns spent counting */
	__u64 set_avail_pmcs[PFM_PMC_BV];
	__u64 set_avail_pmds[PFM_PMD_BV];
	__u64 set_enabled_duration; /* with PFM_FL_ROTATE, ns spent counting or waiting to */
	__u64 set_reserved2[5];
};

/* What read(2) returns, one at a time.  PFM_MSG_END has only its type. */
struct pfarg_msg {
	__u32 msg_type;
	__u32 msg_ovfl_pid;
	__u16 msg_active_set;
	__u16 msg_ovfl_cpu;
	__u32 msg_ovfl_tid;
	__u64 msg_ovfl_ip;
	__u64 msg_ovfl_pmds[PFM_PMD_BV];
};

/*
 * The "default" sampling format: a header, then entries packed until one more
 * might not fit.  The context is then masked, and a restart empties the buffer.
 */
#define PFM_DFL_SMPL_NAME "default"
#define PFM_DFL_SMPL_VERSION 0x00010000

struct pfm_dfl_smpl_arg {
	__u64 buf_size; /* bytes, with the header */
	__u32 buf_flags; /* only echoed */
	__u32 reserved[13];
};

struct pfm_dfl_smpl_hdr {
	__u64 hdr_count;
	__u64 hdr_cur_offs;
	__u64 hdr_overflows; /* times that the buffer was found full */
	__u64 hdr_buf_size;
	__u64 hdr_min_buf_space; /* the largest entry possible */
	__u32 hdr_version;
	__u32 hdr_buf_flags;
	__u64 hdr_reserved[10];
};

/* Followed by a __u64 for each of the PMD's reg_smpl_pmds, lowest first. */
struct pfm_dfl_smpl_entry {
	__u32 pid; /* the thread */
	__u16 ovfl_pmd;
	__u16 reserved;
	__u64 last_reset_val;
	__u64 ip;
	__u64 tstamp; /* scheduler clock, ns */
	__u16 cpu;
	__u16 set;
	__u32 tgid;
};

/*
 * The "ring" sampling format: one ring for each possible CPU, which any number
 * of contexts can share.  A full ring loses samples and counts them; it masks
 * nothing.  With PFM_FL_NOTIFY_BLOCK, a notifying PMD that leaves its ring
 * three quarters full blocks the target instead, until a restart.
 *
 * Where many monitors run, each can ask for fewer rings.  CPUs then share them,
 * under a lock, and those on which the creator may run are spread evenly.
 *
 * Map the rings MAP_SHARED, readable and writable, through any of the contexts.
 * poll(2) on the one that created them gives POLLPRI while a ring is half full.
 *
 * head and tail count bytes and never wrap.  The reader loads head with acquire
 * semantics, consumes entries from tail % ring_size, and stores tail with
 * release semantics; the kernel does the reverse.
 */
#define PFM_RING_NAME "ring"
#define PFM_RING_VERSION 0x00010000
#define PFM_RING_MAX_FRAMES 127
#define PFM_RING_MAX_STACK 61440

/* pfm_ring_arg.flags */
#define PFM_RING_FL_SHARE 0x1 /* use the rings of share_fd; ring_size and nr_rings are 0 */
#define PFM_RING_FL_RECORDS 0x2 /* with INHERIT or ROTATE: add struct pfm_ring_record */

struct pfm_ring_arg {
	__u64 ring_size; /* bytes for each ring: a power of two, 8 KiB to 1 GiB */
	__u32 flags;
	__s32 share_fd;
	__u32 max_frames; /* depth of this context's call chains; 0 is none */
	__u32 nr_rings; /* at most; 0 is one for each possible CPU, and ring i is then CPU i's */
	__u32 max_stack; /* bytes of user stack in a sample, a multiple of 8; 0 is none */
	__u32 reserved[9]; /* zero */
};

struct pfm_ring_control {
	__u64 head;
	__u64 lost; /* samples */
	__u64 reserved1[6];
	__u64 tail; /* the reader's to write */
	__u64 reserved2[7];
};

/* Ring i starts at data_offset + i * ring_size. */
struct pfm_ring_hdr {
	__u32 version;
	__u32 nr_rings;
	__u64 ring_size;
	__u64 data_offset;
	__u64 map_size; /* of the whole; map one page first to learn it */
	__u64 reserved[12];
	struct pfm_ring_control rings[];
};

/* pfm_ring_entry.flags */
#define PFM_RING_ENTRY_PAD 0x1 /* fills the ring's end; only size and flags exist */
#define PFM_RING_ENTRY_CUT 0x2 /* the call chain reached max_frames, or could not be had */
#define PFM_RING_ENTRY_RECORD 0x4 /* it is a struct pfm_ring_record */
#define PFM_RING_ENTRY_STACK 0x8 /* a struct pfm_ring_stack follows the frames */
#define PFM_RING_ENTRY_CROWDED 0x10 /* one would, but the ring had no room for it */

/*
 * Followed by nr_values __u64 for reg_smpl_pmds, lowest first, then nr_frames
 * __u64 code addresses, innermost first and starting with ip.  Kernel frames
 * precede user frames, and appear only for a PMD that counts the kernel.
 */
struct pfm_ring_entry {
	__u16 size; /* bytes, a multiple of 8 */
	__u16 flags;
	__u16 set;
	__u16 ovfl_pmd;
	__u32 pid; /* the process */
	__u32 tid;
	__u64 time; /* CLOCK_MONOTONIC, ns */
	__u64 ip;
	__u64 period; /* the one that just ended */
	__u64 eventid; /* reg_smpl_eventid */
	__u16 nr_values;
	__u16 nr_frames;
	__u32 cpu;
};

#define PFM_STACK_REGS 17

/* pfm_ring_stack.flags */
#define PFM_STACK_32BIT 0x1 /* the thread was running 32-bit code */

/*
 * With max_stack, the thread's state in user mode, for an unwinder.  Followed by
 * nr_pieces struct pfm_stack_piece, which do not overlap.
 *
 * The copy runs from 128 bytes below the stack pointer to the stack's end.  If that
 * is more than max_stack, it has a quarter of max_stack from either end; of a thread
 * that is not its process's leader, three quarters from the stack pointer's.  Pages
 * that are not in memory are left out.  A sample has no stack if its thread has no
 * user memory, or is in execve() or the kernel's entry code.  Unless the creator had
 * CAP_SYS_PTRACE, the thread must also be dumpable, and have the creator's ids.
 * Stacks leave a quarter of each ring to samples without, unless their target blocks.
 */
struct pfm_ring_stack {
	__u64 regs[PFM_STACK_REGS]; /* by the DWARF numbers of x86-64; 16 is the code address */
	__u64 end; /* a guess: the process's first stack pointer, or a thread's FS base */
	__u32 flags;
	__u32 nr_pieces;
};

/* Followed by its bytes. */
struct pfm_stack_piece {
	__u64 address;
	__u64 size; /* a multiple of 8, like the address */
};

/* pfm_ring_record.type */
#define PFM_RECORD_MAP 1 /* the process has mapped code; name is the file */
#define PFM_RECORD_EXEC 2 /* it has a new image, and no mappings; name is the thread's */
#define PFM_RECORD_NAME 3 /* the thread has another name */
#define PFM_RECORD_FORK 4 /* parent_tid has created the thread, followed or not */
#define PFM_RECORD_EXIT 5 /* the thread has exited, or gained privilege */

/*
 * What it takes to name the addresses in samples: what the monitored threads do
 * while the context is started.  From such a context's creation on, samples leave an
 * eighth of each ring to these, unless their target blocks.  Fields that a type does
 * not use are 0.
 */
struct pfm_ring_record {
	__u16 size; /* bytes, with the name and its padding */
	__u16 flags;
	__u16 type;
	__u16 build_id_size; /* 0 if the file has none, or it was not in memory */
	__u32 pid;
	__u32 tid;
	__u64 time; /* as in a sample */
	__u32 parent_pid;
	__u32 parent_tid;
	__u64 start;
	__u64 length;
	__u64 offset; /* in the file, in bytes */
	__u64 inode;
	__u32 major;
	__u32 minor;
	__u32 generation; /* of the inode */
	__u8 build_id[20];
	char name[]; /* NUL-terminated */
};

/* pfm_thread_counts.flags; with none, the thread is still being counted */
#define PFM_THREAD_EXITED 0x1
#define PFM_THREAD_PRIVILEGED 0x2 /* it gained privilege, and runs on uncounted */
#define PFM_THREAD_UNLOADED 0x4 /* it was alive at the unload */

#define PFM_THREAD_PMDS 32
#define PFM_THREAD_COMMAND_LEN 208

/*
 * What one thread has counted in one set, since its birth or the load.  With
 * PFM_FL_THREAD_COUNTS, the kernel queues one for each set when a thread ends, and
 * for each living thread at an unload or at PFM_IOC_REPORT_THREADS.  A thread that
 * has not run since the start gets none.  A thread's last one has a flag.
 *
 * poll(2) gives POLLRDBAND while 64 are waiting.  Beyond 65,536 for each set, or
 * 2^20 in all, they are dropped and add to lost_threads in the status; the sums in
 * the PMDs stay whole.
 */
struct pfm_thread_counts {
	__u32 pid; /* the process */
	__u32 tid;
	__u32 parent_pid;
	__u16 set;
	__u16 flags;
	__u64 born; /* CLOCK_MONOTONIC, ns; tells threads apart that had the same tid */
	__u64 time; /* of this report, likewise */
	__u64 act_duration; /* ns spent counting */
	__u64 enabled_duration; /* that, and the time spent waiting for counters */
	__u64 values[PFM_THREAD_PMDS]; /* events, by PMD number */
	/* NUL-terminated.  At an exit the arguments, joined by spaces; else the thread's name. */
	char command[PFM_THREAD_COMMAND_LEN];
};

/*
 * The view: one read-only page at PFM_VIEW_OFFSET, in contexts created with
 * PFM_FL_USER_READ, PFM_FL_REARM or PFM_FL_PAUSE.  It is for the monitored thread
 * alone, and the kernel changes it only while that thread is interrupted.
 *
 * To read PMDn: load seq, then pmds[n].  PFM_VIEW_SYSCALL means ask the kernel,
 * and PFM_VIEW_STOPPED that offset is the value.  Otherwise it is offset plus
 * RDPMC(index - 1), sign-extended from pmc_width bits.  Repeat if seq changed.
 *
 * Message number i is msgs[i % PFM_VIEW_MSGS], and is overwritten once msg_head
 * exceeds i + PFM_VIEW_MSGS.  So that a slow handler cannot starve the program,
 * only one overflow of each PMD is reported while the signal is blocked or
 * pending.  The others have no message and no signal, and add to missed.  A
 * program that keeps the signal blocked asks for the next by a restart.  With
 * PFM_FL_PAUSE every overflow has a message, and one signal may stand for many.
 */
#define PFM_VIEW_OFFSET 0x40000000
#define PFM_VIEW_PMDS 32
#define PFM_VIEW_MSGS 32

#define PFM_VIEW_SYSCALL 0U
#define PFM_VIEW_STOPPED 0xffffffffU

struct pfm_view_pmd {
	__u64 offset;
	__u32 index;
	__u32 reserved;
};

struct pfm_view {
	__u32 seq;
	__u32 pmc_width;
	__u64 msg_head; /* messages written so far */
	__u64 missed; /* as pfm_status.missed_overflows */
	__u64 throttles; /* as pfm_status.throttles */
	__u64 paused; /* 1 from a pause until the restart */
	__u64 reserved[3];
	struct pfm_view_pmd pmds[PFM_VIEW_PMDS];
	struct pfarg_msg msgs[PFM_VIEW_MSGS];
};

/* pfm_status.state */
#define PFM_STATE_UNLOADED 0
#define PFM_STATE_LOADED 1
#define PFM_STATE_MASKED 2

/* pfm_status.flags */
#define PFM_STATUS_STARTED 0x001
#define PFM_STATUS_EVER_STARTED 0x002
#define PFM_STATUS_RESTART_OWED 0x004 /* masked without this: only a new load resumes */
#define PFM_STATUS_COUNTERS_LOST 0x008 /* reads fail with EBUSY until the next load */
#define PFM_STATUS_TARGET_GONE 0x010 /* it exited, gained privilege or went offline */
#define PFM_STATUS_SIGNALS_ON 0x020 /* O_ASYNC is set and the descriptor has an owner */
#define PFM_STATUS_SIGNALS_ENDED 0x040 /* by the owner's exec or close */
#define PFM_STATUS_VECTOR_INDEX 0x080 /* the form in use; otherwise register numbers */
#define PFM_STATUS_VECTOR_IN_DOUBT 0x100 /* never set: every PAPI reads the vector right */
#define PFM_STATUS_WATCHDOG 0x200 /* the NMI watchdog had a counter at the context's creation */
#define PFM_STATUS_DESCENDANTS 0x400 /* the target is gone, and others still count */

#define PFM_REFUSAL_LEN 192

/* Counts and times run from the context's creation; times are ns on the CPU. */
struct pfm_status {
	__u32 state;
	__u32 flags;
	__u32 ctx_flags;
	__s32 target; /* thread id or CPU number of the last load; -1 before it */
	__u16 active_set;
	__u16 reserved1;
	__u32 unread_messages;
	__u64 overflows; /* one for each PMD that overflowed and was acted on */
	__u64 missed_overflows; /* whole periods that passed with no overflow reported */
	__u64 lost_samples; /* no room in the buffer */
	__u64 lost_messages; /* no room in the queue; the signal was still sent */
	__u64 ignored_wraps; /* of PMDs not written in this programming round */
	__u64 throttles; /* interrupt limits and late set switches: if not 0, counts are short */
	__u64 time_masked;
	__u64 time_without_counters;
	__u64 broken_blocks; /* the target ran on, masked, when it was to be blocked */
	__u64 privileged_execs; /* a monitored thread gained privilege, and counts no more */
	__u64 cpu_offlines; /* the monitored CPU went offline while the context was started */
	__u64 time_yielded; /* the counters went to the target's measurement of itself */
	__u64 lost_records; /* no room in a ring for a struct pfm_ring_record */
	__u64 lost_threads; /* no room in the queue for a struct pfm_thread_counts */
	__u64 skipped_tasks; /* new threads and children that PFM_FL_SKIP_* left out */
	__u64 reserved2[4]; /* for further kinds of loss: if one is not 0, counts may be short */
	__u64 id; /* unique, and fixed: tells the context from another with its descriptor */
	__s32 refusal_errno; /* of the last call that failed; 0 if none has */
	__s32 refusal_element; /* index into its array, or -1 */
	char refusal[PFM_REFUSAL_LEN]; /* the cause, as NUL-terminated text */
};

#define PFM_IOC_MAGIC 0x98
#define PFM_IOC_STATUS _IOR(PFM_IOC_MAGIC, 0x10, struct pfm_status)

/*
 * With PFM_FL_PAUSE, the overflow signal's handler begins with this unless the
 * view says "paused" already, and ends with a restart.  Nothing counts between
 * the two, and every period goes on where it stopped.  Once a handler has made
 * this call, the kernel pauses at the overflow if that handler will run next.
 *
 * The default format then never masks.  It signals when the buffer is half
 * full, and counts the samples for which it has no room as lost.
 */
#define PFM_IOC_PAUSE _IOC(_IOC_WRITE, PFM_IOC_MAGIC, 0x11, 0) /* takes 0, or this: */
#define PFM_PAUSE_NO_HANDLER 0x1 /* the caller does not vouch for the signal's handler */

/*
 * The twelve calls as ioctls, for programs that valgrind or a seccomp filter
 * keeps from making unknown system calls.  Checks and results are the same.
 * The first goes to /dev/perfmon, and returns the context that takes the rest.
 * A request holds its argument's size, so an array is at most 16383 bytes.
 */
#define PFM_DEVICE "/dev/perfmon"
#define PFM_FORMAT_NAME_LEN 32

struct pfarg_create {
	struct pfarg_ctx ctx;
	char format[PFM_FORMAT_NAME_LEN]; /* NUL-terminated; empty for none */
	__u8 format_arg[]; /* the rest of the request's size */
};

/* A size that does not fit becomes one that the kernel refuses. */
static inline __u32 pfm_ioc_size(__u64 size)
{
	return size < _IOC_SIZEMASK ? (__u32)size : _IOC_SIZEMASK;
}

#define PFM_IOC_CALL(call, dir, size) _IOC(dir, PFM_IOC_MAGIC, PFM_CALL_##call, size)
/* No argument.  It has a direction only because valgrind warns of a request without one. */
#define PFM_IOC_PLAIN(call) PFM_IOC_CALL(call, _IOC_WRITE, 0)
#define PFM_IOC_IN(call, type, n) \
	PFM_IOC_CALL(call, _IOC_WRITE, pfm_ioc_size((n) * sizeof(struct type)))
#define PFM_IOC_INOUT(call, type, n) \
	PFM_IOC_CALL(call, _IOC_WRITE | _IOC_READ, pfm_ioc_size((n) * sizeof(struct type)))

/* Name events without PMCs.  Only while unloaded. */
#define PFM_IOC_NR_WRITE_EVENTS 0x12
#define PFM_IOC_WRITE_EVENTS(n)                                  \
	_IOC(_IOC_WRITE, PFM_IOC_MAGIC, PFM_IOC_NR_WRITE_EVENTS, \
	     pfm_ioc_size((n) * sizeof(struct pfarg_event)))

/* Take up to n from the queue, oldest first, and return how many.  It never waits. */
#define PFM_IOC_READ_THREADS(n) \
	_IOC(_IOC_READ, PFM_IOC_MAGIC, 0x13, pfm_ioc_size((n) * sizeof(struct pfm_thread_counts)))
#define PFM_IOC_REPORT_THREADS _IOC(_IOC_WRITE, PFM_IOC_MAGIC, 0x14, 0)

#define PFM_IOC_CREATE_CONTEXT(format_size)      \
	PFM_IOC_CALL(CREATE_CONTEXT, _IOC_WRITE, \
		     pfm_ioc_size(sizeof(struct pfarg_create) + (format_size)))
#define PFM_IOC_WRITE_PMCS(n) PFM_IOC_IN(WRITE_PMCS, pfarg_pmc, n)
#define PFM_IOC_WRITE_PMDS(n) PFM_IOC_IN(WRITE_PMDS, pfarg_pmd, n)
#define PFM_IOC_READ_PMDS(n) PFM_IOC_INOUT(READ_PMDS, pfarg_pmd, n)
#define PFM_IOC_LOAD_CONTEXT PFM_IOC_CALL(LOAD_CONTEXT, _IOC_WRITE, sizeof(struct pfarg_load))
#define PFM_IOC_START PFM_IOC_PLAIN(START)
#define PFM_IOC_START_SET PFM_IOC_CALL(START, _IOC_WRITE, sizeof(struct pfarg_start))
#define PFM_IOC_STOP PFM_IOC_PLAIN(STOP)
#define PFM_IOC_RESTART PFM_IOC_PLAIN(RESTART)
#define PFM_IOC_CREATE_EVTSETS(n) PFM_IOC_IN(CREATE_EVTSETS, pfarg_setdesc, n)
#define PFM_IOC_GETINFO_EVTSETS(n) PFM_IOC_INOUT(GETINFO_EVTSETS, pfarg_setinfo, n)
#define PFM_IOC_DELETE_EVTSETS(n) PFM_IOC_IN(DELETE_EVTSETS, pfarg_setdesc, n)
#define PFM_IOC_UNLOAD_CONTEXT PFM_IOC_PLAIN(UNLOAD_CONTEXT)

#endif /* _UAPI_LINUX_PERFMON_H */
