/* SPDX-License-Identifier: MIT */
/* The kernel's calls, and the reason when one is refused. */
#ifndef PFM_GLUE_CALLS_H
#define PFM_GLUE_CALLS_H

#include <linux/perfmon.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Written only on failure. */
struct pfg_error {
	int code; /* a positive errno value */
	char text[508]; /* the cause, and the remedy if there is one; no final newline */
};

/*
 * All are signal-safe and need no initialisation.  On a kernel without perfmon they fail with
 * ENOSYS and enter none of its call numbers.  Long arrays go down in pieces that the kernel takes.
 * Under valgrind or a seccomp filter they are made as ioctls, and creation needs PFM_DEVICE.
 */
int pfm_create_context(const struct pfarg_ctx *ctx, const char *format, const void *format_arg,
		       size_t format_arg_size);
int pfm_write_pmcs(int fd, const struct pfarg_pmc *pmcs, int count);
int pfm_write_pmds(int fd, const struct pfarg_pmd *pmds, int count);
int pfm_read_pmds(int fd, struct pfarg_pmd *pmds, int count);
int pfm_load_context(int fd, const struct pfarg_load *load);
int pfm_start(int fd, const struct pfarg_start *start);
int pfm_stop(int fd);
int pfm_restart(int fd);
int pfm_create_evtsets(int fd, const struct pfarg_setdesc *sets, int count);
int pfm_getinfo_evtsets(int fd, struct pfarg_setinfo *sets, int count);
int pfm_delete_evtsets(int fd, const struct pfarg_setdesc *sets, int count);
int pfm_unload_context(int fd);
int pfm_write_events(int fd, const struct pfarg_event *events, int count);

/* The context's state, and its counts of everything lost.  Signal-safe. */
int pfg_status(int fd, struct pfm_status *status, struct pfg_error *error);

/*
 * Call this straight after a pfm_*() call on fd failed.  The text becomes "ACTION: the kernel's
 * reason".  For pfm_create_context() fd is -1, and this explains why the call did not reach perfmon;
 * if it did, PFM_FL_STRICT puts the reason in ctx_refusal.  Returns -errno.  Signal-safe.
 */
int pfg_explain(int fd, const char *action, struct pfg_error *error);

#ifdef __cplusplus
}
#endif

#endif
