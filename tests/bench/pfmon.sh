#!/bin/bash
# SPDX-License-Identifier: MIT
# pfmon's fixed costs beside perf's, in a guest with one CPU.  Fails if a limit is passed.
set -euo pipefail
. tests/bench/pfmon-common.sh

program=("$top/build/tests/pfmon/workload" plain 2000000)
events=instructions:u,cycles:u,branches:u

measure '' "${program[@]}"
alone=$cost
measure '^2[0-9]{6} instructions' pfmon -e "$events" "${program[@]}"
count=$((cost - alone)) count_memory=$memory
measure '[0-9] +instructions:u' perf stat -e "$events" "${program[@]}"
stat=$((cost - alone)) stat_memory=$memory
measure '^ +20 .* sixty<' pfmon -e instructions:u --long-smpl-periods=100000 --smpl-per-function \
	"${program[@]}"
profile=$((cost - alone)) profile_memory=$memory
measure '\(2[01] samples\)' perf record -e instructions:u -c 100000 "${program[@]}"
record=$((cost - alone)) record_memory=$memory
measure ' sixty\>' perf report --stdio -i perf.data

heading "pfmon beside $(perf version)"
row "count, million instructions" "$count" "$stat" 1e6 0.25
row "profile, million instructions" "$profile" $((record + cost)) 1e6 0.25
row "count, peak MiB" "$count_memory" "$stat_memory" 1024 0.5
row "profile, peak MiB" "$profile_memory" $((record_memory > memory ? record_memory : memory)) 1024 -
exit "$failed"
