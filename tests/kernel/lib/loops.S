/* SPDX-License-Identifier: GPL-2.0 */
/* Code of known length.  loops.h has the numbers, and support.h the prototypes. */
#include "loops.h"

#define CALL_START 5
#define CALL_STOP 6
#define CALL_RESTART 7
#define SYS_IOCTL 16
#define STEP_SIZE 48

.macro function name
	.globl	\name
	.type	\name, @function
	.balign	NOPS_BYTES
\name:
.endm

.macro call_number call, register
	mov	pfm_first_call(%rip), \register
	add	$\call, \register
.endm

.macro steps name, stride
function \name
	mov	%rdi, %r8
	mov	%rsi, %r9
	mov	(%r9), %rax
	mov	8(%r9), %rdi
	mov	16(%r9), %rsi
	mov	24(%r9), %rdx
	xor	%r10d, %r10d
	syscall
	mov	%rax, 40(%r9)
	mov	32(%r9), %rcx
1:	dec	%rcx
	jnz	1b
	lea	\stride(%r9), %rsi
	mov	%r8, %rdi
	dec	%rdi
	jnz	\name
	ret
.endm

	.text
function run_counted
	push	%rbx
	push	%rbp
	push	%r12
	mov	%edi, %ebx
	mov	%rsi, %r8
	mov	%rcx, %r9
	call_number CALL_STOP, %rbp
	call_number CALL_START, %rax
	xor	%esi, %esi
	syscall
	mov	%eax, %r12d
	mov	%rdx, %rdi
	mov	%r9, %rsi
	call	*%r8
	mov	%ebx, %edi
	mov	%ebp, %eax
	syscall
	test	%r12d, %r12d
	cmovnz	%r12d, %eax
	pop	%r12
	pop	%rbp
	pop	%rbx
	ret

function loop_nops
	.rept	NOPS_LENGTH - 2
	nop
	.endr
	dec	%rdi
	jnz	loop_nops
	ret

function loop_short
	dec	%rdi
	jnz	loop_short
	ret

steps loop_syscall, 0
steps loop_script, STEP_SIZE

function restarting_handler
	sub	$8, %rsp
	call	*restart_hook(%rip)
	add	$8, %rsp
	mov	%eax, %edi
	call_number CALL_RESTART, %rax
	syscall
	ret

function pausing_handler
	mov	pausing(%rip), %rax
	cmpq	$0, (%rax)
	jne	restarting_handler
	mov	pausing + 8(%rip), %rdi
	mov	pausing + 16(%rip), %rsi
	xor	%edx, %edx
	mov	$SYS_IOCTL, %eax
	syscall
	incq	pausing + 24(%rip)
	jmp	restarting_handler

function tallying_handler
	incq	signal_tally(%rip)
	ret

	.section .note.GNU-stack, "", @progbits
