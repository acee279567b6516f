/* The memory and threads that Go takes. It ends the process when it cannot get them, so we look first. */
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "boot.h"

enum { MB = 1 << 20, ADDRESS_SPACE_MB = 2048, DATA_MB = 100, THREADS = 8 };

static bool has_free(int resource, unsigned long used_pages, unsigned megabytes) {
  struct rlimit limit;
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return true;
  return limit.rlim_cur >= (rlim_t)used_pages * getpagesize() + (rlim_t)megabytes * MB;
}

static bool has_memory(void) {
  char text[128] = "";
  unsigned long size = 0, data = 0;
  int fd = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  if (fd >= 0) {
    if (read(fd, text, sizeof text - 1) > 0) sscanf(text, "%lu %*u %*u %*u %*u %lu", &size, &data);
    close(fd);
  }
  if (!has_free(RLIMIT_AS, size, ADDRESS_SPACE_MB)) {
    goipm_say("not profiling: ulimit -v leaves less than the %d MB of address space that it takes; raise the limit",
              ADDRESS_SPACE_MB);
    return false;
  }
  if (!has_free(RLIMIT_DATA, data, DATA_MB)) {
    goipm_say("not profiling: ulimit -d leaves less than the %d MB that it takes; raise the limit", DATA_MB);
    return false;
  }
  return true;
}

static void *wait_for(void *lock) {
  pthread_mutex_lock(lock);
  pthread_mutex_unlock(lock);
  return NULL;
}

/* No call tells how many more threads ulimit -u and the cgroup allow. */
static bool has_threads(size_t stack) {
  pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_t threads[THREADS];
  pthread_attr_t attributes;
  int made = 0;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack);
  pthread_mutex_lock(&lock);
  while (made < THREADS && pthread_create(&threads[made], &attributes, wait_for, &lock) == 0) made++;
  pthread_mutex_unlock(&lock);
  for (int i = 0; i < made; i++) pthread_join(threads[i], NULL);
  pthread_attr_destroy(&attributes);
  if (made < THREADS) goipm_say("not profiling: the process cannot start %d more threads; raise ulimit -u", THREADS);
  return made == THREADS;
}

bool goipm_room_for_go(size_t stack) { return has_memory() && has_threads(stack); }

static int add_thread_locals(struct dl_phdr_info *object, size_t size, void *total) {
  (void)size;
  for (int i = 0; i < object->dlpi_phnum; i++)
    if (object->dlpi_phdr[i].p_type == PT_TLS) *(size_t *)total += object->dlpi_phdr[i].p_memsz;
  return 0;
}

/* Thread-local storage comes out of a thread's stack, and Fortran's threadprivate arrays can be large. */
size_t goipm_go_stack(void) {
  size_t total = MB;
  dl_iterate_phdr(add_thread_locals, &total);
  return (total + 0xffff) & ~(size_t)0xffff;
}

static int shed_object(struct dl_phdr_info *object, size_t size, void *core) {
  (void)size;
  uintptr_t page = getpagesize();
  bool holds_core = false;
  for (const ElfW(Phdr) *s = object->dlpi_phdr; s < object->dlpi_phdr + object->dlpi_phnum; s++)
    holds_core |= s->p_type == PT_LOAD && (uintptr_t)core - (object->dlpi_addr + s->p_vaddr) < s->p_memsz;
  if (!holds_core || !*object->dlpi_name) return holds_core; /* linked into the executable, it shares its pages */
  for (const ElfW(Phdr) *s = object->dlpi_phdr; s < object->dlpi_phdr + object->dlpi_phnum; s++) {
    uintptr_t start = (object->dlpi_addr + s->p_vaddr + page - 1) & -page;
    uintptr_t end = (object->dlpi_addr + s->p_vaddr + s->p_filesz) & -page;
    if (s->p_type == PT_LOAD && !(s->p_flags & PF_W) && start < end) madvise((void *)start, end - start, MADV_DONTNEED);
  }
  return 1;
}

void goipm_shed_pages(const struct goipm_core *core) { dl_iterate_phdr(shed_object, (void *)core); }
