/* SPDX-License-Identifier: MIT */
/* The periods that --profile chooses. */
#ifndef PFMON_RATE_H
#define PFMON_RATE_H

#include "libpfm-glue/plan.h"
#include "options.h"
#include "results.h"

/* Fills in @period for @event, and in @described its mean and any frequency.  Exits on failure. */
void rate_choose(const struct pfg_event *event, const struct options *options,
		 struct results *results, struct pfg_period *period, struct event *described);

#endif
