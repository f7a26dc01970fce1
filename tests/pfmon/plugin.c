// SPDX-License-Identifier: MIT
/*
 * void NAME(unsigned long instructions) executes exactly so many, an even number, so that its
 * samples do not depend on where in a period it begins.  It is built twice with another NAME, so
 * that two libraries have different code at one address.
 */
#define QUOTED(word) #word
#define TEXT(word) QUOTED(word)
#define SYMBOL TEXT(NAME)

__asm__(".text\n"
	".globl " SYMBOL "\n"
	".type " SYMBOL ", @function\n" SYMBOL ":\n"
	"push %rbp; mov %rsp, %rbp; lea -6(%rdi), %rax; shr %rax\n"
	"1: dec %rax; jnz 1b\n"
	"pop %rbp; ret\n"
	".size " SYMBOL ", . - " SYMBOL);
