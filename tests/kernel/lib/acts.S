/* SPDX-License-Identifier: GPL-2.0 */
/* Code of known length that needs no stack, so that it can be a thread's whole life. */

/* struct act */
#define TIMES 0
#define LIMIT 8
#define PAGES 16
#define ADDRESS 24
#define SPIN 32
#define NUMBER 40
#define ARGS 48
#define RESULT 96
#define NEXT 104
#define LAST 112
#define CHILD 120
#define CHILDLESS 128

.macro label name
	.globl	\name
\name:
.endm

	.text
	/* All within a page, which a new process then needs just one fault for. */
	.balign	256
label play_with_frames
	mov	%rsi, %rbp
label act_begin
	mov	%rdi, %rbx
	lock incq TIMES(%rbx)
	mov	PAGES(%rbx), %rcx
	mov	ADDRESS(%rbx), %rdx
	test	%rcx, %rcx
	jz	1f
label act_touch
	cmpb	$0, (%rdx)
	add	$4096, %rdx
	dec	%rcx
	jnz	act_touch
1:	add	SPIN(%rbx), %rcx
	jz	2f
label act_spin
	dec	%rcx
	jnz	act_spin
2:	mov	NUMBER(%rbx), %rax
	mov	ARGS(%rbx), %rdi
	mov	ARGS + 8(%rbx), %rsi
	mov	ARGS + 16(%rbx), %rdx
	mov	ARGS + 24(%rbx), %r10
	mov	ARGS + 32(%rbx), %r8
	mov	ARGS + 40(%rbx), %r9
	syscall
label act_return
	/* A child's 0 must not overwrite what its parent got. */
	lock or	%rax, RESULT(%rbx)
	mov	NEXT(%rbx), %rdi
	mov	TIMES(%rbx), %rdx
	cmp	LIMIT(%rbx), %rdx
	cmovae	LAST(%rbx), %rdi
	or	CHILDLESS(%rbx), %rax
	cmovz	CHILD(%rbx), %rdi
	jmp	act_begin
label act_end

label loop_touch
	cmpb	$0, (%rsi)
	add	$4096, %rsi
	dec	%rdi
	jnz	loop_touch
	ret

	.section .note.GNU-stack, "", @progbits
