#!/bin/bash
# SPDX-License-Identifier: MIT
# Each patch of the kernel proper compiles, on upstream's tree.  Only what it touches is compiled.
#
# Until the patch that adds the option, kbuild leaves most of the new code out.  So each file is
# also compiled, where it lands, by the command that the whole series gives it.
. tests/packaging/patched-tree.sh

compile_with_option()
{
	local object

	for object; do
		(cd "$tree/obj" && eval "$(sed -n '1s/^savedcmd_[^ ]* := //p' \
			"$(dirname "$object")/.${object##*/}.cmd" | grep . || echo false)") || return
	done
}

compile_as_configured()
{
	cp "$work/config" "$tree/obj/.config"
	kbuild --silent olddefconfig && compile "$@"
}

# for_each_patch DESCRIPTION FUNCTION [DIFF-OPTION]...
for_each_patch()
{
	local commit touched

	for commit in $(tree_git rev-list --reverse base..tip); do
		mapfile -t touched < <(objects "$commit^" "$commit" "${@:3}")
		[ ${#touched[@]} -gt 0 ] || continue
		tree_git checkout --quiet "$commit"
		quiet "$(tree_git log -1 --format=%s): $1" "$2" "${touched[@]}"
	done
}

patched_tree upstream
must "it takes the rig's configuration" configure_tree tests/rig/{common,default}.config
cp "$tree/obj/.config" "$work/config"
mapfile -t all < <(objects base tip)
must "the whole series compiles" compile "${all[@]}"

for_each_patch "compiles with the option" compile_with_option
for_each_patch "builds" compile_as_configured --diff-filter=M
tap_done
