# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The Linux trees in the cache.  Sourced from the top of the checkout.
#
#   upstream/     the unchanged source
#   NAME/src/     hard links to upstream/, but for the files that we patch or add
#   NAME/obj/     its objects
#
# Each NAME has its own links and its own lock, so that no build sees its source change and none
# waits for another.  A file in NAME/src is only ever replaced, never written in place.

linux=${CACHE:?is set by the Makefile}/linux
upstream=$linux/upstream
linux_source=${LINUX_SRC:-/usr/src/linux-source-6.12.tar.xz}

die()
{
	echo "${0##*/}: $*" >&2
	exit 1
}

upstream_id()
{
	[ -e "$linux_source" ] ||
		die "$linux_source is missing: install linux-source-6.12, or set LINUX_SRC"
	find -H "$linux_source" -name .git -prune -o ! -type d -printf '%P %s %T@\n' |
		LC_ALL=C sort | sha256sum
}

unpack_upstream()
{
	rm -rf "$upstream"
	mkdir -p "$upstream"
	if [ -d "$linux_source" ]; then
		rsync -a --exclude=/.git "$linux_source/" "$upstream"
	else
		tar -xf "$linux_source" -C "$upstream" --strip-components=1 --no-same-owner
	fi
}

# Prints the directory of patches/linux/ that fits the patches to upstream/, or refuses that tree.
# Stable releases change the perf core, and those between 6.12.107 and 6.12.122 were not tried.
patch_variant()
{
	local version

	version=$(sed -En '1,10s/^(VERSION|PATCHLEVEL|SUBLEVEL) = //p' "$upstream/Makefile" |
		paste -sd.) || true
	if [[ $version == 6.12.* && ${version##*.} -ge 122 ]]; then
		echo .
	elif [ "$version" = 6.12.107 ]; then
		echo 6.12.107
	elif [[ $version == 6.18.* && ${version##*.} -ge 15 ]]; then
		echo 6.18
	else
		die "$linux_source is Linux ${version:-of no known version}; the patches need" \
			"6.12.107, 6.12.y from 6.12.122 on, or 6.18.y from 6.18.15 on"
	fi
}

# The files of upstream/ that the patches edit.
patched_files()
{
	sed -n 's,^--- a/\([^[:space:]]*\).*,\1,p' patches/linux/{.,"$(patch_variant)"}/*.patch | sort -u
}

# apply_patch FILE DIRECTORY.  A variant of the same name replaces the edits to the files it has.
# With more fuzz, a hunk that has lost its place can find another, and still compile.
apply_patch()
{
	local variant

	variant=patches/linux/$(patch_variant)/${1##*/}
	[ -e "$variant" ] || variant=$1
	awk 'FNR == 1 { file = "" }
		/^--- a\// { file = $2 }
		NR == FNR { replaced[file] }
		file && (NR == FNR || !(file in replaced))' "$variant" "$1" |
		patch -d "$2" -p1 --fuzz=1 --force --silent --no-backup-if-mismatch ||
		die "$1 does not apply to $linux_source"
}

# Makes upstream/ current, and keeps it so until release_upstream or the end of the script.
hold_upstream()
{
	local id

	id=$(upstream_id)
	mkdir -p "$linux"
	exec 8>"$linux/upstream.lock"
	flock 8
	[ "$(cat "$upstream.id" 2>/dev/null)" != "$id" ] || return 0

	rm -f "$upstream.id"
	unpack_upstream
	patch_variant >/dev/null
	echo "$id" >"$upstream.id"
}

release_upstream()
{
	exec 8>&-
}

# Takes the tree NAME for the rest of the script, and sets $tree.
lock_tree()
{
	tree=$linux/$1
	mkdir -p "$tree"
	exec 9>"$tree/lock"
	flock 9
}

# Fills the new directory $1 with every file in which our tree differs from upstream's.
stage_changes()
{
	local stage=$1 patch

	mkdir -p "$stage"/{kernel,arch/x86,include/uapi/linux,include/linux}
	patched_files | env -C "$upstream" xargs cp --parents -t "$stage"
	for patch in patches/linux/*.patch; do
		apply_patch "$patch" "$stage"
	done
	cp -r kernel/perfmon "$stage/kernel/perfmon"
	cp -r kernel/x86 "$stage/arch/x86/perfmon"
	cp kernel/uapi/perfmon.h "$stage/include/uapi/linux/"
	cp kernel/include/*.h "$stage/include/linux/"
}

# Brings $tree/src up to date with this checkout.  Only a changed file gets a new time.
# The arguments, if any, are a command that edits our files first, from the top of a tree of them.
sync_tree()
{
	local file

	hold_upstream
	if ! cmp -s "$upstream.id" "$tree/upstream.id"; then
		rm -rf "$tree"/{upstream.id,src,obj}
		cp -al "$upstream" "$tree/src"
		: >"$tree/changed"
		cp "$upstream.id" "$tree/upstream.id"
	fi

	rm -rf "$tree/stage"
	stage_changes "$tree/stage"
	(cd "$tree/stage" && "${@:-true}") || die "could not edit the source"
	while read -r file; do
		[ ! -e "$tree/stage/$file" ] || continue
		rm -f "$tree/src/$file"
		[ ! -e "$upstream/$file" ] || cp "$upstream/$file" "$tree/src/$file"
	done <"$tree/changed"
	find "$tree/stage" -type f -printf '%P\n' >"$tree/changed"
	rsync --recursive --checksum "$tree/stage/" "$tree/src"
	release_upstream
}

# Runs the kernel's make, untouched by the variables that ours was given.
kbuild()
{
	env -i PATH="$PATH" KBUILD_BUILD_USER=perfmon KBUILD_BUILD_HOST=rig \
		KBUILD_BUILD_VERSION=1 KBUILD_BUILD_TIMESTAMP=2020-01-01 \
		make -C "$tree/src" O="$tree/obj" -j"$(nproc)" "$@"
}

# Configures $tree as tinyconfig plus the given fragments, all of which must take effect.
configure_tree()
{
	local config=$tree/obj/.config wanted=$tree/obj/wanted.config lost

	mkdir -p "$tree/obj"
	cat "$tree"/src/kernel/configs/tiny-base.config "$@" >"$wanted"
	find "$tree/stage" -name 'Kconfig*' -print0 | sort -z | xargs -0 cat | cksum |
		sed 's/^/# Our Kconfig files: /' >>"$wanted"
	! cmp -s "$wanted" "$wanted.done" || return 0

	rm -f "$wanted.done"
	kbuild KCONFIG_ALLCONFIG="$wanted" allnoconfig
	lost=$(
		grep '^CONFIG_' "$wanted" | grep -vxFf "$config" || true
		sed -n 's/^# \(CONFIG_.*\) is not set$/^\1=/p' "$wanted" | grep -f - "$config" || true
	)
	[ -z "$lost" ] || die "these options did not come out as asked:"$'\n'"$lost"
	cp "$wanted" "$wanted.done"
}
