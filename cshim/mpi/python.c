/* Call sites of mpi4py, whose own code makes every call: the line of Python that the thread is at, and its callers. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "call.h"

// clang-format off
#define PYTHON(X) \
  X(int, Py_IsInitialized, void) \
  X(void *, PyGILState_GetThisThreadState, void) \
  X(int, PyGILState_Ensure, void) \
  X(void, PyGILState_Release, int) \
  X(void *, PyEval_GetFrame, void) \
  X(void *, PyFrame_GetCode, void *) \
  X(void *, PyFrame_GetBack, void *) \
  X(int, PyFrame_GetLineNumber, void *) \
  X(void *, PyObject_GetAttrString, void *, const char *) \
  X(const char *, PyUnicode_AsUTF8, void *) \
  X(void, PyErr_Fetch, void **, void **, void **) \
  X(void, PyErr_Restore, void *, void *, void *) \
  X(void, Py_DecRef, void *)
// clang-format on
#define PYTHON_POINTER(result, name, ...) result (*name)(__VA_ARGS__);

static struct {
  PYTHON(PYTHON_POINTER)
  uintptr_t start, end; /* of mpi4py's extension module */
} python;

enum { LINE_BITS = 13, LINES = 1 << LINE_BITS, OF_EACH_KIND = LINES * 3 / 8 };

static struct line {
  void *code; /* a reference is kept, so that no other code gets this address */
  int number;
  uint64_t site;
} * lines;
static size_t lines_known[2];                            /* that were first met as sites, and as callers */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* a Python may have no global lock of its own */

static void find_mpi4py(void) {
  size_t count;
  struct goipm_object *objects = goipm_list_objects(&count);
  for (size_t i = 0; i < count; i++) {
    if (!strstr(objects[i].path, "mpi4py/MPI.")) continue;
    python.start = objects[i].start;
    python.end = objects[i].end;
  }
  free(objects);
}

static void find_python(void) {
  int saved = errno;
  bool whole = true;
#define FIND(result, name, ...) whole = whole && (python.name = (result(*)(__VA_ARGS__))dlsym(RTLD_DEFAULT, #name));
  PYTHON(FIND)
  dlerror();
  if (whole) find_mpi4py();
  if (python.end) lines = calloc(LINES, sizeof *lines);
  errno = saved;
}

bool python_is_running(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  static bool looked;
  if (!__atomic_load_n(&looked, __ATOMIC_ACQUIRE)) {
    pthread_once(&once, find_python);
    __atomic_store_n(&looked, true, __ATOMIC_RELEASE);
  }
  return lines != NULL;
}

static uint64_t name_line(void *code, int number) {
  void *error[3]; /* a destructor may call MPI while an exception is on its way */
  python.PyErr_Fetch(&error[0], &error[1], &error[2]);
  void *function = python.PyObject_GetAttrString(code, "co_name");
  void *file = function ? python.PyObject_GetAttrString(code, "co_filename") : NULL;
  const char *function_text = file ? python.PyUnicode_AsUTF8(function) : NULL;
  const char *file_text = function_text ? python.PyUnicode_AsUTF8(file) : NULL;
  uint64_t site = file_text ? goipm_name_site(function_text, file_text, number) : 0;
  python.Py_DecRef(function);
  python.Py_DecRef(file);
  python.PyErr_Restore(error[0], error[1], error[2]);
  return site;
}

static uint64_t site_of_frame(void *frame, bool is_caller) {
  void *code = python.PyFrame_GetCode(frame);
  int number = python.PyFrame_GetLineNumber(frame);
  pthread_mutex_lock(&lock);
  size_t place = scatter((uintptr_t)code + number) >> (64 - LINE_BITS);
  while (lines[place].code && (lines[place].code != code || lines[place].number != number)) place = (place + 1) % LINES;
  if (!lines[place].code && lines_known[is_caller] < OF_EACH_KIND) {
    lines[place] = (struct line){code, number, name_line(code, number)};
    lines_known[is_caller]++;
    code = NULL;
  }
  static bool overflowed;
  bool warn = !lines[place].code && !is_caller && !overflowed;
  overflowed |= warn;
  uint64_t site = lines[place].site;
  pthread_mutex_unlock(&lock);
  if (warn) goipm_warn("there were too many lines of Python that call MPI; the later ones count as mpi4py's own site");
  python.Py_DecRef(code);
  return site;
}

static uintptr_t path_of_frame(void *frame) {
  uintptr_t sites[GOIPM_DEEPEST_PATH];
  unsigned count = 1;
  if (!(sites[0] = site_of_frame(frame, false)) || !path_depth) return sites[0];
  void *caller = python.PyFrame_GetBack(frame);
  while (caller && count < path_depth && (sites[count] = site_of_frame(caller, true))) {
    void *next = python.PyFrame_GetBack(caller);
    python.Py_DecRef(caller);
    caller = next;
    count++;
  }
  python.Py_DecRef(caller);
  return path_of(sites, count, caller != NULL);
}

/* mpi4py has just let go of Python's lock, and takes it again after the call, so taking it here adds no new wait. */
uintptr_t python_site(uintptr_t site) {
  if (site < python.start || site >= python.end || !python.Py_IsInitialized() ||
      !python.PyGILState_GetThisThreadState())
    return site;
  int saved = errno, state = python.PyGILState_Ensure();
  void *frame = python.PyEval_GetFrame();
  uint64_t line = frame ? path_of_frame(frame) : 0;
  python.PyGILState_Release(state);
  errno = saved;
  return line ? line : site;
}
