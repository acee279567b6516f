/* Known amounts of file I/O, without MPI. Usage: files CASE. The exit status is 1 if a call gave a wrong result. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "own.h"

static void check(int holds, int line) {
  if (holds) return;
  fprintf(stderr, "files.c:%d: wrong result, errno %d\n", line, errno);
  _exit(1);
}
#define CHECK(condition) check(condition, __LINE__)

static char block[1 << 20];

/* Hides a value from the compiler, which must then use the fortified form of a call. */
static int unknown(int value) { return *(volatile int *)&value; }

static int create(const char *name) {
  int fd = open(name, O_CREAT | O_RDWR | O_TRUNC, 0600);
  CHECK(fd >= 0);
  return fd;
}

static void put(int fd, int bytes) { CHECK(write(fd, block, bytes) == bytes); }

static void descriptors(void) {
  struct iovec parts[] = {{block, 10}, {block, 20}};
  struct stat status;
  umask(0);
  int fd = open("data", O_CREAT | O_RDWR, 0641);
  CHECK(fstat(fd, &status) == 0 && (status.st_mode & 0777) == 0641);
  put(fd, 1), put(fd, 1024), put(fd, 1025);
  CHECK(pwrite(fd, block, 7, 0) == 7);
  CHECK(writev(fd, parts, 2) == 30);
  CHECK(pwritev(fd, parts, 1, 0) == 10);
  CHECK(pwritev2(fd, parts + 1, 1, 0, 0) == 20);
  CHECK(dprintf(fd, "%d", unknown(12345)) == 5);
  CHECK(fsync(fd) == 0 && fdatasync(fd) == 0 && ftruncate(fd, 100) == 0 && close(fd) == 0);

  fd = openat(AT_FDCWD, "data", unknown(O_RDONLY));
  CHECK(read(fd, block, unknown(1000)) == 100);
  CHECK(pread(fd, block, unknown(9), 0) == 9);
  CHECK(lseek(fd, 0, SEEK_SET) == 0);
  CHECK(readv(fd, parts, 2) == 30);
  CHECK(preadv(fd, parts, 1, 0) == 10);
  CHECK(preadv2(fd, parts + 1, 1, 0, 0) == 20);
  CHECK(write(fd, block, 5) == -1 && errno == EBADF);
  int copy = creat("copy", 0600);
  CHECK(sendfile(copy, fd, NULL, 11) == 11);
  CHECK(copy_file_range(fd, NULL, copy, NULL, 12, 0) == 12);
  CHECK(open("missing", unknown(O_RDONLY)) == -1 && errno == ENOENT);
}

static int print(FILE *stream, const char *format, ...) {
  va_list values;
  va_start(values, format);
  int bytes = vfprintf(stream, format, values);
  va_end(values);
  return bytes;
}

static void streams(void) {
  char *line = NULL;
  size_t size;
  int number;
  FILE *stream = fopen("data", "w+");
  CHECK(fprintf(stream, "%d %.1f\n", unknown(123), 4.5) == 8);
  CHECK(print(stream, "%s\n", "second") == 7);
  CHECK(fputs("77 ", stream) >= 0);
  CHECK(fputc('a', stream) == 'a' && putc('b', stream) == 'b');
  CHECK(fwrite(block, 8, 1, stream) == 1 && fwrite(block, 100, 100, stream) == 100);
  CHECK(fflush(stream) == 0 && fflush(NULL) == 0 && fseek(stream, 0, SEEK_SET) == 0);
  CHECK(fgets(block, unknown(100), stream) && strcmp(block, "123 4.5\n") == 0);
  CHECK(getline(&line, &size, stream) == 7);
  CHECK(fscanf(stream, "%d ", &number) == 1 && number == 77);
  CHECK(fgetc(stream) == 'a' && getc(stream) == 'b');
  CHECK(fread(block, 4, unknown(2), stream) == 2 && fread(block, 10, unknown(2000), stream) == 1000);
  CHECK(fgetc(stream) == EOF && fread(block, 1, unknown(8), stream) == 0);
  CHECK(fclose(stream) == 0);
  free(line);

  CHECK(freopen("output", "w", stdout) == stdout);
  CHECK(printf("%d\n", unknown(42)) == 3 && puts("four") >= 0);
}

/* 30,000 numbers of 1 to 5 digits, each followed by a space. */
static void scans(void) {
  FILE *stream = fopen("data", "w+");
  for (int i = 0; i < 30000; i++) fprintf(stream, "%d ", i);
  rewind(stream);
  int read = 0;
  for (int number; fscanf(stream, "%d", &number) == 1; read++) CHECK(number == read);
  CHECK(read == 30000);
}

/* The only file I/O here is one write of 3 bytes. */
static void no_files(void) {
  int ends[2];
  int fd = create("data");
  put(fd, 3);
  syscall(SYS_close, fd);
  CHECK(pipe(ends) == 0 && ends[0] == fd);
  put(ends[1], 10);
  CHECK(read(ends[0], block, 10) == 10);
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
  put(ends[0], 10);
  CHECK(dup2(ends[0], open("data", O_WRONLY)) >= 0);
  put(ends[1] + 1, 10);
  put(open("/dev/null", O_WRONLY), 10);
  put(memfd_create("memory", 0), 10);
  CHECK(read(open("/proc/self/stat", O_RDONLY), block, 10) == 10);
  CHECK(fgets(block, 10, fopen("/sys/devices/system/cpu/online", "r")) != NULL);
  CHECK(fwrite(block, 1, 10, fmemopen(NULL, 100, "w")) == 10);
  char *text;
  size_t size;
  FILE *memory = open_memstream(&text, &size);
  CHECK(fprintf(memory, "%d", unknown(1)) == 1 && fclose(memory) == 0);
  printf("%d\n", unknown(1));
}

static void keeps_errno(void) {
  errno = EDOM;
  int fd = create("data");
  put(dup(fd), 1);
  FILE *memory = fmemopen(NULL, 100, "w");
  errno = EDOM;
  CHECK(fwrite(block, 1, 10, memory) == 10 && close(fd) == 0);
  fd = create("data");
  CHECK(errno == EDOM && dprintf(dup(fd), "%m") == (int)strlen(strerror(EDOM)));
}

static void write_new(const char *kind, int number, int bytes, int keep_open) {
  char name[32];
  snprintf(name, sizeof name, "%s%d", kind, number);
  int fd = open(name, O_CREAT | O_WRONLY | O_APPEND, 0600);
  put(fd, bytes);
  if (!keep_open) close(fd);
}

/* 2,000 files of 10 bytes, amid which three get 32 MiB: one first, one throughout, and one last. */
static void many_files(void) {
  int throughout = create("large1");
  for (int i = 0; i < 32; i++) write_new("large", 0, sizeof block, 0);
  for (int i = 0; i < 2000; i++) {
    double start = own_now();
    write_new("small", i, 10, 0);
    own_add(own_now() - start > 0.005, "small files that took as long as a large one weighs");
  }
  for (int i = 0; i < 32; i++) put(throughout, sizeof block), write_new("large", 2, sizeof block, 0);
}

static void many_open_files(void) {
  for (int i = 0; i < 600; i++) write_new("open", i, 10, 1);
}

static FILE *shared;

static void *write_from_thread(void *unused) {
  for (int i = 0; i < 1000; i++) CHECK(fwrite(block, 1 + i % 100, 1, shared) == 1);
  return unused;
}

static void threads(void) {
  shared = fopen("data", "w");
  for (int round = 0; round < 20; round++) {
    pthread_t team[10];
    for (int i = 0; i < 10; i++) pthread_create(&team[i], NULL, write_from_thread, NULL);
    for (int i = 0; i < 10; i++) pthread_join(team[i], NULL);
  }
}

static int handler_file;
static volatile sig_atomic_t handled;

static void write_from_handler(int signal) {
  int saved = errno;
  char name[] = {'s', 'a' + handled % 26, 'a' + handled / 26 % 26, 0};
  (void)signal;
  put(handler_file, 1);
  close(open(name, O_CREAT | O_WRONLY, 0600));
  handled++;
  errno = saved;
}

/* Prints how many calls of write and fwrite it made. */
static void signals(void) {
  static char stack[16384];
  long written = 0;
  FILE *stream = fopen("data", "w");
  handler_file = create("handler");
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = write_from_handler, .sa_flags = SA_RESTART | SA_ONSTACK}, NULL);
  while (handled < 1000) {
    int before = handled;
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 30}}, NULL);
    for (; handled == before; written++) CHECK(fwrite(block, 1 + written % 3, 1, stream) == 1);
  }
  printf("%d %ld\n", handled, written);
}

static void *write_for_ever(void *fd) {
  for (;;) CHECK(pwrite(*(int *)fd, block, 10, 0) == 10);
}

static void *print_for_ever(void *stream) {
  for (;;) fprintf(stream, "%100d", unknown(1)), rewind(stream);
}

static void cancellation(void) {
  int fd = create("data");
  FILE *stream = fopen("text", "w");
  for (int i = 0; i < 40; i++) {
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, i % 2 ? write_for_ever : print_for_ever, i % 2 ? (void *)&fd : stream);
    usleep(500);
    CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
  }
  CHECK(fclose(stream) == 0);
  put(create("after"), 5);
}

/* The parent writes 2 times 100 bytes to data. */
static void forks(void) {
  int fd = create("data"), other = create("other"), status;
  put(fd, 100);
  if (fork() == 0) {
    put(fd, 7), put(create("child"), 7);
    exit(0);
  }
  CHECK(wait(&status) > 0 && status == 0);
  if (vfork() == 0) {
    dup2(other, fd);
    _exit(write(fd, block, 7) != 7);
  }
  CHECK(wait(&status) > 0 && status == 0);
  put(fd, 100);
}

static int around_main_file = -1;

__attribute__((constructor)) static void before_main(int count, char **arguments) {
  if (count > 1 && strcmp(arguments[1], "around_main") == 0) put(around_main_file = create("data"), 1);
}

/* This runs before even the constructors of the libraries. */
static void first_of_all(void) { close(open("/dev/null", O_RDONLY)); }
#ifdef SANITIZED /* AddressSanitizer has no shadow memory that early */
__attribute__((used, section(".init_array"))) static void (*first)(void) = first_of_all;
#else
__attribute__((used, section(".preinit_array"))) static void (*first)(void) = first_of_all;
#endif

__attribute__((destructor)) static void after_main(void) {
  if (around_main_file >= 0) put(around_main_file, 4);
}

static void around_main(void) { put(around_main_file, 2); }

static void odd_names(void) {
  put(create("<a href=\"x\">&\033[31m\n\xff"), 1);
  char name[251] = {0};
  memset(name, 'x', 250);
  CHECK(mkdir(name, 0700) == 0 && chdir(name) == 0 && mkdir(name, 0700) == 0 && chdir(name) == 0);
  put(create("one"), 2), put(create("two"), 4);
  int fd = create("three");
  CHECK(unlink("three") == 0);
  put(fd, 8);
}

static void closes_stderr(void) { fclose(stderr); }

static void reuses_stderr(void) {
  close(2);
  FILE *stream = fopen("data", "w");
  CHECK(fileno(stream) == 2);
  fputs("data", stream); /* flushed after everything else */
}

static void *leave(void *unused) { exit(unused ? 1 : 3); }

static void exits_from_thread(void) {
  pthread_t thread;
  put(create("data"), 5);
  pthread_create(&thread, NULL, leave, NULL);
  for (;;) pause();
}

static void *outlive(void *main_thread) {
  CHECK(pthread_join((pthread_t)main_thread, NULL) == 0);
  usleep(100000);
  puts("last");
  return NULL;
}

static void main_thread_leaves(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, outlive, (void *)pthread_self());
  pthread_exit(NULL);
}

static void waits_for_signal(void) {
  close(create("ready"));
  for (;;) pause();
}

static void nothing(void) {}

/* Prints the nanoseconds of an fwrite of 8 bytes, in the best of many rounds. */
static void fwrite_cost(void) {
  enum { CALLS = 50000 };
  FILE *stream = fopen("data", "w");
  double best = 1e9;
  for (int round = 0; round < 100; round++) {
    struct timespec start, end;
    rewind(stream);
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (long i = 0; i < CALLS; i++) fwrite(&i, 8, 1, stream);
    clock_gettime(CLOCK_MONOTONIC, &end);
    double each = ((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)) / CALLS;
    if (each < best) best = each;
  }
  printf("%f\n", best);
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(void);
  } cases[] = {
#define CASE(name) {#name, name}
      CASE(descriptors),
      CASE(streams),
      CASE(scans),
      CASE(no_files),
      CASE(keeps_errno),
      CASE(many_files),
      CASE(many_open_files),
      CASE(threads),
      CASE(signals),
      CASE(cancellation),
      CASE(forks),
      CASE(around_main),
      CASE(odd_names),
      CASE(closes_stderr),
      CASE(reuses_stderr),
      CASE(exits_from_thread),
      CASE(main_thread_leaves),
      CASE(waits_for_signal),
      CASE(nothing),
      CASE(fwrite_cost),
  };
  for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++) {
    if (strcmp(argv[1], cases[i].name) == 0) return cases[i].run(), 0;
  }
  return 2;
}
