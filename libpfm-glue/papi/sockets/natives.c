// SPDX-License-Identifier: MIT
/* The sockets' events behind PAPI's codes, and their units. */
#include <errno.h>
#include <string.h>

#include "libpfm-glue/socket_names.h"
#include "sockets.h"

#define PREFIX "sockets:::"

/* In the list, an event is followed by its masks and then by one qualifier for each socket. */
struct listed {
	char name[PFG_NAME_MAX];
	int index, mask; /* for pfg_socket_event_info(), or -1 */
	int socket; /* or -1 */
};

/* Under process_lock(). */
static struct listed *names;
static int nr_names;

/* libpfm4's names are perf_event_uncore's, unless they say otherwise. */
bool sockets_claim_name(const char *name)
{
	if (strstr(name, ":::"))
		return !strncmp(name, PREFIX, strlen(PREFIX));
	return (strchr(name, '=') && strcasestr(name, ":socket=")) ||
	       (strchr(name, '/') && pfg_is_socket_event(name));
}

struct unit socket_unit(const struct pfg_socket_event *event)
{
	if (!strcmp(event->unit, "Joules"))
		return (struct unit){ "nJ", event->scale * 1e9L };
	if (!strcmp(event->unit, "MiB"))
		return (struct unit){ "bytes", event->scale * (1 << 20) };
	return (struct unit){ event->unit, event->scale };
}

static int remember(const struct listed *listed, unsigned int *code)
{
	struct listed *grown;
	int place = 0;

	process_lock();
	while (place < nr_names && strcmp(names[place].name, listed->name) != 0)
		place++;
	if (place == nr_names) {
		grown = reallocarray(names, nr_names + 1, sizeof(*names));
		if (!grown) {
			process_unlock();
			return PAPI_ENOMEM;
		}
		names = grown;
		names[nr_names++] = *listed;
	} else if (listed->index >= 0) {
		names[place] = *listed;
	}
	process_unlock();
	*code = place;
	return PAPI_OK;
}

static bool recall(unsigned int code, struct listed *listed)
{
	bool exists;

	process_lock();
	exists = code < (unsigned int)nr_names;
	if (exists)
		*listed = names[code];
	process_unlock();
	return exists;
}

void socket_natives_forget(void)
{
	process_lock();
	free(names);
	names = NULL;
	nr_names = 0;
	process_unlock();
}

int socket_natives_count(void)
{
	int count = 0;

	while (pfg_socket_event_name(count))
		count++;
	return count;
}

int socket_natives_encode(int code, struct socket_native *native)
{
	struct pfg_error error;
	struct listed listed;

	if (!recall(code, &listed))
		return PAPI_ENOEVNT;
	return place_parse(listed.name, native, &error) ? report_error(&error) : PAPI_OK;
}

static int index_of(const char *name)
{
	const char *other;

	for (int index = 0; (other = pfg_socket_event_name(index)); index++)
		if (!strcasecmp(name, other))
			return index;
	return -1;
}

int socket_natives_name_to_code(const char *name, unsigned int *code)
{
	struct listed listed = { .index = index_of(name), .mask = -1, .socket = -1 };
	struct socket_native native;
	struct pfg_error error;

	if (place_parse(name, &native, &error)) {
		report_error(&error);
		return PAPI_ENOEVNT;
	}
	snprintf(listed.name, sizeof(listed.name), "%s", name);
	return remember(&listed, code);
}

static int list(int index, int mask, int socket, unsigned int *code)
{
	struct listed listed = { .index = index, .mask = mask, .socket = socket };
	struct pfg_event_info info;
	int result;

	if (pfg_socket_event_info(index, mask, &info, NULL))
		return PAPI_ENOEVNT;
	if (socket < 0)
		stpcpy(listed.name, info.name);
	else
		snprintf(listed.name, sizeof(listed.name), "%.200s:socket=%d", info.name, socket);
	result = remember(&listed, code);
	/* Without the name PAPI would give the event a new code each time that it is listed. */
	if (!result)
		_papi_hwi_set_papi_event_string(listed.name);
	return result;
}

int socket_natives_enumerate(unsigned int *code, int modifier)
{
	struct listed current;
	int socket;

	if (modifier == PAPI_ENUM_FIRST)
		return list(0, -1, -1, code);
	if (!recall(*code, &current) || current.index < 0)
		return PAPI_ENOEVNT;
	if (modifier == PAPI_ENUM_EVENTS)
		return list(current.index + 1, -1, -1, code);
	if (modifier != PAPI_NTV_ENUM_UMASKS)
		return PAPI_ENOIMPL;
	if (current.socket < 0 && list(current.index, current.mask + 1, -1, code) == PAPI_OK)
		return PAPI_OK;
	socket = place_next_socket(current.socket);
	return socket < 0 ? PAPI_ENOEVNT : list(current.index, -1, socket, code);
}

int socket_natives_code_to_name(unsigned int code, char *name, int size)
{
	struct listed listed;

	if (!recall(code, &listed))
		return PAPI_ENOEVNT;
	return snprintf(name, size, "%s", listed.name) < size ? PAPI_OK : PAPI_EBUF;
}

/* The library's description of an event with a unit begins with that, which is not PAPI's. */
static const char *without_unit(const char *description, const char *unit)
{
	return strncmp(description, unit, strlen(unit)) ? description : description + strlen(unit);
}

int socket_natives_code_to_info(unsigned int code, PAPI_event_info_t *info)
{
	struct pfg_event_info event = { .description = "" }, mask;
	struct socket_native native;
	struct listed listed;
	char detail[PAPI_2MAX_STR_LEN] = "";

	if (!recall(code, &listed))
		return PAPI_ENOEVNT;
	/* Some that are listed need a mask or terms first. */
	if (place_parse(listed.name, &native, NULL))
		native.event = (struct pfg_socket_event){ .scale = 1 };
	if (listed.index < 0 || pfg_socket_event_info(listed.index, -1, &event, NULL))
		event.description = *native.event.unit ? " of a socket" : "Events of a socket";
	/* papi_native_avail looks for the word "masks". */
	if (listed.socket >= 0)
		snprintf(detail, sizeof(detail), ", masks:this socket alone, not the sum of all");
	else if (listed.mask >= 0 && !pfg_socket_event_info(listed.index, listed.mask, &mask, NULL))
		snprintf(detail, sizeof(detail), ", masks:%s", mask.description);

	snprintf(info->symbol, sizeof(info->symbol), "%s", listed.name);
	snprintf(info->units, sizeof(info->units), "%s", socket_unit(&native.event).name);
	snprintf(info->long_descr, sizeof(info->long_descr), "%s%s%s", info->units,
		 without_unit(event.description, native.event.unit), detail);
	return PAPI_OK;
}
