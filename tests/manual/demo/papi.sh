#!/bin/sh
# SPDX-License-Identifier: MIT
# A step of `make demo`, in the guest: a PAPI sampling session, with the kernel's side of it.
set -eu

echo "== PAPI samples a program the way hpcrun does"
echo "Linux $(uname -r) with perfmon $(cat /sys/kernel/perfmon/version), on an emulated PMU"
pfdbg --ovfl-on >/dev/null
LD_LIBRARY_PATH=build/papi/lib build/tests/manual/demo/profile
pfdbg --ovfl-off >/dev/null

echo
echo "The kernel's trace of the first overflow (pfdbg --ovfl-on, then dmesg):"
dmesg | grep -m 1 -o 'perfmon: overflow: .*'
echo "pmds names the register, PMD17; vector names its position, which is what PAPI needs."
