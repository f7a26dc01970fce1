# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What a new user does: clone, and once it is installed, build programs and run them.
. tests/packaging/common.sh

# Only what is committed gets there.
clone()
{
	must "git clone succeeds" git clone --quiet "file://$PWD" "$work/clone"
}

in_clone()
{
	env -C "$work/clone" XDG_CACHE_HOME="$work/cache" LINUX_SRC=/nowhere QEMU_SRC=/nowhere "$@"
}

# build_with PACKAGE EXAMPLE
build_with()
{
	# shellcheck disable=SC2046
	env -C "$work" cc -O2 -Wall -Werror -o "$2" "$2.c" $(pkg-config --cflags --libs "$1")
}

# as_user COMMAND...: in the guest, with the installed files on the search paths.
as_user()
{
	guest --user -- env PATH="$prefix/bin:/usr/bin" LD_LIBRARY_PATH="$libdir" "$@"
}

# try_installation PREFIX LIBDIR
try_installation()
{
	local prefix=$1 libdir=$2 papi=$1/lib/papi-perfmon
	local samples='^PAPI_BR_INS: 100[0-9]{5} events, 10 samples$'
	local -x PKG_CONFIG_PATH=$libdir/pkgconfig

	new_machine build/rig/default/bzImage
	cp Documentation/examples/{count,papi_example}.c "$work"
	quiet "a program builds with pkg-config" build_with libpfm-glue count
	tap_like "it counts a million branches" "$(as_user ./count)" '^ +100[0-9]{4} branches$'
	tap_is "pfmon counts exactly" "$(as_user pfmon -e instructions ./exact)" "2000004 instructions"

	quiet "a PAPI program builds with pkg-config" build_with papi-perfmon papi_example
	tap_like "it gets its samples" "$(as_user env LD_LIBRARY_PATH="${papi_path-}" ./papi_example)" \
		"$samples"
	tap_like "PAPI's utilities find our library" "$(as_user "$papi/bin/papi_component_avail")" \
		'^Name: +perfmon '
	cc -O2 -o "$work/stock" "$work/papi_example.c" -lpapi
	tap_like "Debian's PAPI stays the default" "$(LD_LIBRARY_PATH=$libdir ldd "$work/stock")" \
		'libpapi.so.7.0 => (/usr)?/lib/x86_64-linux-gnu/libpapi'
	tap_like "a program that was linked with that runs on ours" \
		"$(as_user env LD_LIBRARY_PATH="$papi/lib" ./stock)" "$samples"
}
