/* A 32-bit program that needs no 32-bit C library to build. It exits with 5. */
	.globl _start
_start:
	mov $1, %eax
	mov $5, %ebx
	int $0x80
	.section .note.GNU-stack, "", %progbits
