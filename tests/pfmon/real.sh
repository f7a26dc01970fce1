#!/bin/bash
# SPDX-License-Identifier: MIT
# Real programs: Debian's stripped xz, and a link with gcc -flto.  In the guest.
. tests/pfmon/common.sh

# Every period of the count has a sample, but for a part in each task.
accounted()
{
	tap_is "$1: nothing is lost or unmapped" "$(jq -c '[(.runs[0].lost | add),
		([.locations[] | select(.module == null)] | length)]' "$work/saved")" "[0,0]"
	tap_is "$1: the samples account for the count" "$(jq '.events[0].period as $period |
		.summary.samples == ([.units[].counts[0].raw / $period | floor] | add)' "$work/saved")" true
	tap_run pfmon --aggr --smpl-per-function --report "$work/saved"
	tap_note "$(head -n 12 <<<"$stdout")"
}

record=(pfmon -e instructions --long-smpl-periods=100k --follow-all --format=json
	--outfile="$work/saved")

cat tools/pfmon/{,*/}*.h >"$work/text"
tap_ok "xz runs" "${record[@]}" xz -k -T2 --block-size=16KiB "$work/text"
tap_ok "and its output is right" cmp <(xz -dc "$work/text.xz") "$work/text"
accounted xz
tap_like "xz: the time is in liblzma" "$(grep -vm1 '^#' <<<"$stdout")" '<[^>]*/liblzma\.so'

tap_ok "gcc -flto links" "${record[@]}" gcc -O1 -flto -o "$work/linked" "$programs/lto.o"
tap_ok "and its output runs" "$work/linked" plain 2
accounted gcc
tap_is "gcc: every stage is followed" \
	"$(jq -r '.units[].command | split(" ")[0] | split("/")[-1]' "$work/saved" |
		grep -xE 'as|collect2|ld|lto1|lto-wrapper' | LC_ALL=C sort -u | xargs)" \
	"as collect2 ld lto-wrapper lto1"
tap_like "gcc: C++ names are demangled" "$stdout" ' [a-z_]+::[a-z_]+\(.*</usr/lib/gcc/.*/lto1>$'
tap_done
