#!/bin/bash
# SPDX-License-Identifier: MIT
# Merging the profiles of 10,000 ranks, each with 300 stacks of up to 20 frames.
. tests/pfmon/common.sh

jq -c '.locations = [range(200) as $i | .locations[0] + {symbol: "f\($i)", file_address: "\(4096 + $i)"}] |
	.units = [.units[0] | .samples = [range(300) as $i | .samples[0] +
		{count: 2, stack: [$i % 200, $i % 7, range($i % 19)]}]] |
	.summary.samples = 600 | .runs[0] += {id: "RANK", rank: 77777}' \
	tests/pfmon/profile.json >"$work/template"
cd "$work" || exit
awk '{ split($0, part, /RANK|77777/)
	for (rank = 0; rank < 10000; rank++) {
		print part[1] rank part[2] rank part[3] >(name = rank ".json")
		close(name)
	} }' template

# within MEGABYTES ARGUMENT...: pfmon succeeds, and its memory never exceeds that.
within()
{
	tap_run /usr/bin/time -f '%M %U' -o usage pfmon "${@:2}"
	tap_note "KiB and seconds: $(<usage)"
	between "${*:2:3} takes at most $1 MB" "$((status ? -1 : $(cut -d' ' -f1 usage) * 1024 / 1000000))" 0 "$1"
}

within 200 --format=json --outfile=job --report ./*.json
within 200 --smpl-show-top=1 --report job
tap_like "which opens whole" "$stdout" '^# total samples: 6000000$'

awk '{ at = index($0, "\"samples\":[") + 10; print substr($0, 1, at) >"head"; print substr($0, at + 1) >"tail" }' 0.json
{ cat head && head -c 300M /dev/zero | tr '\0' ' ' && cat tail; } >wide
tap_is "a unit may be as large as the file" "$(pfmon --report wide)" "$(pfmon --report 0.json)"

SHELL=$BASH script -qec 'pfmon --outfile=/dev/null --report 1.json <(sleep 0.3; cat 2.json) 3.json' /dev/null >seen
tap_like "a terminal sees progress" "$(<seen)" 'merged 2 of 3 files'
tap_run pfmon --outfile=/dev/null --report 1.json <(sleep 0.3 && cat 2.json) 3.json
tap_is "and a log does not" "$stderr" ""
tap_done
