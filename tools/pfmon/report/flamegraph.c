// SPDX-License-Identifier: MIT
/*
 * A flame graph as one SVG file.  It is complete without its script, which adds zoom and search.
 * Each frame is a nested <svg>, which clips its own label, so zooming only has to move frames.
 */
#include <inttypes.h>
#include <string.h>

#include "report/calltree.h"
#include "report/report.h"
#include "report/short_names.h"

#define WIDTH 1200
#define MARGIN 12
#define ROW 18
#define LINE 16
#define HEADING 58
#define NOTE_COLUMNS 160
#define TITLE_COLUMNS 90
/* Narrower frames, as a share of the whole, are left out. */
#define SMALLEST_SHARE 0.0001

static const char style[] = "text{font:12px 'DejaVu Sans',Verdana,sans-serif;fill:#1c1c1c}\n"
			    "#heading{font-size:17px;font-weight:bold}\n"
			    ".note{fill:#555}\n"
			    ".button{fill:#0b57d0;cursor:pointer;display:none}\n"
			    ".frame{cursor:pointer}\n"
			    ".frame rect{stroke:#fff;stroke-width:1}\n"
			    ".frame:hover rect{stroke:#000}\n"
			    ".frame.found rect{fill:#d98cf0}\n"
			    ".frame.caller{opacity:.55}\n"
			    ".frame.narrow text{display:none}\n";

static const char script[] =
	"const byId = id => document.getElementById(id);\n"
	"const width = byId('frames').width.baseVal.value;\n"
	"const frames = [...document.querySelectorAll('.frame')].map(node => ({\n"
	"  node, start: +node.dataset.start, size: +node.dataset.size, y: node.y.baseVal.value,\n"
	"  name: node.dataset.name || node.querySelector('text').textContent }));\n"
	"function zoom(to) {\n"
	"  for (const f of frames) {\n"
	"    const left = Math.max(f.start, to.start);\n"
	"    const size = Math.min(f.start + f.size, to.start + to.size) - left;\n"
	"    const pixels = Math.max(size, 0) / to.size * width;\n"
	"    f.node.setAttribute('x', (left - to.start) / to.size * width);\n"
	"    f.node.setAttribute('width', pixels);\n"
	"    f.node.classList.toggle('caller', f.y > to.y);\n"
	"    f.node.classList.toggle('narrow', pixels < 24);\n"
	"  }\n"
	"  byId('reset').style.display = to === frames[0] ? 'none' : 'inline';\n"
	"}\n"
	"function search(text) {\n"
	"  let end = 0, found = 0;\n"
	"  for (const f of frames) {\n"
	"    const hit = !!text && f.name.toLowerCase().includes(text.toLowerCase());\n"
	"    f.node.classList.toggle('found', hit);\n"
	"    if (hit && f.start >= end) { found += f.size; end = f.start + f.size; }\n"
	"  }\n"
	"  byId('search').textContent =\n"
	"    text ? `Search: ${(100 * found / frames[0].size).toFixed(2)}%` : 'Search';\n"
	"}\n"
	"for (const f of frames) {\n"
	"  f.node.onclick = () => zoom(f);\n"
	"  f.node.onmouseover = () =>\n"
	"    byId('detail').textContent = f.node.querySelector('title').textContent;\n"
	"}\n"
	"byId('reset').onclick = () => zoom(frames[0]);\n"
	"byId('search').onclick = () => search(prompt('Function name contains:'));\n"
	"byId('search').style.display = 'inline';\n"
	"byId('detail').textContent = 'Click a frame to zoom in.';\n";

struct graph {
	FILE *file;
	uint64_t samples;
	unsigned int depth;
	struct sampling samplings[2]; /* in a comparison */
	const struct results *sides; /* two, if it shows a change; otherwise NULL */
	const uint32_t *events;
};

static void put_xml(FILE *file, const char *text, size_t length)
{
	for (size_t i = 0; i < length && text[i]; i++) {
		if (strchr("<>&\"", text[i]))
			fprintf(file, "&#%d;", text[i]);
		else
			fputc(text[i], file);
	}
}

/* Bytes of @text that fit on a line, ending at a blank if possible and never inside a character. */
static size_t line_length(const char *text, size_t columns)
{
	const char *blank;

	if (strlen(text) <= columns)
		return strlen(text);
	blank = memrchr(text, ' ', columns);
	if (blank)
		return blank - text + 1;
	while ((text[columns] & 0xc0) == 0x80)
		columns--;
	return columns;
}

/* Returns the number of lines.  With no file, it only counts them. */
static unsigned int put_notes(FILE *file, const struct notes *notes, unsigned int top)
{
	unsigned int lines = 0;

	for (size_t i = 0; i < notes->count; i++) {
		for (const char *rest = notes->lines[i]; *rest; lines++) {
			const size_t length = line_length(rest, NOTE_COLUMNS);

			if (file) {
				fprintf(file, "<text class=\"note\" x=\"%d\" y=\"%u\">", MARGIN,
					top + lines * LINE);
				put_xml(file, rest, length);
				fputs("</text>\n", file);
			}
			rest += length;
		}
	}
	return lines;
}

static bool is_drawn(const struct graph *graph, const struct call *call)
{
	return call->total && call->total >= SMALLEST_SHARE * graph->samples;
}

static unsigned int depth_of(const struct graph *graph, const struct call *call)
{
	unsigned int deepest = 0;

	if (!is_drawn(graph, call))
		return 0;
	for (size_t i = 0; i < call->nr_callees; i++) {
		const unsigned int depth = depth_of(graph, call->callees[i]);

		deepest = depth > deepest ? depth : deepest;
	}
	return deepest + 1;
}

/* Warm for user code, blue for the kernel, grey for the rest; the shade follows the name. */
static void put_colour(FILE *file, const struct call *call, const char *name)
{
	uint32_t hash = 0;

	for (const char *next = name; *next; next++)
		hash = (hash + (unsigned char)*next) * 2654435761U;
	hash >>= 16;
	if (call->module && module_is_kernel(call->module))
		fprintf(file, "#%02x%02xf0", 130 + hash % 40, 185 + hash / 256 % 30);
	else if (!call->module || name[0] == '[')
		fputs("#d4d4d4", file);
	else
		fprintf(file, "#f8%02x%02x", 145 + hash % 75, 85 + hash / 256 % 35);
}

static struct estimate events_in(const struct graph *graph, const struct call *call, size_t side)
{
	return estimate_of_samples(call->sides[side], &graph->samplings[side]);
}

static bool has_changed(const struct graph *graph, const struct call *call)
{
	return judge_change(events_in(graph, call, 0), events_in(graph, call, 1)) == BEYOND_NOISE;
}

/* Red for more and blue for less, the deeper the greater the change. */
static void put_change_colour(const struct graph *graph, const struct call *call)
{
	const double before = events_in(graph, call, 0).mean,
		     after = events_in(graph, call, 1).mean;
	const double ratio = after > before ? before / after : after / before;
	const unsigned int pale = 120 + (unsigned int)(90 * ratio);

	if (has_changed(graph, call))
		fprintf(graph->file, after > before ? "#f8%02x%02x" : "#%02x%02xf8", pale, pale);
	else
		fputs("#d4d4d4", graph->file);
}

static void put_figures(const struct graph *graph, const struct call *call)
{
	double before, after;

	if (!graph->sides) {
		fprintf(graph->file, ": %" PRIu64 " samples, %.2f%% (%.2f%% itself)", call->total,
			percent(call->total, graph->samples), percent(call->self, graph->samples));
		return;
	}
	before = events_in(graph, call, 0).mean;
	after = events_in(graph, call, 1).mean;
	fprintf(graph->file, ": %.0f before, %.0f after", before, after);
	if (graph->samplings[0].is_short || graph->samplings[1].is_short)
		fputs(" (not judged, as samples are missing)", graph->file);
	else if (!has_changed(graph, call))
		fputs(" (within the noise)", graph->file);
	else if (before)
		fprintf(graph->file, " (%+.2f%%)", 100 * (after / before - 1));
}

static void put_frame(const struct graph *graph, const struct call *call, uint64_t start,
		      unsigned int level)
{
	const double scale = (double)(WIDTH - 2 * MARGIN) / graph->samples;
	const char *const name = call->name ? call->name : "all";
	FILE *const file = graph->file;
	const char *label;

	if (!is_drawn(graph, call))
		return;
	label = short_name(name, NAME_COLUMNS);
	fprintf(file,
		"<svg class=\"frame%s\" x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" "
		"data-start=\"%" PRIu64 "\" data-size=\"%" PRIu64 "\"",
		call->total * scale < 24 ? " narrow" : "", start * scale,
		(graph->depth - 1 - level) * ROW, call->total * scale, ROW, start, call->total);
	if (label != name) {
		fputs(" data-name=\"", file);
		put_xml(file, name, SIZE_MAX);
		fputc('"', file);
	}
	fputs("><title>", file);
	put_xml(file, name, SIZE_MAX);
	put_figures(graph, call);
	if (call->module) {
		fputs(call->inlined ? " inlined in " : " in ", file);
		put_xml(file, basename(call->module), SIZE_MAX);
	}
	fputs("</title><rect width=\"100%\" height=\"100%\" fill=\"", file);
	if (graph->sides)
		put_change_colour(graph, call);
	else
		put_colour(file, call, name);
	fputs("\"/><text x=\"4\" y=\"13\">", file);
	put_xml(file, label, SIZE_MAX);
	fputs("</text></svg>\n", file);

	for (size_t i = 0; i < call->nr_callees; i++) {
		put_frame(graph, call->callees[i], start, level + 1);
		start += call->callees[i]->total;
	}
}

static void put_sampling(FILE *file, const struct results *results, uint64_t samples)
{
	fprintf(file, "%" PRIu64 " samples, %" PRIu64 " lost", samples,
		results_loss(results, LOST_SAMPLES));
	if (results->nr_runs > 1)
		fprintf(file, ", in %zu runs", results->nr_runs);
	for (size_t i = 0; i < results->nr_events; i++) {
		if (!results->events[i].period)
			continue;
		fprintf(file, "; one every %" PRIu64 " ", results->events[i].period);
		put_xml(file, results->events[i].name, SIZE_MAX);
	}
}

static void put_heading(const struct graph *graph, const struct results *results)
{
	const char *const command = results->runs[0].command;
	const size_t length = line_length(command, TITLE_COLUMNS);
	FILE *const file = graph->file;

	fprintf(file, "<text id=\"heading\" x=\"%d\" y=\"26\">", MARGIN);
	put_xml(file, command, length);
	fprintf(file, "%s</text>\n<text class=\"note\" x=\"%d\" y=\"45\">",
		command[length] ? "..." : "", MARGIN);
	if (graph->sides) {
		put_xml(file, results->events[graph->events[1]].name, SIZE_MAX);
		fputs(": red is more than before, blue is less, and grey is within the noise.  Width is before plus after.",
		      file);
	} else {
		put_sampling(file, results, graph->samples);
	}
	fprintf(file,
		"</text>\n"
		"<text id=\"search\" class=\"button\" x=\"%d\" y=\"26\" text-anchor=\"end\">Search</text>\n"
		"<text id=\"reset\" class=\"button\" x=\"%d\" y=\"45\" text-anchor=\"end\">Zoom out</text>\n",
		WIDTH - MARGIN, WIDTH - MARGIN);
}

/* Frees @root. */
static void put_graph(struct graph graph, struct call *root, const struct results *results,
		      const struct notes *notes)
{
	FILE *const file = graph.file;
	unsigned int bottom, height;

	graph.samples = root->total;
	graph.depth = depth_of(&graph, root);
	bottom = HEADING + graph.depth * ROW + LINE + 4;
	height = bottom + put_notes(NULL, notes, 0) * LINE + MARGIN;

	fprintf(file,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
		"viewBox=\"0 0 %d %u\">\n<style>\n%s</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		WIDTH, height, WIDTH, height, style);
	put_heading(&graph, results);
	fprintf(file, "<svg id=\"frames\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%u\">\n", MARGIN,
		HEADING, WIDTH - 2 * MARGIN, graph.depth * ROW);
	if (graph.samples)
		put_frame(&graph, root, 0, 0);
	fprintf(file, "</svg>\n<text id=\"detail\" x=\"%d\" y=\"%u\">%s</text>\n", MARGIN, bottom,
		"Callers are below, and width is the share of the samples.");
	put_notes(file, notes, bottom + LINE);
	fprintf(file, "<script><![CDATA[\n%s]]></script>\n</svg>\n", script);
	calltree_free(root);
}

void flame_graph_write(FILE *file, const struct results *results)
{
	struct notes notes = {};

	notes_on_everything(&notes, results);
	put_graph((struct graph){ .file = file }, calltree_build(results), results, &notes);
	notes_free(&notes);
}

void flame_graph_write_change(FILE *file, const struct results sides[2], const uint32_t events[2],
			      const struct notes *notes)
{
	struct graph graph = { .file = file, .sides = sides, .events = events };

	for (size_t side = 0; side < ARRAY_SIZE(graph.samplings); side++)
		graph.samplings[side] = sampling_of(&sides[side], events[side]);
	put_graph(graph, calltree_compare(sides, events), &sides[1], notes);
}
