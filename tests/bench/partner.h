/* SPDX-License-Identifier: MIT */
/* A process on the same CPU to switch to.  It ends with its parent. */
#ifndef BENCH_PARTNER_H
#define BENCH_PARTNER_H

void partner_start(void);
/* Switches to the partner and back, by passing a byte through two pipes. */
void partner_round_trip(void);

#endif
