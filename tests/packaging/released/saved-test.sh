#!/bin/bash
# SPDX-License-Identifier: MIT
# What the release's pfmon saves on today's kernel, in each mode of modes.list, opens whole today.
# shellcheck source=tests/packaging/released/common.sh
. "$(dirname "$0")/common.sh"

# each_mode FUNCTION: calls it with the name, the command and the fact.
each_mode()
{
	local name command fact

	while read -r name command && read -r fact; do
		"$1" "$name" "$command" "$fact" </dev/null
	done < <(grep -v '^#' "$here/modes.list")
}

# views FILE: the reports that have a line for each count and sample.
views()
{
	pfmon --smpl-print-counts --source-lines --report "$1" | grep -v '^#'
	pfmon --smpl-per-function --aggregate-results --report "$1" | grep -v '^#'
	pfmon --format=folded --report "$1"
} 2>/dev/null

# The guest's part.
save()
{
	name=$1 PATH=$PWD:$PATH with release sh -c "$2" &>"$1.log"
	with release views "$1.json" >"$1.views"
}

# lacking SAVED <REPORT
lacking()
{
	jq -r --slurpfile saved "$1" -f "$here/lacking.jq" 2>&1
}

judge()
{
	tap_like "$1: the release saved what happened" \
		"$(jq "$3" "$1.json" 2>&1; cat "$1.log"; jq -c '.summary, .runs[].lost' "$1.json")" '^true$'
	tap_run with today pfmon --format=json --report "$1.json"
	tap_is "$1: today's report has every value" \
		"$status $(jq -r .format <<<"$stdout")$(lacking "$1.json" <<<"$stdout")" "0 pfmon"
	tap_is "$1: and as many notes" "$(jq '.summary.notes | length' <<<"$stdout")" \
		"$(jq '.summary.notes | length' "$1.json")"
	tap_is "$1: its lines are the release's" "$(with today views "$1.json")" \
		"$(grep '' "$1.views" || echo "some from the release")"
}

main()
{
	build_release
	enter_work
	ln -s "$release"/build/tests/pfmon/{exact,workload,libalpha.so} .
	# shellcheck disable=SC2016 # For the script.
	printf '#!/bin/sh\n%s\n' 'exec pfmon --format=json --outfile="$name.json" "$@"' >save
	chmod +x save
	in_guest --run
	each_mode judge

	tap_like "a lost sample would be noticed" \
		"$(jq '.units[0].samples[0].count -= 1' profile.json | lacking profile.json)" \
		'^units.0.samples.[0-9].count: [0-9]+ became'
	tap_done
}

if [ "${1-}" = --run ]; then
	each_mode save
else
	main
fi
