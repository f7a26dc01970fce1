#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# usage: run.sh NAME...
# Run NAME_test for each name from the project's build directory.  Boots cost more than tests.
# ONLY in the environment names one test.
status=0
for name; do
	"build/tests/kernel/${name}_test" ${ONLY:+-t "$ONLY"} || status=1
done
exit $status
