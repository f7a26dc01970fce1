# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What the scripts that build PAPI share.
#
# Each version has a directory in the cache, where upstream/ is PAPI as it came.  Every build has a
# copy of its own, named by a hash of all that went into it, so no clone is handed another's code.

top=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
origin=${PAPI_SRC:+$(realpath "$PAPI_SRC")}
origin=${origin:-debian}
version=$("$top/mk/papi-version")
core_patches=("$top"/patches/papi/*-core-*.patch)
test_list=$top/tests/papi/upstream.list
readonly SONAME=libpapi.so.$version

# Our make's variables and job server are not for PAPI's.
unset MAKEFLAGS MFLAGS MAKELEVEL AR CC CFLAGS CPPFLAGS LDFLAGS PAPI_VERSION

# Whether file $1 exists and holds the text $2.
holds() {
	[ -f "$1" ] && [ "$(<"$1")" = "$2" ]
}

# hash_inputs TEXT FILE...: a name for a build from these and the common inputs.
hash_inputs() {
	{
		echo "$origin $1"
		cat "$0" "$top"/mk/papi{.sh,-library.make} "${core_patches[@]}" "${@:2}"
	} | sha256sum | cut -c1-16
}

# Takes the cache's lock, goes there, and fetches the source if need be.
enter_cache() {
	local cache=${CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/perfmon2}/papi
	local -A debian=([7.0]='--release bookworm' [7.1]='--release trixie'
		[7.2]='--original --release forky')

	[ "$version" = 7.0 ] || cache+=-$version
	mkdir -p "$cache"
	cd "$cache" || exit
	exec 9>lock
	flock 9
	find . -maxdepth 1 -name 'tree-*' -mtime +7 -exec rm -rf {} +
	holds origin "$origin" && return

	rm -rf origin upstream
	if [ "$origin" = debian ]; then
		# shellcheck disable=SC2086
		"$top/mk/step" papi-source "$top/mk/debian-source" ${debian[$version]} papi upstream ||
			{ echo "${0##*/}: set PAPI_SRC to an unpacked PAPI $version" >&2 && exit 1; }
	else
		cp -a "$origin" upstream
	fi
	PAPI_SRC=$PWD/upstream PAPI_VERSION=$version "$top/mk/papi-version" >/dev/null
	echo "$origin" >origin
}

# apply_patches FILE...: in a tree's directory.  7.2 indents some files anew.
apply_patches() {
	local patch

	for patch; do
		patch -p2 --force --ignore-whitespace --no-backup-if-mismatch <"$patch"
	done
}

# new_tree NAME: make a tree with the core patches, and go there.
new_tree() {
	rm -rf "$1"
	cp -a upstream/src "$1"
	cd "$1" || exit
	apply_patches "${core_patches[@]}"
}

# make_tree ARGUMENT...
make_tree() {
	make -j "$(nproc)" -f Makefile -f "$top/mk/papi-library.make" "$@"
}

# replace FILE PATH: by a rename, because a guest may be running on the old file.
replace() {
	mkdir -p "${2%/*}"
	cp "$1" "$2.new"
	mv "$2.new" "$2"
}

# link_library DIR [VARIABLE=VALUE]...: build the tree as it stands into DIR.
link_library() {
	make_tree "${@:2}" pic/libpapi.so
	replace pic/libpapi.so "$1/$SONAME"
	rm pic/libpapi.so
	ln -sf "$SONAME" "$1/libpapi.so"
}

# make_programs LIBDIR DIR DESTINATION NAME...: they find libpapi through LD_LIBRARY_PATH alone.
make_programs() {
	make -j "$(nproc)" -C "$2" CFLAGS=-O1 LDFLAGS= PAPILIB="$1/$SONAME" "${@:4}"
	(cd "$2" && install -D -t "$3" "${@:4}")
}

# make_tests LIBDIR PREFIX: those of PAPI's own that we run.
make_tests() {
	local directory names

	make -C testlib CFLAGS=-O1 F77= ENABLE_FORTRAN=
	make -C validation_tests CFLAGS=-O1 {flops,instructions}_testcode.o busy_work.o
	for directory in ctests validation_tests; do
		mapfile -t names < <(sed -n "s|^$directory/\(\S*\).*|\1|p" "$test_list")
		make_programs "$1" "$directory" "$2/$directory" "${names[@]}"
	done
}
