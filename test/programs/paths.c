/* Calls of MPI from awkward stacks. Each distinct backtrace() gets a message size of its own, and a line in the file
   paths.RANK: the case, the size, the calls, how many frames can be known, and the link-time addresses.
   With -DPLUGIN=N it is a library whose frame has N bytes. */
#define _GNU_SOURCE
#define FRAME __attribute__((noinline, noipa))
#define AFTER __asm__ volatile("") /* no tail call */
typedef void function(void);

#ifdef PLUGIN
void through(function *inner) {
  volatile char room[PLUGIN];
  room[0] = 0;
  inner();
  AFTER;
}
#else
#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { DEEPEST = 200, MOST = 512, WHOLE = 0, STACK = 1 << 20 };

static struct seen {
  const char *name;
  int known, depth, calls;
  void *frames[DEEPEST];
  uintptr_t addresses[DEEPEST];
} seen[MOST];
static int count, known, misleads;
static const char *name;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int size_for(void **frames, int depth) {
  pthread_mutex_lock(&lock);
  struct seen *s = seen;
  while (s < seen + count &&
         (s->name != name || s->depth != depth || memcmp(s->frames, frames, depth * sizeof *frames)))
    s++;
  if (s == seen + count) {
    if (++count == MOST) abort();
    *s = (struct seen){name, known, depth};
    memcpy(s->frames, frames, depth * sizeof *frames);
    for (int i = 0, kept = 0; i < depth; i++) {
      Dl_info info;
      struct link_map *object;
      if (!dladdr1(frames[i], &info, (void **)&object, RTLD_DL_LINKMAP)) break;
      if (!strstr(info.dli_fname, "libgoipm")) s->addresses[kept++] = (uintptr_t)frames[i] - 1 - object->l_addr;
    }
  }
  s->calls++;
  pthread_mutex_unlock(&lock);
  return 1 + (s - seen);
}

static FRAME void call(void) {
  static char data[MOST];
  void *frames[DEEPEST] = {0, __builtin_return_address(0)};
  int size = size_for(frames + 1, misleads ? 1 : backtrace(frames, DEEPEST) - 1);
  MPI_Comm comm = MPI_COMM_WORLD;
  MPI_Status status;
  static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
  static char into[MOST];
  pthread_mutex_lock(&turn);
  int rank;
  MPI_Comm_rank(comm, &rank);
  MPI_Sendrecv(data, size, MPI_BYTE, rank, 0, into, size, MPI_BYTE, rank, 0, comm, &status);
  pthread_mutex_unlock(&turn);
}

/* ---- Ordinary frames, of which some are alike in size ---- */

static FRAME void nested(void) {
  call();
  AFTER;
}

static unsigned next_random(void) {
  static __thread unsigned state = 1;
  return (state = state * 1103515245 + 12345) >> 16;
}

static FRAME void branch(int levels) {
  if (levels == 0) {
    call();
    AFTER;
  } else if (next_random() % 2) {
    branch(levels - 1);
    __asm__ volatile("nop");
  } else {
    branch(levels - 1);
    __asm__ volatile("nop; nop");
  }
}

static FRAME void branches(void) {
  for (int i = 0; i < 300; i++) branch(4);
}

static FRAME void recurse(int levels) {
  if (levels) recurse(levels - 1);
  call();
  AFTER;
}

static FRAME void recursion(void) {
  recurse(45);
  AFTER;
}

/* The two rooms add up to the same, so that the call has the same stack pointer above stale return addresses. */
static FRAME void inner_room(int size) {
  void *room = alloca(size);
  __asm__ volatile("" : : "r"(room));
  call();
  AFTER;
}

static FRAME void outer_room(int size, int way) {
  void *room = alloca(size);
  __asm__ volatile("" : : "r"(room));
  if (way) {
    inner_room(4096 - size);
    __asm__ volatile("nop");
  } else {
    inner_room(4096 - size);
    __asm__ volatile("nop; nop");
  }
}

static FRAME void allocas(void) {
  for (int i = 0; i < 500; i++) outer_room(512 * (1 + next_random() % 6), next_random() % 2);
}

/* More stack pointers than a thread remembers. */
static FRAME void many_depths(void) {
  for (int i = 1; i < 5000; i++) inner_room(16 * i);
}

static FRAME void realign(int size) {
  char aligned[64] __attribute__((aligned(128))), *room = alloca(size);
  __asm__ volatile("" : : "r"(aligned), "r"(room));
  outer_room(size, 0);
  call();
  AFTER;
}

static FRAME void realigned(void) {
  for (int i = 0; i < 50; i++) realign(16 * (1 + next_random() % 16));
}

static int compare(const void *a, const void *b) { return call(), 0; }

static FRAME void callback(void) {
  int items[2] = {0};
  qsort(items, 2, sizeof *items, compare);
}

/* ---- Threads ---- */

static void *run_thread(void *unused) { return branches(), unused; }

static FRAME void threads(void) {
  pthread_t all[3];
  for (int round = 0; round < 2; round++) {
    for (int i = 0; i < 3; i++) pthread_create(&all[i], NULL, run_thread, NULL);
    for (int i = 0; i < 3; i++) pthread_join(all[i], NULL);
  }
}

static pthread_key_t ending;

/* The profiler's own destructor has run by now, and another thread takes over what this one had. */
static void at_end(void *unused) {
  pthread_t next;
  pthread_create(&next, NULL, run_thread, NULL);
  pthread_join(next, NULL);
  nested();
  AFTER;
}

static void *run_to_end(void *unused) { return call(), pthread_setspecific(ending, &ending), unused; }

static FRAME void in_destructor(void) {
  pthread_t thread;
  pthread_key_create(&ending, at_end);
  pthread_create(&thread, NULL, run_to_end, NULL);
  pthread_join(thread, NULL);
}

static FRAME void in_region(void) {
#pragma omp parallel num_threads(2)
  {
    call();
    AFTER;
  }
  AFTER;
}

static sem_t holding, called;

static int hold(struct dl_phdr_info *object, size_t size, void *unused) {
  sem_post(&holding);
  while (sem_wait(&called) != 0) continue;
  return 1;
}

static void *run_holder(void *unused) { return dl_iterate_phdr(hold, NULL), unused; }

static FRAME void while_linker_is_locked(void) {
  pthread_t holder;
  pthread_create(&holder, NULL, run_holder, NULL);
  while (sem_wait(&holding) != 0) continue;
  call();
  sem_post(&called);
  pthread_join(holder, NULL);
}

/* ---- Other stacks ---- */

static FRAME void run_fiber(void *stack, size_t size) {
  ucontext_t outside, fiber;
  getcontext(&fiber);
  fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
  fiber.uc_link = &outside;
  makecontext(&fiber, nested, 0);
  swapcontext(&outside, &fiber);
}

static FRAME void fiber(void) {
  char *stack = mmap(NULL, STACK + 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(stack + STACK, 4096, PROT_NONE);
  run_fiber(stack, STACK);
  munmap(stack, STACK + 4096);
}

static FRAME void fiber_on_own_stack(void) {
  char stack[STACK];
  run_fiber(stack, sizeof stack);
}

static void handle(int signal) {
  call();
  AFTER;
}

static FRAME void interrupt(int flags) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = flags}, NULL);
  raise(SIGUSR1);
  AFTER;
}

static FRAME void in_handler(void) { interrupt(0); }

static FRAME void on_signal_stack(void) {
  stack_t before;
  sigaltstack(&(stack_t){.ss_sp = malloc(STACK), .ss_size = STACK}, &before);
  interrupt(SA_ONSTACK);
  sigaltstack(&before, NULL);
}

/* ---- Code whose frames are unknown, or wrongly described ---- */

void without_table(function *), beyond_stack(function *), wild_bp(function *), end_of_code(void);
__asm__(
    ".text\n"
    "beyond_stack: .cfi_startproc; push %rax; .cfi_def_cfa_offset 0x40000000; call *%rdi; pop %rax; ret; .cfi_endproc\n"
    "wild_bp: .cfi_startproc; push %rbp; mov $8, %ebp; .cfi_def_cfa %rbp, 16; call *%rdi; pop %rbp; ret; .cfi_endproc\n"
    "without_table: push %rax; call *%rdi; pop %rax; ret\n"
    "end_of_code:");

static FRAME void no_table(void) { without_table(nested); }
static FRAME void wrong_size(void) { beyond_stack(call); }
static FRAME void wrong_register(void) { wild_bp(call); }

static FRAME void generated(void) {
  void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy((char *)code + 64, without_table, (char *)end_of_code - (char *)without_table);
  mprotect(code, 4096, PROT_READ | PROT_EXEC);
  ((void (*)(function *))((char *)code + 64))(nested);
}

/* ---- Plug-ins ---- */

static const char *plugin;

static FRAME void unloaded(void) {
  void *library = dlopen(plugin, RTLD_NOW);
  ((void (*)(function *))dlsym(library, "through"))(nested);
  dlclose(library);
}

/* 32,768 paths, which are more than are kept. */
static FRAME void fan_out(int levels) {
  if (levels == 0) MPI_Barrier(MPI_COMM_SELF);
  if (levels > 0) fan_out(levels - 1);
  __asm__ volatile("nop");
  if (levels > 0) fan_out(levels - 1);
  AFTER;
}

static FRAME void run(const char *case_name, function *body, int frames_known) {
  name = case_name;
  known = frames_known;
  body();
  body();
  AFTER;
}

int main(int argc, char **argv) {
  int rank, level;
  char file[32];
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (argc == 1) {
    fan_out(15);
    return MPI_Finalize();
  }
  sem_init(&holding, 0, 0);
  sem_init(&called, 0, 0);
  misleads = 1; /* and backtrace() may take the linker's lock */
  run("locked", while_linker_is_locked, 4);
  run("wrong_size", wrong_size, 2);
  run("wrong_register", wrong_register, 2);
  misleads = 0;
  run("branches", branches, WHOLE);
  run("recursion", recursion, WHOLE);
  run("alloca", allocas, WHOLE);
  run("many_depths", many_depths, WHOLE);
  run("realigned", realigned, WHOLE);
  run("callback", callback, WHOLE);
  run("threads", threads, WHOLE);
  run("destructor", in_destructor, WHOLE);
  run("openmp", in_region, WHOLE);
  run("fiber", fiber, 1);
  run("fiber_on_own_stack", fiber_on_own_stack, 2);
  run("handler", in_handler, 2);
  run("signal_stack", on_signal_stack, 1);
  run("no_table", no_table, 3);
  run("generated", generated, 2);
  for (int i = 1; i < argc; i++) {
    plugin = argv[i];
    run(i == 1 ? "plugin" : "next_plugin", unloaded, WHOLE);
  }
  snprintf(file, sizeof file, "paths.%d", rank);
  FILE *out = fopen(file, "w");
  for (struct seen *s = seen; s < seen + count; s++) {
    fprintf(out, "%s %td %d %d", s->name, 1 + (s - seen), s->calls, s->known);
    for (int i = 0; i < s->depth && s->addresses[i]; i++) fprintf(out, " %zu", s->addresses[i]);
    fputc('\n', out);
  }
  fclose(out);
  MPI_Finalize();
}
#endif
