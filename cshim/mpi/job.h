/* The ranks that profile, as a group of their own. */
#ifndef GOIPM_JOB_H
#define GOIPM_JOB_H

#include "library.h"

#pragma GCC visibility push(hidden)

/* ---- presence.c ---- */

/* Runs before MPI starts, at most once: says that this rank profiles. */
void presence_announce(void);

/* Runs on the ranks that have announced themselves, as soon as there is a communicator of the whole world; the others
   will never call it. Returns a new communicator of those ranks in the world's order, or MPI_COMM_NULL on all of them
   if they cannot know of each other. */
MPI_Comm presence_join(MPI_Comm everyone);

/* ---- clocks.c ---- */

/* Collective over ours, if all its ranks trace: before the window opens, and again after it has closed. */
void align_clocks(MPI_Comm ours);

/* ---- transport.c ---- */

/* Collective over ours. Returns NULL for MPI_COMM_NULL, and on all ranks if one cannot take messages. */
const struct goipm_transport *transport_over(MPI_Comm ours);

#pragma GCC visibility pop

#endif
