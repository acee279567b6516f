/* Finds out which MPI is loaded, and connects the entry points to its shim, or else straight to it. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "exports.h"
#include "goipm_mpi.h"
#include "handlers.h"

/* entry.S reads these two. */
void *goipm_mpi_wrapped[GOIPM_CALLS][2];
void *goipm_mpi_next[GOIPM_CALLS * GOIPM_FORMS];

enum { LONGEST_NAME = 80, LONGEST_VERSION = 8192 };

static const char names[] = GOIPM_CALL_NAMES;
static void *handle;
static struct goipm_mpi_library library;

static const char *name_of(unsigned call) {
  const char *name = names;
  while (call--) name += strlen(name) + 1;
  return name;
}

static void spell(char *symbol, const char *name, unsigned form) {
  static const char *const endings[GOIPM_FORMS] = {"", "", "_", "", "__", "", "_f08_", "_f08ts_"};
  enum { UPPER_CASE = 5 };
  int length = strlen(name);
  bool fortran = form >= GOIPM_FORM_FORTRAN, large = fortran && strcmp(name + length - 2, "_c") == 0;
  snprintf(symbol, LONGEST_NAME, "%sMPI_%.*s%s%s", form == GOIPM_FORM_PMPI ? "P" : "", length - 2 * large, name,
           endings[form], large ? "large_" : "");
  for (char *c = symbol; fortran && *c; c++) /* not tolower, which follows the locale */
    if ((*c | 32) >= 'a' && (*c | 32) <= 'z') *c = form == UPPER_CASE ? *c & ~32 : *c | 32;
}

static void *function(const char *name) { return dlsym(handle, name); }

static void *variable(const char *name) {
  void *global = dlsym(RTLD_DEFAULT, name);
  return global ? global : dlsym(handle, name);
}

/* Goes by what the library defines, and not by its version string, which a translating layer passes on. */
static const char *shim_name(void) {
  int (*abi_version)(int *, int *) = (int (*)(int *, int *))function("PMPI_Abi_get_version");
  int major = -1, minor = -1;
  if (abi_version && abi_version(&major, &minor) == 0 && major == 1) return "mpi-abi.so";
  if (function("ompi_mpi_comm_world")) return "mpi-openmpi.so";
  if (function("MPIR_Dup_fn")) return "mpi-mpich.so";
  return NULL;
}

static const char *read_version(void) {
  static char version[LONGEST_VERSION];
  int (*get)(char *, int *) = (int (*)(char *, int *))function("PMPI_Get_library_version"), length;
  return get && get(version, &length) == 0 && *version ? version : "MPI";
}

static void find_functions(void) {
  char symbol[LONGEST_NAME];
  const char *name = names;
  for (unsigned call = 0; call < GOIPM_CALLS; call++, name += strlen(name) + 1) {
    spell(symbol, name, GOIPM_FORM_PMPI);
    library.real[call] = function(symbol);
    void *next = library.real[call] ? dlsym(RTLD_NEXT, symbol + 1) : NULL;
    if (next && next != library.real[call] && next != function(symbol + 1)) library.tool[call] = next;
  }
}

static bool is_ambiguous(const char *name, unsigned form) {
  char symbol[LONGEST_NAME];
  if (!goipm_may_be_ambiguous()) return false;
  spell(symbol, name, form);
  return goipm_is_ambiguous(symbol);
}

static void connect(void *const *wrappers) {
  bool calls = goipm_header->modules & GOIPM_MODULE_MPI;
  const char *name = names;
  for (unsigned call = 0; call < GOIPM_CALLS; call++, name += strlen(name) + 1) {
    if (!library.real[call] || (!calls && call > GOIPM_MPI_Pcontrol)) continue; /* the life cycle comes first */
    for (unsigned form = GOIPM_FORM_MPI; form <= GOIPM_FORM_PMPI; form++) {
      if (is_ambiguous(name, form)) continue;
      goipm_mpi_next[call * GOIPM_FORMS + form] = wrappers[call];
      /* By way of `forward`, the wrapper learns that the call is one for the other tool. */
      if (form == GOIPM_FORM_PMPI || !library.tool[call]) goipm_mpi_wrapped[call][form] = wrappers[call];
    }
  }
}

static void warn_of_namesakes(void) {
  const char *name = names;
  for (unsigned call = 0; handle && call < GOIPM_CALLS; call++, name += strlen(name) + 1) {
    if (!library.real[call] || library.tool[call] || !is_ambiguous(name, GOIPM_FORM_MPI)) continue;
    return goipm_warn("several libraries that the program has opened define MPI's functions, so calls may be missing");
  }
}

GOIPM_INTERPOSER(.close = warn_of_namesakes);

static void refuse(const char *path) {
  goipm_say("not profiling: %s has the ABI of neither Open MPI, MPICH nor the MPI 5 standard", path);
  goipm_give_up();
}

static void bind(const void *caller) {
  /* A function that no tool wraps, so that it leads to the library itself. */
  Dl_info home;
  void *anchor = goipm_next_symbol("PMPI_Get_version", caller);
  if (!anchor || !dladdr(anchor, &home) || !(handle = dlopen(home.dli_fname, RTLD_LAZY | RTLD_NOLOAD))) {
    goipm_debug("not profiling: this MPI has no profiling interface, as a serial stub has none");
    return;
  }
  if (!goipm_may_profile()) return;
  const char *name = shim_name();
  if (!name) return refuse(home.dli_fname);
  goipm_debug("%s needs %s", home.dli_fname, name);
  void *part = goipm_open_part(name);
  goipm_mpi_shim_function *shim = part ? (goipm_mpi_shim_function *)dlsym(part, "goipm_mpi_shim") : NULL;
  if (!shim) return goipm_give_up();
  library.function = function;
  library.variable = variable;
  library.version = read_version();
  find_functions();
  void *const *wrappers = shim(&library);
  if (!wrappers) return goipm_give_up();
  if (goipm_start_before_mpi()) connect(wrappers);
}

static void bind_once(const void *caller) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static bool tried;
  uintptr_t inside = goipm_local.inside;
  goipm_local.inside = UINTPTR_MAX;
  pthread_mutex_lock(&lock);
  if (!tried) bind(caller);
  tried = true;
  pthread_mutex_unlock(&lock);
  goipm_local.inside = inside;
  dlerror();
}

/* A binding need not call the C function, and if it does, that must find the caller's address still there. A serial
   stub has no profiling interface in either language. */
static void bind_for_fortran(const char *symbol, const void *binding) {
  Dl_info home;
  char twin[LONGEST_NAME + 1];
  void *object = dladdr(binding, &home) ? dlopen(home.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  snprintf(twin, sizeof twin, "%c%s", *symbol == 'M' ? 'P' : 'p', symbol);
  if (object && (dlsym(object, "PMPI_Get_version") || dlsym(object, twin))) {
    if (goipm_next_symbol("PMPI_Get_version", binding)) {
      bind_once(binding);
    } else if (goipm_may_profile()) {
      refuse(home.dli_fname);
    }
  }
  dlerror();
}

static int fail(void) { return 16; } /* an error in every ABI */

/* exports.c keeps a missing function out of reach, but for a reference that was bound before it could act. */
static void *in_place_of(const char *symbol) {
  if (goipm_is_required(symbol)) { /* without us the process would not have started */
    dprintf(STDERR_FILENO, "%s: symbol lookup error: undefined symbol: %s\n", program_invocation_name, symbol);
    _exit(127);
  }
  goipm_say("the program has called %s, which no loaded library has; the call returns an error", symbol);
  return (void *)fail;
}

/* Called by entry.S on the first use of an entry point; returns where it leads. */
void *goipm_mpi_resolve(unsigned entry, const void *caller) {
  int saved = errno;
  unsigned call = entry / GOIPM_FORMS, form = entry % GOIPM_FORMS;
  bool starts = call == GOIPM_MPI_Init || call == GOIPM_MPI_Init_thread || call == GOIPM_MPI_Session_init;
  if (starts && form < GOIPM_FORM_FORTRAN) bind_once(caller);
  void *target = goipm_mpi_next[entry];
  if (!target) {
    char symbol[LONGEST_NAME];
    spell(symbol, name_of(call), form);
    /* Who reaches us by an ambiguous name was bound while only its first definition was there. */
    target = goipm_is_ambiguous(symbol) ? goipm_first_symbol(symbol) : goipm_next_symbol(symbol, caller);
    if (starts && form >= GOIPM_FORM_FORTRAN && target) bind_for_fortran(symbol, target);
    goipm_mpi_next[entry] = target = goipm_watch_fortran_handlers(entry, target);
    if (!target) target = in_place_of(symbol);
  }
  errno = saved;
  return target;
}
