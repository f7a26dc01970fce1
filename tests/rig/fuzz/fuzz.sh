#!/bin/bash
# SPDX-License-Identifier: MIT
# usage: tests/rig/fuzz/fuzz.sh PARSER RUNS [SEED]
# Fuzzes one parser, starting from valid inputs.  An input that fails is left in build/fuzz/.
set -eu
. tests/tap.sh

parser=$1 runs=$2 seeds=0
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/corpus"

seed()
{
	seeds=$((seeds + 1))
	cat >"$work/corpus/$seeds"
}

seed_each()
{
	local text

	for text; do
		seed < <(printf %s "$text")
	done
}

# words NUMBER...: each in 8 bytes, lowest first.
words()
{
	local word bits

	for word; do
		for bits in {0..56..8}; do
			printf %b "$(printf '\\x%02x' $((word >> bits & 255)))"
		done
	done
}

seeds_numbers()
{
	seed_each 5000 1e6 2M 0x10000 1.5k 2500e-2 18446744073709551615
}

seeds_options()
{
	seed_each '-ea,b --long-smpl-periods=1e6,2M --smpl-periods-random=0xff:1 --call-chains=9 x' \
		'-t1.5 --system-wide --cpu-list=0,2-3 --format=csv --print-interval=1' \
		'-ea --priv-levels=uk --inv-mask=1 -eb,c --counter-mask=1,2 --switch-timeout=1 x' \
		'--smpl-cum-threshold=9.5 --smpl-module=compact --report -' '-uk --attach-task=1 -L' \
		'-etask-clock --long-smpl-periods=1.5ms x'
	# shellcheck disable=SC2046 # Each option is a word.
	seed_each $(pfmon --help | grep -oE -- '--[a-z-]+=?' | sed 's/=$/=1/' | sort -u)
}

seeds_events()
{
	seed_each power/energy-pkg/ amd_l3/event=4,umask=0xff/ rapl::RAPL_ENERGY_PKG skx_unc_imc::UNC_M_CAS_COUNT:RD
	seed_each cycles:u:k 'instructions@1e6,branches:c=2:i@2M' r1c2:extra=0x10 0x5300c0 \
		'{cpu/event=0xc2,umask=1,inv/k,LLC-load-misses@1M}:uD' PERF_COUNT_HW_CACHE_L1D:ACCESS \
		skl::BR_INST_RETIRED.NOT_TAKEN:e:c=1 OFFCORE_RESPONSE_0:DMND_DATA_RD:ANY_RESPONSE \
		FRONTEND_RETIRED:IDQ_4_BUBBLES:fe_thres=5 UOPS_ISSUED:0x1:intx=1 \
		RETIRED_SSE_AVX_FLOPS:ADD_SUB_FLOPS:h=1 perf::PERF_COUNT_HW_CPU_CYCLES:u=0
}

seeds_groups()
{
	cp tools/pfmon/groups/{default,energy,topdown}.group "$work/corpus"
}

seeds_results()
{
	seed < <(jq -c . tests/pfmon/metrics.json)
	seed < <(jq -c '.regions = [.units[0] + {region: "r", calls: 1, region_ns: 9}] | .units = []' \
		tests/pfmon/metrics.json)
	seed < <(jq -c . tests/pfmon/saved.json)
	seed < <(jq -c '.runs += [.runs[0] + {id: "b", rank: 1}] | .remarks = ["a remark"] |
		.units[0] += {kind: "task", pid: 1, tid: 2, parent: 0, command: "app"} |
		.units += [.units[0] + {run: 1, kind: "cpu", cpu: 1, samples: []}]' \
		tests/pfmon/saved.json)
}

# Process 1 execs "a", maps "/a", forks and exits; then process 2 is sampled with one caller.
seeds_rings()
{
	local ids=$((1 << 32 | 1)) record=$((4 << 16 | 104))

	seed < <(
		words $((2 << 32 | record)) "$ids" 1 0 0 0 0 0 0 0 0 0 0x61
		words $((4 << 48 | 1 << 32 | record)) "$ids" 2 0 0x1000 0x1000 0 9 0 0 7 0 0x612f
		words $((4 << 32 | record)) $((2 << 32 | 2)) 3 "$ids" 0 0 0 0 0 0 0 0 0
		words $((5 << 32 | record)) "$ids" 4 0 0 0 0 0 0 0 0 0 0
		words 80 $((2 << 32 | 2)) 5 0x1234 1000 0 $((2 << 16 | 1)) 7 0x1234 0x1500
	)
}

seeds_symbols()
{
	cc -DNAME=_Z1fv -shared -nostdlib -Wl,-z,noseparate-code,-z,norelro,--build-id \
		-o "$work/library" tests/pfmon/plugin.c
	seed <"$work/library"
	seed_each $'10 T _stext\n20 t f\t[module]\n18 W _Z1gv\n30 T _etext\n'
}

seeds_lines()
{
	cat >"$work/inlined.cc" <<-EOF
	namespace n { struct s { static int inner(volatile int *p) { return *p * *p; } }; }
	static int middle(volatile int *p) { return [&] { int x = *p; return n::s::inner(p) + x; }(); }
	int outer(volatile int *p) { return middle(p) + middle(p + 1); }
	EOF
	c++ -O2 -g -fno-asynchronous-unwind-tables -fno-exceptions -shared -nostdlib \
		-Wl,-N,-Ttext=0x1000,--no-warn-rwx-segments -o "$work/library" "$work/inlined.cc"
	# The code is where lines.c looks, and has inlined calls.
	[ "$(addr2line -i -e "$work/library" 0x1000 | grep -c inlined.cc)" -gt 1 ]
	seed <"$work/library"
	objcopy --compress-debug-sections=zstd "$work/library"
	seed <"$work/library"
}

# A frame pointer, a call stub, a realigned stack, a signal's frame and the outermost.
seeds_unwinding()
{
	local table

	for table in '\x0e\x10\x86\x02\x0d\x06' '\x0f\x0b\x77\x08\x80\x00\x3f\x1a\x3b\x2a\x33\x24\x22' \
		'\x0f\x03\x76\x78\x06\x10\x06\x02\x76\x00' '\x10\x10\x02\x77\x10\x09\x03\x0c' '\x07\x10'; do
		seed < <(printf %b "$table")
	done
}

seeds_demangling()
{
	seed_each __grid_MOD_relax grid_mp_relax_ _QMgridSsubFhostPrelax.1 memcpy@@GLIBC_2.14 \
		'std::vector<int> (anonymous namespace)::f<a<b<c<d>>>>(int) const::{lambda()#1}::operator()()' \
		'bool a::operator<< <T>(T->U) [clone .isra.0]' /a/long/path/to/ä/source/file.c
}

# Thread 2 of process 1 has passed through "r" once.
seeds_ledger()
{
	seed < <(
		printf r | dd bs=256 conv=sync status=none
		words 0x707061 0 1 2 0 1 0 900 1000 3 4
	)
}

seeds_procfs()
{
	seed_each $'1000-2000 r--p 00000000 fe:01 12 /a\n2000-3000 r-xp 00000000 00:00 0\n' \
		$'1000-5000 r-xp 00001000 fe:01 12 /memfd:a (deleted)\n2000-3000 r-xp 0 0:0 0 [vdso]\n' \
		$'1000-2000 rwxp 0 0:0 0\nTgid:\t7\nUid:\t0\nNSpid:\t7\t1\n' \
		"7 (a) b) S $(seq -s ' ' 30)"
}

seeds_sysfs()
{
	local kernel=$'\f2.9\fovfl_vector\nstatus\ninherit\nuser_read\nrearm\ntotals\ncloexec\nioctl\n'
	local rest=$'\f14\f0,28-29\f0-13\f1\fvendor_id\t: AuthenticAMD\ncpu family\t: 25\nmodel\t\t: 17'

	kernel+=$'pause\nrotate\nstart_on_exec\nstrict\nevents\nseveral\nfollow'
	seed_each imc/event=4,umask=3/:socket=1"$kernel"$'\fconfig:0-7,32-35\fconfig1:8-15'"$rest" \
		'uncore_imc_*/read/:cpu=0'$'\f\f\fevent=0x04,edge\fconfig:0-7\fconfig:18\fMiB\f6.1e-5'"$rest"
}

seeds_environment()
{
	seed_each 12:/proc/7/fd/3 $'\f3\f8\f1\f16(x2),8'
}

seeds_presets()
{
	seed_each $'skl\fPAPI_A\fCPU,hsw\nCPU, skl,x\n# c\nPRESET,PAPI_A,X\nPRESET,PAPI_AB,Y\nCPU,b\n'
}

seeds_fdinfo()
{
	seed_each $'Name:\ta\nCapEff:\t000001ff\n'
	seed < <(printf 'pfm-%s:\t%s\n' state masked status 0x23 ctx-flags 0x1 format none target 7 \
		unread-messages 1 overflows 2 missed-overflows 0 lost-samples 0 lost-messages 0 \
		ignored-wraps 0 throttles 0 time-without-counters 0 \
		refusal 'errno=16 element=-1 no counters' \
		pmd 'set=0 reg=1 position=0 enabled=1 armed=1 notify=1' \
		pmd 'set=1 reg=2 position=none enabled=1 armed=0 notify=1')
}

"seeds_$parser"
# libdw asks for as much as a damaged file says, and bears a refusal.  Our own code exits on one.
export ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=64
if "build/fuzz/fuzz-$parser" -seed="${3-1}" -runs="$runs" -timeout=60 -len_control=20 -close_fd_mask=1 \
	-artifact_prefix="build/fuzz/$parser-" "$work/corpus" 2>"$work/log"; then
	tap_like "$parser: $runs inputs" "$(tail -n 1 "$work/log")" "^Done $runs runs"
	tap_note "$(grep -E '^#[0-9]+.(INITED|DONE)' "$work/log")"
else
	tap_fail "$parser" "$(grep -vE '^#[0-9]|NEW_FUNC|failed to allocate' "$work/log" |
		sed '/^Shadow bytes/,/ABORTING/d')"
fi
tap_done
