/* SPDX-License-Identifier: GPL-2.0 */
/*
 * run_counted() and the two plain loops of loops.S for 32-bit programs, with the same lengths.
 * These loops take their rounds in a register, so only run_counted() can call them.
 */
#ifdef __i386__
#include "loops.h"

#define CALL_START 5

.macro function name
	.globl	\name
	.type	\name, @function
	.balign	NOPS_BYTES
\name:
.endm

	.text
function run_counted
	push	%ebx
	push	%ebp
	push	%esi
	push	%edi
	mov	20(%esp), %ebx
	mov	pfm_first_call, %eax
	add	$CALL_START, %eax
	lea	1(%eax), %ebp
	xor	%ecx, %ecx
	int	$0x80
	mov	%eax, %esi
	mov	28(%esp), %edi
	mov	24(%esp), %edx
	call	*%edx
	nop
	mov	%ebp, %eax
	int	$0x80
	test	%esi, %esi
	cmovnz	%esi, %eax
	pop	%edi
	pop	%esi
	pop	%ebp
	pop	%ebx
	ret

function loop_nops
	.rept	NOPS_LENGTH - 2
	nop
	.endr
	sub	$1, %edi
	jnz	loop_nops
	ret

function loop_short
	sub	$1, %edi
	jnz	loop_short
	ret
#endif

	.section .note.GNU-stack, "", @progbits
