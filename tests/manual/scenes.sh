# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The circumstances that the manual's commands assume.  Each scene runs the command line $1, and
# succeeds if that ends as it should.

checkout=${checkout:?}

# Fills the current directory with what a reader has: a built checkout, and programs to measure.
furnish()
{
	mkdir build
	ln -s "$checkout"/{Documentation,tests} .
	ln -s "$checkout"/build/{bin,include,lib,papi,tests} build
	ln -s "$checkout"/Documentation/examples/{count.c,words.lua} .
	ln -s "$checkout/Documentation/examples/papi_example.c" app.c
	ln -s "$checkout/build/tests/pfmon/exact" app
	ln -s "$checkout/build/tests/pfdbg/provoke" solver
	gzip <"$checkout/COPYING" >some.gz
}

plainly()
{
	PATH=$checkout/build/tests/manual:$PATH PKG_CONFIG_PATH=build/lib/pkgconfig \
		bash -o pipefail -c "$1"
}

refused()
{
	plainly "$1"
	[ $? -eq 1 ]
}

with_a_makefile()
{
	echo 'all: ; ./app' >Makefile
	plainly "$1"
}

# Results of an earlier job would not merge with this one's.
with_mpich()
{
	rm -f job.*.json
	plainly "${1/mpirun/mpirun.mpich}"
}

# The process ends once it is measured, and pfmon with it.
beside_a_process()
{
	while [ "$(</sys/kernel/perfmon/task_sessions_count)" -eq 0 ]; do
		sleep 0.1
	done &
	plainly "${1/1234/$!}"
}

# The solver runs "pfdbg --why PID" once it has frozen; this puts the manual's command in its place.
beside_a_frozen_solver()
{
	mkdir -p asking
	printf '#!/bin/bash\nPATH=%q\n%s\n' "$PATH" "${1/ 412/ \$2}" >asking/pfdbg
	chmod +x asking/pfdbg
	refused 'PATH=asking ./solver never_restarted'
}

after_a_refusal_and_an_overflow()
{
	# Earlier commands may have used up the trace's rate limit.
	echo 0 >/proc/sys/kernel/printk_ratelimit
	dmesg --clear
	./solver never_loaded >/dev/null
	./solver never_restarted >/dev/null
	plainly "${1/--follow/--notime}" | grep -E ' = -|overflow: tid'
}
