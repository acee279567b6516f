/* MPI's entry points. They know nothing of any ABI: each ends in a jump, with the arguments untouched.

   A C name jumps straight to its wrapper once a shim is bound. Every other way leads through `forward`, which
   leaves the caller's address in goipm_local for the wrapper that the binding will reach, and goes on to the
   name's next definition. */
#include "goipm_mpi.h"
#include "goipm_registers.h"

	.hidden goipm_mpi_wrapped, goipm_mpi_next, goipm_mpi_resolve
	.text

.macro BEGIN name
	.globl \name
	.type \name, %function
\name:
.endm

#if defined(__x86_64__)

.macro FORWARDED name, entry
	BEGIN \name
	mov $(\entry), %r11d
	jmp forward
	.size \name, . - \name
.endm

.macro WRAPPED name, number, form
	.p2align 5
	BEGIN \name
	mov goipm_mpi_wrapped + 8 * (2 * \number + \form)(%rip), %r11
	test %r11, %r11
	jz 1f
	jmp *%r11
1:	mov $(\number * GOIPM_FORMS + \form), %r11d
	jmp forward
	.size \name, . - \name
.endm

	.cfi_startproc
/* r11: the entry point. The function may be a namesake of MPI's, with any parameters. */
forward:
	mov goipm_local@gottpoff(%rip), %r10
	mov %r11, %fs:8(%r10)
	mov %rsi, %fs:16(%r10)
	mov %rdx, %fs:24(%r10)
	mov %rsp, %fs:32(%r10)
	mov %rbp, %fs:40(%r10)
	mov (%rsp), %r11
	mov %r11, %fs:0(%r10)
	mov %fs:8(%r10), %r11
	lea goipm_mpi_next(%rip), %r10
	mov (%r10, %r11, 8), %r10
	test %r10, %r10
	jz 1f
	jmp *%r10
1:	SAVE_ARGUMENTS
	SAVE_VECTORS
	mov %r11d, %edi
	mov RETURN_ADDRESS, %rsi
	call goipm_mpi_resolve
	mov %rax, %r10
	RESTORE_VECTORS
	RESTORE_ARGUMENTS
	jmp *%r10

#elif defined(__aarch64__)

.macro FORWARDED name, entry
	BEGIN \name
	mov w9, #(\entry)
	b forward
	.size \name, . - \name
.endm

.macro WRAPPED name, number, form
	BEGIN \name
	adrp x16, goipm_mpi_wrapped + 8 * (2 * \number + \form)
	ldr x16, [x16, :lo12:goipm_mpi_wrapped + 8 * (2 * \number + \form)]
	cbz x16, 1f
	br x16
1:	mov w9, #(\number * GOIPM_FORMS + \form)
	b forward
	.size \name, . - \name
.endm

	.cfi_startproc
/* x9: the entry point. */
forward:
	mrs x10, tpidr_el0
	adrp x11, :gottprel:goipm_local
	ldr x11, [x11, #:gottprel_lo12:goipm_local]
	add x10, x10, x11
	stp x30, x9, [x10]
	stp x1, x2, [x10, 16]
	adrp x10, goipm_mpi_next
	add x10, x10, :lo12:goipm_mpi_next
	ldr x16, [x10, x9, lsl 3]
	cbz x16, 1f
	br x16
1:	SAVE_ARGUMENTS
	SAVE_VECTORS
	mov w0, w9
	mov x1, RETURN_ADDRESS
	bl goipm_mpi_resolve
	mov x16, x0
	RESTORE_VECTORS
	RESTORE_ARGUMENTS
	br x16

#endif

/* bind.c spells the same names. */
.macro FUNCTION number, name, lower, upper
	WRAPPED MPI_\name, \number, GOIPM_FORM_MPI
	WRAPPED PMPI_\name, \number, GOIPM_FORM_PMPI
	FORWARDED mpi_\lower\()_, (\number*GOIPM_FORMS+2)
	FORWARDED mpi_\lower, (\number*GOIPM_FORMS+3)
	FORWARDED mpi_\lower\()__, (\number*GOIPM_FORMS+4)
	FORWARDED MPI_\upper, (\number*GOIPM_FORMS+5)
	FORWARDED mpi_\lower\()_f08_, (\number*GOIPM_FORMS+6)
	FORWARDED mpi_\lower\()_f08ts_, (\number*GOIPM_FORMS+7)
.endm

.macro LARGE number, name, lower
	WRAPPED MPI_\name, \number, GOIPM_FORM_MPI
	WRAPPED PMPI_\name, \number, GOIPM_FORM_PMPI
	FORWARDED mpi_\lower\()_f08_large_, (\number*GOIPM_FORMS+6)
	FORWARDED mpi_\lower\()_f08ts_large_, (\number*GOIPM_FORMS+7)
.endm

#include "entries_gen.inc"
	.cfi_endproc

	.section .note.GNU-stack, "", %progbits
