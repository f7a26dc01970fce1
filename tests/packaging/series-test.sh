#!/bin/bash
# SPDX-License-Identifier: MIT
# make series: it applies, is the kernel that the other tests run, and is fit to be mailed.
. tests/packaging/patched-tree.sh

# The interface prescribes ENOSYS, and tracing needs printk(KERN_DEBUG).  The last asks of each
# new file whether MAINTAINERS covers it, which files_without_entry answers.
checkpatch()
{
	printf '%s\0' "$series"/*.patch | env -C "$tree/src" PATH=/usr/bin:/bin xargs -0 -n 8 -P 2 \
		scripts/checkpatch.pl --strict --no-signoff --quiet --terse --no-summary --show-types \
		--ignore ENOSYS,PREFER_PR_LEVEL,FILE_PATH_CHANGES
}

files_without_entry()
{
	local patterns

	mapfile -t patterns < <(sed -n '/^PERFMON2/,/^$/s/^F:\t/:!/p' "$tree/src/MAINTAINERS")
	tree_git diff --name-only --diff-filter=A base tip -- . "${patterns[@]}"
}

# refusal COMMAND: what make series says in a copy of the checkout that the command has changed.
refusal()
{
	rm -rf "$work/copy"
	mkdir -p "$work/copy/tests"
	cp -R Documentation kernel mk packaging patches "$work/copy"
	cp -R tests/kernel "$work/copy/tests"
	env -C "$work/copy" DEBFULLNAME=test DEBEMAIL=test@localhost \
		sh -c "$1 && ! packaging/linux/write-series out && test ! -e out" 2>&1
}

patched_tree upstream
patched_tree Debian
quiet "the result is what the rig builds" differences_from_rig

edited=$(tree_git diff --numstat --diff-filter=M base tip | awk '{ n += $1 + $2 } END { print n }')
tap_like "the cover letter has the count" "$(<"$series/cover-letter")" "have $edited lines added"
tap_is "the cover letter has no blanks left" "$(grep -E '\*\*\*|@[A-Z]+@' "$series/cover-letter")" ""
quiet "MAINTAINERS covers every new file" files_without_entry
quiet "each patch passes checkpatch --strict" checkpatch

tap_like "a file that no patch has is refused" "$(refusal 'touch kernel/perfmon/new.c')" \
	'^kernel/perfmon/new\.c$'
tap_like "so is one that has gone" "$(refusal 'rm kernel/x86/amd.c')" 'there is no kernel/x86/amd\.c'
tap_like "so is one in two patches" \
	"$(refusal 'echo + kernel/x86/amd.c >>packaging/linux/series.plan')" 'amd\.c is placed twice'
tap_like "so is a patch without a reason" \
	"$(refusal 'echo == perfmon: Do it >>packaging/linux/series.plan')" 'does not say why'
tap_done
