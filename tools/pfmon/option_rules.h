/* SPDX-License-Identifier: MIT */
/* Which options exist, which go together, and what each implies. */
#ifndef PFMON_OPTION_RULES_H
#define PFMON_OPTION_RULES_H

#include "options.h"

/* Fails if @word names an option of the original pfmon that this one lacks. */
bool option_is_offered(const char *word, bool shortened, struct error *error);
/* What does the work of that letter of perf's; NULL if nothing does. */
const char *option_for_perfs(int letter);
/* Adds what the given options imply, and fails if they conflict. */
bool options_settle(struct options *options, struct error *error);

#endif
