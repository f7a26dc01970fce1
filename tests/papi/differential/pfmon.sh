#!/bin/bash
# SPDX-License-Identifier: MIT
# usage: pfmon.sh FIRST-SEED [LAST-SEED]
# pfmon with no flag, beside perf stat, on random trees of threads and processes.  In the guest.
. tests/tap.sh

tree=$PWD/build/tests/papi/differential/tree
model=skylake
grep -q AuthenticAMD /proc/cpuinfo && model=zen

# Each exec reads the whole environment, which would be counted.
plainly()
{
	env -i PATH="$PWD/build/bin:/usr/bin" LD_LIBRARY_PATH="$PWD/build/lib" "$@"
}

# within VALUE LEAST MOST
within()
{
	[[ $1 =~ ^[0-9]+$ ]] && (($1 >= $2 && $1 <= $3))
}

for ((seed = $1; seed <= ${2:-$1}; seed++)); do
	shape=$("$tree" show "$seed")
	known=${shape##*$'\n'}
	command=("$tree" run "$seed")
	[[ $shape != 'sh -c'* ]] || command=(sh -c "${command[*]@Q}; exit")

	# The default event is cycles, and the emulator runs an instruction in each.
	ours=$(plainly pfmon "${command[@]}" 2>&1) || ours+=" (status $?)"
	perfs=$(plainly perf stat -x' ' -e cycles:u "${command[@]}" 2>&1) ||
		perfs="status $?: $perfs"
	read -r count _ <<<"$ours"
	read -r peer _ <<<"$perfs"

	if [[ $ours =~ ^\ *[0-9]+\ [^[:space:]]+$ ]] &&
		within "$peer" "$known" $((known + known / 100)) &&
		within "$count" "$known" $((known + known / 100)) &&
		within "$count" $((peer - peer / 100)) $((peer + peer / 100)); then
		tap_pass "seed $seed: known $known, pfmon $count, perf $peer"
	else
		tap_fail "seed $seed" "${command[*]}" "${shape%$'\n'*}" "known: $known" \
			"pfmon: $ours" "perf: $perfs" \
			"again: tests/papi/differential/again $model pfmon $seed"
	fi
done
tap_done
