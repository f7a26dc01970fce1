#!/bin/bash
# SPDX-License-Identifier: MIT
# A step of `make demo`, in the guest: pfmon counts and profiles a program with known shares.
set -eu

show()
{
	echo "\$ $*"
	"$@"
	echo
}

echo "== pfmon profiles three threads and a reloaded library, whose shares are 60, 30 and 10"
PATH=$PWD/build/tests/pfmon:$PATH
show pfmon -e instructions,branches workload shares
show pfmon -e instructions --long-smpl-periods=1M --smpl-per-function --smpl-show-top=3 \
	workload shares
