/* The calling thread's frames of Python, read from the interpreter's memory. They stand still while the thread is in a
   function of C, so this needs no lock of Python's, which would cost more than all the rest of a call. */
#ifndef GOIPM_PYTHON_FRAMES_H
#define GOIPM_PYTHON_FRAMES_H

#include "goipm.h"

#pragma GCC visibility push(hidden)

/* Where a frame is at. */
struct position {
  void *code;
  int offset; /* as PyFrame_GetLasti gives it */
};

/* Fills in at most so many positions, the innermost first, and returns their number. thread is a PyThreadState.
   It returns 0 until python_try_frames has succeeded. */
unsigned python_read_frames(const void *thread, struct position *positions, unsigned most);

/* Finds out, without a fault, whether reading at most so many gives the positions that Python's own functions have just
   given. Only the first few calls try. */
void python_try_frames(const void *thread, const struct position *expected, unsigned count, unsigned most);

#pragma GCC visibility pop

#endif
