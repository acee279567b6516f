/* The launcher's key-value store, through which ranks learn who else has loaded the profiler. A rank's key is put
   just before a barrier of the whole job that MPI_Init makes anyway, so afterwards all ranks see the same keys. */
#ifndef GOIPM_STORE_H
#define GOIPM_STORE_H

#include "goipm.h"

/* Call before PMPI_Init. */
GOIPM_API void goipm_store_open(void);

/* Call after PMPI_Init, or with sessions once there is a communicator of all ranks, with their number.
   Returns whether this rank's key is in the store. */
GOIPM_API bool goipm_store_close(int size);

/* Whether a world rank has put its key. Only after goipm_store_close has returned true, and before the application
   can call MPI again, since the connection is MPI's. */
GOIPM_API bool goipm_store_has(int rank);

/* Takes PMI's key back, since the rank may run another MPI program in this launch, perhaps without the profiler.
   Call once no rank asks any more, and likewise before the application can call MPI again. */
GOIPM_API void goipm_store_release(void);

/* The same for each of the two protocols. */
void goipm_pmix_open(void);
bool goipm_pmix_close(void);
bool goipm_pmix_has(int rank);
void goipm_pmi_open(void);
bool goipm_pmi_close(int size);
bool goipm_pmi_has(int rank);
void goipm_pmi_withdraw(void);

/* For store_pmi.c. */
bool goipm_host_announce(const char *job, int rank);
bool goipm_host_has(int rank);
void goipm_host_withdraw(void);

/* Has the calling thread's next connection to the port of a HOST:PORT passed to `connected`. NULL ends the watch. */
void goipm_port_watch(const char *address, void (*connected)(int fd));

#endif
