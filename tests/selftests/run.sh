#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# usage: run.sh NAME...
# Run NAME_test for each name from the project's build directory.  Boots cost more than tests.
status=0
for name; do
	"build/tests/selftests/${name}_test" || status=1
done
exit $status
