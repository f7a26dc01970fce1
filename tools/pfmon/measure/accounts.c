// SPDX-License-Identifier: MIT
/* Where counts and samples are gathered, and what is written of them while measuring. */
#include <inttypes.h>

#include "base/procfs.h"
#include "measure/session.h"
#include "report/report.h"

#define LIVE_ROWS 10

static void open_stream(struct session *session, struct account *account)
{
	const struct options *const options = session->options;
	const char *const name = options_stream_name(options);
	const bool own = options->format == FORMAT_TEXT && account->unit->kind != UNIT_TOTAL &&
			 output_splits(name);
	FILE *file;

	account->stream = own ? &account->own_stream : &session->stream;
	if (!options_stream(options) || account->stream->output.file)
		return;
	file = output_open(&account->stream->output, name, own ? account->unit : NULL,
			   options->append);
	if (options->format == FORMAT_CSV)
		csv_heading(file, session->results, csv_table_for(session->results, options), true);
	else if (options->with_header)
		text_header(file, session->results);
	/* The command's fork must not take a copy of it, nor its output come first. */
	fflush(file);
	/* There can be more threads than open files. */
	if (own)
		output_give_up_descriptor(&account->stream->output);
}

static void begin_interval(struct session *session, struct account *account, uint64_t start_ns)
{
	account->recent = unit_new(session->results, account->unit->kind);
	account->recent->start_ns = start_ns;
}

struct account *account_open_unit(struct session *session, struct unit *unit, uint64_t start_ns)
{
	struct account *const account = allocate(1, sizeof(*account));

	account->unit = unit;
	if (session->options->interval_ns)
		begin_interval(session, account, start_ns);
	open_stream(session, account);
	return account;
}

struct account *account_open(struct session *session, enum unit_kind kind, pid_t id)
{
	struct unit *const unit = results_add_unit(session->results, kind);

	if (kind == UNIT_CPU)
		unit->cpu = id;
	if (kind == UNIT_TASK) {
		unit->tid = id;
		unit->pid = procfs_status(id, "Tgid");
		unit->parent = procfs_status(id, "PPid");
		unit->command = procfs_command(id, true);
	}
	return account_open_unit(session, unit, session_elapsed_ns(session));
}

/* Even if no task is ever measured, an earlier file must not pass for the result. */
void accounts_begin(struct session *session)
{
	struct unit total = { .kind = UNIT_TOTAL };
	struct account none = { .unit = &total };

	if (session->options->format == FORMAT_CSV || session->results->nr_socket_events)
		open_stream(session, &none);
}

void account_add_count(struct account *account, size_t event, const struct count *more)
{
	count_pool(&account->unit->counts[event], more);
	if (account->recent)
		count_pool(&account->recent->counts[event], more);
}

void account_add_sample(struct session *session, struct account *account,
			const struct pfm_ring_entry *sample, uint32_t stack)
{
	const struct options *const options = session->options;
	const uint32_t event = SAMPLE_EVENT(sample);

	table_get(&account->unit->profile, stack, event)->number++;
	if (account->recent) {
		table_get(&account->recent->profile, stack, event)->number++;
		table_get(&session->hottest, stack, event)->number++;
	}
	if (options->module == MODULE_HISTOGRAM)
		return;
	if (options->resolve)
		code_resolve(&session->sampler.timeline.code);
	text_sample(account->stream->output.file, session->results, options,
		    account->stream->nr_samples++, sample, stack);
}

/* Where a person watches the intervals.  NULL if they have the CSV to watch. */
static FILE *live_file(const struct options *options)
{
	if (options->format == FORMAT_TEXT)
		return stdout;
	return options->format == FORMAT_CSV && options_data_on_stdout(options) ? NULL : stderr;
}

static void print_hottest(struct session *session, FILE *file)
{
	struct options view = *session->options;
	uint64_t samples = 0;

	table_for_each(slot, &session->hottest)
		samples += slot->number;
	view.per_function = true;
	if (!view.show_top)
		view.show_top = LIVE_ROWS;
	fprintf(file, "# at %.3f s: %" PRIu64 " new samples, %" PRIu64 " lost so far\n",
		(double)session_elapsed_ns(session) / NS_PER_S, samples,
		pfg_rings_lost(&session->sampler.rings));
	text_rows(file, session->results, &session->hottest, &view);
	fputc('\n', file);
	fflush(file);
}

static void print_interval(struct session *session, const struct account *account)
{
	const struct options *const options = session->options;
	const struct results *const results = session->results;
	FILE *const stream = account->stream->output.file;
	FILE *const text = stream && options->format == FORMAT_TEXT ? stream : live_file(options);

	if (options->format == FORMAT_CSV) {
		csv_rows(stream, results, account->recent, csv_table_for(results, options),
			 options);
		fflush(stream);
	}
	if (!text)
		return;
	if (options->sampling)
		text_count_notes(text, results, account->recent);
	else
		text_counts(text, results, account->recent, options, "");
	fflush(text);
}

/* Leaves the account with no interval, and returns where the next would begin. */
static uint64_t end_interval(struct session *session, struct account *account, uint64_t end_ns)
{
	struct results *const results = session->results;
	struct unit *const interval = account->recent;

	unit_name_as(interval, account->unit);
	/* An interval is told from a whole unit by its end. */
	if (end_ns <= interval->start_ns)
		end_ns = interval->start_ns + 1;
	interval->end_ns = end_ns;
	if (session->options->sampling)
		code_resolve(&session->sampler.timeline.code);
	print_interval(session, account);
	if (session->options->format == FORMAT_JSON)
		*APPEND(results->intervals, results->nr_intervals) = interval;
	else
		unit_free(interval);
	account->recent = NULL;
	return end_ns;
}

static void next_interval(struct session *session, struct account *account, uint64_t now)
{
	begin_interval(session, account, end_interval(session, account, now));
}

static void print_socket_interval(struct session *session, const struct readings *readings)
{
	const struct options *const options = session->options;
	const struct results *const results = session->results;
	FILE *const stream = session->stream.output.file;
	const bool in_csv = options->format == FORMAT_CSV &&
			    csv_table_for(results, options) == CSV_COUNTS;
	FILE *text = stream && options->format == FORMAT_TEXT ? stream : live_file(options);

	if (!text && !in_csv)
		text = stderr;
	for (size_t i = 0; in_csv && i < readings->count; i++)
		csv_reading(stream, results, readings->all[i]);
	if (text)
		text_readings(text, results, readings, options, options->sampling ? "# " : "");
	fflush(NULL);
}

void accounts_end_socket_interval(struct session *session, uint64_t end_ns)
{
	struct readings *const kept = &session->results->socket_intervals;
	struct readings readings = sockets_end_interval(&session->sockets, session->results,
							end_ns);

	if (readings.count)
		print_socket_interval(session, &readings);
	if (session->options->format == FORMAT_JSON) {
		for (size_t i = 0; i < readings.count; i++)
			*APPEND(kept->all, kept->count) = readings.all[i];
		readings.count = 0;
	}
	readings_free(&readings);
}

void accounts_end_interval(struct session *session)
{
	const uint64_t now = session_elapsed_ns(session);
	FILE *const live = live_file(session->options);

	targets_read(session);
	session_drain(session);
	if (session->total) {
		next_interval(session, session->total, now);
	} else if (session->family) {
		struct account **const accounts = tasks_accounts(session);

		for (struct account **account = accounts; *account; account++)
			next_interval(session, *account, now);
		free(accounts);
	} else {
		struct target **const targets = targets_in_order(session);

		for (struct target **target = targets; *target; target++)
			next_interval(session, (*target)->account, now);
		free(targets);
	}
	accounts_end_socket_interval(session, now);
	session->interval_start_ns = now;
	if (session->options->sampling && live)
		print_hottest(session, live);
	table_free(&session->hottest);
}

void account_close(struct session *session, struct account *account, uint64_t end_ns)
{
	if (account->recent && session->started)
		end_interval(session, account, end_ns);
	else if (account->recent)
		unit_free(account->recent);
	output_close(&account->own_stream.output);
	free(account);
}
