#!/bin/bash
# SPDX-License-Identifier: MIT
# make install and uninstall, of what is built already, on a machine that seems to have no packages.
. tests/packaging/common.sh

root="$work/a root"
mkdir -p "$work/stubs" "$root/opt/p/bin"
for program in apt-get sudo ldconfig; do
	printf '#!/bin/sh\necho %s >>%s/called\n' "$program" "$work" >"$work/stubs/$program"
done
echo '#!/bin/sh' >"$work/stubs/dpkg-query"
chmod +x "$work"/stubs/*
: >"$work/called"

run()
{
	(umask 077 && PATH=$work/stubs:$PATH LINUX_SRC=/nowhere QEMU_SRC=/nowhere \
		make DESTDIR="$root" PREFIX=/opt/p "$@")
}

# Or what is stale would be built under that umask.
must "the tools are built" make tools
before=$(listing "$root")
tap_run run install
tap_is "make install succeeds" "$status $stderr" "0 "
tap_like "it names the packages that it may need" "$stdout" "libpfm4-dev is not installed"
tap_is "it installs none, and with DESTDIR leaves the linker's cache alone" "$(<"$work/called")" ""
tap_is "the files are under DESTDIR and PREFIX, and readable whatever the umask" \
	"$(listing "$root" | grep -vE '^drwxr-xr-x|^-rw-r--r-- opt/p/(include/pfm-glue|share/man|share/pfmon/groups)/')" "\
-rwxr-xr-x opt/p/bin/pfdbg
-rwxr-xr-x opt/p/bin/pfmon
-rw-r--r-- opt/p/include/linux/perfmon.h
-rw-r--r-- opt/p/include/pfm-glue.h
-rw-r--r-- opt/p/lib/libpfm-glue.a
lrwxrwxrwx opt/p/lib/libpfm-glue.so libpfm-glue.so.1
lrwxrwxrwx opt/p/lib/libpfm-glue.so.1 libpfm-glue.so.1.3.0
-rw-r--r-- opt/p/lib/libpfm-glue.so.1.3.0
-rw-r--r-- opt/p/lib/pkgconfig/libpfm-glue.pc
-rw-r--r-- opt/p/lib/udev/rules.d/60-perfmon.rules
-rw-r--r-- opt/p/share/bash-completion/completions/pfmon
-rw-r--r-- opt/p/share/perfmon2/manifest"
tap_is "pfmon finds its groups of metrics" \
	"$("$root/opt/p/bin/pfmon" --show-metrics | grep -c "from $root/opt/p/share/pfmon/groups/")" 5
tap_is "man finds the pages" "$(cd "$root/opt/p/share/man" && ls man1/pfmon.1 man3/libpfm-glue.3)" \
	$'man1/pfmon.1\nman3/libpfm-glue.3'
tap_is "no file names DESTDIR" "$(grep -rlF "$root" "$root")" ""
tap_is "pkg-config names PREFIX" \
	"$(env -C "$root/opt/p/lib" PKG_CONFIG_PATH=pkgconfig pkg-config --cflags --libs libpfm-glue |
		xargs)" "-I/opt/p/include -L/opt/p/lib -lpfm-glue"
tap_ok "a program builds from the installed files" cc -I"$root/opt/p/include" -o "$work/count" \
	Documentation/examples/count.c -L"$root/opt/p/lib" -lpfm-glue

tap_ok "it installs again over itself, and with another LIBDIR" run install LIBDIR=/opt/lib64/
tap_is "pkg-config names that too" \
	"$(grep ^libdir "$root/opt/lib64/pkgconfig/libpfm-glue.pc")" libdir=/opt/lib64
tap_ok "make uninstall succeeds" run uninstall
tap_is "it leaves what was there before, and no more" "$(listing "$root")" "$before"
tap_like "a second one says that there is nothing" "$(run uninstall 2>&1)" \
	"nothing is installed under $root/opt/p"

run install >/dev/null
touch "$root/opt/p/include/mine.h"
run uninstall
tap_is "another's file stays, with its directory" "$(cd "$root/opt/p" && echo * ./*/*)" \
	"bin include ./include/mine.h"
tap_like "a relative PREFIX is refused" "$(run install PREFIX=p 2>&1)" \
	"PREFIX must be an absolute path"
tap_done
