#!/bin/sh
# SPDX-License-Identifier: MIT
# Under a launcher that puts its own PAPI first in LD_LIBRARY_PATH, as hpcrun's does, only
# LD_PRELOAD loads ours.  PAPI_VERBOSE=1 shows which it was.
. tests/tap.sh

example=build/tests/papi/papi_example
ours=$PWD/build/lib/libpapi.so.7.0
result='^PAPI_TOT_CYC: [0-9]+ events, [0-9]+ samples'

cat >/tmp/launcher <<'END'
#!/bin/sh
LD_LIBRARY_PATH=/usr/lib/x86_64-linux-gnu:$LD_LIBRARY_PATH
LD_PRELOAD="libm.so.6 $LD_PRELOAD"
export LD_LIBRARY_PATH LD_PRELOAD
exec "$@"
END
chmod +x /tmp/launcher

announcements()
{
	echo "$stderr" | grep -c '^PAPI: perfmon:'
}

tap_run env PAPI_VERBOSE=1 LD_LIBRARY_PATH="$PWD/build/lib" /tmp/launcher $example
tap_like "with LD_LIBRARY_PATH the launcher's library runs" "$stdout" "$result"
tap_is 'and there is no line of ours' "$(announcements)" 0

tap_run env PAPI_VERBOSE=1 LD_LIBRARY_PATH= LD_PRELOAD="$ours" /tmp/launcher $example
tap_like 'with LD_PRELOAD the program runs' "$stdout" "$result"
tap_is 'and ours announces itself once' "$(announcements)" 1

tap_run $example
tap_is 'without PAPI_VERBOSE it is silent' "$status $stderr" '0 '
tap_done
