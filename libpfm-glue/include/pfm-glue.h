/* SPDX-License-Identifier: MIT */
/*
 * libpfm-glue: from event names to perfmon2 contexts.  See libpfm-glue(3).
 *
 * Most programs need only session.h, or regions.h to be measured by pfmon.  For energy and uncore
 * events there is sockets.h.  The other four serve tools that manage contexts themselves.
 *
 * The pfm_*() calls fail with -1 and errno.  The pfg_*() functions fail with a negative errno
 * value, or with NULL, and describe the cause in their last argument unless that is NULL.
 * All are thread-safe.  Those marked "signal-safe" may be called in a signal handler.
 */
#ifndef PFM_GLUE_H
#define PFM_GLUE_H

#include <pfm-glue/calls.h>
#include <pfm-glue/events.h>
#include <pfm-glue/regions.h>
#include <pfm-glue/registers.h>
#include <pfm-glue/session.h>
#include <pfm-glue/sockets.h>
#include <pfm-glue/view.h>

#endif
