/* SPDX-License-Identifier: MIT */
/* Numbers as users type them and as reports print them. */
#ifndef PFMON_NUMBERS_H
#define PFMON_NUMBERS_H

#include "base/util.h"

#define MAX_CPUS 8192
#define COUNT_TEXT_SIZE 32

enum count_style {
	COUNT_PLAIN,
	COUNT_US,
	COUNT_EU,
	COUNT_HEX
};

/*
 * Reads 1000, 0x3e8, 1e3, 1k or 0.001M exactly, multiplied by 10 to the power of @decimals.
 * Fails unless the result is whole and fits.
 */
bool parse_number(const char *text, unsigned int decimals, uint64_t *value, struct error *error);
/* Reads a list such as 0,2-3 into @cpus, which has MAX_CPUS elements. */
bool parse_cpu_list(const char *text, bool *cpus, struct error *error);
const char *format_count(char text[COUNT_TEXT_SIZE], uint64_t count, enum count_style style);

#endif
