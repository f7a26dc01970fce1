// SPDX-License-Identifier: MIT
/* Native events: libpfm-glue's names behind PAPI's codes. */
#include <errno.h>
#include <string.h>

#include "component.h"
#include "libpfm-glue/names.h"

struct native {
	char name[PFG_NAME_MAX];
	int index, mask; /* for pfg_event_info() */
	bool is_encoded; /* listing an event does not encode it, and some need a mask first */
	struct pfg_event event;
};

/* Under process_lock(). */
static struct native *natives;
static int nr_natives, capacity;

/* The index for pfg_event_info() at which the list begins. */
static int first_listed;

static struct native *find(const char *name)
{
	for (int code = 0; code < nr_natives; code++)
		if (strcmp(natives[code].name, name) == 0)
			return &natives[code];
	return NULL;
}

static struct native *find_or_add(const char *name, int index)
{
	struct native *native = find(name);

	if (native)
		return native;
	if (nr_natives == capacity) {
		const int wanted = capacity ? 2 * capacity : 64;
		struct native *grown = reallocarray(natives, wanted, sizeof(*natives));

		if (!grown)
			return NULL;
		natives = grown;
		capacity = wanted;
	}
	native = &natives[nr_natives++];
	*native = (struct native){ .index = index, .mask = -1 };
	snprintf(native->name, sizeof(native->name), "%s", name);
	return native;
}

static bool copy_native(unsigned int code, struct native *copy)
{
	bool exists;

	process_lock();
	exists = code < (unsigned int)nr_natives;
	if (exists)
		*copy = natives[code];
	process_unlock();
	return exists;
}

void natives_forget(void)
{
	process_lock();
	free(natives);
	natives = NULL;
	nr_natives = 0;
	capacity = 0;
	process_unlock();
}

/* They come last. */
static int first_software_event(int end)
{
	struct pfg_event_info info;

	while (pfg_event_info(end - 1, -1, &info, NULL) == 0 && info.flags & PFG_INFO_SOFTWARE)
		end--;
	return end;
}

void natives_describe(PAPI_component_info_t *component)
{
	char **name = component->pmu_names;
	const int count = pfg_count_events();

	first_listed = perfmon_pmu->pmds ? 0 : first_software_event(count);
	component->num_native_events = count - first_listed;
	/* PAPI sends a name of the form pmu::EVENT only to a component that lists that PMU. */
	*name++ = (char *)perfmon_pmu->table;
	if (perfmon_pmu->vendor == PFG_INTEL && strcmp(perfmon_pmu->table, "ix86arch") != 0)
		*name++ = "ix86arch";
	if (strcmp(perfmon_pmu->table, "generic") != 0)
		*name++ = "generic";
	if (pfg_former_table_name())
		*name++ = (char *)pfg_former_table_name();
	*name++ = "perf";
	*name = "perf_raw";
}

static int encode(const char *name, struct pfg_event *event)
{
	/* Finding the nearest names is slow, and the preset table asks for some that are absent. */
	struct pfg_error error, *cause = report_is_wanted() ? &error : NULL;
	int result = pfg_event_find_for_papi(name, event, cause);

	if (!result && !pfg_event_counters(perfmon_pmu, event, cause))
		result = -EOPNOTSUPP;
	if (!result)
		return PAPI_OK;
	if (cause)
		report_error(cause);
	if (result == -EOPNOTSUPP)
		return PAPI_ENOSUPP;
	return result == -EINVAL ? PAPI_EATTR : PAPI_ENOEVNT;
}

int natives_encode(int code, struct pfg_event *event)
{
	struct native native;

	if (!copy_native(code, &native))
		return PAPI_ENOEVNT;
	if (!native.is_encoded)
		return encode(native.name, event);
	*event = native.event;
	return PAPI_OK;
}

static bool was_encoded(const char *name, unsigned int *code)
{
	const struct native *native;
	bool found;

	process_lock();
	native = find(name);
	found = native && native->is_encoded;
	if (found)
		*code = native - natives;
	process_unlock();
	return found;
}

int natives_name_to_code(const char *name, unsigned int *code)
{
	struct pfg_event event;
	struct native *native;
	int result;

	if (was_encoded(name, code))
		return PAPI_OK;
	result = encode(name, &event);
	if (result)
		return result;
	process_lock();
	native = find_or_add(event.name, event.index);
	if (native) {
		native->event = event;
		native->is_encoded = true;
		*code = native - natives;
	}
	process_unlock();
	return native ? PAPI_OK : PAPI_ENOMEM;
}

static int list(int index, int mask, unsigned int *code)
{
	struct pfg_event_info info;
	struct native *native;

	if (pfg_event_info(index, mask, &info, NULL))
		return PAPI_ENOEVNT;
	process_lock();
	native = find_or_add(info.name, index);
	if (native) {
		native->index = index;
		native->mask = mask;
		*code = native - natives;
	}
	process_unlock();
	if (!native)
		return PAPI_ENOMEM;
	/* Without the name PAPI would give the event a new code each time that it is listed. */
	_papi_hwi_set_papi_event_string(info.name);
	return PAPI_OK;
}

int natives_enumerate(unsigned int *code, int modifier)
{
	struct native current;

	if (modifier == PAPI_ENUM_FIRST)
		return list(first_listed, -1, code);
	if (!copy_native(*code, &current) || current.index < 0)
		return PAPI_ENOEVNT;
	if (modifier == PAPI_ENUM_EVENTS)
		return list(current.index + 1, -1, code);
	if (modifier == PAPI_NTV_ENUM_UMASKS)
		return list(current.index, current.mask + 1, code);
	return PAPI_ENOIMPL;
}

int natives_code_to_name(unsigned int code, char *name, int size)
{
	struct native native;

	if (!copy_native(code, &native))
		return PAPI_ENOEVNT;
	return snprintf(name, size, "%s", native.name) < size ? PAPI_OK : PAPI_EBUF;
}

int natives_code_to_description(unsigned int code, char *text, int size)
{
	struct pfg_event_info event, mask;
	struct native native;

	if (!copy_native(code, &native))
		return PAPI_ENOEVNT;
	if (native.index < 0 || pfg_event_info(native.index, -1, &event, NULL))
		snprintf(text, size, "Raw event selector");
	else if (native.mask < 0 || pfg_event_info(native.index, native.mask, &mask, NULL))
		snprintf(text, size, "%s", event.description);
	else /* papi_native_avail looks for this word. */
		snprintf(text, size, "%s, masks:%s", event.description, mask.description);
	return PAPI_OK;
}
