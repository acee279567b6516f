/* The memory and threads that Go takes. */
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../base/dynamic.h"
#include "../base/thread_stack.h"
#include "boot.h"

static goipm_thread_creator *create;

static int start_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *),
                        void *argument) {
  return goipm_start_helper(create, thread, attributes, function, argument);
}

bool goipm_provide_for(const struct goipm_core *core) {
  create = goipm_unseen_creator();
  if (!core->take_memory()) {
    goipm_say("not profiling: the process cannot map the memory that it takes");
  } else if (!core->take_threads(start_thread, goipm_stack_size(GOIPM_GO_STACK))) {
    goipm_say("not profiling: the process cannot start %d more threads; raise ulimit -u", GOIPM_GO_THREADS);
  } else {
    return true;
  }
  core->return_memory();
  return false;
}

/* Calls visit for the whole pages of each segment of the core's file that is never written. */
static void each_segment(const struct goipm_core *core, void (*visit)(char *start, char *end)) {
  struct dl_phdr_info object;
  uintptr_t page = getpagesize();
  if (!goipm_object_at(core, &object) || !*object.dlpi_name) return; /* in the executable, it shares its pages */
  for (const ElfW(Phdr) *s = object.dlpi_phdr; s < object.dlpi_phdr + object.dlpi_phnum; s++) {
    uintptr_t start = (object.dlpi_addr + s->p_vaddr + page - 1) & -page;
    uintptr_t end = (object.dlpi_addr + s->p_vaddr + s->p_filesz) & -page;
    if (s->p_type == PT_LOAD && !(s->p_flags & PF_W) && start < end) visit((char *)start, (char *)end);
  }
}

static void shed(char *start, char *end) { madvise(start, end - start, MADV_DONTNEED); }

void goipm_shed_pages(const struct goipm_core *core) { each_segment(core, shed); }

/* For one byte, newer kernels map all of the page cache's folio, of up to 2 MB, if that lies within one mapping.
   Advice for every second piece makes each a mapping of its own. */
static void divide(char *start, char *end) {
  enum { PIECE = 128 << 10 };
  for (char *piece = start + PIECE; end - piece >= PIECE; piece += 2 * PIECE) madvise(piece, PIECE, MADV_NOHUGEPAGE);
}

void goipm_divide_pages(const struct goipm_core *core) { each_segment(core, divide); }
