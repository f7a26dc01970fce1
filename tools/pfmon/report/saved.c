// SPDX-License-Identifier: MIT
#include "report/saved.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/json_text.h"
#include "report/report.h"

#define GIB (1ULL << 30)
/* A file is mapped, and read part by part.  What comes from a pipe or in UTF-16 is held whole. */
#define LARGEST_FILE (16 * GIB)
#define LARGEST_HELD GIB
/* Enough to tell whether the rest is worth reading, even in UTF-16. */
#define FIRST_LOOK (4UL << 20)
#define PROGRESS_NS (200 * NS_PER_MS)

struct contents {
	char *data;
	size_t size;
	bool is_mapped;
};

struct progress {
	uint64_t next_ns; /* never, unless a terminal is watching */
	bool shown;
};

static void release(struct contents *contents)
{
	if (contents->is_mapped)
		munmap(contents->data, contents->size);
	else
		free(contents->data);
}

/* What cannot be converted ends the text, which the parser then finds cut short. */
static struct contents converted(const char *data, size_t size)
{
	struct contents contents = {};

	contents.data = from_utf16(data, &size, &contents.size);
	return contents;
}

static bool begins_as_ours(const struct contents *contents, struct error *error)
{
	struct contents start;
	bool ours;

	if (!is_utf16(contents->data, contents->size))
		return json_text_may_be_ours(contents->data, contents->size, error);
	start = converted(contents->data,
			  contents->size < FIRST_LOOK ? contents->size : FIRST_LOOK);
	ours = json_text_may_be_ours(start.data, start.size, error);
	release(&start);
	return ours;
}

static bool too_large(struct error *error, const char *what, uint64_t limit)
{
	return fail(error, "too large: the limit for %s is %ju GiB", what,
		    (uintmax_t)(limit / GIB));
}

static bool read_stream(int fd, struct contents *contents, struct error *error)
{
	size_t room = 0;

	for (;;) {
		ssize_t got;

		if (contents->size == FIRST_LOOK && !begins_as_ours(contents, error))
			return false;
		if (contents->size == LARGEST_HELD)
			return too_large(error, "a pipe", LARGEST_HELD);
		if (contents->size == room) {
			room = room ? 2 * room : FIRST_LOOK;
			contents->data = resize(contents->data, room, 1);
		}
		got = read(fd, contents->data + contents->size, room - contents->size);
		if (got <= 0)
			return !got || fail(error, "%s", strerror(errno));
		contents->size += got;
	}
}

static bool fetch(int fd, struct contents *contents, struct error *error)
{
	struct stat status;
	void *map;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode) || (size_t)status.st_size < FIRST_LOOK)
		return read_stream(fd, contents, error);
	if ((uint64_t)status.st_size > LARGEST_FILE)
		return too_large(error, "a file", LARGEST_FILE);
	map = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (map == MAP_FAILED)
		return fail(error, "cannot map it: %s", strerror(errno));
	*contents = (struct contents){ map, status.st_size, true };
	return true;
}

static bool decode(struct contents *contents, struct error *error)
{
	struct contents decoded;

	if (!is_utf16(contents->data, contents->size))
		return true;
	if (!begins_as_ours(contents, error))
		return false;
	if (contents->size > LARGEST_HELD)
		return too_large(error, "UTF-16", LARGEST_HELD);
	decoded = converted(contents->data, contents->size);
	release(contents);
	*contents = decoded;
	return true;
}

static void show_progress(struct progress *progress, size_t done, size_t count)
{
	const uint64_t now = monotonic_ns();

	if (now < progress->next_ns)
		return;
	fprintf(stderr, "\rpfmon: merged %zu of %zu files", done, count);
	progress->next_ns = now + PROGRESS_NS;
	progress->shown = true;
}

static void end_progress(const struct progress *progress)
{
	if (progress->shown)
		fputs("\r\033[K", stderr);
}

static void load(struct results *results, const char *name, const struct progress *progress)
{
	const int fd = open(strcmp(name, "-") ? name : "/dev/stdin", O_RDONLY | O_CLOEXEC);
	struct contents contents = {};
	struct error error;
	const bool ok = fd >= 0 && fetch(fd, &contents, &error) && decode(&contents, &error) &&
			json_read(results, contents.data, contents.size, contents.is_mapped,
				  &error);

	if (fd < 0)
		fail(&error, "%s", strerror(errno));
	release(&contents);
	if (!ok) {
		end_progress(progress);
		die("%s%s: %s", fd < 0 ? "cannot read " : "", name, error.text);
	}
	close(fd);
}

void saved_load(struct results *results, char *const *names, size_t count)
{
	struct progress progress = { isatty(STDERR_FILENO) ? monotonic_ns() + PROGRESS_NS :
							     UINT64_MAX,
				     false };

	for (size_t i = 0; i < count; i++) {
		show_progress(&progress, i, count);
		load(results, names[i], &progress);
	}
	end_progress(&progress);
	if (!results_have_whole_trials(results))
		die("cannot merge these ranks: with --runs, they must be of one job, and each must have made the same number of runs");
	results_average_periods(results);
}
