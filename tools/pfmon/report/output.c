// SPDX-License-Identifier: MIT
#include "report/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/job.h"

static bool failed;
static struct table unfinished; /* the names of temporary files */

/* /dev/stdout may lead to an ordinary file, which its owner still has open. */
static bool is_stream(const char *name)
{
	struct stat status;

	return !strncmp(name, "/dev/std", 8) || !strncmp(name, "/dev/fd/", 8) ||
	       !strncmp(name, "/proc/", 6) || (!stat(name, &status) && !S_ISREG(status.st_mode));
}

bool output_splits(const char *name)
{
	return name && !is_stream(name);
}

/* What a name tells this rank from.  Hosts may hand out the same process ids. */
enum {
	FROM_OTHER_HOSTS = 1,
	FROM_NEIGHBOURS = 2,
	FROM_ALL = 3
};

static unsigned int expand(FILE *name, char letter, const char *pattern)
{
	switch (letter) {
	case 'r':
		if (job_rank() < 0)
			die("%s: %%r needs a rank from mpirun or srun, and there is none", pattern);
		fprintf(name, "%d", job_rank());
		return FROM_ALL;
	case 'p':
		fprintf(name, "%d", getpid());
		return FROM_NEIGHBOURS;
	case 'h':
		fputs(host_name(), name);
		return rank_on_host() == 0 ? FROM_ALL : FROM_OTHER_HOSTS;
	case '%':
		fputc('%', name);
		return 0;
	default:
		die("%s: a name can hold %%r, %%h, %%p and %%%%, and no other %%", pattern);
	}
}

/* Returns why no file can be made beside @name, or 0. */
static int directory_error(const char *name)
{
	char *const copy = copy_string(name);
	const int cause = access(dirname(copy), W_OK | X_OK) ? errno : 0;

	free(copy);
	return cause;
}

static void check_writable(const char *name)
{
	struct stat status;
	int cause = 0;

	if (!*name)
		die("the output file's name is empty");

	if (!stat(name, &status) && S_ISDIR(status.st_mode))
		cause = EISDIR;
	else if (access(name, W_OK) && errno != ENOENT)
		cause = errno;
	else if (!is_stream(name))
		cause = directory_error(name);
	if (cause)
		die("cannot write %s: %s", name, strerror(cause));
}

const char *output_name(const char *pattern)
{
	unsigned int distinct = 0;
	char *name;
	size_t size;
	FILE *stream;

	if (!pattern)
		return NULL;
	stream = open_memstream(&name, &size);
	if (!stream)
		die("out of memory");
	for (const char *next = pattern; *next; next++) {
		if (*next == '%')
			distinct |= expand(stream, *++next, pattern);
		else
			fputc(*next, stream);
	}
	if (distinct != FROM_ALL && job_rank() > 0 && !is_stream(pattern)) {
		fprintf(stream, ".rank%d", job_rank());
		say("adding .rank%d to %s, so that ranks do not overwrite each other; put %%r in the name",
		    job_rank(), pattern);
	}
	if (fclose(stream))
		die("out of memory");
	check_writable(name);
	return name;
}

static char *unit_path(const char *name, const struct unit *unit)
{
	char *path;

	if (unit && unit->kind == UNIT_CPU)
		return format_string("%s.cpu%u", name, unit->cpu);
	if (unit && unit->kind == UNIT_TASK)
		return format_string("%s.%u.%u", name, unit->pid, unit->tid);
	/* Renaming must replace what a link points to, not the link. */
	path = is_stream(name) ? NULL : realpath(name, NULL);
	return path ? path : copy_string(name);
}

static void remove_unfinished(void)
{
	table_for_each(slot, &unfinished)
		unlink(slot->pointer);
}

static void remove_at_exit(char *temporary)
{
	if (!unfinished.capacity)
		atexit(remove_unfinished);
	table_get(&unfinished, (uintptr_t)temporary, 0)->pointer = temporary;
}

static FILE *open_beside(struct output *output)
{
	struct stat earlier;
	FILE *file = NULL;

	errno = EEXIST;
	for (unsigned int attempt = 0; !file && errno == EEXIST; attempt++) {
		free(output->temporary);
		output->temporary = format_string("%s.partial-%d-%u", output->path, getpid(),
						  attempt);
		file = fopen(output->temporary, "wxe");
	}
	if (file)
		remove_at_exit(output->temporary);
	if (file && !stat(output->path, &earlier))
		fchmod(fileno(file), earlier.st_mode & ACCESSPERMS);
	return file;
}

static void release(struct output *output)
{
	table_remove(&unfinished, (uintptr_t)output->temporary, 0);
	free(output->path);
	free(output->temporary);
	*output = (struct output){};
}

static void report_failure(const struct output *output)
{
	say("cannot write %s: %s", output->path ? output->path : "the results",
	    errno ? strerror(errno) : "an earlier write failed");
	failed = true;
}

/* A long run can see a thread id twice, and must not replace its own results. */
static bool was_opened(const char *path)
{
	static struct table opened;

	return table_get(&opened, (uintptr_t)intern(path), 0)->number++;
}

FILE *output_open(struct output *output, const char *name, const struct unit *unit, bool append)
{
	*output = (struct output){ .file = stdout };
	if (!name)
		return stdout;
	output->path = unit_path(name, unit);
	if (append || is_stream(output->path) || (unit && was_opened(output->path)))
		output->file = fopen(output->path, "ae");
	else
		output->file = open_beside(output);
	if (!output->file) {
		report_failure(output);
		release(output);
		output->file = fopencookie(NULL, "w", (cookie_io_functions_t){});
		if (!output->file)
			die("out of memory");
	}
	return output->file;
}

static ssize_t append_to(void *path, const char *data, size_t size)
{
	const int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	size_t done = 0;
	ssize_t written;

	if (fd < 0)
		return 0;
	while (done < size && (written = write(fd, data + done, size - done)) > 0)
		done += written;
	return close(fd) ? 0 : (ssize_t)done;
}

void output_give_up_descriptor(struct output *output)
{
	char *const path = output->temporary ? output->temporary : output->path;
	FILE *file;

	if (!path || is_stream(path) || access(path, W_OK) || fflush(output->file) ||
	    ferror(output->file))
		return;
	file = fopencookie(path, "w", (cookie_io_functions_t){ .write = append_to });
	if (!file)
		die("out of memory");
	if (fclose(output->file))
		report_failure(output);
	output->file = file;
}

static bool sync_temporary(const struct output *output)
{
	const int held = fileno(output->file);
	const int fd = held >= 0 ? held : open(output->temporary, O_WRONLY | O_CLOEXEC);
	const bool ok = fd >= 0 && (!fsync(fd) || errno == EINVAL);

	if (fd != held)
		close(fd);
	return ok;
}

void output_close(struct output *output)
{
	FILE *const file = output->file;
	bool ok;

	if (!file)
		return;
	errno = 0;
	ok = !fflush(file) && !ferror(file);
	/* The data must be on the disk before the name is, or a crash could lose both results. */
	if (ok && output->temporary)
		ok = sync_temporary(output);
	if (file != stdout && fclose(file))
		ok = false;
	if (ok && output->temporary)
		ok = !rename(output->temporary, output->path);
	if (!ok && (output->path || !failed))
		report_failure(output);
	if (!ok && output->temporary)
		unlink(output->temporary);
	release(output);
}

bool output_failed(void)
{
	return failed;
}
