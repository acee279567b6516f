#include "go_asm.h"
#include "textflag.h"

// These loops need AVX2 and BMI2, but not PEXT, which takes a hundred cycles and more before Zen 3.
// Lanes are listed from the lowest.

#define EVENT asmEvent__size
#define START asmEvent_Start
#define END asmEvent_End
#define SITE asmEvent_Site
#define KIND asmEvent_Call
#define COMM asmEvent_Comm

#define VECTOR(name, a, b, c, d) \
	DATA name+0(SB)/8, $a; \
	DATA name+8(SB)/8, $b; \
	DATA name+16(SB)/8, $c; \
	DATA name+24(SB)/8, $d; \
	GLOBL name(SB), RODATA|NOPTR, $32

// For what an event adds to its entry: count, time, bytes, computing before.
VECTOR(one<>, 1, 0, 0, 0)
VECTOR(rough<>, 0, 0xffffffff80000000, 0xfffffffffff80000, 0xffffffff80000000)
VECTOR(bytesLane<>, 0, 0, -1, 0)
VECTOR(beforeLane<>, 0, 0, 0, -1)
VECTOR(timesTwice<>, 0x0000000200000002, 0x0000000600000006, 0, 0)

// func guessByVectors(events []event.Event, guesses *guess, sums *[batch.Places]batch.Sum, hints hashtable.Hints, chunks **hashtable.Chunk) int
TEXT ·guessByVectors(SB), NOSPLIT, $0-88
	MOVQ    events_base+0(FP), SI
	MOVQ    events_len+8(FP), R8
	MOVQ    guesses+24(FP), DI
	MOVQ    sums+32(FP), R9
	MOVQ    $const_asmScatter, R14 // hashtable's hints scatter by the same number
	MOVQ    $((1<<48)-1), R13
	XORL    R15, R15
	MOVQ    $-1, R11               // the communicator of the last Sum, whose kind is in R10 and place in DX
	PCALIGN $32

key:
	CMPQ R15, R8
	JAE  keyed
	MOVQ KIND(SI), AX
	MOVL COMM(SI), BX
	CMPQ AX, R10
	JNE  otherKind
	CMPQ BX, R11
	JEQ  pack

otherKind:
	CMPB  asmEvent_Role(SI), $const_asmCompletes
	JAE   keyNext                                // the table has nothing of it
	MOVQ  AX, R10
	MOVQ  BX, R11
	LEAQ  (AX)(BX*1), DX
	IMULQ R14, DX
	SHRQ  $(64-const_asmPlaceBits), DX
	SHLL  $6, DX

probe:
	CMPQ BX, asmSum_Comm(R9)(DX*1)
	JNE  otherSum
	CMPQ AX, asmSum_Kind(R9)(DX*1)
	JNE  otherSum

pack:
	// As hashtable.Context and hashtable.Resource do. addByVectors refuses a size that they would round.
	MOVQ SITE(SI), AX
	ANDQ R13, AX
	ORQ  asmSum_Context(R9)(DX*1), AX
	MOVL asmEvent_Peer(SI), BX
	ADDL $4, BX
	SHLQ $20, BX
	ORQ  asmEvent_Bytes(SI), BX
	ORQ  asmSum_Resource(R9)(DX*1), BX
	MOVQ AX, guess_key(DI)
	MOVQ BX, (guess_key+8)(DI)
	MOVL DX, guess_sum(DI)

keyNext:
	ADDQ $guess__size, DI
	ADDQ $EVENT, SI
	INCQ R15
	JMP  key

otherSum:
	CMPQ asmSum_Comm(R9)(DX*1), $-1
	JEQ  keyed
	ADDL $64, DX
	ANDL $((64<<const_asmPlaceBits)-1), DX
	JMP  probe

keyed:
	MOVQ    R15, ret+80(FP)
	MOVQ    guesses+24(FP), SI
	MOVQ    hints_numbers_base+40(FP), R10
	MOVBLZX hints_shift+64(FP), R11
	MOVQ    chunks+72(FP), R12
	CMPQ    SI, DI
	JAE     done
	PCALIGN $32

guess:
	// Hints.Guess, and Table.At.
	MOVQ       guess_key(SI), CX
	IMUL3Q     $0x2545f491, CX, CX
	ADDQ       (guess_key+8)(SI), CX
	IMULQ      R14, CX
	SHRXQ      R11, CX, CX
	MOVL       (R10)(CX*4), CX
	MOVL       CX, guess_number(SI)
	RORXL      $10, CX, DX
	MOVBLZX    DX, DX
	MOVQ       (R12)(DX*8), DX
	ANDL       $(const_asmChunkLen-1), CX
	LEAQ       (CX)(CX*8), CX
	LEAQ       (DX)(CX*8), DX
	MOVQ       DX, guess_entry(SI)
	PREFETCHT0 (DX)
	PREFETCHT0 asmEntry_BeforeMax(DX)
	ADDQ       $guess__size, SI
	CMPQ       SI, DI
	JB         guess

done:
	RET

// func addByVectors(events []event.Event, guesses *guess, sums *[batch.Places]batch.Sum, t *event.Thread) int
TEXT ·addByVectors(SB), NOSPLIT, $0-56
	MOVQ         events_base+0(FP), SI
	MOVQ         events_len+8(FP), R8
	IMUL3Q       $EVENT, R8, R8
	ADDQ         SI, R8
	MOVQ         guesses+24(FP), R10
	MOVQ         sums+32(FP), R9
	MOVQ         t+40(FP), DI
	MOVQ         asmThread_Progress(DI), R13
	MOVQ         R13, R12
	MOVQ         $(1<<32), R11
	VMOVDQU      one<>(SB), Y8
	VMOVDQU      rough<>(SB), Y9
	VMOVDQU      beforeLane<>(SB), Y10
	VMOVDQU      timesTwice<>(SB), Y11
	VMOVDQU      bytesLane<>(SB), Y12
	VPBROADCASTQ asmThread_Previous(DI), Y7
	VPAND        Y10, Y7, Y7                 // 0, 0, 0, the end of the call before
	XORL         DX, DX                      // the place of the last Sum, which is in Y6
	VMOVDQU      asmSum_Count(R9), Y6
	CMPQ         SI, R8
	JAE          done
	PCALIGN      $32

add:
	VPERMQ       $0x34, START(SI), Y0 // start, end, bytes, start
	VPBROADCASTQ START(SI), Y1
	VPBLENDD     $0xf0, Y7, Y1, Y1
	VPSUBQ       Y1, Y0, Y0           // 0, time, bytes, before
	CMPB         asmEvent_Role(SI), $0
	JNE          noCall

timed:
	MOVQ         guess_entry(R10), AX
	MOVQ         guess_key(R10), BX
	MOVQ         (guess_key+8)(R10), CX
	CMPQ         BX, asmEntry_Key(AX)
	JNE          done
	CMPQ         CX, (asmEntry_Key+8)(AX)
	JNE          done
	VPTEST       Y9, Y0
	JNE          done
	VPOR         Y8, Y0, Y0
	VPBROADCASTQ END(SI), Y7
	VPAND        Y10, Y7, Y7

	CMPL    DX, guess_sum(R10)
	JEQ     sameSum
	VMOVDQU Y6, asmSum_Count(R9)(DX*1)
	MOVL    guess_sum(R10), DX
	VMOVDQU asmSum_Count(R9)(DX*1), Y6

sameSum:
	VPADDQ    Y0, Y6, Y6
	VPERMD    Y0, Y11, Y2                        // time, time, before, before
	VPMINUD   asmEntry_Min(AX), X2, X3
	VPMAXUD   asmEntry_Min(AX), X2, X4
	VPBLENDD  $0x0a, X4, X3, X3
	VPSHUFD   $0xff, X2, X2
	VCVTDQ2PD X2, X2
	VMULSD    X2, X2, X2
	VADDSD    asmEntry_BeforeSquares(AX), X2, X2
	VMOVDQU   asmEntry_Count(AX), Y1
	VPADDQ    Y0, Y1, Y4
	MOVL      guess_number(R10), CX
	LEAQ      1(R13)(CX*1), CX

	// Stores become visible in this order, so the entry can be put back at any instant.
	VMOVDQU Y1, asmThread_Undo(DI)
	MOVQ    CX, asmThread_Progress(DI)
	VMOVDQU X3, asmEntry_Min(AX)
	VMOVDQU Y4, asmEntry_Count(AX)
	VMOVSD  X2, asmEntry_BeforeSquares(AX)

next:
	ADDQ R11, R13
	MOVQ R13, asmThread_Progress(DI)
	ADDQ $guess__size, R10
	ADDQ $EVENT, SI
	CMPQ SI, R8
	JB   add

done:
	VMOVDQU      Y6, asmSum_Count(R9)(DX*1)
	VEXTRACTI128 $1, Y7, X7
	VPEXTRQ      $1, X7, asmThread_Previous(DI)
	SUBQ         R12, R13
	SHRQ         $32, R13
	MOVQ         R13, ret+48(FP)
	VZEROUPPER
	RET

noCall:
	CMPB  asmEvent_Role(SI), $const_asmCompletes
	JAE   next
	VPAND Y12, Y0, Y0
	JMP   timed
