#!/bin/bash
# SPDX-License-Identifier: MIT
# usage: compilers-test.sh [gcc|clang|lto|lto-whole]...
# User space, from nothing, with each compiler and with a distribution's flags.
. tests/packaging/common.sh

exports()
{
	nm -D --defined-only --with-symbol-versions "$1"/lib/{libpfm-glue.so.1,libpapi.so.7.0} |
		awk 'NF == 3 { print $3 }'
}

debian_flags()
{
	DEB_BUILD_MAINT_OPTIONS='hardening=+all optimize=+lto' dpkg-buildflags --get "$1"
}

# build NAME MARK VARIABLE=VALUE...: MARK is a regular expression for what the variables leave in
# a binary's record of its compiler.
build()
{
	local name=$1 mark=$2 out=$work/$1 user system kib file

	tap_run /usr/bin/time -o "$work/time" -f '%U %S %M' make B="$out" CACHE="$out/cache" \
		PAPI_SRC="${PAPI_SRC:-$CACHE/papi/upstream}" "${@:3}" tools libpapi
	tap_is "$name: the build succeeds with no warning" "$status $stderr" "0 "
	tap_is "$name: PAPI's has none about our code" \
		"$(grep -E '(components/perfmon|libpfm-glue)/.*warning' "$out/logs/papi-perfmon.log")" ""

	read -r user system kib < <(tail -n 1 "$work/time")
	tap_note "$name: $user s user, $system s system, largest process $((kib / 1024)) MiB"
	tap_ok "$name: it needs under 2 minutes of CPU time" test $((${user%.*} + ${system%.*})) -lt 120
	tap_ok "$name: two jobs need under 1 GiB" test $((2 * kib)) -lt $((1024 * 1024))

	for file in lib/libpfm-glue.so.1 lib/libpapi.so.7.0 bin/{pfmon,pfdbg,papi_avail}; do
		tap_like "$name: the variables reached $file" \
			"$(readelf -p .debug_str -p .comment "$out/$file" | grep -E 'GNU |clang')" "$mark"
	done
	quiet "$name: the exported symbols and versions are the same" \
		diff <(exports build) <(exports "$out")
	tap_is "$name: pfmon counts exactly" \
		"$(guest -- "$name/bin/pfmon" -e instructions ./exact)" "2000004 instructions"
}

hardened()
{
	build "$1" "GNU GIMPLE.*-fstack-protector-strong" CPPFLAGS="$(debian_flags CPPFLAGS)" \
		CFLAGS="$(debian_flags CFLAGS) ${2-}" LDFLAGS="$(debian_flags LDFLAGS) ${2-}"
}

new_machine build/rig/default/bzImage
[ $# -gt 0 ] || set -- gcc clang lto lto-whole
for name; do
	case $name in
	gcc) build gcc 'GNU C.* -O3' CC=gcc CFLAGS='-O3 -g' ;;
	clang) build clang 'clang version' CC=clang ;;
	lto) hardened lto ;;
	lto-whole) hardened lto-whole -flto-partition=none ;;
	*) tap_fail "there is no build named $name" ;;
	esac
done
tap_done
