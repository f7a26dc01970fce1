/* SPDX-License-Identifier: MIT */
#ifndef DEMO_WORKLOAD_H
#define DEMO_WORKLOAD_H

/* Each does the same work at every call, and calls nothing. */
void multiply_matrices(void);
void relax_grid(void);
void sort_keys(void);
void sieve_primes(void);

#endif
