// SPDX-License-Identifier: MIT
/* Two regions in each thread of an OpenMP team, for pfmon --regions. */
#include <pfm-glue.h>
#include <stdio.h>

#define COUNT 100000

int main(void)
{
	static double values[COUNT];
	double sum = 0;

#pragma omp parallel num_threads(2)
	{
		pfg_region_begin("fill");
#pragma omp for nowait schedule(static)
		for (int i = 0; i < COUNT; i++)
			values[i] = 1.0 / (i + 1);
		pfg_region_end("fill");

		pfg_region_begin("sum");
#pragma omp for nowait schedule(static) reduction(+ : sum)
		for (int i = 0; i < COUNT; i++)
			sum += values[i];
		pfg_region_end("sum");
	}
	printf("%f\n", sum);
	return 0;
}
