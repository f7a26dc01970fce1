#!/bin/bash
# SPDX-License-Identifier: MIT
# usage: version.sh VERSION [TAG|NAME]...
# Builds another version of PAPI in a directory of its own.  Runs those of its own tests, or with
# none named installs it and runs ours.  PAPI_SRC_7_2 and the like name trees to use.
set -u
. tests/tap.sh

version=$1 source=PAPI_SRC_${1/./_}
out=$PWD/build/papi-$version
prefix=$out/root/lib/papi-perfmon
ours=("$out"/tests/papi/{counting,overflow,profil,names,hpcrun,presets,sockets})
unset MAKEFLAGS MFLAGS MAKELEVEL

build()
{
	mkdir -p "$out"
	flock "$out/lock" make B="$out" PAPI_VERSION="$version" PAPI_SRC="${!source-}" "$@" >&2
}

# guest VM-OPTION... -- COMMAND...
guest()
{
	tests/rig/vm --timeout 0 "$@" </dev/null
}

if [ $# -gt 1 ]; then
	build libpapi-tests || exit
	guest --cpu skylake -- tests/papi/papi-tests --library "$out/lib" \
		--programs "$out/papi-tests" "${@:2}"
	exit
fi

rm -rf "$out/root"
build "${ours[@]}" install-papi DESTDIR="$out" PREFIX=/root || exit
tap_like "the soname is that version's" "$(readelf -d "$prefix/lib/libpapi.so")" \
	"SONAME.*\[libpapi.so.$version\]"
for package in "$out/root/lib/pkgconfig/papi-perfmon.pc" "$prefix/lib/pkgconfig/papi-$version.pc"; do
	tap_like "${package##*/} has the version" "$(pkg-config --modversion "$package")" "^$version\."
done
tap_ok "a static program builds" cc -O1 -static -I"$prefix/include" -o "$out/static" \
	tests/papi/drop-in/stock.c -L"$prefix/lib" -lpapi -lpfm
tap_ok "and one in Fortran" gfortran -I"$prefix/include" -o "$out/fortran" \
	tests/papi/drop-in/fortran.F90 -L"$prefix/lib" -Wl,-rpath,"$prefix/lib" -lpapi
tap_ok "and one with sde" cc -I"$prefix/include" -o "$out/sde" \
	tests/papi/drop-in/sde.c -L"$prefix/lib" -Wl,-rpath,"$prefix/lib" -lpapi -lsde
for component in perfmon perf_event; do
	[ $component = perfmon ] || without=(--append initcall_blacklist=pfm_init)
	tap_is "they count through $component" \
		"$(guest --cpu skylake "${without[@]}" -- env -C "$out" -u LD_LIBRARY_PATH \
			sh -c './static; ./fortran; ./sde' 2>&1 | xargs)" \
		"$component counts 4 2 overflow 4 calls 4 profil 4 samples 4 multiplex 10 0 2 35 steps, 3 overflows"
done
tap_done || exit

# shellcheck disable=SC2016 # The guest's shell expands them.
run_all=(env LD_LIBRARY_PATH="$prefix/lib" sh -ec 'for test; do "$test"; done' sh)
guest --cpu skylake -- "${run_all[@]}" "${ours[@]:0:5}" &&
	guest --cpu spr --sockets 2 --energy-unit 28 -- "${run_all[@]}" "${ours[@]:5}"
