#!/bin/bash
# SPDX-License-Identifier: MIT
# A kernel tree that the patches do not fit is refused by name, before anything is built.
. tests/packaging/common.sh

mkdir "$work/linux"
for version in 5.15.170 6.1.122 6.12.9 6.12.106 6.12.108 6.13.122 6.18.5 6.19.15; do
	# shellcheck disable=SC2086 # One word for each part.
	printf 'VERSION = %s\nPATCHLEVEL = %s\nSUBLEVEL = %s\n' ${version//./ } >"$work/linux/Makefile"
	CACHE=$work/cache LINUX_SRC=$work/linux B=$work/build tap_run mk/build-kernel default --now
	tap_like "$version is refused" "$status $stderr" "^1 .* is Linux $version; the patches need 6\.12"
done
tap_ok "and nothing was built" test ! -e "$work/cache/linux/default/obj"
tap_done
