/* SPDX-License-Identifier: MIT */
/* The steps from a name as people type it to an encoding.  names.c takes them in this order. */
#ifndef PFG_REQUEST_H
#define PFG_REQUEST_H

#include "catalog.h"

#define MAX_WORDS (PFG_NAME_MAX / 2)

/* A name, cut into words */
struct words {
	const char *typed;
	char whole[PFG_NAME_MAX]; /* without spaces, and in libpfm4's syntax */
	char text[PFG_NAME_MAX];
	const char *table; /* or NULL */
	char *event;
	char *attributes[MAX_WORDS];
	int nr_attributes;
	int nr_taken; /* the first attributes have been dealt with */
};

/* What the words ask for */
struct request {
	const struct catalog *catalog;
	const char *typed;
	bool is_for_papi;
	struct entry entry;
	char name[PFG_NAME_MAX]; /* without the table and the modifiers below */
	bool too_long;
	struct mask {
		const char *name; /* NULL for one that was given as a number */
		uint64_t code;
	} masks[MAX_WORDS];
	int nr_masks;
	uint64_t bits, bits_named; /* the modifiers that are fields of the selector */
	uint32_t levels_on, levels_off;
	bool names_hypervisor;
	bool names_guest, names_host; /* where the selector has no bits for them */
	uint64_t extra;
};

/* words.c */
int pfg_fail_too_long(struct pfg_error *error);
int pfg_cut_words(const char *typed, bool intel, struct words *words, struct pfg_error *error);
bool pfg_parse_raw_code(const char *word, uint64_t *code);
__attribute__((format(printf, 2, 3))) void pfg_spell(struct request *request, const char *format,
						     ...);

/* perf_syntax.c */
int pfg_respell_terms(const char *typed, bool intel, char text[PFG_NAME_MAX],
		      struct pfg_error *error);
const char *pfg_perf_modifier(char letter);
bool pfg_are_perf_modifiers(const char *letters, size_t length);

/* unknown.c */
int pfg_check_offered(const struct catalog *catalog, const struct words *words,
		      struct pfg_error *error);
int pfg_fail_unknown_event(const struct catalog *catalog, const struct words *words,
			   struct pfg_error *error);
int pfg_check_not_of_socket(const char *typed, struct pfg_error *error);
int pfg_fail_withheld(const struct catalog *catalog, const char *typed, struct pfg_error *error);

/* modifiers.c.  The first returns 1 if the word is no modifier; value is NULL if it has none. */
int pfg_take_modifier(struct request *request, const char *word, const char *value,
		      struct pfg_error *error);
int pfg_apply_modifiers(struct request *request, struct pfg_event *event, struct pfg_error *error);

/* encode.c */
int pfg_encode(struct request *request, struct pfg_event *event, struct pfg_error *error);

#endif
