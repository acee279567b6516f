/* Call sites of mpi4py, whose own code makes every call: the line of Python that the thread is at, and its callers. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "call.h"
#include "python_frames.h"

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
  int (*PyFrame_GetLasti)(void *); /* NULL before 3.11 */
  uintptr_t start, end;            /* of mpi4py's extension module */
} python;

enum { LINE_BITS = 13, LINES = 1 << LINE_BITS, OF_EACH_KIND = LINES * 3 / 8 };

static struct line {
  void *code; /* a reference is kept, so that no other code gets this address */
  int number;
  uint64_t site;
} * lines;
static size_t lines_known[2];                            /* that were first met as sites, and as callers */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* a Python may have no global lock of its own */

/* Python finds a line by reading its function's table from the start, so the site of each position is kept. Its code
   is one that lines holds on to. Entries are added under the lock, never change, and are read without it. */
enum { POSITION_BITS = 14, POSITIONS = 1 << POSITION_BITS };
static struct known_position {
  void *code;
  int offset;
  uint32_t site;
} * positions;
static size_t positions_known;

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
  python.PyFrame_GetLasti = (int (*)(void *))dlsym(RTLD_DEFAULT, "PyFrame_GetLasti");
  dlerror();
  if (whole) find_mpi4py();
  if (python.end) positions = calloc(POSITIONS, sizeof *positions);
  if (positions) lines = calloc(LINES, sizeof *lines);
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

/* Returns the position's site, or else 0 and the free entry that it would get. */
GOIPM_ALWAYS_INLINE uint64_t recall_position(struct position at, struct known_position **entry) {
  for (size_t place = scatter((uintptr_t)at.code + at.offset) >> (64 - POSITION_BITS);; place++) {
    *entry = &positions[place % POSITIONS];
    void *code = __atomic_load_n(&(*entry)->code, __ATOMIC_ACQUIRE);
    if (!code) return 0;
    if (goipm_likely(code == at.code && (*entry)->offset == at.offset)) return (*entry)->site;
  }
}

static void keep_position(struct position at, uint64_t site) {
  struct known_position *entry;
  if (positions_known == POSITIONS / 4 * 3 || recall_position(at, &entry)) return;
  entry->offset = at.offset;
  entry->site = site;
  __atomic_store_n(&entry->code, at.code, __ATOMIC_RELEASE);
  positions_known++;
}

static uint64_t site_of_frame(void *frame, struct position at, bool is_caller) {
  struct known_position *entry;
  uint64_t site = recall_position(at, &entry);
  if (site) return site;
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
  site = lines[place].site;
  if (site && python.PyFrame_GetLasti) keep_position(at, site);
  pthread_mutex_unlock(&lock);
  if (warn) goipm_warn("there were too many lines of Python that call MPI; the later ones count as mpi4py's own site");
  python.Py_DecRef(code);
  return site;
}

static struct position position_of(void *frame) {
  void *code = python.PyFrame_GetCode(frame);
  python.Py_DecRef(code); /* the frame has it still */
  return (struct position){code, python.PyFrame_GetLasti ? python.PyFrame_GetLasti(frame) : 0};
}

/* One frame beyond the depth shows whether the path is cut. */
static unsigned frames_to_read(unsigned depth) { return depth + 1; }

static uintptr_t path_of_frame(const void *thread, void *innermost, unsigned depth) {
  struct position at[GOIPM_DEEPEST_PATH + 1];
  uintptr_t sites[GOIPM_DEEPEST_PATH];
  unsigned count = 0, named = 0;
  for (void *frame = innermost, *caller; frame; frame = caller) {
    at[count] = position_of(frame);
    if (named == count && named < (depth ?: 1) && (sites[named] = site_of_frame(frame, at[count], count > 0))) named++;
    caller = ++count < frames_to_read(depth) && named == count ? python.PyFrame_GetBack(frame) : NULL;
    if (frame != innermost) python.Py_DecRef(frame);
  }
  if (!named) return 0;
  python_try_frames(thread, at, count, frames_to_read(depth));
  return depth ? path_of(sites, named, count > named) : sites[0];
}

/* mpi4py has just let go of Python's lock, and takes it again after the call, so taking it here adds no new wait. */
static __attribute__((noinline)) uintptr_t ask_python(const void *thread, unsigned depth) {
  int saved = errno, state = python.PyGILState_Ensure();
  void *frame = python.PyEval_GetFrame();
  uintptr_t path = frame ? path_of_frame(thread, frame, depth) : 0;
  python.PyGILState_Release(state);
  errno = saved;
  return path;
}

/* Returns 0 unless every frame is at a position that has been seen before. */
static uintptr_t recall_path(const void *thread, unsigned depth) {
  struct position at[GOIPM_DEEPEST_PATH + 1];
  uintptr_t sites[GOIPM_DEEPEST_PATH];
  struct known_position *entry;
  unsigned count = python_read_frames(thread, at, frames_to_read(depth)), named = 0;
  if (!count) return 0;
  do {
    if (!(sites[named] = recall_position(at[named], &entry))) return 0;
  } while (++named < count && named < depth);
  return depth ? path_of(sites, named, count > named) : sites[0];
}

uintptr_t python_site(uintptr_t site) {
  if (site < python.start || site >= python.end || !python.Py_IsInitialized()) return site;
  const void *thread = python.PyGILState_GetThisThreadState();
  unsigned depth = path_depth;
  return thread ? recall_path(thread, depth) ?: ask_python(thread, depth) ?: site : site;
}
