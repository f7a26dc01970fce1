#!/bin/bash
# SPDX-License-Identifier: MIT
# usage: host.sh [all]
# What make install-papi installs, beside Debian's packages: files, symbols, and programs that are
# built with either, on a kernel with perfmon and on one without.
. tests/packaging/common.sh

extent=${1-}
here=tests/papi/drop-in
prefix=$work/lib/papi-perfmon
debian=/usr/lib/x86_64-linux-gnu

# The names of the files on standard input, without what packaging changes in them.
names()
{
	sed -E 's|(/man/man./.*)\.[1-8](\.gz)?$|\1 page|; s|.*/||; s/^(lib.*\.so\.(7\.0|1))\.[.0-9]*$/\1/' | sort -u
}

debians_files()
{
	dpkg -L libpapi7.0 libpapi-dev libsde1 papi-tools | grep -v '^/usr/share/doc' |
		grep -E '^/usr/bin/|/[^/]*[a-zA-Z][^/]*\.[^/]+$'
}

# symbols NM-ARGUMENT...
symbols()
{
	nm --defined-only --extern-only "$@" | awk 'NF == 3 { print $3 }' | sort -u
}

# Those of Debian's archive, but for its component for AMD's GPUs.
debians_static_symbols()
{
	(cd "$work" && ar x $debian/libpapi.a linux-rocm-smi.o)
	comm -23 <(symbols $debian/libpapi.a) <(symbols "$work/linux-rocm-smi.o") | grep -v ^rsmi_
}

# build PROGRAM COMPILER ARGUMENT...
build()
{
	must "$1 builds" "$2" -o "$work/$1" "${@:3}"
}

# machine COMPONENT VM-OPTION...
machine()
{
	tap_run guest --throttle --watchdog "${@:2}" -- ./guest.sh "$1" "$prefix" "$extent"
	tap_is "with $1, the $(grep -c '^ok' <<<"$stdout") checks in the guest pass, and none fails" \
		"$status$(grep -v '^ok\|^1\.\.' <<<"$stdout")" 0
}

# summary WRITER DIRECTORY: without the counts.
summary()
{
	env -C "$work" "$1" --source="$2" --notation=raw |
		sed -E 's/("PAPI_[A-Z_]+": [0-9])[0-9]{6}/\1M/; s/: [0-9.e-]+(,?)$/: N\1/'
}

# As root, the installer would refresh this machine's linker cache.
mkdir "$work/stubs"
ln -s /bin/true "$work/stubs/ldconfig"
must "make install-papi succeeds" env PATH="$work/stubs:$PATH" make install-papi PREFIX="$work"

tap_like "Debian's packages are there to compare with" "$(debians_files)" '/papi_hl_output_writer$'
tap_is "we have each of their files" \
	"$(comm -23 <(debians_files | names) <(find "$prefix" | names))" ""
for header in $(debians_files | grep ^/usr/include/); do
	quiet "${header##*/} is the same" cmp "$header" "$prefix/include/${header##*/}"
done
for library in libpapi.so libsde.so; do
	quiet "$library has the same symbols" \
		diff <(symbols -D $debian/$library) <(symbols -D "$prefix/lib/$library")
done
quiet "libsde.a has the same symbols" diff <(symbols $debian/libsde.a) <(symbols "$prefix/lib/libsde.a")
tap_is "libpapi.a has all of Debian's, and no other that a program might have" \
	"$(comm -3 <(debians_static_symbols) <(symbols "$prefix/lib/libpapi.a") |
		grep -vE '^\s+(_perfmon_\w+|_sockets_vector)$')" ""

read -ra shared < <(PKG_CONFIG_PATH=$work/lib/pkgconfig pkg-config --cflags --libs papi-perfmon)
read -ra static < <(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs --static papi)
build stock cc -O1 $here/stock.c -lpapi
build static cc -O1 -static $here/stock.c "${static[@]}"
build fortran gfortran $here/fortran.F90 "${shared[@]}"
build sde cc $here/sde.c "${shared[@]}" -lsde
build sde-static cc -static $here/sde.c "${static[@]}" -lsde

new_machine build/rig/default/bzImage
cp tests/tap.sh $here/guest.sh "$work"
machine perfmon
machine perf_event --append initcall_blacklist=pfm_init

debians=$(summary /usr/bin/papi_hl_output_writer regions-perfmon-debians)
tap_like "Debian's writer sums up its output" "$debians" '"PAPI_TOT_INS": 2M'
tap_is "and ours does the same with ours" \
	"$(summary "$prefix/bin/papi_hl_output_writer.py" regions-perfmon-ours)" "$debians"

# Whether Debian's can count there depends on the machine.
debians=$("$work/stock" faults 2>&1)
tap_note "on this machine, Debian's gives: $debians"
tap_is "on this machine's own kernel, page faults are as with Debian's" \
	"$(LD_LIBRARY_PATH=$prefix/lib "$work/stock" faults 2>&1)" "$debians"
tap_done
