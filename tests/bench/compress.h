/* SPDX-License-Identifier: MIT */
#ifndef BENCH_COMPRESS_H
#define BENCH_COMPRESS_H

/* Real work to sample: has zlib compress and expand a text many times, and checks the result. */
void compress_text(void);

#endif
