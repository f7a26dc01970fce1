#!/bin/sh
# SPDX-License-Identifier: MIT
# libpfm 3's examples that monitor another process.
# shellcheck disable=SC2016 # The dollars are awk's.
. tests/legacy/libpfm3/common.sh

# Starts a process that waits for a line on descriptor 7 and then spins, and sets $target.
start_target()
{
	rm -f /tmp/go
	mkfifo /tmp/go
	sh -c "read -r word </tmp/go; exec $SPIN" &
	target=$!
	exec 7>/tmp/go
}

# Lets the target go once the example has started counting.
release_target()
{
	until grep -qs '^pfm-status:.*[13579bdf]$' /proc/[0-9]*/fdinfo/3; do
		sleep 0.05
	done
	echo >&7
}

example task "$SPIN"
shows 'exact counts' '/^PMD/ { print $2 }' '10000000 10000000'

# The shell adds a little before it becomes the spinner.
for program in task_attach task_attach_timeout; do
	start_target
	release_target &
	example "$program" "$target"
	shows_counts 10000000 10020000
	wait
done

start_target
example task_attach_timeout "$target" 1
shows_counts 0 10000
kill "$target"
wait

start_target
release_target &
preload='' example task_attach_timeout_np "$target" 60
shows 'the intervals add up, and it sees the end' \
	'/^PMD.*INSTR/ { sum += $2 } /terminated/ { print int(sum / 20000) }' 500
wait

sh -c 'while :; do :; done' &
target=$!
example task_attach_timeout_np "$target" 3
shows 'it reads a running process, and detaches' \
	'/^PMD.*INSTR/ { print ($2 > 0) } /^detached/ { print $1 }' '1 1 1 detached'
kill "$target"
wait

# A period is 100,000 and up to 255 more.  An entry records the instructions of its period.
example task_smpl "$SPIN"
shows 'every period is recorded' '/samples .* collected/ { print $1, $9 }' '99 0'
example task_smpl --ovfl-block "$LONG_SPIN"
shows 'no period is lost to a full buffer' '/samples .* collected/ { print $1, $9 }' '998 3'
shows 'random periods, each with its own count' '
	/^entry/ { period = substr($6, 10) + 0; periods[period] }
	/^PMD.*:0x/ && (period < 100000 || period > 100255 ||
		$NF !~ sprintf("0x0*%x$", period)) { bad++ }
	END { for (period in periods) kinds++; print bad + 0, (kinds > 200) }' '0 1'

example task_smpl_user --ovfl-block "$SPIN"
shows 'every period is reported' '/samples collected/ { print $1 }' 99
shows 'each with its own count' '
	/^entry/ { period = $(NF - 1) } /^PMD/ { bad += $NF != period } END { print bad }' 0
example task_smpl_user "$SPIN"
shows 'it samples without blocking, to the end' \
	'/terminated/ { print $2 } /samples collected/ { print ($1 >= 1 && $1 <= 99) }' 'terminated 1'

# Both sets count one event per instruction, so between them they see the whole program.
SETS='$1 ~ /^00[01]$/ { sum += $2; print ($3 > 1), ($4 / 1e8 - 1) ^ 2 < tolerance ^ 2 }
	END { print sum }'
example multiplex2 --freq=200 "$LONG_SPIN"
shows 'timed sets scale to within 1%' "BEGIN { tolerance = 0.01 } $SETS" '1 1 1 1 100000000'
example multiplex2 --ovfl-switch --freq=1000 "$LONG_SPIN"
shows 'overflow sets scale to within 1%' "BEGIN { tolerance = 0.01 } $SETS" '1 1 1 1 100000000'
# It switches the sets itself, and never reads the last slice.
example multiplex --freq=100 "$LONG_SPIN"
shows 'both sets run, and see all but one slice' '
	$1 ~ /^00[01]$/ { sum += $2; print ($3 > 1) } END { print (sum > 9e7 && sum <= 1e8) }' '1 1 1'

# It prints no value that it reads, so a second child shows the register from /proc.
echo 'grep -h ^pfm-pmd: /proc/$PPID/fdinfo/*' >/tmp/show
# Its first context is made with an obsolete convention, and is of no use.
cat >/tmp/script <<EOF
create_context 9
create_context 1
create_eventset 1 1
delete_eventset 1 1
write_pmc 1 0 0 0x5100c4
write_pmd 1 0 0 1000
run_program 1 $SPIN
load_context 1 0 1
start_counting 1 0
stop_counting 1
getinfo_eventset 1 0
unload_context 1
load_context 1 0 1
start_counting 1 0
resume_program 1
wait_on_program 1
read_pmd 1 0 0
run_program 2 sh /tmp/show
resume_program 2
wait_on_program 2
close_context 1
EOF
example pfmsetup /tmp/script
# The branches are those of the loop, and the system call that ends it.
shows 'no error, and the branches' '/Error/ { print } /^pfm-pmd/ { print $8 }' \
	"$(printf 'value=%#x' $((1000 + 4999999)))"
tap_done
