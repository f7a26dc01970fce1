/* SPDX-License-Identifier: MIT */
/* This process's place in a parallel job, as its launcher gives it in the environment. */
#ifndef PFMON_JOB_H
#define PFMON_JOB_H

/* These three are -1 if unknown. */
int job_rank(void);
int job_size(void);
int rank_on_host(void);

int ranks_on_host(void);
const char *host_name(void);
/* Tells machines apart, as their names may not.  NULL if unknown. */
const char *host_boot_id(void);

#endif
