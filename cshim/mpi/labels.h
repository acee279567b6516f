/* What reports call a communicator: its name and size. Events carry only its number, which the state file maps to
 * those. */
#ifndef GOIPM_LABELS_H
#define GOIPM_LABELS_H

#include "peers.h"

#pragma GCC visibility push(hidden)

/* Before the window opens. */
void labels_start(void);

/* Under IPM_TRACE the communicator must have its number by now. Otherwise this gives it one. */
void label_comm(struct peers *peers, const char *name);

/* After MPI_Comm_set_name. */
void named(struct call *call, MPI_Comm comm, const char *name);

#pragma GCC visibility pop

#endif
