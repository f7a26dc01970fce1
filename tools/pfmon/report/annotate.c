// SPDX-License-Identifier: MIT
/* A function's source, with the shares of its lines. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "report/hotspots.h"
#include "report/short_names.h"

#define CONTEXT_LINES 3
#define TAB_COLUMNS 8
#define LINE_BYTES 200
/* The run's start is saved in whole seconds. */
#define CLOCK_SLACK_S 1

struct listing {
	struct share *lines;
	size_t count;
	uint64_t samples;
};

static void sum_lines(struct listing *listing, const struct results *results,
		      const struct table *profile, uint32_t event, const struct shares *functions,
		      uint32_t function)
{
	struct table index = {};

	table_for_each(slot, profile) {
		struct member_walk walk = { .stack = slot->key };
		const struct member *member;

		for (bool leaf = true; slot->subkey == event &&
				       (member = shares_next_member(functions, results, &walk));
		     leaf = false) {
			const struct frame *const frame = &member->frame;
			struct slot *line;

			if (member->row != function)
				continue;
			line = table_get(&index, (uintptr_t)frame->file,
					 frame->file ? frame->line : 0);
			if (!line->number) {
				*APPEND(listing->lines, listing->count) =
					(struct share){ .file = frame->file, .line = frame->line };
				line->number = listing->count;
			}
			share_add(&listing->lines[line->number - 1], slot->key + 1, slot->number,
				  leaf);
		}
	}
	table_free(&index);
}

static int compare_lines(const void *left, const void *right)
{
	const struct share *const a = left, *const b = right;

	if (a->file == b->file)
		return ORDER(a->line, b->line);
	return !a->file ? 1 : !b->file ? -1 : strcmp(a->file, b->file);
}

/* Built elsewhere, it may be under the current directory, less its first directories. */
static FILE *open_source(const char *path, const char **found)
{
	int fd = open_regular(*found = path);
	const int cause = errno;

	while (fd < 0 && (*found = strchr(*found, '/')))
		fd = open_regular(++*found);
	errno = cause;
	return fd < 0 ? NULL : fdopen(fd, "r");
}

static bool is_newer(FILE *source, const struct run *run)
{
	struct tm started = {};
	struct stat status;

	return strptime(run->started, "%FT%TZ", &started) && !fstat(fileno(source), &status) &&
	       status.st_mtime > timegm(&started) + CLOCK_SLACK_S;
}

/* The next line as it is printed, or NULL at the end.  With @skip it is only passed. */
static const char *read_line(FILE *source, bool skip)
{
	char text[LINE_BYTES + TAB_COLUMNS + 1];
	size_t length = 0;
	int next = source ? getc(source) : EOF;

	if (next == EOF)
		return NULL;
	for (; next != EOF && next != '\n'; next = getc(source)) {
		if (length >= LINE_BYTES || next == '\r' || !next)
			continue;
		do
			text[length++] = (char)(next == '\t' ? ' ' : next);
		while (next == '\t' && length % TAB_COLUMNS);
	}
	text[length] = '\0';
	return skip ? "" : intern(text + (strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3));
}

static void put_line(FILE *file, const struct listing *listing, const struct share *share,
		     uint64_t number, const char *text)
{
	if (share)
		fprintf(file, "%7.2f%% %7.2f%% ", percent(share->self, listing->samples),
			percent(share->total, listing->samples));
	else
		fprintf(file, "%18s", "");
	fprintf(file, "%6ju%s%s\n", (uintmax_t)number, text && *text ? "  " : "", text ? text : "");
}

static FILE *introduce(FILE *file, const struct results *results, const char *path)
{
	const char *found;
	FILE *const source = open_source(path, &found);

	if (!source)
		fprintf(file, "# cannot read %s: %s\n", path, strerror(errno));
	else if (found != path)
		fprintf(file, "# %s is not there, so this is %s\n", path, found);
	if (source && is_newer(source, results->runs))
		fprintf(file, "# %s has changed since the run, so its lines may have moved\n",
			found);
	fprintf(file, "#   self    total   line  %s\n", short_path(path, SIZE_MAX));
	return source;
}

/* Those from @first on that are in its file.  Returns the next. */
static const struct share *put_file(FILE *file, const struct results *results,
				    const struct listing *listing, const struct share *first)
{
	const struct share *const end = listing->lines + listing->count, *next = first;
	FILE *const source = introduce(file, results, first->file);
	uint64_t shown_until = 0, last_shown = 0;

	for (uint64_t number = 1;; number++) {
		const bool more = next < end && next->file == first->file;
		const bool shown = number <= shown_until ||
				   (more && next->line <= number + CONTEXT_LINES);
		const char *const text = more || shown ? read_line(source, !shown) : NULL;
		const bool sampled = more && next->line <= number;

		if (!text)
			break;
		if (!shown)
			continue;
		if (last_shown && number != last_shown + 1)
			fprintf(file, "%24s\n", "...");
		put_line(file, listing, sampled ? next++ : NULL, last_shown = number, text);
		shown_until = sampled ? number + CONTEXT_LINES : shown_until;
	}
	for (; next < end && next->file == first->file; next++)
		put_line(file, listing, next, next->line, NULL);
	if (source)
		fclose(source);
	return next;
}

void annotate(FILE *file, const struct results *results, const struct table *profile,
	      uint32_t event, const struct shares *functions, const struct share *function)
{
	struct listing listing = { .samples = functions->samples };

	sum_lines(&listing, results, profile, event, functions, function - functions->rows);
	sort(listing.lines, listing.count, sizeof(*listing.lines), compare_lines);
	for (const struct share *line = listing.lines; line < listing.lines + listing.count;) {
		if (line->file) {
			line = put_file(file, results, &listing, line);
			continue;
		}
		fprintf(file, "# %.2f%% have no line: that code lacks debug information\n",
			percent(line++->total, listing.samples));
	}
	free(listing.lines);
}
