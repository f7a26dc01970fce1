# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What the scripts that build PAPI share.
#
# In the cache, upstream/ is PAPI as it came.  Every build has a copy of its own, named by a hash of
# all that went into it, so no clone is handed another's code.

top=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
origin=${PAPI_SRC:+$(realpath "$PAPI_SRC")}
origin=${origin:-debian}
core_patches=("$top"/patches/papi/*-core-*.patch)
readonly SONAME=libpapi.so.7.0

# Our make's variables and job server are not for PAPI's.
unset MAKEFLAGS MFLAGS MAKELEVEL AR CC CFLAGS CPPFLAGS LDFLAGS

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

	mkdir -p "$cache"
	cd "$cache" || exit
	exec 9>lock
	flock 9
	find . -maxdepth 1 -name 'tree-*' -mtime +7 -exec rm -rf {} +
	holds origin "$origin" && return

	rm -rf origin upstream
	if [ "$origin" = debian ]; then
		"$top/mk/step" papi-source "$top/mk/debian-source" papi upstream
	else
		cp -a "$origin" upstream
	fi
	if ! grep -qs '^#define PAPI_VERSION\s.*(7,0,' upstream/src/papi.h; then
		echo "${0##*/}: the source from $origin is not PAPI 7.0; set PAPI_SRC" >&2
		exit 1
	fi
	echo "$origin" >origin
}

# apply_patches FILE...: in a tree's directory.
apply_patches() {
	local patch

	for patch; do
		patch -p2 --force --no-backup-if-mismatch <"$patch"
	done
}

# new_tree NAME: make a tree with the core patches, and go there.
new_tree() {
	rm -rf "$1"
	cp -a upstream/src "$1"
	cd "$1" || exit
	apply_patches "${core_patches[@]}"
}

configure_tree() {
	./configure --with-static-lib=no --with-libsde=no "$@"
}

# link_library DIR [VARIABLE=VALUE]...: build the tree as it stands into DIR.
link_library() {
	make -j "$(nproc)" -f Makefile -f "$top/mk/papi-library.make" "${@:2}" pic/libpapi.so
	mkdir -p "$1"
	# A rename, because a guest may be running on the old file.
	cp pic/libpapi.so "$1/$SONAME.new"
	rm pic/libpapi.so
	mv "$1/$SONAME.new" "$1/$SONAME"
	ln -sf "$SONAME" "$1/libpapi.so"
}
