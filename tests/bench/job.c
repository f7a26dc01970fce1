// SPDX-License-Identifier: MIT
/*
 * A job of two workers, each bound to a CPU: OpenMP threads, or else MPI ranks.  Each step is a
 * region, marked for pfmon or, WITH_PAPI, by PAPI's high-level calls.
 *
 * A worker prints two figures in instructions of its CPU: what went into waiting for the other,
 * which is polling and so differs from run to run, and its longest interruption.
 */
#include <err.h>
#include <stdio.h>

#include "../rig/totals.h"

#ifdef WITH_PAPI
#include <papi.h>
#define MARK(edge, name) (PAPI_hl_region_##edge(name) == PAPI_OK ? (void)0 : errx(1, "no " #edge))
#else
#include <pfm-glue.h>
#define MARK(edge, name) pfg_region_##edge(name)
#endif

#define STEPS 50
#define PIECES 2000 /* in a step */
#define PIECE_ROUNDS 500 /* of two instructions */

struct worker {
	uint64_t now, waited, longest;
};

/* Returns the instructions since the last call. */
static uint64_t lap(struct worker *worker)
{
	const uint64_t before = worker->now;

	worker->now = rig_total(RIG_USER_INSTRUCTIONS) + rig_total(RIG_KERNEL_INSTRUCTIONS);
	return worker->now - before;
}

static void note_interruption(struct worker *worker)
{
	const uint64_t length = lap(worker);

	if (length > worker->longest)
		worker->longest = length;
}

static __attribute__((noinline)) void solve(struct worker *worker)
{
	for (int piece = 0; piece < PIECES; piece++) {
		int rounds = PIECE_ROUNDS;

		__asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds));
		worker->now += 2 * PIECE_ROUNDS;
		note_interruption(worker);
	}
}

static void run_steps(struct worker *worker, void (*meet)(void))
{
	for (int step = 0; step < STEPS; step++) {
		MARK(begin, "solve");
		solve(worker);
		MARK(end, "solve");
		note_interruption(worker);
		meet();
		worker->waited += lap(worker);
		/* The first region sets the counters up, which is a cost but interrupts no work. */
		if (!step)
			worker->longest = 0;
	}
}

static void report(const struct worker *worker)
{
	printf("worker: %ju %ju\n", (uintmax_t)worker->waited, (uintmax_t)worker->longest);
}

#ifdef _OPENMP

static void meet(void)
{
#pragma omp barrier
}

int main(void)
{
#pragma omp parallel num_threads(2)
	{
		struct worker worker = { 0 };

		lap(&worker);
		run_steps(&worker, meet);
		report(&worker);
	}
	return 0;
}

#else

#include <mpi.h>

static void meet(void)
{
	MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
	struct worker worker = { 0 };

	lap(&worker);
	MPI_Init(&argc, &argv);
	worker.waited += lap(&worker);
	run_steps(&worker, meet);
	MPI_Finalize();
	worker.waited += lap(&worker);
	report(&worker);
	return 0;
}

#endif
