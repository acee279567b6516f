#ifndef GOIPM_KOKKOS_H
#define GOIPM_KOKKOS_H

#include <stdbool.h>

/* Whether IPM_KOKKOS asks for the adapter by the variable of Kokkos 3.7 and later, or by that of earlier releases.
   The later ones complain of the old variable, so it is never both. */
bool goipm_wants_kokkos(void);
bool goipm_wants_old_kokkos(void);

#endif
