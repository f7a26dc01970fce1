#!/bin/bash
# SPDX-License-Identifier: MIT
# Which lines of kernel/ the selftests of `make check` run.  It lists the others in
# build/rig/coverage/missed.
set -euo pipefail
. tests/tap.sh

readonly GOAL=97 out=build/rig/coverage

# Each entry on the instrumented kernel.  Only root can read the counts.
make_suite()
{
	awk -v out="$out" '$1 ~ /check/ && $1 !~ /^#/ && $3 ~ /^vm/ && $3 !~ /:user/ {
		suite = FILENAME
		gsub(/.*\/|\.suite$/, "", suite)
		$2 = suite "-" $2
		$3 = $3 ":kernel=coverage"
		print $0 " && tests/rig/strength/save-counts " out
	}' tests/kernel/*.suite
}

# Prints "FILE:LINE COUNT" for each line of ours that has code, in each object of each boot.
line_counts()
{
	local boot data

	for boot in "$out"/boot.*; do
		find "$boot" -name '*.gcda' -printf '%P\n' | while read -r data; do
			cp "$out/${data%.gcda}.gcno" "$boot/${data%/*}"
			echo "$boot/$data"
		done
	done | xargs gcov --stdout --json-format | jq -r '.files[]
		| (.file | sub(".*/default/src/"; "")) as $file
		| select($file | test("perfmon|perf_event_owner"))
		| .lines[] | "\($file):\(.line_number) \(.count)"'
}

mk/step kernel-coverage tests/rig/strength/build-variant coverage \
	sed -i '1a GCOV_PROFILE := y' kernel/perfmon/Makefile arch/x86/perfmon/Makefile
make_suite >"$out/coverage.suite"
tap_ok "the selftests pass on the instrumented kernel" \
	tests/run --suite "$out/coverage.suite" --logs "$out/logs"

line_counts | awk '{ sum[$1] += $2 } END { for (line in sum) print line, (sum[line] > 0) }' |
	sort -V >"$out/lines"
sed -n 's/ 0$//p' "$out/lines" >"$out/missed"
all=$(wc -l <"$out/lines")
run=$((all - $(wc -l <"$out/missed")))
tap_ok "$run of $all lines ran: at least $GOAL%" test $((all && run * 100 >= all * GOAL)) = 1
tap_done
