/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoints.  Unlike the lines in the kernel log, they have no rate limit. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM perfmon

#if !defined(_PERFMON_CORE_TRACEPOINTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define _PERFMON_CORE_TRACEPOINTS_H

#include <linux/tracepoint.h>

/* clang-format off */
TRACE_EVENT(perfmon_refusal,
	    TP_PROTO(u64 id, int error, const char *cause),
	    TP_ARGS(id, error, cause),
	    TP_STRUCT__entry(__field(u64, id)
			     __field(int, error)
			     __string(cause, cause)),
	    TP_fast_assign(__entry->id = id;
			   __entry->error = error;
			   __assign_str(cause);),
	    TP_printk("id=%llx error=%d %s", __entry->id, __entry->error, __get_str(cause)));

TRACE_EVENT(perfmon_state,
	    TP_PROTO(u64 id, const char *transition, u16 set),
	    TP_ARGS(id, transition, set),
	    TP_STRUCT__entry(__field(u64, id)
			     __field(u16, set)
			     __string(transition, transition)),
	    TP_fast_assign(__entry->id = id;
			   __entry->set = set;
			   __assign_str(transition);),
	    TP_printk("id=%llx set=%u %s", __entry->id, __entry->set, __get_str(transition)));

TRACE_EVENT(perfmon_overflow,
	    TP_PROTO(u64 id, u32 tid, u16 set, unsigned long pmds, const char *outcome),
	    TP_ARGS(id, tid, set, pmds, outcome),
	    TP_STRUCT__entry(__field(u64, id)
			     __field(unsigned long, pmds)
			     __field(u32, tid)
			     __field(u16, set)
			     __string(outcome, outcome)),
	    TP_fast_assign(__entry->id = id;
			   __entry->pmds = pmds;
			   __entry->tid = tid;
			   __entry->set = set;
			   __assign_str(outcome);),
	    TP_printk("id=%llx tid=%u set=%u pmds=0x%lx %s", __entry->id, __entry->tid,
		      __entry->set, __entry->pmds, __get_str(outcome)));

TRACE_EVENT(perfmon_signal,
	    TP_PROTO(u64 id, int fd, int count),
	    TP_ARGS(id, fd, count),
	    TP_STRUCT__entry(__field(u64, id)
			     __field(int, fd)
			     __field(int, count)),
	    TP_fast_assign(__entry->id = id;
			   __entry->fd = fd;
			   __entry->count = count;),
	    TP_printk("id=%llx fd=%d count=%d", __entry->id, __entry->fd, __entry->count));
/* clang-format on */

#endif /* _PERFMON_CORE_TRACEPOINTS_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH core
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE tracepoints
#include <trace/define_trace.h>
