/* Files, a thread, jumps and a child, and no MPI. */
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef OWN_OPTIONS
const char *__asan_default_options(void) { return "detect_leaks=0"; }
#endif

static void *write_file(void *path) {
  FILE *file = fopen(path, "w");
  fprintf(file, "%d\n", 42);
  fclose(file);
  return NULL;
}

int main(void) {
  static sigjmp_buf back;
  if (!setjmp(back)) longjmp(back, 1);
  if (!_setjmp(back)) _longjmp(back, 1);
  if (!sigsetjmp(back, 1)) siglongjmp(back, 1);
  pthread_t thread;
  int number = 0, status;
  pthread_create(&thread, NULL, write_file, "number");
  pthread_join(thread, NULL);
  FILE *file = fopen("number", "r");
  if (fscanf(file, "%d", &number) != 1 || fclose(file) != 0) return 1;
  if (fork() == 0) _exit(7);
  wait(&status);
  printf("host: %d %d\n", number, WEXITSTATUS(status));
}
