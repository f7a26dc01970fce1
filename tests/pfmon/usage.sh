#!/bin/bash
# SPDX-License-Identifier: MIT
# The command line, and what needs no PMU.
. tests/pfmon/common.sh

tap_is "--version" "$(pfmon -V)" "pfmon 4.0"
help=$(pfmon --help)
tap_like "--help has examples" "$help" '^  pfmon .*--format=svg'

refused 'name a command'
refused 'unknown option --bogus' --bogus=1 true
refused 'unknown option -z' -uz true
refused 'unknown option -p; .* use --attach-task' -p 1
refused 'runs no command; .* use --print-interval' -I 1000 true
refused 'runs no command; .* use --report' -i saved.json true
refused 'runs no command; .* use --metrics' --show-metrics true
refused 'take one pattern' -l cycles branches
refused 'take one pattern' -Lcycles branches
refused 'is ambiguous: it could be --follow-all or --follow-exec' --follow true
refused '--append takes no value' --append=1 true
refused '-e needs a value' -e
refused 'has an empty name' -e a,,b true
refused 'more values than its set has events' -ea --long-smpl-periods=1,2 true
refused "'2X' is not a number" --long-smpl-periods=2X true
refused 'leave out separators' --long-smpl-periods=100.000 true
for list in 100,000 1,000,000 10,500 1M,250,000 1000,000 2,5M 12,5M 2,5ms; do
	refused "'$list' is ambiguous" -e a,b,c --long-smpl-periods=$list true
done
refused 'is ambiguous' -e a,b --short-smpl-periods=100,000 true
refused 'is ambiguous' -e a,b --long-smpl-periods=1M,1M --smpl-periods-random=1,023 true
# accepted OPTION...: they get as far as the last check.
accepted()
{
	refused 'name a command' "$@"
}
for list in 0,100 0,5M 100,1M 1e2,5e2 ,100 1000,500 1.5M,2; do
	accepted -e a,b --long-smpl-periods=$list
done
accepted -e a,b --long-smpl-periods=1M,1M --smpl-periods-random=255,255
accepted -t1.5s --trigger-start-delay=2min --print-interval=500ms --switch-timeout=100us
accepted --long=1M --smpl-mod=compact --demangle-cpp
accepted -e a,b --long-smpl-periods=1ms,2.5us
refused "'1m' is not a number" --long-smpl-periods=1m true
refused "'1Ms' is not a time" --long-smpl-periods=1Ms true
refused 'too large' --long-smpl-periods=2000000h true
refused 'too small' --switch-timeout=99us true
refused "'1,5' is not a time" -t1,5 true
refused "'101%' is too large" --smpl-cum-threshold=101% true
refused '--first-thread follows nothing' --first-thread --follow-fork true
refused 'too large' --long-smpl-periods=1e20 true
refused 'not between 0 and 255' --counter-mask=256 true
refused 'neither 0 nor 1' --inv-mask=2 true
refused 'is not u, k or uk' --priv-levels=x true
refused 'has no period' --smpl-periods-random=0xff:5 true
refused 'too small' -t0 true
refused 'a profile needs a period' --format=svg true
refused '--cpu-list needs --system-wide' --cpu-list=0 true
refused '--cpu-list needs --system-wide' --cpu-list=0 -t1
refused 'neither a command' --attach-task=1 true
refused 'cannot stop a CPU' --system-wide --overflow-block --long-smpl-periods=1M
refused 'not a regular expression' '--follow-exec=(' true
refused "'pebs' is not supported" --smpl-module=pebs true
refused "'raw' is not supported" --smpl-module=raw true
refused 'would spoil' --append --format=json true
refused 'options go before' --report a.json --format=csv
refused 'options go before' --diff a.json b.json --format=svg
refused 'cannot write /nowhere/x: No such file' --outfile=/nowhere/x true
refused 'Is a directory' --outfile=/ true
refused 'needs a rank' --outfile=x.%r true
refused 'no other %' --outfile=x% true
for option in -1 -2 -S --debug --dont-start --trigger-{code,data}-{start,stop}-address=main \
	--trigger-{code,data}-{repeat,follow} --trigger-data-{ro,wo} --saturate-smpl-buffer \
	--reset-non-smpl-periods --extra-smpl-pmds=1 --smpl-ignore-pids --exec-split-results \
	--follow-exec-exclude=x --pin-command=0 --cpu-set-relative --symbol-file=x --sysmap-file=x \
	--print-syms --anythread-mask=1 --ld-lat-threshold=3 --{cpu,guest,host}-mask=1 \
	--demangle-java --long-show-events --restart-wait --smpl-module-info=x --trigger-address=1 \
	--trigger-{code,data}-{start,stop}-addresses=main; do
	refused "${option%=*} of the original pfmon is not supported" "$option"
done

missing='' checked=0
while read -r option; do
	checked=$((checked + 1))
	[[ $help == *"--$option"* ]] || missing+=" $option(help)"
	grep -qF -- "--$option" <(sed 's/\\-/-/g' Documentation/man/pfmon.1) || missing+=" $option(man)"
done < <(sed -nE 's/^\t(FLAG|VALUE|OPTIONAL)\("([a-z-]+)".*/\2/p' tools/pfmon/options.c)
tap_is "--help and the man page have every option" "$((checked > 50))$missing" 1

export LIBPFM_FORCE_PMU=skl
tap_is "-l takes a pattern" "$(pfmon '-l^inst_retired$')" INST_RETIRED
tap_like "-L lists masks" "$(pfmon -Lbr_inst)" '^BR_INST_RETIRED:NOT_TAKEN$'
for name in br_inst_retired 0xc4 '^BR_INST_RET'; do
	tap_like "-i $name" "$(pfmon -i "$name" | tr '\n' '|')" \
		'Name     : BR_INST_RETIRED\|Code     : 0xc4\|Counters : [^|]*\|Desc     : [^|]*\|Umask-00 : '
done
refused 'no event matches' -lnothing_like_it

. tools/pfmon/pfmon.bash
completed()
{
	COMP_LINE=$1 COMP_POINT=${#1}
	_pfmon pfmon "${1##*[ =:]}"
	echo "${COMPREPLY[*]}"
}
tap_is "completes options" "$(completed 'pfmon --long')" --long-smpl-periods=
tap_is "completes values" "$(completed 'pfmon --format=j')" json
tap_is "completes events" "$(completed 'pfmon -e cycles,BR_INST_RETIRED:not_t')" NOT_TAKEN
tap_is "completes commands" "$(completed 'pfmon -e cycles sha256s' | cut -d' ' -f1)" sha256sum
tap_is "leaves the command's options alone" "$(completed 'pfmon ls -l --lo')" ""
tap_done
