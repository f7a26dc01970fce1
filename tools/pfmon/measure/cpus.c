// SPDX-License-Identifier: MIT
/* --system-wide: a target on each CPU, for as long as that is online. */
#include <errno.h>
#include <linux/netlink.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include "base/procfs.h"
#include "measure/session.h"

#define KERNEL_UEVENTS 1

static void choose(const struct session *session, bool chosen[MAX_CPUS])
{
	const char *const list = session->options->cpu_list;
	struct error error;

	memset(chosen, true, MAX_CPUS);
	if (list && !parse_cpu_list(list, chosen, &error))
		die("--cpu-list: %s", error.text);
}

/* To look at sysfs from time to time would be later, and would add to the counts. */
static void listen_for_hotplug(struct session *session)
{
	const struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = KERNEL_UEVENTS };

	session->hotplug = socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC,
				  NETLINK_KOBJECT_UEVENT);
	if (session->hotplug >= 0 &&
	    !bind(session->hotplug, (const struct sockaddr *)&address, sizeof(address)))
		session_poll(session, session->hotplug, EPOLLIN, SOURCE_HOTPLUG);
	else if (session->options->verbose)
		say("cannot learn of CPUs that come online: %s", strerror(errno));
}

void cpus_begin(struct session *session)
{
	bool online[MAX_CPUS], chosen[MAX_CPUS];
	struct pfg_error error;

	choose(session, chosen);
	listen_for_hotplug(session);
	online_cpus(online);
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (chosen[cpu] && !online[cpu] && session->options->cpu_list)
			die("--cpu-list: CPU %d is not online", cpu);
		if (chosen[cpu] && online[cpu] && !target_begin(session, cpu, &error))
			die("%s", error.text);
	}
	if (!session->options->sampling)
		return;
	if (!watchers_record_cpus(session, online, &error))
		die("%s", error.text);
	sampler_learn(&session->sampler, 0);
}

static bool is_online(int cpu)
{
	bool online[MAX_CPUS];

	online_cpus(online);
	return online[cpu];
}

static void welcome(struct session *session, int cpu)
{
	struct target *target = targets_find(session, cpu);
	struct pfg_error error;

	if (target ? !target_resume(session, target, &error) :
		     !(target = target_begin(session, cpu, &error))) {
		/* A CPU on its way is listed as online, and will be announced once it is. */
		if (is_online(cpu) && error.code != EINVAL && error.code != ENODEV)
			targets_note_failure(session, error.text);
		return;
	}
	/* It ran for a moment before the kernel announced it. */
	for (size_t i = 0; session->started && i < session->plan.count; i++)
		account_add_count(target->account, i,
				  &(struct count){ .causes = PFG_CAUSE_CPU_OFFLINE });
	results_remark(session->results, "CPU %d came online, and was measured from then on", cpu);
}

static bool is_measured(const struct session *session, int cpu)
{
	const struct target *const target = targets_find(session, cpu);

	return target && pfg_context_is_open(&target->context) &&
	       !(target_flags(target) & PFM_STATUS_TARGET_GONE);
}

static bool hears_of_a_cpu(const struct session *session)
{
	char message[64] = "";
	bool heard = false;

	/* Each begins ACTION@PATH.  ENOBUFS stands for some that were dropped. */
	for (;;) {
		if (recv(session->hotplug, message, sizeof(message) - 1, 0) >= 0)
			heard |= strstr(message, "@/devices/system/cpu/") != NULL;
		else if (errno == ENOBUFS)
			heard = true;
		else
			return heard;
	}
}

void cpus_handle_hotplug(struct session *session)
{
	bool online[MAX_CPUS], chosen[MAX_CPUS];
	struct pfg_error error;

	if (!hears_of_a_cpu(session))
		return;
	choose(session, chosen);
	online_cpus(online);
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		struct target *const target = targets_find(session, cpu);

		if (!chosen[cpu] || is_measured(session, cpu))
			continue;
		if (target)
			target_suspend(session, target);
		if (online[cpu])
			welcome(session, cpu);
	}
	if (!session->options->sampling)
		return;
	if (!watchers_record_cpus(session, online, &error))
		results_remark(session->results,
			       "mappings made on a CPU that came online are unknown: %s",
			       error.text);
	session_drain(session);
	sampler_learn(&session->sampler, 0);
}

void cpus_check_at_end(struct session *session)
{
	bool online[MAX_CPUS], chosen[MAX_CPUS];
	char cause[64];

	cpus_handle_hotplug(session);
	choose(session, chosen);
	online_cpus(online);
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (!chosen[cpu] || !online[cpu] || is_measured(session, cpu))
			continue;
		snprintf(cause, sizeof(cause), "CPU %d came online and was not measured", cpu);
		targets_note_failure(session, cause);
	}
}
