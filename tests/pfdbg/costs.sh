# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# Checks of the table of costs in $stdout, a report of pfdbg --selftest.
stdout=

# cost ROW: its figures and the line below, with single spaces.
cost()
{
	echo "$stdout" | grep -A 1 "^$1  " | paste -s | cut -c 25- | tr -s ' \t' ' ' | cut -c 2-
}

# cost_is_missing ROW REGEX
cost_is_missing()
{
	tap_like "the cost of '$1' says what it lacks" "$(cost "$1")" "^$2"
}

costs_are_measured()
{
	tap_is 'five costs have both figures and their ratio' "$(echo "$stdout" |
		sed -n '/^cost  /,/^$/p' | cut -c 25- |
		awk '$1 + 0 > 1000 && $2 + 0 > 1000 && $3 == sprintf("%.2f", $1 / $2)' | wc -l)" 5
}

# cost_is ROW INSTRUCTIONS LEAST MOST: perf_event's cost, to a fifth, and the range of the ratio.
# An instruction takes 8 time-stamp cycles in the test machine.
cost_is()
{
	tap_like "'$1' costs what the benchmark finds" "$(cost "$1" |
		awk -v perf="$(($2 * 8))" -v least="$3" -v most="$4" '{
			near = $2 > 0.8 * perf && $2 < 1.2 * perf && $3 >= least && $3 <= most
			print near ? "near:" : "far:", $0
		}')" '^near:'
}

# The figures are those of "make bench", which Documentation/performance.rst shows.
costs_are_real()
{
	tap_like 'the costs are those of hardware events' "$stdout" '^Costs of hardware events'
	costs_are_measured
	cost_is 'read by system call' 1342 0.43 0.55
	cost_is 'start + stop' 6400 0.14 0.23
	cost_is 'the same after a pause' 6400 0.14 0.23
	cost_is 'overflow round trip' 8800 0.52 0.68
	# This one is a difference between two trips, each of which varies.
	cost_is 'task switch, counting' 3600 0.95 1.20
}
