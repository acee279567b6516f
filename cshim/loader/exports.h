/* Keeps the library's exports true: a name is there only while some other object defines it too. */
#ifndef GOIPM_EXPORTS_H
#define GOIPM_EXPORTS_H

#include <link.h>

#include "goipm_base.h"

#pragma GCC visibility push(hidden)

/* Brings the exports up to date with the loaded objects. The first call must come after the relocation of those that
   the process started with. */
void goipm_update_exports(void);

/* For the object that holds code, once it is bound and before its constructors. The first object of a dlopen may have
   bound its calls of its own functions before we learnt of it, as Open MPI 4.0's plug-in with PMIx in it does. */
void goipm_take_over_references(const void *code);

/* The list of loaded objects, which holds still only inside dl_iterate_phdr; NULL if the exports are not kept true. */
const struct link_map *goipm_first_object(void);
size_t goipm_initial_objects(void);

/* Our own function of that name, hidden or not; NULL if there is none. */
void *goipm_own_export(const char *name);

/* Whether another object defines one of our names, and whether the process started with that object. */
bool goipm_is_defined(const char *name);
bool goipm_is_initial(const char *name);

/* Whether several objects that were opened later define a name. Each caller must then reach its own. */
bool goipm_is_ambiguous(const char *name);

/* False if no name is. */
bool goipm_may_be_ambiguous(void);

/* Whether some object cannot do without a name, so that the dynamic linker would have refused it. */
bool goipm_is_required(const char *name);

#pragma GCC visibility pop

#endif
