// SPDX-License-Identifier: MIT
/* Built twice with another NAME, so that two libraries have different code at one address. */
#include "burn.h"

void NAME(unsigned long instructions);

void NAME(unsigned long instructions)
{
	burn(instructions);
}
