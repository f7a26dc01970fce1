// SPDX-License-Identifier: MIT
#include "symbols/code.h"

#include <string.h>
#include <time.h>

/* Of the samples.  A module with fewer is not worth a note, or the C library's lines. */
#define NOTABLE_PERCENT 1.0

struct site {
	struct module *module;
	uint64_t offset;
	uint64_t samples;
	struct rule *rule; /* NULL until it is needed */
};

void code_init(struct code *code, struct results *results, const struct options *options)
{
	*code = (struct code){ .results = results, .options = options };
	code->kernel = code_module(code, &(struct origin){ .path = KERNEL_MODULE });
	if (!options->attach && !options->system_wide)
		code->began = time(NULL) - 1;
}

void code_free(struct code *code)
{
	table_for_each(slot, &code->by_name) {
		module_free(slot->pointer);
		free(slot->pointer);
	}
	for (size_t i = 0; i < code->by_place.count; i++)
		free(code->sites[i].rule);
	table_free(&code->by_name);
	table_free(&code->by_place);
	roots_free(&code->roots);
	free(code->sites);
}

struct module *code_module(struct code *code, const struct origin *origin)
{
	struct module wanted, *module;
	struct slot *slot;

	module_init(&wanted, origin);
	for (uint32_t version = 0;; version++) {
		slot = table_get(&code->by_name, (uintptr_t)wanted.name + wanted.inode, version);
		module = slot->pointer;
		if (!module)
			break;
		if (module_is_same(module, &wanted)) {
			module_free(&wanted);
			return module;
		}
	}
	slot->pointer = module = allocate(1, sizeof(*module));
	*module = wanted;
	module->number = code->by_name.count;
	return module;
}

uint32_t code_location(struct code *code, struct module *module, uint64_t offset, uint64_t address,
		       pid_t pid)
{
	struct results *const results = code->results;
	struct slot *const slot = table_get(&code->by_place, offset, module ? module->number : 0);

	if (slot->number)
		return slot->number - 1;
	if (module)
		module_seek(module, &code->roots, code->options, pid, address);
	code->sites = grow(code->sites, results->nr_locations, sizeof(*code->sites));
	code->sites[results->nr_locations] = (struct site){ .module = module, .offset = offset };
	*APPEND(results->locations, results->nr_locations) =
		(struct location){ .module = module ? module->name : NULL, .address = address };
	slot->number = results->nr_locations;
	return slot->number - 1;
}

void code_count_sample(struct code *code, uint32_t location)
{
	code->sites[location].samples++;
	code->samples++;
}

const struct rule *code_rule(struct code *code, uint32_t location)
{
	struct site *const site = &code->sites[location];
	struct image *image = NULL;

	if (site->rule)
		return site->rule;
	if (site->module)
		image = module_image(site->module, code->options);
	site->rule = rule_at(image, site->offset);
	return site->rule;
}

void code_note_guess(struct code *code, uint32_t location)
{
	struct module *const module = code->sites[location].module;

	if (module)
		module->guessed = true;
}

static void add_lines(struct code *code, struct module *module, struct location *location)
{
	if (!location->file_address || module->spoiled)
		return;
	if (!module->lines_tried)
		module->lines = lines_open(module->image);
	module->lines_tried = true;
	if (module->lines)
		lines_describe(module->lines, code->results, location);
}

static void add_name(const struct site *site, struct location *location)
{
	const struct module *const module = site->module;

	if (!module->symbols || module->spoiled)
		return;
	if (!module->image)
		symbols_describe(module->symbols, location->address, location);
	else if (image_address(module->image, site->offset, &location->file_address))
		symbols_describe(module->symbols, location->file_address, location);
}

/* A list of generated code grows, so each pass looks at it again, but only once. */
static void load_once(struct code *code, struct table *loaded, uint32_t index)
{
	struct module *const module = code->sites[index].module;

	if (!table_get(loaded, module->number, 0)->number++)
		module_load_symbols(module, code->options, code->began);
}

void code_resolve(struct code *code)
{
	struct table loaded = {};

	for (; code->nr_resolved < code->results->nr_locations; code->nr_resolved++) {
		struct location *const location = &code->results->locations[code->nr_resolved];
		const struct site *const site = &code->sites[code->nr_resolved];

		if (!site->module)
			continue;
		load_once(code, &loaded, code->nr_resolved);
		add_name(site, location);
		if (code->options->source_lines)
			add_lines(code, site->module, location);
	}
	table_free(&loaded);
}

static bool is_notable(const struct code *code, uint64_t samples)
{
	return percent(samples, code->samples) >= NOTABLE_PERCENT;
}

/* Every chain passes through the C library, whose debug file takes longer than all else to read. */
static bool wants_lines(const struct code *code, const struct module *module)
{
	const char *const name = basename(module->path);

	if (strncmp(name, "libc.so", 7) != 0 && strncmp(name, "ld-linux", 8) != 0)
		return true;
	return options_show_lines(code->options) && is_notable(code, module->samples);
}

static void explain(struct code *code, const struct module *module)
{
	char *const excuse = is_notable(code, module->unnamed) || module->spoiled ?
				     module_excuse(module) :
				     NULL;

	if (excuse)
		results_remark(code->results, "%s", excuse);
	else if (options_show_lines(code->options) && module->kind == OF_FILE &&
		 module->lines_tried && !module->lines && is_notable(code, module->samples))
		results_remark(code->results,
			       "%s has no source lines: it lacks debug information, which -g adds",
			       module->name);
	free(excuse);
	if (module->guessed)
		results_remark(
			code->results,
			"%s has code without unwind tables; where that sets up no frame pointer, a caller is skipped",
			module->name);
}

void code_finish(struct code *code)
{
	struct location *const locations = code->results->locations;
	const size_t count = code->results->nr_locations;
	struct table loaded = {}, explained = {};
	size_t named_before;

	table_for_each(slot, &code->by_name)
		if (module_allow_servers(slot->pointer))
			code->nr_resolved = 0;
	named_before = code->nr_resolved;
	code_resolve(code);
	for (size_t i = 0; i < count; i++) {
		struct module *const module = code->sites[i].module;

		if (!module)
			continue;
		if (i < named_before && module->map_path) {
			load_once(code, &loaded, i);
			add_name(&code->sites[i], &locations[i]);
		}
		module->samples += code->sites[i].samples;
		module->unnamed += locations[i].symbol ? 0 : code->sites[i].samples;
	}
	for (size_t i = 0; options_keep_lines(code->options) && i < count; i++) {
		struct module *const module = code->sites[i].module;

		if (module && !code->options->source_lines && wants_lines(code, module))
			add_lines(code, module, &locations[i]);
	}
	for (size_t i = 0; i < count; i++) {
		const struct module *const module = code->sites[i].module;

		if (module && !table_get(&explained, module->number, 0)->number++)
			explain(code, module);
	}
	table_free(&loaded);
	table_free(&explained);
}
