/* All that the generated wrappers use. */
#ifndef GOIPM_WRAPPERS_H
#define GOIPM_WRAPPERS_H

#include "bindings.h"
#include "collectives.h"
#include "completions.h"
#include "failures.h"
#include "labels.h"
#include "partners.h"
#include "polls.h"
#include "transfers.h"

#pragma GCC visibility push(hidden)

/* The wrappers that are written by hand. */
int wrap_Init(word argc, word argv);
int wrap_Init_thread(word argc, word argv, word required, word provided);
int wrap_Finalize(void);
int wrap_Session_init(word info, word errhandler, const word *session);
int wrap_Session_finalize(const word *session);
int wrap_Pcontrol(int level, const char *name, word more, word yet_more);
int wrap_Type_free(word type);

/* After MPI_Comm_create_from_group, which may be the first chance to gather in a program without MPI_Init. */
void created_from_group(struct call *call, const MPI_Comm *comm);

#pragma GCC visibility pop

#endif
