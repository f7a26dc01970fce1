#!/bin/bash
# SPDX-License-Identifier: MIT
# The selftests in a patched tree: each patch of them builds, and the kernel's own command runs them.
. tests/packaging/patched-tree.sh

directory=tools/testing/selftests/perfmon

in_tree()
{
	env -i -C "$tree/src" PATH="$PATH" "$@"
}

patched_tree upstream
cp build/rig/default/config "$tree/src/.config"
must "the tree is configured, as the kselftest target demands" in_tree make olddefconfig syncconfig
must "the headers install" in_tree make -j"$(nproc)" headers
for commit in $(tree_git rev-list --reverse base..tip -- $directory); do
	tree_git checkout --quiet "$commit"
	tap_ok "$(tree_git log -1 --format=%s): builds" in_tree make -j"$(nproc)" \
		-C tools/testing/selftests TARGETS=perfmon FORCE_TARGETS=1 USERCFLAGS=-Werror
done
quiet "git ignores what was built" tree_git status --porcelain $directory

tap_run in_tree "$PWD/tests/rig/vm" --cpu skylake --memory 1536 --timeout 3000 -- \
	make TARGETS=perfmon kselftest
tap_is "make TARGETS=perfmon kselftest succeeds in the guest" "$status" 0
tap_note "$(grep -E '^(not )?ok|^# (not ok|ok .*SKIP|# Totals)' <<<"$stdout")" "$stderr"
tap_is "no program fails" "$(grep '^not ok' <<<"$stdout")" ""
# The others need another kind of machine.
tap_is "all but six of the programs run" "$(grep -c '^ok [0-9]* selftests: perfmon:' <<<"$stdout")" \
	$(($(find tests/kernel -name '*_test.c' | wc -l) - 6))
tap_like "they do count" "$stdout" '^ok [0-9]+ selftests: perfmon: count_test$'
tap_done
