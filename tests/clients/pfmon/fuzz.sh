#!/bin/bash
# SPDX-License-Identifier: MIT
# libFuzzer on the options, the rings and saved results, from a fixed seed.
. tests/clients/pfmon/common.sh

fuzz()
{
	mkdir "$work/$1"
	cat >"$work/$1/seed"
	tap_ok "$1" "$programs/fuzz" -seed=1 -runs="$2" -max_len=4096 \
		-artifact_prefix="$programs/" "$work/$1"
}

tap_ok "the fuzzer builds" make pfmon-fuzzer
fuzz options 100000 < <(printf '%s' '-ea,b --long-smpl-periods=1e6,2M --smpl-periods-random=0xff:1' \
	' -t1.5 --system-wide --cpu-list=0,2-3')
fuzz samples 100000 < <(printf 's\x48\0\0\0%044d\0\0\2\0%020d' 0 0)
fuzz records 100000 < <(printf 'r\x0a\0\0\0\0\0\x58\0%080d\3\0\0\0\0\x20\x20\0%024d\7\0\0\0\0\0\x20\0%024d' 0 0 0)
fuzz results 50000 <tests/clients/pfmon/saved.json
tap_done
