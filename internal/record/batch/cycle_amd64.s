#include "go_asm.h"
#include "textflag.h"

#define EVENT asmEvent__size
#define SITE asmEvent_Site
#define COMM asmEvent_Comm

// DIFFER leaves in y and r the bits in which the n'th events differ: from the site to the tag, and of the communicator.
#define DIFFER(n, y, r) \
	VMOVDQU (SITE+n*EVENT)(SI), y; \
	VPXOR   (SITE+n*EVENT)(DI), y, y; \
	MOVL    (COMM+n*EVENT)(SI), r; \
	XORL    (COMM+n*EVENT)(DI), r

// func countFours(a, b []event.Event, compared *fields) int
TEXT ·countFours(SB), NOSPLIT, $0-64
	MOVQ    a_base+0(FP), SI
	MOVQ    b_base+24(FP), DI
	MOVQ    b_len+32(FP), CX
	MOVQ    compared+48(FP), DX
	VMOVDQU fields_Site(DX), Y7
	MOVL    fields_Comm(DX), DX
	XORL    AX, AX
	ANDQ    $-4, CX
	JEQ     done
	PCALIGN $32

four:
	DIFFER(0, Y0, R8)
	DIFFER(1, Y1, R9)
	DIFFER(2, Y2, R10)
	DIFFER(3, Y3, R11)
	VPOR   Y1, Y0, Y0
	VPOR   Y3, Y2, Y2
	VPOR   Y2, Y0, Y0
	VPTEST Y7, Y0
	JNE    done
	ORL    R9, R8
	ORL    R11, R10
	ORL    R10, R8
	TESTL  DX, R8
	JNE    done
	ADDQ   $(4*EVENT), SI
	ADDQ   $(4*EVENT), DI
	ADDQ   $4, AX
	CMPQ   AX, CX
	JB     four

done:
	MOVQ AX, ret+56(FP)
	VZEROUPPER
	RET

// FOLD stores what op makes of the four lanes of y, which is x's register.
#define FOLD(op, y, x, field) \
	VEXTRACTI128 $1, y, X0; \
	op           X0, x, x; \
	VPSHUFD      $0x4e, x, X0; \
	op           X0, x, x; \
	VMOVQ        x, field(DI)

// func sumFours(first *event.Event, since *uint64, period, count int, sums *fours)
TEXT ·sumFours(SB), NOSPLIT, $0-40
	MOVQ     first+0(FP), SI
	MOVQ     since+8(FP), DI
	MOVQ     period+16(FP), AX
	MOVQ     count+24(FP), CX
	IMUL3Q   $EVENT, AX, AX
	LEAQ     (AX)(AX*2), BX
	VPXOR    Y8, Y8, Y8
	VPXOR    Y9, Y9, Y9
	VPXOR    Y10, Y10, Y10
	VPCMPEQD Y11, Y11, Y11
	VPXOR    Y12, Y12, Y12
	VPXOR    Y13, Y13, Y13
	PCALIGN  $32

four:
	// An event begins with its start and its end, and neither is its last word.
	VMOVDQU     (SI), X0
	VMOVDQU     (SI)(AX*1), X1
	VINSERTI128 $1, (SI)(AX*2), Y0, Y0
	VINSERTI128 $1, (SI)(BX*1), Y1, Y1
	VMOVDQU     (DI), X4
	VMOVDQU     (DI)(AX*1), X5
	VINSERTI128 $1, (DI)(AX*2), Y4, Y4
	VINSERTI128 $1, (DI)(BX*1), Y5, Y5
	VPUNPCKLQDQ Y1, Y0, Y2             // starts
	VPUNPCKHQDQ Y1, Y0, Y3             // ends
	VPUNPCKLQDQ Y5, Y4, Y4             // since
	VPSUBQ      Y2, Y3, Y0             // took
	VPSUBQ      Y4, Y2, Y1             // before
	VPADDQ      Y0, Y8, Y8
	VPADDQ      Y1, Y9, Y9
	VPMULUDQ    Y1, Y1, Y2
	VPADDQ      Y2, Y10, Y10
	VPOR        Y0, Y1, Y2
	VPOR        Y2, Y13, Y13
	VPSLLQ      $32, Y1, Y1
	VPOR        Y1, Y0, Y0             // pairs of the two
	VPMINUD     Y0, Y11, Y11
	VPMAXUD     Y0, Y12, Y12
	LEAQ        (SI)(AX*4), SI
	LEAQ        (DI)(AX*4), DI
	DECQ        CX
	JNE         four

	MOVQ sums+32(FP), DI
	FOLD(VPADDQ, Y8, X8, fours_Took)
	FOLD(VPADDQ, Y9, X9, fours_Before)
	FOLD(VPADDQ, Y10, X10, fours_Squares)
	FOLD(VPMINUD, Y11, X11, fours_Least)
	FOLD(VPMAXUD, Y12, X12, fours_Greatest)
	FOLD(VPOR, Y13, X13, fours_Bits)
	VZEROUPPER
	RET
