#!/bin/sh
# SPDX-License-Identifier: MIT
# Which version of PAPI the build takes, and which it refuses.
. tests/tap.sh

tree=$(mktemp -d)
trap 'rm -rf "$tree"' EXIT
unset PAPI_SRC PAPI_VERSION MAKEFLAGS MAKELEVEL

choice()
{
	env "$@" mk/papi-version 2>&1
}

tree_of()
{
	mkdir -p "$tree/src"
	printf '#define PAPI_VERSION  \t\tPAPI_VERSION_NUMBER(%s,0,0)\n' "$1" >"$tree/src/papi.h"
}

tap_is "the default is 7.0" "$(choice)" 7.0
tap_is "a longer number is cut" "$(choice PAPI_VERSION=7.1.0.2)" 7.1
tap_like "a tree that is none is named" "$(choice PAPI_SRC="$tree")" "$tree has no src/papi.h"
tree_of 7,2
tap_is "a tree's version is found" "$(choice PAPI_SRC="$tree")" 7.2
tap_like "and must be the one that is asked for" "$(choice PAPI_SRC="$tree" PAPI_VERSION=7.1)" \
	'is 7.1, but .* holds PAPI 7.2'
tree_of 6,0
tap_like "a tree of another is refused" "$(choice PAPI_SRC="$tree")" 'PAPI 6.0 is not supported'
tap_like "make stops with the reason" "$(make -n libpapi PAPI_VERSION=7.3 2>&1)" \
	'PAPI 7.3 is not supported; 7.0, 7.1 and 7.2 are'
tap_ok "unless it has no need of PAPI" make -n library PAPI_VERSION=7.3
tap_done
