#!/bin/bash
# SPDX-License-Identifier: MIT
# shellcheck disable=SC2016
# Names for code that is not plainly in a file of ours.  In the guest, as root.
. tests/pfmon/common.sh

app=$programs/optimized
hot_line=optimized.c:$(grep -n 'the hot line' tests/pfmon/optimized.c | cut -d: -f1)

profile()
{
	tap_run pfmon -e instructions --long-smpl-periods=100k "$@"
}

# has NAME FUNCTION ARGUMENT...: the 20 samples of the work go to that function.
has()
{
	profile --smpl-per-function "${@:3}"
	between "$1" "$(samples_in "$2" "$stdout")" 19 21
}

# attach_to PID OPTION...: once the target has written to $work/ready.
attach_to()
{
	await test -s "$work/ready"
	profile --attach-task="$1" -t 0.1 "${@:2}"
	kill -KILL "$1"
	wait "$1" 2>/dev/null
	rm "$work/ready"
}

has "MiniDebugInfo" leaf "$app-mini" callers 20
for kind in zstd apart; do
	profile --by=line "$app-$kind" inlining 20
	tap_like "lines from zstd sections: $kind" "$stdout" " (19|20|21)  .*$hot_line +spin \(inlined\)$"
done
cp "$app-apart" "$work/bare"
profile --profile "$work/bare" callers 20
tap_like "a stripped file is named, with its build id" "$stdout" \
	"^# $work/bare is stripped, and no debug file was found for it by its build id [0-9a-f]{40};"
tap_is "and its chains are whole" "$(grep -c 'cut short' <<<"$stdout")" 0
mkfifo "$work/${app##*/}-apart.debug"
mkdir "$work/.debug"
cp "$app-apart.debug" "$work/.debug"
has "a FIFO in place of a debug file is passed over" leaf "$work/bare" callers 20
objcopy --strip-debug "$app" "$work/plain"
profile --by=line "$work/plain" callers 20
tap_like "so is one without lines" "$stdout" "^# $work/plain has no source lines"
objcopy --dump-section .debug_line_str="$work/strings" "$app" "$work/damaged"
truncate -s -1 "$work/strings"
objcopy --update-section .debug_line_str="$work/strings" "$work/damaged"
profile --by=line "$work/damaged" callers 20
tap_like "or with strings that do not end" "$stdout" "^# $work/damaged has no source lines"

# overwrite OFFSET: in libalpha.so, with standard input.
overwrite()
{
	dd of="$work/libalpha.so" bs=1 seek="$1" conv=notrunc status=none
}

# Without e_shoff and e_shnum, the names come from the dynamic segment.  The function's is the last.
cp "$programs"/lib{alpha,gamma}.so "$work"
head -c 8 /dev/zero | overwrite 40
head -c 4 /dev/zero | overwrite 60
profile --smpl-per-function "$programs/workload" shares 0 "$work"
between "a library without sections" "$(samples_in alpha "$stdout")" 99 101
read -r dynamic entry size < <(readelf -d "$work/libalpha.so" |
	awk '/^Dynamic/ { at = $5 } /STRSZ/ { print at, entries, $3 } /^ 0x/ { entries++ }')
printf %b "$(printf '\\x%x' $((size - 1)))" | overwrite $((dynamic + 16 * entry + 8))
profile --smpl-per-function "$programs/workload" shares 0 "$work"
tap_like "if that name does not end, the samples stay" "$stdout" '^ +(99|100|101) .*libalpha.so'
tap_is "and go without it" "$(grep -c ' alpha' <<<"$stdout")" 0

profile --format=folded "$app" generated 20 'Lapp/Main;::run hot'
tap_like "generated code, and its callers" "$stdout" ';main;generated;.*Lapp/Main:::run hot (19|20|21)$'
tap_like "which are a guess" "$stderr" '\[anonymous\] has code without unwind tables'
profile --profile sh -c 'truncate -s 1T /tmp/perf-$$.map; exec "$0" generated 20' "$app"
tap_like "a huge list is refused" "$stdout" '^# .* is larger than 1 GiB'
profile --profile "$app" generated 20
tap_like "without a list, a note" "$stdout" '^# \[anonymous\] is generated code, .* was not written'
profile --profile sh -c 'echo "0 7fffffffffff stale" >/tmp/perf-$$.map; touch -d yesterday /tmp/perf-$$.map
	exec "$0" generated 20' "$app"
tap_like "an earlier process's list is ignored" "$stdout" '^# .* is older than the run'
has "generated code in a container" compiled unshare --pid --fork --mount sh -c \
	'mount -t tmpfs tmp /tmp; "$0" generated 20 compiled; sleep 0.3' "$app"

has "text that was moved to memory" moved_loop "$app" moved 20
"$app" moved 100000 aloud >"$work/ready" &
attach_to $! --smpl-per-function
tap_like "even before pfmon came" "$stdout" '^ +[0-9]+ 100.00% .* moved_loop<'
sh -c 'echo "0 7fffffffffff stale" >/tmp/perf-$$.map; touch -d yesterday /tmp/perf-$$.map
	echo >"$1"; exec "$0" generated 100000' "$app" "$work/ready" &
attach_to $! --profile
tap_like "an earlier process's list is ignored at an attach too" "$stdout" '^# .* is older than the run'
has "code where a library was is not the library's" '[unknown]' "$app" over 20 "$programs/libalpha.so"

mkdir -p "$work/image" "$work/root/bin"
unshare --mount sh -c 'mount -t tmpfs image "$1" && cp "$0" "$0.debug" "$1" &&
	exec "$1/${0##*/}" moved 100000 aloud' "$app-apart" "$work/image" >"$work/ready" &
attach_to $! --smpl-per-function
tap_like "a debug file in another mount namespace" "$stdout" '^ +[0-9]+ 100.00% .* moved_loop<'
cp "$exact" "$work/root/bin/inside"
has "a short program under another root" _start --root="$work/root" chroot "$work/root" /bin/inside
tap_is "which is the only way that it is found" "$(grep -c '_start</bin/inside>' <<<"$stdout")" 1

profile --long-smpl-periods=20011 --format=folded "$workload" clocks 50000
tap_like "callers across the vDSO" "$stdout" ';main;.*;(__vdso_)?time [0-9]+$'
profile -k --format=folded "$app" obstacles 1
tap_like "and from the kernel" "$stdout" '^optimized;_[a-z_]*start[^ ]*;(asm_exc_page_fault|entry_SYSCALL)'
profile --profile --smpl-entries=16 "$app" deep 20 200
tap_like "small buffers say what they leave of a stack" "$stdout" '^# the buffers had room for only [0-9]+ KiB'
profile --system-wide --profile "$app" callers 20
tap_like "on whole CPUs" "$stdout" '^ +0.00% +[0-9.]+% +0  often '

echo 0 >/proc/sys/kernel/perf_event_paranoid
tap_run setpriv --reuid=65534 --regid=65534 --clear-groups pfmon --system-wide --profile "$workload" chain
tap_like "a user who may not trace them gets frame pointers" "$stdout" \
	'^# callers come from frame pointers alone: .*CAP_SYS_PTRACE'
tap_like "and their callers" "$stdout" '^ +0.00% +[0-9.]+% +0  outer '
echo 25 >/proc/sys/kernel/perf_cpu_time_max_percent
echo 600 >/proc/sys/kernel/perf_event_max_sample_rate
tap_run pfmon --profile "$app" callers 100
tap_is "under a low limit, the rate is lowered and not throttled" \
	"$(grep -oE 'lowered to [0-9]+|throttled' <<<"$stdout")" "lowered to 300"
tap_done
