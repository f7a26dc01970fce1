/* SPDX-License-Identifier: MIT */
#include "loop.h"

.macro define_loop name
	.globl \name
	.type \name, @function
	.balign LOOP_SIZE
\name:
	.rept LOADS
	mov -8(%rsp), %eax
	.endr
	.rept STORES
	mov %eax, -8(%rsp)
	.endr
	.rept JUMPS
	jmp 1f
1:
	.endr
	test %rsp, %rsp
	.rept NOT_TAKEN
	jz \name
	.endr
	.rept INSTRUCTIONS - LOADS - STORES - BRANCHES - 2
	nop
	.endr
	dec %rdi
	jnz \name
	ret
	.size \name, . - \name
	.org \name + LOOP_SIZE
.endm

	define_loop work
	define_loop handler_work

	.section .note.GNU-stack, "", @progbits
