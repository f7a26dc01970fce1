// SPDX-License-Identifier: MIT
#include "symbols/code.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/procfs.h"
#include "symbols/elf_files.h"

/* The time of writing of a version that is gone already, which no file has. */
#define OVERWRITTEN UINT64_MAX

struct module {
	char *path;
	const char *name;
	uint32_t number;
	struct build_id id;
	uint64_t inode;
	uint64_t written_ns; /* tells versions apart where there is no build id; 0 if unknown */
	bool sought; /* the file is opened at the first sample, as it may not last */
	int fd;
	struct stat opened;
	struct symbols *symbols;
};

struct site {
	struct module *module;
	uint64_t offset;
};

static bool is_file(const struct module *module)
{
	return module->path[0] == '/';
}

static char *clean_path(const char *path)
{
	const size_t length = strlen(path), ending = strlen(DELETED);

	if (!*path || !strcmp(path, "//anon"))
		return format_string("[anonymous]");
	if (length > ending && !strcmp(path + length - ending, DELETED))
		return format_string("%.*s", (int)(length - ending), path);
	return copy_string(path);
}

static uint64_t ns_of(struct timespec time)
{
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

/* An inode can be rewritten or reused, even between a mapping and the reading of its record. */
static uint64_t version_mapped(const char *path, uint64_t inode, uint64_t mapped_ns)
{
	struct timespec now;
	struct stat status;
	uint64_t age;

	if (!inode || !mapped_ns || stat(path, &status) || status.st_ino != inode)
		return 0;
	clock_gettime(CLOCK_REALTIME, &now);
	/* A time in the future, from a file server's clock, wraps to a great age. */
	age = ns_of(now) - ns_of(status.st_mtim);
	return age < monotonic_ns() - mapped_ns ? OVERWRITTEN : ns_of(status.st_mtim);
}

struct module *code_module(struct code *code, const char *path, const struct build_id *id,
			   uint64_t inode, uint64_t mapped_ns)
{
	char *const clean = clean_path(path);
	const uint64_t written_ns = version_mapped(clean, inode, mapped_ns);
	const char *const name = intern(clean);
	struct module *module;
	struct slot *slot;

	for (uint32_t version = 0;; version++) {
		slot = table_get(&code->by_name, (uintptr_t)name, version);
		module = slot->pointer;
		if (!module)
			break;
		if (module->inode == inode && module->written_ns == written_ns &&
		    build_id_equal(&module->id, id)) {
			free(clean);
			return module;
		}
	}
	slot->pointer = module = allocate(1, sizeof(*module));
	*module = (struct module){ .path = clean,
				   .name = name,
				   .number = code->by_name.count,
				   .id = *id,
				   .inode = inode,
				   .written_ns = written_ns,
				   .fd = -1 };
	return module;
}

static bool is_version(const struct module *module, int fd)
{
	struct build_id id;

	if (!module->id.size)
		return module->opened.st_ino == module->inode &&
		       (!module->written_ns || module->written_ns == ns_of(module->opened.st_mtim));
	id = build_id_of(fd);
	return build_id_equal(&id, &module->id);
}

/* Frees @path, which may be NULL. */
static bool try_file(struct module *module, char *path)
{
	const int fd = path ? open_regular(path) : -1;

	free(path);
	if (fd < 0)
		return false;
	if (!fstat(fd, &module->opened) && is_version(module, fd)) {
		module->fd = fd;
		return true;
	}
	close(fd);
	return false;
}

/* The process may be in a container, and an upgrade may have deleted its files. */
void code_seek_file(struct code *code, struct module *module, pid_t pid, uint64_t address)
{
	if (module->sought || !is_file(module) || !code->options->resolve)
		return;
	module->sought = true;
	if (!try_file(module, copy_string(module->path)) &&
	    !try_file(module, format_string("/proc/%d/root%s", pid, module->path)) &&
	    !try_file(module, format_string("/proc/%d/exe", pid)))
		try_file(module, procfs_mapped_file(pid, address));
}

uint32_t code_location(struct code *code, struct module *module, uint64_t offset, uint64_t address,
		       pid_t pid)
{
	struct results *const results = code->results;
	struct slot *const slot = table_get(&code->by_place, offset, module ? module->number : 0);

	if (slot->number)
		return slot->number - 1;
	if (module)
		code_seek_file(code, module, pid, address);
	code->sites = grow(code->sites, results->nr_locations, sizeof(*code->sites));
	code->sites[results->nr_locations] = (struct site){ module, offset };
	*APPEND(results->locations, results->nr_locations) =
		(struct location){ .module = module ? module->name : NULL, .address = address };
	slot->number = results->nr_locations;
	return slot->number - 1;
}

static bool is_unchanged(const struct module *module)
{
	struct stat now;

	return !fstat(module->fd, &now) && now.st_size == module->opened.st_size &&
	       ns_of(now.st_mtim) == ns_of(module->opened.st_mtim);
}

static struct symbols *load_symbols(struct code *code, const struct module *module,
				    uint64_t address)
{
	if (!strcmp(module->path, KERNEL_MODULE))
		return symbols_of_kernel("/proc/kallsyms");
	/* Ours is the same as that of any 64-bit program. */
	if (!strcmp(module->path, "[vdso]") && address > UINT32_MAX)
		return symbols_of_vdso();
	if (is_file(module) && is_unchanged(module))
		return symbols_of_file(module->fd, module->path, code->options->debug_dir);
	if (is_file(module))
		results_remark(code->results,
			       "%s was deleted, replaced or unreadable, so its code has no names",
			       module->name);
	return symbols_of_file(-1, module->path, NULL);
}

void code_resolve(struct code *code)
{
	for (; code->nr_resolved < code->results->nr_locations; code->nr_resolved++) {
		struct location *const location = &code->results->locations[code->nr_resolved];
		const struct site *const site = &code->sites[code->nr_resolved];

		if (!site->module)
			continue;
		if (!site->module->symbols)
			site->module->symbols = load_symbols(code, site->module, location->address);
		symbols_describe(site->module->symbols, site->offset, code->options->source_lines,
				 location);
	}
}

void code_free(struct code *code)
{
	table_for_each(slot, &code->by_name) {
		struct module *const module = slot->pointer;

		symbols_free(module->symbols);
		if (module->fd >= 0)
			close(module->fd);
		free(module->path);
		free(module);
	}
	table_free(&code->by_name);
	table_free(&code->by_place);
	free(code->sites);
}
