/* SPDX-License-Identifier: MIT */
/* A vendor's list of core events, from a directory of tools/perf/pmu-events/arch/x86 in Linux. */
#ifndef VENDOR_LIST_H
#define VENDOR_LIST_H

#include "../check.h"

#include <glob.h>
#include <jansson.h>

struct listed {
	const char *name;
	uint64_t code, extra;
	uint64_t counters; /* the general ones; 0 if the list names none */
};

struct list {
	struct listed *events;
	size_t count;
};

static inline const char *field_of(const json_t *object, const char *key)
{
	const char *const text = json_string_value(json_object_get(object, key));

	return text ? text : "";
}

/* Of two alternatives, such as the twins of an offcore response event, the first. */
static inline uint64_t number_of(const json_t *object, const char *key)
{
	return strtoull(field_of(object, key), NULL, 0);
}

static inline struct listed read_listed(const json_t *object)
{
	const uint64_t number = number_of(object, "EventCode");
	struct listed event = {
		.name = field_of(object, "EventName"),
		.code = (number & 0xff) | number >> 8 << 32 | number_of(object, "UMask") << 8 |
			number_of(object, "EdgeDetect") << 18 |
			number_of(object, "AnyThread") << 21 | number_of(object, "Invert") << 23 |
			number_of(object, "CounterMask") << 24,
		.extra = number_of(object, "MSRValue"),
	};
	const char *const counters = field_of(object, "Counter");

	for (const char *c = counters; *c && !strstr(counters, "Fixed"); c++)
		event.counters |= *c >= '0' && *c <= '9' ? 1ULL << (*c - '0') : 0;
	return event;
}

/* The list lasts as long as the process. */
static inline struct list read_list(const char *top, const char *cpu)
{
	struct list list = { 0 };
	char pattern[1024];
	glob_t files;

	snprintf(pattern, sizeof(pattern), "%s/%s/*.json", top, cpu);
	CHECK_EQ(glob(pattern, 0, NULL, &files), 0);
	for (char **file = files.gl_pathv; *file; file++) {
		const char *const base = strrchr(*file, '/');
		json_t *array, *object;
		size_t index;

		if (strstr(base, "uncore") || strstr(base, "metric"))
			continue;
		array = json_load_file(*file, 0, NULL);
		CHECK(json_is_array(array));
		json_array_foreach(array, index, object)
		{
			if (!*field_of(object, "EventName") || *field_of(object, "Unit"))
				continue;
			list.events = reallocarray(list.events, list.count + 1,
						   sizeof(*list.events));
			CHECK(list.events);
			list.events[list.count++] = read_listed(object);
		}
	}
	globfree(&files);
	CHECK(list.count > 100);
	return list;
}

static inline const struct listed *listed_as(const struct list *list, const char *name)
{
	for (size_t i = 0; i < list->count; i++) {
		if (!strcasecmp(list->events[i].name, name))
			return &list->events[i];
	}
	return NULL;
}

#endif
