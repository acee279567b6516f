#ifndef GOIPM_LOADER_HANDLERS_H
#define GOIPM_LOADER_HANDLERS_H

/* Returns where an entry point must lead: to target, unless it is Fortran's and makes an error handler. */
void *goipm_watch_fortran_handlers(unsigned entry, void *target);

#endif
