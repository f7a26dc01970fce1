/* SPDX-License-Identifier: GPL-2.0 */
/* Code of known length. pmu_count.c says what one round of each loop is made of. */
#include <asm/unistd.h>

#define IOC_ENABLE 0x2400 /* PERF_EVENT_IOC_ENABLE: its header is not for assemblers */
#define IOC_DISABLE 0x2401
#define PAGE_SIZE 4096

.macro begin name
	.globl \name
	.balign 256
\name:
.endm

.macro repeat name
	dec	%rdi
	jnz	\name
	ret
.endm

	.text
/* run_counted(fd, loop, rounds, memory): a loop gets rounds in RDI and memory in R8. */
begin run_counted
	push	%rbx
	mov	%edi, %ebx
	mov	%rsi, %r9
	mov	%rdx, %r10
	mov	%rcx, %r8
	xor	%edx, %edx
	mov	$IOC_ENABLE, %esi
	mov	$__NR_ioctl, %eax
	syscall
	mov	%r10, %rdi
	call	*%r9
	mov	%ebx, %edi
	mov	$IOC_DISABLE, %esi
	mov	$__NR_ioctl, %eax
	syscall
	pop	%rbx
	ret

begin loop_nops
	.rept 99
	nop
	.endr
repeat loop_nops

begin loop_branches
	xor	%eax, %eax
	jnz	1f
	jnz	1f
	jz	1f
	ud2
1:	jmp	2f
	ud2
2:	call	leaf
	lea	leaf(%rip), %rax
	call	*%rax
	mov	$3, %ecx
3:	loop	3b
repeat loop_branches
	.balign PAGE_SIZE /* QEMU treats jumps between pages differently */
leaf:	ret

begin loop_memory
	mov	(%r8), %rax
	movups	(%r8), %xmm0
	fldt	(%r8)
	fstpt	16(%r8)
	mov	%rax, 8(%r8)
	incq	32(%r8)
	lock incq 32(%r8)
	lock cmpxchg16b 48(%r8)
	lea	8(%r8), %rax
	prefetcht0 (%r8)
	pause
repeat loop_memory

begin loop_string
	mov	%rdi, %rsi
	mov	%r8, %rdi
	mov	$50, %ecx
	rep stosb
	rep stosb /* no round at all */
	mov	%rsi, %rdi
repeat loop_string

/* Faults in the middle of a block, as long as the pages are fresh. */
begin loop_faults
	nop
	movb	$1, (%r8)
	add	$PAGE_SIZE, %r8
repeat loop_faults

begin loop_syscalls
	mov	$__NR_sched_yield, %eax
	syscall
repeat loop_syscalls

/* Two non-temporal loads and four such stores, and two accesses that are neither. */
begin loop_streams
	movntdqa (%r8), %xmm0
	vmovntdqa (%r8), %ymm0
	movnti	%rax, (%r8)
	movntps	%xmm0, (%r8)
	movntdq	%xmm0, (%r8)
	vmovntpd %ymm0, (%r8)
	movdqa	%xmm0, (%r8)
	cvtsi2sdl (%r8), %xmm0 /* the same last opcode byte as MOVNTDQA */
repeat loop_streams

	.section .note.GNU-stack, "", @progbits
