#!/bin/sh
# SPDX-License-Identifier: MIT
# The libraries as a program's build meets them: pkg-config, the headers and the exported symbols.
set -u
. tests/tap.sh

library=build/lib/libpfm-glue.so.1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export PKG_CONFIG_PATH="$PWD/build/lib/pkgconfig" LD_LIBRARY_PATH="$PWD/build/lib"

declared=$(grep -hE '^[a-z]' build/include/pfm-glue/*.h | grep -v '^static' |
	grep -oE 'pf[gm]_[a-z_]+\(' | sed -E 's/\($/@@PFM_GLUE_1.0/; /^pfg_cause_text@/s/0$/1/
	/^pfg_(region|(is_)?socket)/s/0$/3/
	/^(pfg_view_needs_restart|pfg_why_no_counters|pfm_write_events)@/s/0$/2/' | sort)
exported=$(nm -D --defined-only "$library" | awk '$2 != "A" { print $3 }' | sort)
tap_is "it exports what the headers declare, with a version" "$exported" "$declared"
tap_like "its soname has the major version" "$(readelf -d "$library")" \
	'SONAME.*\[libpfm-glue\.so\.1\]'
tap_is "the archive defines no name outside pfg_ and pfm_" \
	"$(nm -g --defined-only build/lib/libpfm-glue.a | awk 'NF == 3 && $3 !~ /^pf[gm]_/')" ""

for header in build/include/pfm-glue/*.h; do
	tap_ok "${header##*/} stands alone in C99" \
		cc -std=c99 -pedantic -Wall -Wextra -Werror -Ibuild/include -fsyntax-only -xc "$header"
done

cat >"$work/program.c" <<'END'
#include <perfmon/pfmlib.h>
#include <pfm-glue.h>
int main(void)
{
	struct pfg_event event;
	return pfg_event_find("instructions", &event, NULL) || event.code != 0xc0;
}
END

# builds_and_runs COMPILER-AND-FLAGS PKG-CONFIG-FLAGS
builds_and_runs()
{
	# shellcheck disable=SC2046,SC2086
	$1 -Wall -Wextra -Werror "$work/program.c" -o "$work/program" \
		$(pkg-config $2 --cflags --libs libpfm-glue) && "$work/program"
}

tap_ok "a C program builds with pkg-config" builds_and_runs cc ""
tap_ok "a C++ program does" builds_and_runs "c++ -std=c++11 -xc++" ""
tap_ok "a static program does" builds_and_runs "cc -static" --static

exports()
{
	nm -D --defined-only "$1" | awk '{ print $3 }' | sort
}

# An application's library, with globals that are named like two of PAPI's internal ones.
cat >"$work/solver.c" <<'END'
int state = 7, verbosity = 3;
int settings(void)
{
	return 10 * state + verbosity;
}
END
cat >"$work/application.c" <<'END'
#include <stdio.h>
int settings(void);
int main(void)
{
	return printf("%d\n", settings()) < 0;
}
END
cc -shared -fPIC -o "$work/libsolver.so" "$work/solver.c"
cc -o "$work/application" "$work/application.c" "$work/libsolver.so"

debians=$(cc -print-file-name=libpapi.so.7.0)
exports "$debians" >"$work/debians"
tap_ok "Debian's libpapi is there to compare with" grep -qx PAPI_library_init "$work/debians"
for papi in build/lib/libpapi.so.7.0 build/papi/lib/libpapi.so.7.0; do
	exports $papi >"$work/ours"
	tap_is "$papi exports nothing that Debian's hides" \
		"$(comm -23 "$work/ours" "$work/debians")" ""
	tap_is "and all that Debian's does, but for the sde component's" \
		"$(comm -13 "$work/ours" "$work/debians" | grep -v '^papi_sde_')" ""
done
tap_is "a library that is loaded after libpapi keeps its own globals" \
	"$(LD_PRELOAD=build/lib/libpapi.so.7.0 "$work/application")" 73
tap_done
