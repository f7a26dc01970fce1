/* SPDX-License-Identifier: MIT */
/* Lists of numbers as users type them, and counts as reports print them. */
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
 * Whether a list of numbers could as well be fewer, written with commas: 100,000.  Where
 * @small_values are usual, 255,255 is taken for two.
 */
bool list_is_ambiguous(const char *list, bool small_values);
/* Reads a list such as 0,2-3 into @cpus, which has MAX_CPUS elements. */
bool parse_cpu_list(const char *text, bool *cpus, struct error *error);
/* Returns where in @text the count begins. */
const char *format_count(char text[COUNT_TEXT_SIZE], uint64_t count, enum count_style style);

#endif
