/* The way into the Go core. Only the gate calls goipm_core_enter. */
#ifndef GOIPM_CORE_H
#define GOIPM_CORE_H

#include "goipm.h"

enum goipm_op {
  GOIPM_OP_START,     /* data: environ; value: whether MPI_Init follows */
  GOIPM_OP_ATTACH,    /* a new thread has taken the slot */
  GOIPM_OP_DRAIN,     /* the thread's buffer */
  GOIPM_OP_OPEN,      /* value: whether this rank is the root; text: the MPI library's version */
  GOIPM_OP_REGION,    /* value: 1 or -1; text: the name; data: a goipm_border_data */
  GOIPM_OP_PCONTROL,  /* value: 1, 0 or -1; text: the name, or ""; data: likewise */
  GOIPM_OP_WARN,      /* text */
  GOIPM_OP_GPU,       /* text: a GPU runtime that the program uses and no adapter sees, or "" */
  GOIPM_OP_NAME_SITE, /* text: the function; data: the file; value: the line. Returns the site. */
  GOIPM_OP_MODULE,    /* text: a module's name; value: passed to its Signal method, whose result is returned */
  GOIPM_OP_OBJECTS,   /* the loaded ones are about to change, or have */
  GOIPM_OP_CLOSE,     /* the window */
  GOIPM_OP_FINISH,    /* data: a goipm_transport, or NULL. Returns 1 if the state file is no longer needed. */
};

struct goipm_message {
  enum goipm_op op;
  struct goipm_thread *thread;
  int64_t value;
  const char *text;
  const void *data;
};

/* Passes a message to the core and returns its answer, or -1 if the core is not there or failed.
   errno, signals and the floating-point environment are as before. Not for signal handlers. */
GOIPM_API int64_t goipm_gate(struct goipm_message message);

/* Whether the process's limits leave so much that the application will not miss what we take. Says why not. */
bool goipm_limits_leave_room(void);

/* Loads the core. Says why and returns false if it cannot. */
bool goipm_gate_open(bool before_mpi);

/* Takes more memory now, if it can, for what the core will need at the end. */
void goipm_gate_reserve(size_t size);

/* For good, in a forked child. */
void goipm_gate_close(void);

/* Around a wait that the core asks for, these put the application's signal mask and handlers back in force. */
GOIPM_API void goipm_gate_pause(void);
GOIPM_API void goipm_gate_resume(void);

#endif
