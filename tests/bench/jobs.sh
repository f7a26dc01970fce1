#!/bin/bash
# SPDX-License-Identifier: MIT
# usage: jobs.sh [openmp|mpi]...
# What measuring adds to a whole job, beside Debian's PAPI and perf, in a guest with two CPUs.
set -euo pipefail
. tests/bench/pfmon-common.sh

cp "$top"/build/tests/bench/job-* .
events=instructions:u,cycles:u,branches:u
export PAPI_EVENTS=PAPI_TOT_INS,PAPI_TOT_CYC,PAPI_BR_INS OMP_PROC_BIND=true OMP_WAIT_POLICY=passive
# perf stat knows no regions, and perf record is at its cheapest.
declare -A ours=(
	[PAPI]='./job-KIND-papi && cat papi_hl_output/*'
	[counts]="pfmon --regions -e $events ./job-KIND"
	[profile]='pfmon -e instructions:u --long-smpl-periods=1000000 --smpl-per-function ./job-KIND'
)
declare -A peer=(
	[PAPI]="LD_LIBRARY_PATH= ${ours[PAPI]}"
	[counts]="perf stat -o data.\$\$ -e $events ./job-KIND && cat data.\$\$"
	[profile]='perf record -o data.$$ -e instructions:u -c 1000000 --no-buildid --no-bpf-event \
		./job-KIND && perf report --stdio -i data.$$'
)
declare -A proof=(
	[PAPI]='"PAPI_TOT_INS": *"20[0-9]{5}"'
	[counts]='\<[12][0-9]{8} +instructions'
	[profile]=' solve\>'
)

# job REGEX SCRIPT: sets $least, the cost without the waits, and $longest, in the better of two
# runs.  The script runs once for an OpenMP job, and once for each rank.
job()
{
	local launcher=() waited workers gap

	[ "$kind" != mpi ] || launcher=(mpiexec.mpich -n 2 -bind-to hwthread)
	least='' longest=''
	for _ in 1 2; do
		rm -rf papi_hl_output* data.*
		measure_once "$1" "${launcher[@]}" sh -c "${2//KIND/$kind}"
		read -r workers waited gap < <(awk '$1 == "worker:" { n++; w += $2; g = $3 > g ? $3 : g }
			END { printf "%d %.0f %.0f\n", n, w, g }' log)
		((workers == 2)) || { echo "$workers workers have reported: $2" >&2 && exit 1; }
		((least = least && least < cost - waited ? least : cost - waited))
		((longest = longest && longest < gap ? longest : gap))
	done
}

heading "a whole job, beside perf_event"
[ $# -gt 0 ] || set -- openmp mpi
for kind; do
	job '' ./job-KIND
	alone=$least
	printf '%-36s %8.1f\n' "$kind alone: million instructions" "${alone}e-6" \
		"  longest interruption, thousands" "${longest}e-3"
	for way in PAPI counts profile; do
		job "${proof[$way]}" "${ours[$way]}"
		added=$((least - alone)) our_longest=$longest
		job "${proof[$way]}" "${peer[$way]}"
		row "$kind, $way: added, millions" "$added" $((least - alone)) 1e6 1
		row "  longest interruption, thousands" "$our_longest" "$longest" 1e3 -
	done
done
exit "$failed"
