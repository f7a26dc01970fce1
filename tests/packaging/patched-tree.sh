# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Linux trees with the series applied, for the length of a test.
. tests/packaging/common.sh
. mk/linux.sh
. packaging/linux/config.sh

series=$work/series
original=$linux/original

tree_git()
{
	env -i PATH="$PATH" git -C "$tree/src" -c user.name=test -c user.email=test@localhost "$@"
}

# Debian 13's linux has the original tarball from which Debian 12's linux-6.12 is made too.
# It is fetched again when that changes.
fetch_original()
(
	exec 7>"$original.lock"
	flock 7
	cmp -s "$upstream.id" "$original.id" ||
		{ mk/debian-source --original --release trixie linux "$original" &&
			cp "$upstream.id" "$original.id"; }
)

# git am replaces files and never writes in them, so hard links are safe.  It needs only the
# files that it edits to be in the index, and checkpatch only the licences.
apply_series()
{
	rm -rf "${tree:?}"/*
	cp -al "$1" "$tree/src" &&
		tree_git init --quiet &&
		sed -n 's,^--- a/,,p' "$series"/*.patch | sort -u | tree_git update-index --add --remove --stdin &&
		tree_git add --force LICENSES &&
		tree_git commit --quiet --message=Linux &&
		tree_git tag base &&
		tree_git am --whitespace=error "$series"/*.patch &&
		tree_git tag tip
}

# patched_tree Debian|upstream: sets $tree.
patched_tree()
{
	local source=$upstream

	[ -d "$series" ] || must "make series succeeds" make B="$work" CACHE="$CACHE" series
	if [ "$1" = upstream ]; then
		must "upstream's source is at hand" fetch_original
		source=$original
	fi
	tree=${scratch_tree:=$(mktemp -d "$linux/test.XXXXXX")}
	must "git am applies the series to $1's tree" apply_series "$source"
	stage_changes "$tree/stage"
}

differences_from_rig()
{
	(cd "$tree/stage" && find . -type f ! -exec cmp -s {} ../src/{} \; -print)
}

# objects FROM TO [DIFF-OPTION]...: the kernel's objects whose sources differ between two commits.
objects()
{
	tree_git diff --name-only "$@" -- . ':!tools' | sed -n '
		s/\.c$/.o/p
		s,^arch/x86/entry/syscalls/\(syscall_..\)\.tbl$,arch/x86/entry/\1.o,p'
}

compile()
{
	kbuild --silent --keep-going KCFLAGS=-Werror "$@"
}
