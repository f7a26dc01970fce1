/* SPDX-License-Identifier: MIT */
/* A program of exactly INSTRUCTIONS user-level instructions, an even number. */
#include <sys/syscall.h>

	.globl _start
_start:
	mov $(INSTRUCTIONS - 4) / 2, %ecx
1:	dec %ecx
	jnz 1b
	mov $SYS_exit, %eax
	xor %edi, %edi
	syscall

	.section .note.GNU-stack, "", @progbits
