# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
# What the measurements of pfmon beside perf share.  They go on in a directory in memory.
top=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit
failed=0

# measure_once REGEX COMMAND...: sets $cost and $memory.  The output, which stays in the file
# "log", must match, which shows that the tool did its job.
measure_once()
{
	local result

	# A random address layout would change the number of page tables that a fork copies.
	if ! result=$(setarch -R "$top/build/tests/bench/pfmon-cost" "${@:2}" 2>log) ||
		{ [ -n "$1" ] && ! grep -Eq "$1" log; }; then
		echo "unexpected result from: ${*:2}" | cat - log >&2
		exit 1
	fi
	read -r cost memory <<<"$result"
}

# The same from a second run, when all files are cached.
measure()
{
	measure_once "$@"
	measure_once "$@"
}

# heading WHAT
heading()
{
	printf '\n%-36s %8s %8s %7s %6s\n' "$1" ours perf ratio limit
}

# row NAME PFMON PERF DIVISOR LIMIT
row()
{
	awk -v name="$1" -v a="$2" -v b="$3" -v unit="$4" -v limit="$5" 'BEGIN {
		over = limit != "-" && (a <= 0 || a > limit * b)
		figure = unit == 1 ? "%8d" : "%8.1f"
		printf "%-36s " figure " " figure " %7.3f %6s%s\n", name, a / unit, b / unit, a / b,
			limit, over ? "  over the limit" : ""
		exit over
	}' || failed=1
}
