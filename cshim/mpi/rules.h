/* How to get from a frame to its caller's on x86-64, as .eh_frame says. */
#ifndef GOIPM_RULES_H
#define GOIPM_RULES_H

#include "images.h"

#pragma GCC visibility push(hidden)

/* A frame's address is its caller's stack pointer. The return address lies just below. */
enum frame_rule {
  NO_CALLER, /* the address follows no call: the kernel or a library of fibers has put it there */
  UNKNOWN_FRAME,
  OUTERMOST,
  FROM_SP,    /* rsp + frame_offset */
  FROM_BP,    /* rbp + frame_offset */
  THROUGH_BP, /* stored at rbp + frame_offset, in a function that has realigned its stack */
};

/* Where the caller's rbp is. */
enum bp_rule { BP_UNCHANGED, BP_LOST, BP_AT_FRAME, BP_AT_BP };

struct rule {
  int32_t frame_offset;
  int16_t bp_offset;
  uint8_t frame : 4, bp : 4;
  uint8_t owner;
};

/* For the function that a call returns to. Any address may be given. */
struct rule rule_at(uintptr_t return_address);

#pragma GCC visibility pop

#endif
