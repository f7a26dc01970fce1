/* SPDX-License-Identifier: MIT */
/*
 * Gathers pieces of text for one write to a FILE.  A call of stdio for each piece of each task's
 * lines would cost more than measuring the task.
 */
#ifndef PFMON_BATCH_H
#define PFMON_BATCH_H

#include <stdio.h>
#include <string.h>

struct batch {
	FILE *file;
	size_t used;
	char text[512];
};

static inline void batch_begin(struct batch *batch, FILE *file)
{
	batch->file = file;
	batch->used = 0;
}

/* It must come before any other use of the file. */
static inline void batch_flush(struct batch *batch)
{
	fwrite_unlocked(batch->text, 1, batch->used, batch->file);
	batch->used = 0;
}

/* Inlined, the length and the copy of a constant take a few instructions. */
static inline __attribute__((always_inline)) void batch_add(struct batch *batch, const char *text,
							    size_t length)
{
	if (length <= sizeof(batch->text) - batch->used) {
		memcpy(batch->text + batch->used, text, length);
		batch->used += length;
	} else {
		batch_flush(batch);
		fwrite_unlocked(text, 1, length, batch->file);
	}
}

static inline __attribute__((always_inline)) void batch_put(struct batch *batch, const char *text)
{
	batch_add(batch, text, strlen(text));
}

#endif
