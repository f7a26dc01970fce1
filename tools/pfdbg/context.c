// SPDX-License-Identifier: MIT
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "context.h"
#include "setting.h"

#define CONTEXT_LINK "anon_inode:[pfmfd]"

/* The 64-bit fields of the status. */
static const struct {
	const char *key;
	size_t offset;
} tallies[] = {
	{ "pfm-overflows", offsetof(struct pfm_status, overflows) },
	{ "pfm-missed-overflows", offsetof(struct pfm_status, missed_overflows) },
	{ "pfm-lost-samples", offsetof(struct pfm_status, lost_samples) },
	{ "pfm-lost-messages", offsetof(struct pfm_status, lost_messages) },
	{ "pfm-ignored-wraps", offsetof(struct pfm_status, ignored_wraps) },
	{ "pfm-throttles", offsetof(struct pfm_status, throttles) },
	{ "pfm-time-masked", offsetof(struct pfm_status, time_masked) },
	{ "pfm-time-without-counters", offsetof(struct pfm_status, time_without_counters) },
	{ "pfm-broken-blocks", offsetof(struct pfm_status, broken_blocks) },
	{ "pfm-privileged-execs", offsetof(struct pfm_status, privileged_execs) },
	{ "pfm-cpu-offlines", offsetof(struct pfm_status, cpu_offlines) },
	{ "pfm-time-yielded", offsetof(struct pfm_status, time_yielded) },
	{ "pfm-lost-records", offsetof(struct pfm_status, lost_records) },
	{ "pfm-lost-threads", offsetof(struct pfm_status, lost_threads) },
	{ "pfm-skipped-tasks", offsetof(struct pfm_status, skipped_tasks) },
};

/* The number after the first occurrence of a label such as "reg=", or 0. */
static long field(const char *text, const char *label)
{
	const char *found = strstr(text, label);

	return found ? strtol(found + strlen(label), NULL, 0) : 0;
}

static void add_pmd(struct pmd_group *group, const char *text)
{
	if (group->count++)
		return;
	group->set = field(text, "set=");
	group->reg = field(text, "reg=");
}

static void parse_pmd(struct context *context, const char *text)
{
	const bool enabled = field(text, "enabled="), notifies = field(text, "notify=");
	/* A program whose PMD has no reset value may arm it again after the restart. */
	const bool armed = field(text, "armed=") ||
			   (notifies && context->status.state == PFM_STATE_MASKED);

	context->nr_pmds++;
	context->has_notifier |= enabled && notifies;
	if (strstr(text, "position=none")) {
		if (enabled && (notifies || armed))
			add_pmd(&context->left_out, text);
	} else if (armed) {
		add_pmd(enabled ? &context->armed : &context->disabled, text);
		if (enabled && notifies)
			add_pmd(&context->notifying, text);
	}
}

static void parse_event(struct context *context, const char *text)
{
	const long source = field(text, "source="), code = field(text, "code=");

	if (source == PFM_SOURCE_CORE)
		context->nr_core_events++;
	else if (source == PFM_SOURCE_SOFTWARE && code >= 0 && code < 32)
		context->software_events |= 1U << code;
}

/* "errno=22 element=1 the reason" */
static void parse_refusal(struct pfm_status *status, const char *text)
{
	const char *element = strstr(text, "element=");
	const char *reason = element ? strchr(element, ' ') : NULL;

	status->refusal_errno = field(text, "errno=");
	status->refusal_element = field(text, "element=");
	snprintf(status->refusal, sizeof(status->refusal), "%s", reason ? reason + 1 : text);
	make_printable(status->refusal);
}

static __u32 parse_state(const char *text)
{
	if (strcmp(text, "masked") == 0)
		return PFM_STATE_MASKED;
	return strcmp(text, "loaded") == 0 ? PFM_STATE_LOADED : PFM_STATE_UNLOADED;
}

static void parse_entry(struct context *context, const char *key, const char *text)
{
	struct pfm_status *status = &context->status;
	const __u64 number = strtoull(text, NULL, 0);

	if (strcmp(key, "pfm-state") == 0)
		status->state = parse_state(text);
	else if (strcmp(key, "pfm-status") == 0)
		status->flags = number;
	else if (strcmp(key, "pfm-ctx-flags") == 0)
		status->ctx_flags = number;
	else if (strcmp(key, "pfm-format") == 0)
		context->has_format = strcmp(text, "none") != 0;
	else if (strcmp(key, "pfm-target") == 0)
		status->target = (__s32)number;
	else if (strcmp(key, "pfm-unread-messages") == 0)
		status->unread_messages = number;
	else if (strcmp(key, "pfm-refusal") == 0)
		parse_refusal(status, text);
	else if (strcmp(key, "pfm-pmd") == 0)
		parse_pmd(context, text);
	else if (strcmp(key, "pfm-event") == 0)
		parse_event(context, text);
	for (size_t i = 0; i < sizeof(tallies) / sizeof(*tallies); i++)
		if (strcmp(key, tallies[i].key) == 0)
			memcpy((char *)status + tallies[i].offset, &number, sizeof(number));
}

bool context_parse(struct context *context, FILE *fdinfo)
{
	bool is_context = false;
	char *line = NULL;
	size_t size = 0;

	*context = (struct context){ 0 };
	while (getline(&line, &size, fdinfo) > 0) {
		char *text = strchr(line, ':');

		if (!text)
			continue;
		*text++ = '\0';
		text += strspn(text, " \t");
		text[strcspn(text, "\n")] = '\0';
		is_context |= strcmp(line, "pfm-state") == 0;
		parse_entry(context, line, text);
	}
	free(line);
	return is_context;
}

bool context_read(struct context *context, pid_t holder, int fd)
{
	char path[64], link[sizeof(CONTEXT_LINK) + 1] = "";
	bool is_context;
	FILE *fdinfo;

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", holder, fd);
	if (readlink(path, link, sizeof(link) - 1) < 0 || strcmp(link, CONTEXT_LINK) != 0)
		return false;
	snprintf(path, sizeof(path), "/proc/%d/fdinfo/%d", holder, fd);
	fdinfo = fopen(path, "re");
	if (!fdinfo)
		return false;
	is_context = context_parse(context, fdinfo);
	fclose(fdinfo);
	context->holder = holder;
	context->fd = fd;
	return is_context;
}

/*
 * A PMD that its program arms by hand is unarmed for a moment after each overflow.  If both looks
 * fall in such a moment, there have been overflows that no armed PMD accounts for.
 */
bool context_read_again(struct context *now, const struct context *earlier)
{
	if (!context_read(now, earlier->holder, earlier->fd))
		return false;
	now->sampled_meanwhile = context_samples(earlier) ||
				 ((now->has_format || now->has_notifier) && !now->armed.count &&
				  now->status.overflows != earlier->status.overflows);
	return true;
}
