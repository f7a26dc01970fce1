/* SPDX-License-Identifier: MIT */
/* What the library's files share.  The symbol map exports none of it. */
#ifndef PFG_INTERNAL_H
#define PFG_INTERNAL_H

#include <errno.h>
#include <pfm-glue.h>
#include <sys/types.h>

#include "number.h"
#include "process.h"
#include "text.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(n) (1ULL << (n))

/* The smallest arg_mem_max, and so the most that one system call is sure to take. */
#define CALL_BYTES 4096

/* An event selector */
#define CODE_EVENT 0xffULL
#define CODE_EVENT_AND_MASK 0xffffULL
#define CODE_USER BIT(16)
#define CODE_KERNEL BIT(17)
#define CODE_INTERRUPT BIT(20)
#define CODE_ENABLE BIT(22)
#define CODE_CMASK PFG_CODE_CMASK(0xff)
#define CODE_AMD_EVENT_HIGH (0xfULL << 32)
#define CODE_CONTROL (CODE_USER | CODE_KERNEL | CODE_INTERRUPT | CODE_ENABLE)

/* error.c: signal-safe, and nothing happens to a NULL error.  Formats: %s %d %u %zu %llx %%. */
__attribute__((format(printf, 3, 4))) void pfg_describe(struct pfg_error *error, int code,
							const char *format, ...);
__attribute__((format(printf, 2, 3))) void pfg_append(struct pfg_error *error, const char *format,
						      ...);
int pfg_fail_errno(struct pfg_error *error, const char *action);
int pfg_fail_refused(struct pfg_error *error, const char *action, const char *kernels_words);

/* view.c: reads fail from now on.  code is EBUSY if the counters were taken, or else ENXIO. */
void pfg_view_spoil(struct pfg_view *view, int code);

#define pfg_fail(error, code, ...) (pfg_describe(error, code, __VA_ARGS__), -(code))

#endif
