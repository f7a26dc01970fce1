// SPDX-License-Identifier: MIT
#include "metrics/groups.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#define SUFFIX ".group"
#define LARGEST_FILE (1 << 20)

struct shelf {
	struct group *groups; /* with only a name and a path */
	size_t count;
};

static bool has_suffix(const char *file)
{
	const size_t length = strlen(file);

	return length > strlen(SUFFIX) && !strcasecmp(file + length - strlen(SUFFIX), SUFFIX);
}

static struct group group_at(const char *path)
{
	const char *const file = basename(path);
	const size_t length = strlen(file) - (has_suffix(file) ? strlen(SUFFIX) : 0);

	return (struct group){ .name = intern_format("%.*s", (int)length, file), .path = path };
}

static const struct group *find(const struct shelf *shelf, const char *name)
{
	for (size_t i = 0; i < shelf->count; i++)
		if (!strcasecmp(shelf->groups[i].name, name))
			return &shelf->groups[i];
	return NULL;
}

static int is_group_file(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && has_suffix(entry->d_name);
}

/* Takes @directory.  An earlier group hides a later one of the same name. */
static void add_directory(struct shelf *shelf, char *directory)
{
	struct dirent **entries = NULL;
	const int count = scandir(directory, &entries, is_group_file, alphasort);

	for (int i = 0; i < count; i++) {
		char *const path = format_string("%s/%s", directory, entries[i]->d_name);
		const struct group group = group_at(path);

		if (find(shelf, group.name))
			free(path);
		else
			*APPEND(shelf->groups, shelf->count) = group;
		free(entries[i]);
	}
	free(entries);
	free(directory);
}

/* PREFIX/share/pfmon/groups, for PREFIX/bin/pfmon. */
static char *own_directory(void)
{
	char *const prefix = realpath("/proc/self/exe", NULL);
	char *directory;

	if (!prefix)
		die("cannot find pfmon's own file: %s", strerror(errno));
	for (int i = 0; i < 2 && strchr(prefix, '/'); i++)
		*strrchr(prefix, '/') = '\0';
	directory = format_string("%s/share/pfmon/groups", prefix);
	free(prefix);
	return directory;
}

static const struct shelf *shelf_of_groups(void)
{
	static struct shelf shelf;
	const char *const given = getenv("PFMON_GROUPS"), *home = getenv("HOME");
	const char *const config = getenv("XDG_CONFIG_HOME");
	char *list;

	if (shelf.count)
		return &shelf;
	list = copy_string(given ? given : "");
	for (char *rest = list; rest;)
		add_directory(&shelf, copy_string(strsep(&rest, ":")));
	free(list);
	if (config && *config)
		add_directory(&shelf, format_string("%s/pfmon/groups", config));
	else if (home)
		add_directory(&shelf, format_string("%s/.config/pfmon/groups", home));
	add_directory(&shelf, own_directory());
	return &shelf;
}

static bool read_group(struct group *group, struct error *error)
{
	char *const data = allocate(LARGEST_FILE + 1, 1);
	FILE *const file = fopen(group->path, "re");
	const size_t size = file ? fread(data, 1, LARGEST_FILE + 1, file) : 0;
	const int cause = !file || ferror(file) ? errno : 0;
	bool ok;

	group->path = intern(group->path);
	if (cause)
		ok = fail(error, "cannot read %s: %s", group->path, strerror(cause));
	else if (size > LARGEST_FILE)
		ok = fail(error, "%s is too large for a group: the limit is 1 MiB", group->path);
	else
		ok = group_parse(group, data, size, error);
	if (file)
		fclose(file);
	free(data);
	return ok;
}

struct group group_load(const char *name)
{
	const bool is_path = strchr(name, '/') || has_suffix(name);
	const struct group *const found = is_path ? NULL : find(shelf_of_groups(), name);
	struct group group = found ? *found : group_at(name);
	struct error error;

	if (!is_path && !found)
		die("there is no group of metrics called '%s'; --show-metrics lists them",
		    intern(name));
	if (!read_group(&group, &error))
		die("%s", error.text);
	return group;
}

struct group *groups_load_all(size_t *count, bool *faultless)
{
	const struct shelf *const shelf = shelf_of_groups();
	struct group *const groups = allocate(shelf->count, sizeof(*groups));
	struct error error;

	*count = 0;
	*faultless = true;
	for (size_t i = 0; i < shelf->count; i++) {
		struct group group = shelf->groups[i];

		if (read_group(&group, &error)) {
			groups[(*count)++] = group;
			continue;
		}
		say("%s", error.text);
		free(group.definitions);
		*faultless = false;
	}
	return groups;
}
