/* SPDX-License-Identifier: MIT */
/* From the sums that the command's threads have left in the ledger to the results' regions. */
#ifndef PFMON_MEASURE_LEDGER_H
#define PFMON_MEASURE_LEDGER_H

#include "libpfm-glue/ledger.h"
#include "results.h"

/* @results has its events and its run.  @any_runs_on: some process still has the ledger mapped. */
void ledger_take(struct results *results, const struct pfg_ledger *ledger, bool any_runs_on);

#endif
