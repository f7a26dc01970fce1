/* SPDX-License-Identifier: MIT */
/*
 * Energy and uncore events.  They belong to a socket, whatever runs on it, and are read through
 * perf_event_open(): they need its permission for a whole CPU, and no perfmon in the kernel.
 */
#ifndef PFM_GLUE_SOCKETS_H
#define PFM_GLUE_SOCKETS_H

#include <pfm-glue/registers.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Plain data: copy it freely. */
struct pfg_socket_event {
	uint64_t config[3]; /* perf's config, config1 and config2 */
	double scale; /* a count times this is in the unit */
	uint32_t reserved[8];
	char unit[32]; /* such as "Joules" or "MiB"; "" for plain events */
	char pmu[64]; /* as in sysfs; without its number, it stands for all boxes of the kind */
	char name[PFG_NAME_MAX]; /* it is accepted back */
};

/* Whether the name is for pfg_socket_event_find(), which may still refuse it. */
int pfg_is_socket_event(const char *name);

/*
 * Encodes one of perf's names (power/energy-pkg/, uncore_imc/cas_count_read/ for all boxes,
 * uncore_imc_0/event=4,umask=3/ for one) or libpfm4's (rapl::RAPL_ENERGY_PKG, UNC_M_CAS_COUNT:RD
 * for all boxes, skx_unc_imc0::UNC_M_CAS_COUNT:RD for one).
 *
 * ENOENT: no such event; the text has the nearest names.  EINVAL: a bad term or modifier.
 * EOPNOTSUPP: this machine lacks the PMU, or the name asks for sampling or for privilege levels.
 */
int pfg_socket_event_find(const char *name, struct pfg_socket_event *event,
			  struct pfg_error *error);

/* Lists them as pfg_event_info() lists the core's.  A PMU that names no events gives its terms. */
int pfg_socket_event_info(int index, int mask, struct pfg_event_info *info,
			  struct pfg_error *error);

struct pfg_sockets;

/* Of a PMU that a socket has several of, as AMD's L3, count only that which serves cpus[0]. */
#define PFG_SOCKETS_NEAREST 0x1

/*
 * Opens the events, stopped, on each socket that has one of the CPUs; with nr_cpus 0, on all.
 * EACCES: no permission.  Calls on one handle must not overlap.
 */
struct pfg_sockets *pfg_sockets_open(const struct pfg_socket_event *events, size_t nr_events,
				     const unsigned int *cpus, size_t nr_cpus, unsigned int flags,
				     struct pfg_error *error);
void pfg_sockets_close(struct pfg_sockets *sockets);

/* The sockets that were opened, and for each in rising order its physical_package_id, or -1. */
size_t pfg_sockets_count(const struct pfg_sockets *sockets);
int pfg_sockets_id(const struct pfg_sockets *sockets, size_t index);

/* Counts add up over starts and stops, until a reset.  A forked child gets EPERM from the two. */
int pfg_sockets_start(struct pfg_sockets *sockets, struct pfg_error *error);
int pfg_sockets_stop(struct pfg_sockets *sockets, struct pfg_error *error);
int pfg_sockets_reset(struct pfg_sockets *sockets, struct pfg_error *error);

/*
 * Fills values[socket * nr_events + event], running or not.  Each is the sum over the socket's
 * boxes, dies or caches, each scaled by its own times.  Unless it is NULL, gains is filled likewise
 * with what came since the last read that had gains.
 */
int pfg_sockets_read(struct pfg_sockets *sockets, struct pfg_value *values, struct pfg_value *gains,
		     struct pfg_error *error);

#ifdef __cplusplus
}
#endif

#endif
