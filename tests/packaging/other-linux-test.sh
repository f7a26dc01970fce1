#!/bin/bash
# SPDX-License-Identifier: MIT
# usage: other-linux-test.sh DEBIAN-RELEASE PACKAGE-VERSION
# On another Linux the series applies and builds, and the selftests and PAPI's sampling pass.
# The kernel stays, for tests/run --kernel linux-VERSION.
name=linux-${2%%-*}
export CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/perfmon2/$name
export LINUX_SRC=$CACHE/source
. tests/packaging/patched-tree.sh

mapfile -t entries < <(basename -s .suite tests/kernel/*.suite)
entries+=(papi/server/sampling pfmon/whole)

[ -d "$LINUX_SRC" ] || must "Debian has $name" mk/debian-source --release "$1" "linux=$2" "$LINUX_SRC"
must "it builds" env B="$CACHE" mk/build-kernel default --now
ln -sfn "$CACHE/rig/default" "build/rig/$name"
tap_is "and boots" "$(tests/rig/vm --kernel "$name" -- uname -r </dev/null)" "${name#linux-}"

patched_tree Debian
quiet "the series gives what was built" differences_from_rig

while read -r verdict entry rest; do
	case $verdict in
	ok | SKIP | FAIL) tap_is "$entry: $rest" "$verdict" ok ;;
	*) tap_note "$verdict $entry $rest" ;;
	esac
done < <(tests/run --kernel "$name" --logs "build/logs/$name" "^($(IFS='|' && echo "${entries[*]}"))(/|$)" ||
	echo FAIL tests/run "status $?")
tap_done
