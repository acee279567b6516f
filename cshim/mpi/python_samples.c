/* Tells the sampler where the calling thread's Python keeps its frames. It takes no lock of Python's. */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "call.h"
#include "goipm_core.h"

/* The words of python.Interpreter, in modules/sampler/python. */
enum { MINOR, THREAD, CODE_TYPE, TEXT_TYPE, BYTES_TYPE, START, END, WORDS };

/* Where Python is linked into a program, the program's functions cannot be told from the interpreter's. */
static bool is_only_python(const char *path) {
  char executable[4096] = "";
  if (!*path && readlink("/proc/self/exe", executable, sizeof executable - 1) > 0) path = executable;
  const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
  return strncmp(name, "python", 6) == 0 || strncmp(name, "libpython", 9) == 0;
}

static void find_interpreter(uint64_t *words, uintptr_t function) {
  size_t count;
  struct goipm_object *objects = goipm_list_objects(&count);
  for (size_t i = 0; i < count; i++) {
    if (function < objects[i].start || function >= objects[i].end || !is_only_python(objects[i].path)) continue;
    words[START] = objects[i].start;
    words[END] = objects[i].end;
  }
  free(objects);
}

static void describe(uint64_t *words) {
  int (*is_initialized)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, "Py_IsInitialized");
  if (!is_initialized || !is_initialized()) return;
  const char *(*get_version)(void) = (const char *(*)(void))dlsym(RTLD_DEFAULT, "Py_GetVersion");
  void *(*get_thread)(void) = (void *(*)(void))dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState");
  const char *version = get_version && get_thread ? get_version() : "";
  if (strncmp(version, "3.", 2) != 0 || strstr(version, "free-threading")) return;
  for (const char *digit = version + 2; *digit >= '0' && *digit <= '9'; digit++)
    words[MINOR] = 10 * words[MINOR] + (*digit - '0');
  words[THREAD] = (uintptr_t)get_thread();
  words[CODE_TYPE] = (uintptr_t)dlsym(RTLD_DEFAULT, "PyCode_Type");
  words[TEXT_TYPE] = (uintptr_t)dlsym(RTLD_DEFAULT, "PyUnicode_Type");
  words[BYTES_TYPE] = (uintptr_t)dlsym(RTLD_DEFAULT, "PyBytes_Type");
  find_interpreter(words, (uintptr_t)version); /* a function's address may be that of the executable's stub for it */
}

void python_tell_sampler(void) {
  if (!(goipm_header->modules & GOIPM_MODULE_SAMPLER)) return;
  int saved = errno;
  uint64_t words[WORDS] = {0};
  describe(words);
  dlerror();
  if (words[THREAD] && words[END])
    goipm_gate((struct goipm_message){
        .op = GOIPM_OP_MODULE, .thread = goipm_attach(), .text = "sampler", .value = (intptr_t)words});
  errno = saved;
}
