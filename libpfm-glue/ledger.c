// SPDX-License-Identifier: MIT
#include "ledger.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "internal.h"

static struct pfg_ledger *shared;

/* Returns why it cannot be had, or NULL. */
static const char *map(const char *place)
{
	struct pfg_ledger *ledger;
	struct stat status;
	char *path;
	const ino_t inode = strtoull(place, &path, 10);
	int fd;

	/* pfmon may have ended, or be on another host, and its process id be another's. */
	if (*path++ != ':' || stat(path, &status) || !S_ISREG(status.st_mode) ||
	    status.st_ino != inode)
		return "pfmon has ended, or runs on another host, in another container or as another user";
	fd = open(path, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		return strerror(errno);
	flock(fd, LOCK_SH | LOCK_NB);
	ledger = mmap(NULL, PFG_LEDGER_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	if (ledger == MAP_FAILED)
		return strerror(errno);
	if (status.st_size != PFG_LEDGER_BYTES || ledger->version != PFG_LEDGER_VERSION ||
	    ledger->nr_events > PFG_LEDGER_EVENTS) {
		munmap(ledger, PFG_LEDGER_BYTES);
		return "pfmon and this program's libpfm-glue are of different versions";
	}
	madvise(ledger, PFG_LEDGER_BYTES, MADV_DONTDUMP);
	shared = ledger;
	return NULL;
}

static void find(void)
{
	const char *const place = secure_getenv(PFG_LEDGER_VARIABLE);
	const char *const problem = place ? map(place) : NULL;

	if (problem)
		dprintf(STDERR_FILENO, "pfmon: the regions of process %d are not measured: %s\n",
			getpid(), problem);
}

struct pfg_ledger *pfg_ledger(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, find);
	return shared;
}

struct pfg_record *pfg_ledger_add(struct pfg_ledger *ledger, const char *name)
{
	const uint64_t index = atomic_fetch_add(&ledger->nr_records, 1);
	struct pfg_record *record;

	if (index >= pfg_ledger_capacity(ledger->nr_events))
		return NULL;
	record =
		(struct pfg_record *)(ledger->records + index * pfg_record_size(ledger->nr_events));
	snprintf(record->name, sizeof(record->name), "%s", name);
	prctl(PR_GET_NAME, record->command);
	record->pid = getpid();
	record->parent = getppid();
	atomic_store_explicit(&record->tid, pfg_thread_id(), memory_order_release);
	return record;
}

void pfg_ledger_note_failure(struct pfg_ledger *ledger, const struct pfg_error *error)
{
	if (!atomic_fetch_add(&ledger->nr_failures, 1))
		ledger->first_failure = *error;
}
