// SPDX-License-Identifier: MIT
#include "measure/regions.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "measure/ledger.h"
#include "measure/session.h"

static_assert(MAX_EVENTS <= PFG_LEDGER_EVENTS, "the ledger must hold every event");

/* The command opens it through /proc, so it gets no descriptor, and no file can be left behind. */
static struct pfg_ledger *open_ledger(const struct pfg_plan *plan, int *fd)
{
	struct pfg_ledger *ledger = MAP_FAILED;
	struct stat status;
	char *place;

	*fd = memfd_create("pfmon-regions", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (*fd >= 0 && !ftruncate(*fd, PFG_LEDGER_BYTES) && !fstat(*fd, &status) &&
	    !fcntl(*fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
		ledger = mmap(NULL, PFG_LEDGER_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);
	if (ledger == MAP_FAILED)
		die("cannot share %lu MiB of address space with the command: %s",
		    PFG_LEDGER_BYTES >> 20, strerror(errno));
	ledger->version = PFG_LEDGER_VERSION;
	ledger->nr_events = plan->count;
	memcpy(ledger->events, plan->events, plan->count * sizeof(*plan->events));
	memcpy(ledger->bundles, plan->bundles, plan->count * sizeof(*plan->bundles));

	place = format_string("%ju:/proc/%d/fd/%d", (uintmax_t)status.st_ino, getpid(), *fd);
	if (setenv(PFG_LEDGER_VARIABLE, place, true))
		die("out of memory");
	free(place);
	return ledger;
}

/* What would fail in every thread is better refused before the command has run. */
static void try_events(struct pfg_plan *plan)
{
	struct pfg_context context;
	struct pfg_error error;

	if (pfg_context_open(&context, plan, &(struct pfg_setup){}, &error) ||
	    pfg_context_load(&context, getpid(), 0, &error))
		die("%s", error.text);
	pfg_context_close(&context);
}

void regions_run(const struct options *options, struct command *command, struct results *results)
{
	struct options *const waiting = allocate(1, sizeof(*waiting));
	struct pfg_ledger *ledger;
	struct pfg_plan plan = {};
	int fd;

	plan_make(&plan, options, results);
	try_events(&plan);
	ledger = open_ledger(&plan, &fd);
	*waiting = *options;
	waiting->nr_events = 0;
	session_run(waiting, command, results);
	results->runs[0].pmu = intern(plan.pmu->table_description);
	results->marked = true;
	ledger_take(results, ledger, flock(fd, LOCK_EX | LOCK_NB));
	munmap(ledger, PFG_LEDGER_BYTES);
	close(fd);
	pfg_plan_free(&plan);
	free(waiting);
}
