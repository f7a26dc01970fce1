#!/bin/bash
# SPDX-License-Identifier: MIT
# From a clone to installed tools, and back.
. tests/packaging/new-user.sh

prefix=$work/prefix
# As root, the installer would refresh this machine's linker cache.
mkdir "$work/stubs" "$prefix"
ln -s /bin/true "$work/stubs/ldconfig"
PATH=$work/stubs:$PATH

clone
must "make install succeeds" in_clone make install PREFIX="$prefix"
tap_ok "it fetched no source" test ! -e "$work/cache"
must "make install-papi succeeds" in_clone make install-papi PREFIX="$prefix"
quiet "they changed nothing that git sees" in_clone git status --porcelain
in_clone make --silent clean
rm -rf "$work/cache"

try_installation "$prefix" "$prefix/lib"

tap_ok "make uninstall succeeds" in_clone make uninstall PREFIX="$prefix"
quiet "it leaves nothing" listing "$prefix"
tap_done
