#!/bin/bash
# SPDX-License-Identifier: MIT
# Each pfmon and pfdbg command of the release's manual, with today's tools.  The release's own test
# of its manual supplies the circumstances, and says whether an output looks as a page shows it.
# shellcheck source=tests/packaging/released/common.sh
. "$(dirname "$0")/common.sh"

readonly OURS='^(tests/rig/vm .* -- |mpirun -n 4 )?(pfmon|pfdbg|jq) '

borrow_functions()
{
	eval "$(sed -n '/^readonly LIST/,/^judge()/p' "$release/tests/manual/commands-test.sh" | sed '$d')"
	checkout=$release source "$release/tests/manual/scenes.sh"
}

# The release's scene for attaching has an idle process, which would give no samples.
beside_a_busy_process()
{
	build/tests/pfmon/workload plain 250000000 &
	plainly "${1/1234/$!}"
}

# Prints a regular expression for the command's output and the files that it wrote, on one line.
expectation()
{
	case $1 in
	*gzip*) echo ' [0-9]{6,7} cycles [0-9]{6,7} instructions $' ;;
	'pfdbg --selftest') echo 'count: instructions 305000[0-9]{2} .* ok, 0 failed, 0 off in both, 0 unchecked $' ;;
	'pfdbg --on --ovfl-on') echo '^call trace: on overflow trace: on ' ;;
	'pfdbg --why '*) echo '^solver\[[0-9]+\] fd 3: masked and never restarted' ;;
	*' make') echo ' [2-9][0-9]{6} cycles [2-9][0-9]{6} instructions $' ;;
	*--attach-task=*) echo '# at [^#]*(#[^#]*)? 1[0-9]{2} 100.00% 100.00% 0x[0-9a-f]+ sixty<' ;;
	*'--smpl-per-function ./app') echo ' 2 100.00% 100.00% 0x[0-9a-f]+ _start<' ;;
	*app.svg*) echo '<title>_start[^<]* 2 samples' ;;
	*lua.svg*) echo '<title>luaV_execute[^<]* [0-9,]{3,} samples' ;;
	*'--report lua.json') echo 'total samples: 2[0-9]{3} .* symbol [0-9]{3} [0-9.% ]+0x[0-9a-f]+ luaV_execute<' ;;
	*lua.json*) echo '"samples": ?2[0-9]{3},.*"luaV_execute"' ;;
	mpirun*) echo '("value": ?2000004, ?"raw".*){4}' ;;
	*'--report job.'*) echo '^8000016 (UNHALTED_CORE_CYCLES|instructions) # across 4 runs:' ;;
	*'--outfile=run.json'*) echo '"value": ?2000004,.*"value": ?1000001,' ;;
	jq*) echo '^instructions 2000004 branches 1000001 $' ;;
	'pfmon -e instructions,branches ./app') echo '^2000004 instructions 1000001 branches $' ;;
	*) echo "^nothing is expected of this command" ;;
	esac
}

# The guest's part.
run_all()
{
	local checkout=$release n

	read_list
	while read -r n _; do
		look_up "$(<"commands/$n.command")"
		touch started
		detail=${detail/a_process/a_busy_process}
		run "$n" "${detail:-plainly}"
		find . -maxdepth 1 \( -name '*.json' -o -name '*.svg' \) -newer started \
			-exec cat {} + >"commands/$n.files"
		pfdbg --off >/dev/null
	done <commands/ours
	with release pfmon --help >pfmon.help
	with release pfdbg --help >pfdbg.help
}

judge()
{
	local files=commands/$1 command verdict=broken

	command=$(<"$files.command")
	tap_like "$2: $command" \
		"$(<"$files.status") $(cat "$files".{output,files} | tr -s ' \n' ' ' | sed 's/^ //')" \
		"^0 $(expectation "$command" | sed 's/^[^^]/.*&/; s/^^//')"
	[ -e "$files.shown" ] || return 0
	! looks_like "$files.output" "$files.shown" || verdict=kept
	promise "$2 shows what '$command' prints" $verdict "$(<"$files.shown")" "it prints:" \
		"$(<"$files.output")"
}

# New lines in the self-test's report must not hide the loss of an old one.
selftest_keeps_its_lines()
{
	local files

	files=$(grep -lx 'pfdbg --selftest' commands/*.command | tail -n 1)
	sed 's/$/ .../' "${files%.*}.shown" >lines
	tap_ok "the self-test has each line that the release shows, in order" \
		looks_like "${files%.*}.output" lines
}

options_in()
{
	grep -oE -- '--[a-z][a-z-]+' | sort -u
}

# options_remain TOOL
options_remain()
{
	local options

	options=$(options_in <"$1.help")
	tap_is "$1 --help still has each long option" \
		"$(with today "$1" --help | options_in | grep -Fxe "$options")" "${options:-some}"
}

main()
{
	local n place

	enter_work
	mkdir commands
	(cd "$release" && find README.md Documentation -name '*.md' -o -name '*.rst' -o -name '*.[1-8]' |
		LC_ALL=C sort | xargs awk -v out="$work/commands" -f tests/manual/extract.awk) |
		while read -r n place _; do
			! grep -Eq "$OURS" "commands/$n.command" || echo "$n $place"
		done >commands/ours
	sed -i 's|^tests/rig/vm .* -- ||' commands/*.command
	tap_is "the manual has 25 such commands" "$(wc -l <commands/ours)" 25
	checkout=$release furnish
	in_guest --run
	while read -r n place; do
		judge "$n" "$place"
	done <commands/ours
	selftest_keeps_its_lines
	options_remain pfmon
	options_remain pfdbg
	tap_done
}

if [ "${1-}" = --run ]; then
	borrow_functions
	run_all
else
	build_release
	borrow_functions
	main
fi
