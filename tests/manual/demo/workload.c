// SPDX-License-Identifier: MIT
/* Something to profile. */
#include <stdbool.h>

#include "workload.h"

#define SIDE 160
#define SWEEPS 50
#define KEYS 2500
#define SIEVE_LIMIT 300000

/* Not static, so that the compiler must keep the work. */
int factor[SIDE][SIDE], product[SIDE][SIDE], grid[SIDE][SIDE];
unsigned int keys[KEYS];
bool composite[SIEVE_LIMIT];

void multiply_matrices(void)
{
	for (int row = 0; row < SIDE; row++)
		for (int column = 0; column < SIDE; column++)
			factor[row][column] = row - column;

	for (int row = 0; row < SIDE; row++) {
		for (int column = 0; column < SIDE; column++) {
			int sum = 0;

			for (int k = 0; k < SIDE; k++)
				sum += factor[row][k] * factor[k][column];
			product[row][column] = sum;
		}
	}
}

void relax_grid(void)
{
	for (int x = 0; x < SIDE; x++)
		grid[0][x] = x * x;

	for (int sweep = 0; sweep < SWEEPS; sweep++) {
		for (int y = 1; y < SIDE - 1; y++) {
			for (int x = 1; x < SIDE - 1; x++) {
				const int across = grid[y][x - 1] + grid[y][x + 1];

				grid[y][x] = (across + grid[y - 1][x] + grid[y + 1][x]) / 4;
			}
		}
	}
}

void sort_keys(void)
{
	for (unsigned int i = 0; i < KEYS; i++) {
		const unsigned int key = i * 2654435761U;
		unsigned int place = i;

		for (; place && keys[place - 1] > key; place--)
			keys[place] = keys[place - 1];
		keys[place] = key;
	}
}

void sieve_primes(void)
{
	for (int n = 2; n < SIEVE_LIMIT; n++) {
		if (composite[n])
			continue;
		for (int multiple = 2 * n; multiple < SIEVE_LIMIT; multiple += n)
			composite[multiple] = true;
	}
}
