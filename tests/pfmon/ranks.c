// SPDX-License-Identifier: MIT
/* Rank 2 does five times the work of the others. */
#include <mpi.h>

#include "burn.h"

static __attribute__((noipa)) void compute(unsigned long instructions)
{
	burn(instructions);
}

int main(int argc, char **argv)
{
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	compute(rank == 2 ? 50000000 : 10000000);
	return MPI_Finalize();
}
