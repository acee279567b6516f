/* Exports the OpenMP entry points, each under a version that is not the default. Only code that was linked with a
   runtime then reaches them: dlsym, a weak reference and the static linker see nothing, and the older locks of
   OMP_1.0, which have another layout, go straight to libgomp. */
#include "entries.h"
#include "goipm_registers.h"

#if defined(__x86_64__)
#define LANDING endbr64
#define JUMP jmp
#else
#define LANDING hint 34
#define JUMP b
#endif

	.text

.macro export name, version
	.globl goipm_omp_export_\name\()_\version
	.type goipm_omp_export_\name\()_\version, %function
	.symver goipm_omp_export_\name\()_\version, \name@\version
	.p2align 4
goipm_omp_export_\name\()_\version:
	.cfi_startproc
	LANDING
	JUMP goipm_\name
	.cfi_endproc
	.size goipm_omp_export_\name\()_\version, . - goipm_omp_export_\name\()_\version
.endm

#define FOR_GCC(name, version, ...) export name, version;
#define FOR_LLVM(name, version) export name, VERSION;
GOIPM_OMP_ENTRIES(FOR_GCC)
GOIPM_OMP_SHARED(FOR_LLVM)

/* __kmpc_fork_call(place, count, function, ...) is variadic, so C cannot pass it on. Its arguments are all words. */
.macro fork name
	.p2align 4
goipm_\name:
	.cfi_startproc
	SAVE_ARGUMENTS
#if defined(__x86_64__)
	mov %rdx, %rdi
	mov RETURN_ADDRESS, %rsi
	call goipm_omp_before_\name
	mov %rax, %r11
	RESTORE_ARGUMENTS
	jmp *%r11
#else
	mov x0, x2
	mov x1, RETURN_ADDRESS
	bl goipm_omp_before_\name
	mov x16, x0
	RESTORE_ARGUMENTS
	br x16
#endif
	.cfi_endproc
.endm

fork __kmpc_fork_call
fork __kmpc_fork_call_if

/* GOMP_doacross_wait has an argument for each loop of the nest, and must find them on the stack where its caller put
   them. So the return address waits in a register that calls preserve, and C keeps what that register held. */
.macro doacross name
	.p2align 4
goipm_\name:
	.cfi_startproc
	SAVE_ARGUMENTS
#if defined(__x86_64__)
	mov RETURN_ADDRESS, %rdi
	mov %rbx, %rsi
	call goipm_omp_before_\name
	mov %rax, %r11
	RESTORE_ARGUMENTS
	pop %rbx
	.cfi_adjust_cfa_offset -8
	.cfi_register %rip, %rbx
	.cfi_undefined %rbx
	call *%r11
	call goipm_omp_after_doacross
	push %rbx
	.cfi_adjust_cfa_offset 8
	.cfi_offset %rip, -8
	mov %rax, %rbx
#else
	mov x0, RETURN_ADDRESS
	mov x1, x19
	bl goipm_omp_before_\name
	mov x16, x0
	RESTORE_ARGUMENTS
	mov x19, x30
	.cfi_register x30, x19
	.cfi_undefined x19
	blr x16
	bl goipm_omp_after_doacross
	mov x30, x19
	.cfi_restore x30
	mov x19, x0
#endif
	ret
	.cfi_endproc
.endm

doacross GOMP_doacross_wait
doacross GOMP_doacross_ull_wait

/* Thunk i is goipm_omp_run_task(data, i). */
	.globl goipm_omp_thunks
	.hidden goipm_omp_thunks
	.balign GOIPM_OMP_THUNK_SIZE
goipm_omp_thunks:
	.cfi_startproc
	.set .Lthunk, 0
.rept 1 << GOIPM_OMP_THUNK_BITS
	LANDING
#if defined(__x86_64__)
	mov $.Lthunk, %esi
#else
	mov w1, .Lthunk
#endif
	JUMP goipm_omp_run_task
	.balign GOIPM_OMP_THUNK_SIZE
	.set .Lthunk, .Lthunk + 1
.endr
	.cfi_endproc

	.section .note.GNU-stack, "", %progbits
