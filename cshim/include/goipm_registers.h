/* For assembly that calls C on its way to a function whose parameters it does not know. Between SAVE_ARGUMENTS and
   RESTORE_ARGUMENTS the stack is aligned, and RETURN_ADDRESS is that function's. */
#ifndef GOIPM_REGISTERS_H
#define GOIPM_REGISTERS_H
/* clang-format off */

#if defined(__x86_64__)

#define RETURN_ADDRESS 8(%rbp)

/* rax counts the vector arguments of a variadic call. r10 and r11 are free. */
.macro SAVE_ARGUMENTS
	push %rbp
	.cfi_adjust_cfa_offset 8
	.cfi_rel_offset %rbp, 0
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	.irp register, rax, rdi, rsi, rdx, rcx, r8, r9, rbx
	push %\register
	.endr
	.cfi_rel_offset %rbx, -64
.endm

.macro RESTORE_ARGUMENTS
	lea -64(%rbp), %rsp
	.irp register, rbx, r9, r8, rcx, rdx, rsi, rdi, rax, rbp
	pop %\register
	.endr
	.cfi_def_cfa %rsp, 8
	.cfi_restore %rbp
	.cfi_restore %rbx
.endm

#define VECTOR_STATE 0xe6 /* SSE, AVX and AVX-512, which end within a page */

/* These two go between those, and lose rax, rcx and rdx. libc's string functions clear the upper halves of vectors, so
   all of their width is saved. ebx keeps whether the system has XSAVE. */
.macro SAVE_VECTORS
	sub $4096, %rsp
	and $-64, %rsp
	mov .Lfeatures(%rip), %ecx
	test %ecx, %ecx
	jnz .Lknown\@
	mov $1, %eax
	cpuid
	mov %ecx, .Lfeatures(%rip)
.Lknown\@:
	mov %ecx, %ebx
	fxsave (%rsp)
	bt $27, %ebx
	jnc .Lsaved\@
	xor %edx, %edx
	.irp offset, 512, 520, 528, 536, 544, 552, 560, 568
	mov %rdx, \offset(%rsp)
	.endr
	mov $VECTOR_STATE, %eax
	xsave (%rsp)
.Lsaved\@:
	.local .Lfeatures
	.comm .Lfeatures, 4, 4 /* cpuid is slow in a virtual machine */
.endm

.macro RESTORE_VECTORS
	fxrstor (%rsp)
	bt $27, %ebx
	jnc .Lrestored\@
	xor %edx, %edx
	mov $VECTOR_STATE, %eax
	xrstor (%rsp)
.Lrestored\@:
.endm

#elif defined(__aarch64__)

#define RETURN_ADDRESS x30

/* x8 points to a result in memory. x9, x16 and x17 are free. */
.macro SAVE_ARGUMENTS
	stp x29, x30, [sp, -96]!
	.cfi_adjust_cfa_offset 96
	.cfi_rel_offset x29, 0
	.cfi_rel_offset x30, 8
	stp x0, x1, [sp, 16]
	stp x2, x3, [sp, 32]
	stp x4, x5, [sp, 48]
	stp x6, x7, [sp, 64]
	str x8, [sp, 80]
.endm

.macro RESTORE_ARGUMENTS
	ldp x0, x1, [sp, 16]
	ldp x2, x3, [sp, 32]
	ldp x4, x5, [sp, 48]
	ldp x6, x7, [sp, 64]
	ldr x8, [sp, 80]
	ldp x29, x30, [sp], 96
	.cfi_adjust_cfa_offset -96
	.cfi_restore x29
	.cfi_restore x30
.endm

.macro SAVE_VECTORS
	stp q0, q1, [sp, -128]!
	.cfi_adjust_cfa_offset 128
	stp q2, q3, [sp, 32]
	stp q4, q5, [sp, 64]
	stp q6, q7, [sp, 96]
.endm

.macro RESTORE_VECTORS
	ldp q2, q3, [sp, 32]
	ldp q4, q5, [sp, 64]
	ldp q6, q7, [sp, 96]
	ldp q0, q1, [sp], 128
	.cfi_adjust_cfa_offset -128
.endm

#else
#error "goipm runs on x86-64 and aarch64"
#endif

/* clang-format on */
#endif
