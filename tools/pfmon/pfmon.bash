# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Completion for pfmon.  Options come from --help, and events from -L.

# _pfmon_offer PREFIX WORD...: those words that start with $value, each after the prefix.
_pfmon_offer()
{
	local word

	for word in "${@:2}"; do
		[[ ${word,,} != "${value,,}"* ]] || COMPREPLY+=("$1$word")
	done
}

_pfmon_value()
{
	local option=$1 prefix=$2 value=$3 words=()

	case $option in
	-e | -i | --events | --event-info)
		prefix+=${value%"${value##*,}"} value=${value##*,}
		mapfile -t words < <("$pfmon" -L 2>/dev/null)
		;;
	-M | --metrics)
		prefix+=${value%"${value##*,}"} value=${value##*,}
		mapfile -t words < <("$pfmon" --show-metrics 2>/dev/null | sed -n 's/^\([^ :]*\):.*/\1/p')
		;;
	--format) words=(text json csv folded svg pprof) ;;
	--by) words=(function line file module thread rank) ;;
	--unwind) words=(dwarf fp none) ;;
	--smpl-module) words=(inst-hist compact detailed) ;;
	--priv-levels) words=(u k uk) ;;
	--attach-task) words=(/proc/[0-9]*) words=("${words[@]#/proc/}") ;;
	--outfile | --smpl-outfile | --debug-dir | --root) mapfile -t words < <(compgen -f -- "$value") ;;
	esac
	_pfmon_offer "$prefix" "${words[@]}"
}

_pfmon()
{
	local pfmon=$1 line=${COMP_LINE:0:COMP_POINT} before words word previous='' command=''
	local value=${line##* }

	COMPREPLY=()
	read -ra before <<<"${line% *}"
	for word in "${before[@]:1}"; do
		[[ $word == -* && $word != --@(report|diff) || $previous == -[eitFrM] ]] || command=$word
		previous=$word
	done

	if [[ -n $command && ($command != --@(report|diff) || $value != -*) ]]; then
		return # Files, by default.
	elif [[ $previous == -[eiM] ]]; then
		_pfmon_value "$previous" '' "$value"
	elif [[ $value == --*=* ]]; then
		_pfmon_value "${value%%=*}" "${value%%=*}=" "${value#*=}"
	elif [[ $value == -* ]]; then
		mapfile -t words < <("$pfmon" --help | grep -oE -- '--[a-z-]+=?' | sort -u)
		_pfmon_offer '' "${words[@]}"
		[[ ${COMPREPLY[*]} != *= ]] || compopt -o nospace 2>/dev/null
	else
		mapfile -t COMPREPLY < <(compgen -c -- "$value")
	fi
	# Bash replaces only what follows the last = or :, which is $2.
	COMPREPLY=("${COMPREPLY[@]#"${value%"$2"}"}")
}

complete -o default -F _pfmon pfmon
