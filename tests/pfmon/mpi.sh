#!/bin/bash
# SPDX-License-Identifier: MIT
# usage: mpi.sh mpich|openmpi [OPTION-OF-MPIRUN]...
# Four ranks, merged.  In the guest.
. tests/pfmon/common.sh

tap_ok "the job runs" "mpirun.$1" "${@:2}" -n 4 pfmon -e instructions --long-smpl-periods=100k \
	--format=json --outfile="$work/job.%h.%r.json" "$programs/ranks.$1"
tap_is "each rank has its file" "$(jq '.runs[0].rank' "$work/job.$(uname -n)".[0-3].json | xargs)" \
	"0 1 2 3"
tap_run pfmon --smpl-per-function --report "$work"/job.*.json
tap_note "$(head -n 14 <<<"$stdout")"
tap_is "the samples add up" "$(samples_in compute "$stdout")" 800
tap_like "the outlying rank is named" "$stdout" '^#( +[0-9]+){3} instructions, rank 2 on '
tap_like "the last rank is missed" "$(pfmon --report "$work"/job.*.[0-2].json)" '^# rank 3 is missing'
tap_done
