/* SPDX-License-Identifier: GPL-2.0 */
/* A whole 32-bit program of known length, for pmu_count.c. */
#define NR_EXIT 1
#define NR_GETPID 20

	.text
	.globl _start
_start:
	mov	$1000, %esi
1:	push	%esi
	pop	%esi
	mov	$NR_GETPID, %eax
	int	$0x80
	dec	%esi
	jnz	1b
	mov	$NR_EXIT, %eax
	xor	%ebx, %ebx
	int	$0x80

	.section .note.GNU-stack, "", @progbits
