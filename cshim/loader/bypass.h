/* Counts the calls of MPI that RTLD_DEEPBIND or dlsym would lead past the library. */
#ifndef GOIPM_BYPASS_H
#define GOIPM_BYPASS_H

#pragma GCC visibility push(hidden)

/* For the object that holds code, once it is bound and before its constructors. */
void goipm_redirect_references(const void *code);

/* Stands in for dlsym, and goes on to goipm_dlsym_in unless the answer depends on the caller. */
void *goipm_dlsym(void *handle, const char *name);
void *goipm_dlsym_in(void *handle, const char *name);

#pragma GCC visibility pop

#endif
