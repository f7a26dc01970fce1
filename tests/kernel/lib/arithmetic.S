/* SPDX-License-Identifier: GPL-2.0 */
/* See arithmetic.h. */
	.text
	.globl	loop_load, loop_fma, after_fma

loop_load:
	cmp	(%rsp), %rdi
	je	1f
1:	dec	%rdi
	jnz	loop_load
	ret

loop_fma:
	vfmadd231ps %ymm2, %ymm1, %ymm0
after_fma:
	dec	%rdi
	jnz	loop_fma
	ret

	.section .note.GNU-stack, "", @progbits
