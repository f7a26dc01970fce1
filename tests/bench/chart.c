// SPDX-License-Identifier: MIT
/* A bar for each row and machine, as long as our cost over the peer's, in SVG. */
#include "results.h"

#define WIDTH 800
#define LEFT 250 /* where the bars start */
#define TOP 70
#define BOTTOM 30
#define UNIT 440 /* the length of a ratio of 1 */
#define BAR 6
#define GAP 9

static const char *colour(size_t machine)
{
	static const char *const colours[] = { "#0072b2", "#56b4e9", "#009e73", "#e69f00",
					       "#d55e00" };

	return colours[machine % ARRAY_SIZE(colours)];
}

static bool is_charted(const struct machine *machines, size_t row)
{
	/* The scale ends a little above 1. */
	return rows[row].section == TARGETS && rows[row].target <= 105 &&
	       result_is_whole(&machines->results[row]);
}

static void print_legend(const struct machine *machines, int count)
{
	int x = LEFT;

	printf("<text x='%d' y='22' font-size='15' font-weight='bold'>"
	       "perfmon's %s as a share of perf_event's</text>\n",
	       LEFT, machines->in_cycles ? "cycles" : "instructions");
	for (int i = 0; i < count; i++, x += 90)
		printf("<rect x='%d' y='36' width='12' height='12' fill='%s'/>"
		       "<text x='%d' y='46'>%s</text>\n",
		       x, colour(i), x + 17, machines[i].name);
	printf("<path d='M%d 34v16' stroke='#000' stroke-width='2'/>"
	       "<text x='%d' y='46'>target</text>\n",
	       x + 6, x + 17);
}

static void print_grid(int bottom)
{
	for (int percent = 0; percent <= 100; percent += 25) {
		const int x = LEFT + UNIT * percent / 100;

		printf("<path d='M%d %dV%d' stroke='%s'/>"
		       "<text x='%d' y='%d' text-anchor='middle'>%d%%</text>\n",
		       x, TOP - GAP, bottom, percent % 100 ? "#ddd" : "#777", x, bottom + 16,
		       percent);
	}
}

static void print_row(const struct machine *machines, int count, size_t row, int y)
{
	printf("<text x='%d' y='%d' text-anchor='end'>%s</text>\n", LEFT - 8,
	       y + BAR * count / 2 + 4, rows[row].title);
	for (int i = 0; i < count; i++)
		if (result_is_whole(&machines[i].results[row]))
			printf("<rect x='%d' y='%d' width='%.0f' height='%d' fill='%s'/>\n", LEFT,
			       y + BAR * i, UNIT * result_ratio(&machines[i].results[row]), BAR - 1,
			       colour(i));
	printf("<path d='M%d %dv%d' stroke='#000' stroke-width='2'/>\n",
	       LEFT + UNIT * rows[row].target / 100, y - 2, BAR * count + 3);
}

void chart_print(const struct machine *machines, size_t nr_machines)
{
	const int count = (int)nr_machines, step = BAR * count + GAP;
	int bottom = TOP, y = TOP;

	for (size_t row = 0; row < nr_rows; row++)
		bottom += is_charted(machines, row) ? step : 0;

	/* In two pieces, or licence scanners would take it for this file's. */
	puts("<!-- SPDX-"
	     "License-Identifier: MIT -->");
	printf("<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' "
	       "font-family='sans-serif' font-size='12'>\n"
	       "<rect width='100%%' height='100%%' fill='#fff'/>\n",
	       WIDTH, bottom + BOTTOM);
	print_legend(machines, count);
	print_grid(bottom);
	for (size_t row = 0; row < nr_rows; row++) {
		if (!is_charted(machines, row))
			continue;
		print_row(machines, count, row, y);
		y += step;
	}
	puts("</svg>");
}
