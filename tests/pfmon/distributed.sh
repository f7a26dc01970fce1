#!/bin/bash
# SPDX-License-Identifier: MIT
# shellcheck disable=SC2016
# Debian's own programs and OpenMP: chains are whole, and shares are perf's.  In the guest.
. tests/pfmon/common.sh

period=200003

# shares_agree NAME COMMAND...: for each module and named function with 5% on either side.  A share p of
# n samples has the variance p(1-p)/n, and the two may differ by four deviations.
shares_agree()
{
	local n

	perf record -q -o "$work/perf.data" -e instructions:u -c $period "${@:2}" >/dev/null
	perf script -i "$work/perf.data" -F ip,sym,dso | awk '{ print $NF; print $2 }' | tr -d '()' |
		grep -v '^\[unknown' | sort | uniq -c >"$work/theirs"
	{
		pfmon --by=module --format=csv --report "$work/saved" | awk -F, 'NR > 1 { print $2, $7 }'
		pfmon --aggr --smpl-per-function --report "$work/saved" |
			awk '!/^#/ && $5 !~ /^\[/ { sub(/<.*/, "", $5); print $1, $5 }'
	} >"$work/ours" 2>/dev/null
	n=$(jq .summary.samples "$work/saved")
	tap_run awk -v n="$n" '{ share[$2] += (FILENAME ~ /ours/ ? $1 : -$1) / n
			if ($1 / n > most[$2]) most[$2] = $1 / n }
		END { for (name in most) if ((p = most[name]) >= 0.05) {
			printf "%s %.1f%% %+.1f\n", name, 100 * p, 100 * share[name]
			bad += share[name] ^ 2 > 16 * 2 * (p * (1 - p) + 1 / n) / n; rows++ }
			exit bad || !rows }' "$work/ours" "$work/theirs"
	tap_note "$stdout"
	tap_is "$1: shares agree with perf's" "$status" 0
}

# examine NAME COMMAND...
examine()
{
	tap_run pfmon --profile -e instructions --long-smpl-periods=$period --no-cmd-output \
		--format=json --outfile="$work/saved" "${@:2}"
	tap_note "$(jq -r '.summary | "\(.samples) samples, \(.cut_chains) cut"' "$work/saved")" "$stderr"
	tap_is "$1: nothing is lost, and 99% of the chains are whole" "$status $(jq '
		([.units[].samples[] | select(.end == "whole").count] | add) as $whole |
		(.runs[0].lost | add) == 0 and .summary.samples > 200 and
		$whole >= 0.99 * .summary.samples' "$work/saved")" "0 true"
	shares_agree "$@"
}

cat /usr/share/common-licenses/* >"$work/text"
examine Lua lua5.4 Documentation/examples/words.lua "$work/text"
examine xz xz -1 -c "$work/text"
examine Python /usr/bin/python3 -I -c '
import collections, json, re, sys
words = collections.Counter(re.findall(r"\w+", open(sys.argv[1]).read().lower()))
print(json.dumps(words.most_common(3)))' "$work/text"
OMP_WAIT_POLICY=passive examine OpenMP "$programs/optimized" team 600
tap_done
