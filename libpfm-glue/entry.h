/* SPDX-License-Identifier: MIT */
/* The two ways into perfmon: system calls, and ioctls.  A context takes either. */
#ifndef PFG_ENTRY_H
#define PFG_ENTRY_H

#include "internal.h"

#include <stdatomic.h>

#define ENTRY_VARIABLE "PFG_ENTRY"

/* A positive entry is the first system call's number. */
enum {
	ENTRY_UNKNOWN = 0,
	ENTRY_NONE = -1,
	ENTRY_IOCTL = -2
};

/* entry.c */
extern atomic_int pfg_entry __attribute__((visibility("hidden")));
int pfg_choose_entry(void);
bool pfg_explain_entry(int code, const char *action, struct pfg_error *error);

/* ioctl.c */
int pfg_open_device(void);
int pfg_create_by_ioctl(const struct pfarg_ctx *ctx, const char *format, const void *format_arg,
			size_t format_arg_size);
int pfg_ioctl(int fd, unsigned long request, const void *arg);
int pfg_call_by_ioctl(enum pfm_call call, int fd, const void *arg, int count);

#endif
