/* SPDX-License-Identifier: MIT */
/* 2,000,004 instructions, of which 1,000,001 are branches if the system call is one. */
	.globl _start
	.type _start, @function
_start:
	mov $1000000, %ecx
1:	dec %ecx
	jnz 1b
	mov $60, %eax
	xor %edi, %edi
	syscall
	.size _start, . - _start

	.section .note.GNU-stack, "", @progbits
