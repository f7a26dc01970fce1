// SPDX-License-Identifier: MIT
/* Presets: PAPI's table, and ours for those that it lacks on the CPU.  Each is defined on first use. */
#include <assert.h>
#include <errno.h>
#include <stdatomic.h>
#include <string.h>

#include "component.h"
#include "libpfm-glue/cpu.h"
#include "papi_memory.h"
#include "preset_rows.h"
#include "preset_table.h"

/* A term is at most "N7|16|*|+|". */
#define POSTFIX_SIZE (MAX_PRESET_TERMS * 16)

static_assert(MAX_PRESET_TERMS <= PAPI_EVENTS_IN_DERIVED_EVENT, "PAPI must hold every term");

/* Those that are yet to be defined.  Cleared under presets_lock(). */
static atomic_bool awaited[PAPI_MAX_PRESET_EVENTS], any_is_awaited;
/* This CPU's part of PAPI's table, once it has been needed.  Under presets_lock(). */
static char *sections;
static __thread bool is_defining __attribute__((tls_model("initial-exec")));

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

/* Unless it is defined already.  Returns false if there is no memory. */
static bool add_own_preset(hwi_presets_t *preset)
{
	const enum cpu cpu = pfg_cpu_of_table(perfmon_pmu->table_id, perfmon_pmu->table);

	for (const struct preset_row *row = preset_rows; row < preset_rows + nr_preset_rows; row++)
		if (row->cpus & cpu && !preset->count && !strcmp(row->symbol, preset->symbol) &&
		    !define_preset(preset, row))
			return false;
	return true;
}

static bool has_users_table(void)
{
	const char *const path = getenv("PAPI_CSV_EVENT_FILE");

	return path && *path;
}

static int add_own_presets(struct pfg_error *error)
{
	for (int i = 0; perfmon_pmu->pmds && !has_users_table() && i < PAPI_MAX_PRESET_EVENTS;
	     i++) {
		if (_papi_hwi_presets[i].symbol && !add_own_preset(&_papi_hwi_presets[i])) {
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
static void drop_if_incomplete(hwi_presets_t *preset)
{
	if (!preset->name[0])
		preset->count = 0;
}

static void count_presets(void)
{
	int count = 0;

	for (int i = 0; i < PAPI_MAX_PRESET_EVENTS; i++)
		count += _papi_hwi_presets[i].count > 0;
	_perfmon_vector.cmp_info.num_preset_events = count;
}

/* Without memory it stays undefined.  No row for an x86 has another preset among its terms. */
static void define_awaited(int index)
{
	hwi_presets_t *const preset = &_papi_hwi_presets[index];
	char *rows;

	if (!awaited[index])
		return;
	if (!sections)
		sections = preset_rows_of_cpu(_perfmon_builtin_preset_table(), perfmon_pmu->table);
	rows = sections ? preset_rows_of(sections, preset->symbol) : NULL;
	if (rows && *rows) {
		_perfmon_load_preset_rows(rows, (char *)perfmon_pmu->table, perfmon_pmu->table_id);
		drop_if_incomplete(preset);
	}
	if (rows)
		add_own_preset(preset);
	free(rows);
	awaited[index] = false;
}

static void define_range(int first, int end)
{
	is_defining = true;
	for (int i = first; i < end; i++)
		define_awaited(i);
	is_defining = false;
}

int _perfmon_is_defining_presets(void)
{
	return is_defining;
}

void _perfmon_define_preset(int code)
{
	const int index = code & PAPI_PRESET_AND_MASK;

	if (!IS_PRESET(code) || index >= PAPI_MAX_PRESET_EVENTS || !awaited[index])
		return;
	presets_lock();
	define_range(index, index + 1);
	presets_unlock();
}

void _perfmon_define_all_presets(void)
{
	if (!any_is_awaited)
		return;
	presets_lock();
	define_range(0, PAPI_MAX_PRESET_EVENTS);
	count_presets();
	any_is_awaited = false;
	presets_unlock();
}

static void await_presets(bool wanted)
{
	for (int i = 0; i < PAPI_MAX_PRESET_EVENTS; i++)
		awaited[i] = wanted && _papi_hwi_presets[i].symbol;
	any_is_awaited = wanted;
}

void presets_forget(void)
{
	await_presets(false);
	free(sections);
	sections = NULL;
}

/* A user's files must be refused at the start, and 7.2 numbers its presets then. */
static bool can_wait(void)
{
	return PAPI_VERSION < PAPI_VERSION_NUMBER(7, 2, 0, 0) && perfmon_pmu->pmds &&
	       !has_users_table() && !getenv("PAPI_USER_EVENTS_FILE");
}

int presets_load(struct pfg_error *error)
{
	/* Without counters, a table that PAPI lacks leaves the user's events alone. */
	const char *const table = perfmon_pmu->pmds ? perfmon_pmu->table : "generic";
	int result;

	/* PAPI_shutdown() leaves these behind. */
	for (int i = 0; i < PAPI_MAX_PRESET_EVENTS; i++) {
		if (!_papi_hwi_presets[i].count && !_papi_hwi_presets[i].name[0])
			continue;
		_papi_hwi_presets[i].count = 0;
		memset(_papi_hwi_presets[i].name, 0, sizeof(_papi_hwi_presets[i].name));
	}
	await_presets(can_wait());
	if (any_is_awaited)
		return 0;

	result = load_tables(table, perfmon_pmu->pmds ? perfmon_pmu->table_id : 0, error);
	for (int i = 0; i < PAPI_MAX_PRESET_EVENTS; i++)
		drop_if_incomplete(&_papi_hwi_presets[i]);
	if (!result)
		result = add_own_presets(error);
	count_presets();
	return result;
}
