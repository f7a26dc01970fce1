// SPDX-License-Identifier: MIT
/*
 * The children of an attached process.  Those born before the load are not followed, and are told
 * of.  Listing them takes time, in which more are born, so it is done before the load and after.
 */
#include <unistd.h>

#include "base/procfs.h"
#include "measure/session.h"

enum fate {
	LEFT_OUT,
	UNSURE,
	FOLLOWED,
	NR_FATES
};

/* Ids are handed out in a circle. */
static bool came_between(pid_t pid, pid_t after, pid_t until)
{
	return after <= until ? after < pid && pid <= until : after < pid || pid <= until;
}

/* The load waits for forks that are under way, so every child with a later id is followed. */
static enum fate fate_of(const struct session *session, pid_t child, pid_t last_pid)
{
	if (!session->inheriting)
		return procfs_status(child, "TracerPid") == gettid() ? FOLLOWED : LEFT_OUT;
	if (!last_pid || came_between(child, session->last_pid_unloaded, session->last_pid_loaded))
		return UNSURE;
	return came_between(child, session->last_pid_loaded, last_pid) ? FOLLOWED : LEFT_OUT;
}

void children_note(struct session *session, const pid_t *before)
{
	pid_t *const children = procfs_children(session->options->attach);
	const pid_t last_pid = procfs_last_pid();
	size_t counts[NR_FATES] = {};

	while (before[counts[LEFT_OUT]])
		counts[LEFT_OUT]++;
	/* Both lists are in the order of the ids. */
	for (const pid_t *child = children; *child; child++) {
		enum fate fate;

		while (*before && *before < *child)
			before++;
		if (*before == *child)
			continue;
		fate = fate_of(session, *child, last_pid);
		counts[fate]++;
		/* No record tells of one that came between the load and the start. */
		if (fate != LEFT_OUT && session->options->sampling)
			sampler_learn(&session->sampler, *child);
	}
	free(children);

	if (counts[LEFT_OUT])
		results_remark(
			session->results,
			"%zu child processes ran before pfmon attached, and are not measured",
			counts[LEFT_OUT]);
	if (counts[UNSURE])
		results_remark(
			session->results,
			"%zu child processes began just as pfmon attached, and may not be measured",
			counts[UNSURE]);
}
