// SPDX-License-Identifier: MIT
/* A step as a line for people. */
#include <papi.h>

#include "events.h"
#include "program.h"

static const char *const names[NR_OPS] = {
	[OP_WORK] = "work",
	[OP_FAULT] = "page faults:",
	[OP_THREAD] = "pthread_create",
	[OP_FORK] = "fork",
	[OP_JOIN] = "end and wait for",
	[OP_CHILDREN] = "short-lived children:",
	[OP_BLOCK] = "block signals",
	[OP_UNBLOCK] = "unblock signals",
	[OP_MOVE] = "move to CPU",
	[OP_SHUTDOWN] = "PAPI_shutdown",
	[OP_INIT] = "PAPI_library_init",
	[OP_CREATE] = "PAPI_create_eventset",
	[OP_DESTROY] = "PAPI_cleanup_eventset, PAPI_destroy_eventset",
	[OP_ADD] = "PAPI_add_event",
	[OP_REMOVE] = "PAPI_remove_event",
	[OP_MULTIPLEX] = "PAPI_set_multiplex",
	[OP_INHERIT] = "PAPI_INHERIT",
	[OP_ATTACH] = "PAPI_attach",
	[OP_DETACH] = "PAPI_detach",
	[OP_DOMAIN] = "PAPI_DOMAIN",
	[OP_OVERFLOW] = "PAPI_overflow",
	[OP_PROFIL] = "PAPI_profil",
	[OP_START] = "PAPI_start",
	[OP_RESET] = "PAPI_reset",
	[OP_STOP] = "PAPI_stop",
	[OP_READ] = "PAPI_read",
	[OP_PEEK] = "PAPI_read, while the others work,",
	[OP_ACCUM] = "PAPI_accum",
	[OP_REGIONS] = "PAPI_start, work, PAPI_stop",
};

static const char *const child_names[NR_CHILD_KINDS] = {
	[CHILD_THREAD] = "pthread_create",
	[CHILD_FORK] = "fork",
	[CHILD_VFORK] = "vfork",
	[CHILD_SPAWN] = "posix_spawn",
};

static const char *const handler_deeds[NR_HANDLER_KINDS] = {
	[HANDLER_PLAIN] = "",
	[HANDLER_READS] = "reads, and ",
	[HANDLER_ACCUMULATES] = "calls PAPI_accum, and ",
	[HANDLER_RESTARTS] = "stops, starts, and between them ",
};

static const char *domain_name(int domain)
{
	if (domain == PAPI_DOM_ALL)
		return "all";
	if (domain & PAPI_DOM_KERNEL)
		return "user and kernel";
	return domain & PAPI_DOM_SUPERVISOR ? "user and supervisor" : "user";
}

static void print_sampling(FILE *out, const struct step *step)
{
	fprintf(out, " %s", event_at(step->event)->name);
	if (!step->period)
		fputs(" off", out);
	else if (step->op == OP_PROFIL)
		fprintf(out, " every %d, %s", step->period,
			step->kind == PROFILE_LOOP ? "over the loop" : "over all addresses");
	else
		fprintf(out, " every %d; the handler %sworks %ld rounds", step->period,
			handler_deeds[step->kind], step->rounds);
}

void print_step(FILE *out, const struct step *step)
{
	fprintf(out, "task %d: %s", step->task, names[step->op]);
	if (has_slot(step))
		fprintf(out, " %c", 'A' + step->slot);

	switch (step->op) {
	case OP_WORK:
		fprintf(out, " %ld rounds", step->rounds);
		break;
	case OP_FAULT:
		fprintf(out, " %d", step->times);
		break;
	case OP_THREAD:
	case OP_FORK:
	case OP_JOIN:
	case OP_ATTACH:
		fprintf(out, " task %d", step->other);
		if (step->op == OP_JOIN && step->kind == ENDING_ABRUPT)
			fputs(", which does not unregister", out);
		break;
	case OP_CHILDREN:
		fprintf(out, " %s", child_names[step->kind]);
		/* fall through */
	case OP_REGIONS:
		fprintf(out, ", %d times %ld rounds", step->times, step->rounds);
		break;
	case OP_MOVE:
		fprintf(out, " %d", step->kind);
		break;
	case OP_ADD:
	case OP_REMOVE:
		fprintf(out, " %s", event_at(step->event)->name);
		break;
	case OP_DOMAIN:
		fprintf(out, " %s", domain_name(step->kind));
		break;
	case OP_OVERFLOW:
	case OP_PROFIL:
		print_sampling(out, step);
		break;
	default:
		break;
	}
}
