// SPDX-License-Identifier: MIT
/* Presets: PAPI's table, and ours for those that it lacks on the CPU. */
#include <assert.h>
#include <errno.h>
#include <string.h>

#include "component.h"
#include "libpfm-glue/cpu.h"
#include "papi_memory.h"
#include "preset_table.h"

/* A term is at most "N7|16|*|+|". */
#define POSTFIX_SIZE (MAX_PRESET_TERMS * 16)

static_assert(MAX_PRESET_TERMS <= PAPI_EVENTS_IN_DERIVED_EVENT, "PAPI must hold every term");

static hwi_presets_t *preset_named(const char *symbol)
{
	for (int i = 0; i < PAPI_MAX_PRESET_EVENTS; i++)
		if (_papi_hwi_presets[i].symbol && !strcmp(_papi_hwi_presets[i].symbol, symbol))
			return &_papi_hwi_presets[i];
	return NULL;
}

/* Returns their number, or 0 if the CPU lacks one. */
static int find_terms(const struct preset_row *row, int codes[MAX_PRESET_TERMS])
{
	struct pfg_event event;
	int count;

	/* Asked first, because an absent preset deserves no message. */
	for (count = 0; count < MAX_PRESET_TERMS && row->terms[count].weight; count++)
		if (pfg_event_find(row->terms[count].native, &event, NULL) ||
		    _papi_hwi_native_name_to_code(row->terms[count].native, &codes[count]))
			return 0;
	return count;
}

/* A user's event can build on a sum or difference of two, and on a formula of any length. */
static int derivation(const struct preset_row *row, int count)
{
	if (row->terms[0].weight != 1 || count > 2)
		return DERIVED_POSTFIX;
	if (count == 1)
		return NOT_DERIVED;
	if (abs(row->terms[1].weight) != 1)
		return DERIVED_POSTFIX;
	return row->terms[1].weight > 0 ? DERIVED_ADD : DERIVED_SUB;
}

static char *make_postfix(const struct preset_row *row, int count)
{
	char text[POSTFIX_SIZE], *end = text;

	for (int i = 0; i < count; i++) {
		const int weight = row->terms[i].weight;

		end += sprintf(end, "N%d|", i);
		if (abs(weight) != 1)
			end += sprintf(end, "%d|*|", abs(weight));
		if (i)
			end = stpcpy(end, weight > 0 ? "+|" : "-|");
	}
	return papi_strdup(text);
}

static void forget_preset(hwi_presets_t *preset)
{
	for (unsigned int i = 0; i < preset->count; i++) {
		papi_free(preset->name[i]);
		preset->name[i] = NULL;
	}
	papi_free(preset->postfix);
	papi_free(preset->note);
	preset->postfix = NULL;
	preset->note = NULL;
	preset->count = 0;
}

#if PAPI_VERSION >= PAPI_VERSION_NUMBER(7, 2, 0, 0)
/* PAPI builds each term's name anew from these, with the qualifiers that the program gives. */
static bool name_bare_term(hwi_presets_t *preset, int term)
{
	preset->base_name[term] = strdup(preset->name[term]);
	preset->default_name[term] = strdup(preset->name[term]);
	preset->default_code[term] = preset->code[term];
	return preset->base_name[term] && preset->default_name[term];
}
#else
static bool name_bare_term(hwi_presets_t *preset, int term)
{
	(void)preset;
	(void)term;
	return true;
}
#endif

/* Returns false if there is no memory. */
static bool define_preset(hwi_presets_t *preset, const struct preset_row *row)
{
	int codes[MAX_PRESET_TERMS];
	const int count = find_terms(row, codes);
	bool is_whole = true;

	if (!count)
		return true;
	forget_preset(preset);
	for (int i = 0; i < count; i++) {
		preset->code[i] = codes[i];
		preset->name[i] = papi_strdup(row->terms[i].native);
		is_whole &= preset->name[i] && name_bare_term(preset, i);
	}
	preset->code[count] = PAPI_NULL;
	preset->count = count;
	preset->derived_int = derivation(row, count);
	if (preset->derived_int == DERIVED_POSTFIX) {
		preset->postfix = make_postfix(row, count);
		is_whole &= preset->postfix != NULL;
	}
	if (row->note) {
		preset->note = papi_strdup(row->note);
		is_whole &= preset->note != NULL;
	}
	if (!is_whole)
		forget_preset(preset);
	return is_whole;
}

static int add_own_presets(struct pfg_error *error)
{
	const enum cpu cpu = pfg_cpu_of_table(perfmon_pmu->table_id, perfmon_pmu->table);
	const char *const users_table = getenv("PAPI_CSV_EVENT_FILE");

	if (!perfmon_pmu->pmds || (users_table && *users_table))
		return 0;
	for (const struct preset_row *row = preset_rows; row < preset_rows + nr_preset_rows;
	     row++) {
		hwi_presets_t *const preset = row->cpus & cpu ? preset_named(row->symbol) : NULL;

		if (preset && !preset->count && !define_preset(preset, row)) {
			*error = (struct pfg_error){ ENOMEM, "no memory for the presets" };
			return -ENOMEM;
		}
	}
	return 0;
}

/*
 * PAPI reads its table and the user's own events in one call, and those may build on ours.  So ours
 * come first, and PAPI's rows are written over them, all but the note.
 */
static int load_tables(const char *table, uint32_t table_id, struct pfg_error *error)
{
	const char *ours[PAPI_MAX_PRESET_EVENTS];
	char *notes[PAPI_MAX_PRESET_EVENTS];
	int result = getenv("PAPI_USER_EVENTS_FILE") ? add_own_presets(error) : 0;

	for (int i = 0; i < PAPI_MAX_PRESET_EVENTS; i++) {
		ours[i] = _papi_hwi_presets[i].name[0];
		notes[i] = _papi_hwi_presets[i].note;
		_papi_hwi_presets[i].note = NULL;
	}
	if (!result && _papi_load_preset_table((char *)table, table_id, 0)) {
		*error = (struct pfg_error){
			ENOENT,
			"cannot read the file in PAPI_CSV_EVENT_FILE or PAPI_USER_EVENTS_FILE"
		};
		result = -ENOENT;
	}
	for (int i = 0; i < PAPI_MAX_PRESET_EVENTS; i++) {
		if (ours[i] && ours[i] == _papi_hwi_presets[i].name[0])
			_papi_hwi_presets[i].note = notes[i];
		else
			papi_free(notes[i]);
	}
	return result;
}

/* When a later term is unknown, PAPI frees the names but keeps the earlier terms as the preset. */
static void drop_incomplete(void)
{
	for (int i = 0; i < PAPI_MAX_PRESET_EVENTS; i++)
		if (!_papi_hwi_presets[i].name[0])
			_papi_hwi_presets[i].count = 0;
}

int presets_load(struct pfg_error *error)
{
	PAPI_component_info_t *component = &_perfmon_vector.cmp_info;
	/* Without counters, a table that PAPI lacks leaves the user's events alone. */
	const char *const table = perfmon_pmu->pmds ? perfmon_pmu->table : "generic";
	int result;

	/* PAPI_shutdown() leaves these behind. */
	for (int i = 0; i < PAPI_MAX_PRESET_EVENTS; i++) {
		_papi_hwi_presets[i].count = 0;
		memset(_papi_hwi_presets[i].name, 0, sizeof(_papi_hwi_presets[i].name));
	}
	result = load_tables(table, perfmon_pmu->pmds ? perfmon_pmu->table_id : 0, error);
	drop_incomplete();
	if (!result)
		result = add_own_presets(error);
	if (result)
		return result;

	component->num_preset_events = 0;
	for (int i = 0; i < PAPI_MAX_PRESET_EVENTS; i++)
		component->num_preset_events += _papi_hwi_presets[i].count > 0;
	return 0;
}
