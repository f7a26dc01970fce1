#!/bin/sh
# SPDX-License-Identifier: MIT
# pfdbg's command line.  Nothing here reaches a switch, so it runs on any kernel.
. tests/tap.sh
pfdbg=build/bin/pfdbg

# refused MESSAGE ARGUMENT...
refused()
{
	message=$1
	shift
	tap_run "$pfdbg" "$@"
	tap_like "refuses $*" "$status $stdout$(echo "$stderr" | head -n 1)" "^2 .*$message"
}

for option in -h --help; do
	tap_like "$option" "$("$pfdbg" $option)" '^usage: pfdbg'
done
for option in -v -V --version; do
	tap_like "$option" "$("$pfdbg" $option)" '^pfdbg [0-9.]+$'
done
refused "unrecognized option '--bogus'" --bogus
refused "unexpected argument 'on'" on
refused "unexpected argument '2'" --why 1 2
refused 'takes no other option' --why --on
refused 'takes no other option' --why --selftest
refused 'takes no other option' --selftest -k
refused "unexpected argument '1'" --selftest 1
for pid in x 0 12x +3 99999999999999999999; do
	refused 'is not a process id' --why "$pid"
done
tap_is 'a failed write is an error' "$("$pfdbg" --help 2>&1 >/dev/full; echo $?)" \
	"pfdbg: cannot write the output: No space left on device
2"
tap_done
