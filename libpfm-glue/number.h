/* SPDX-License-Identifier: MIT */
/* Numbers, periods and times as users type them.  All are read exactly, and take no sign. */
#ifndef PFG_NUMBER_H
#define PFG_NUMBER_H

#include <pfm-glue.h>
#include <stdbool.h>

/* Decimal or 0x digits alone, as in event names and sysfs.  Signal-safe. */
bool pfg_parse_number(const char *text, uint64_t *value);
/* An amount from 1 to 2^62 - 1. */
bool pfg_parse_period(const char *text, uint64_t *period);

/* These return 0, or -EINVAL or -ERANGE with the cause in @error. */

/* 1000, 0x3e8, 1e3, 1k or 0.001M, which must be whole. */
int pfg_parse_amount(const char *text, uint64_t *value, struct pfg_error *error);
/* 500ms, 1.5s or 2min.  A bare amount is in @bare_unit, such as "ms". */
int pfg_parse_time(const char *text, const char *bare_unit, uint64_t *ns, struct pfg_error *error);
/* 90 or 99.5%, in hundredths of a percent. */
int pfg_parse_percent(const char *text, uint64_t *hundredths, struct pfg_error *error);

#endif
