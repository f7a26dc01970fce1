// SPDX-License-Identifier: MIT
#include "compress.h"

#include <err.h>
#include <malloc.h>
#include <string.h>
#include <zlib.h>

#define ROUNDS 100
#define ROOM 32768

extern const Bytef text[], text_end[];
__asm__(".pushsection .rodata; text: .incbin \"LICENSES/GPL-2.0\"; text_end: .popsection");

void compress_text(void)
{
	static Bytef packed[ROOM], unpacked[ROOM];
	const uLong size = text_end - text;

	/* Otherwise the number of page faults depends on what else is on the heap. */
	mallopt(M_TRIM_THRESHOLD, 16 << 20);

	for (int round = 0; round < ROUNDS; round++) {
		uLongf packed_size = ROOM, unpacked_size = ROOM;

		if (compress(packed, &packed_size, text, size) != Z_OK ||
		    uncompress(unpacked, &unpacked_size, packed, packed_size) != Z_OK ||
		    unpacked_size != size || memcmp(unpacked, text, size))
			errx(1, "zlib did not give the text back");
	}
}
