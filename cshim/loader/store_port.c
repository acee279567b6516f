/* Under mpiexec -pmi-port a rank inherits no socket: MPI connects to the launcher, and this notices. A connection of
   our own would not do, since the launcher kills a job in which one ends before MPI_Finalize. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "goipm_store.h"

typedef int connect_function(int, const struct sockaddr *, socklen_t);
/* The assembler name keeps it apart from libc's declaration, which takes a union. */
GOIPM_API connect_function interposed_connect __asm__("connect");

static connect_function *next;
static void (*on_connection)(int);
static pthread_t watcher;
static in_port_t port;

/* At load, since a signal handler may connect, and must not call dlsym. */
__attribute__((constructor)) static void find_connect(void) {
  int saved = errno;
  __atomic_store_n(&next, (connect_function *)dlsym(RTLD_NEXT, "connect"), __ATOMIC_RELAXED);
  errno = saved;
}

void goipm_port_watch(const char *address, void (*connected)(int)) {
  const char *colon = address ? strrchr(address, ':') : NULL;
  if (colon) {
    watcher = pthread_self();
    port = htons((in_port_t)atoi(colon + 1));
  }
  __atomic_store_n(&on_connection, colon ? connected : NULL, __ATOMIC_RELEASE);
}

static bool leads_to_port(const struct sockaddr *address) {
  if (address->sa_family == AF_INET) return ((const struct sockaddr_in *)address)->sin_port == port;
  return address->sa_family == AF_INET6 && ((const struct sockaddr_in6 *)address)->sin6_port == port;
}

int interposed_connect(int fd, const struct sockaddr *address, socklen_t size) {
  /* There is none before our constructors have run, and where the profiler is linked in. */
  connect_function *real = __atomic_load_n(&next, __ATOMIC_RELAXED);
  int result = real ? real(fd, address, size) : (int)syscall(SYS_connect, fd, address, size);
  void (*connected)(int) = __atomic_load_n(&on_connection, __ATOMIC_ACQUIRE);
  if (result == 0 && connected && pthread_equal(watcher, pthread_self()) && leads_to_port(address)) {
    int saved = errno;
    goipm_port_watch(NULL, NULL);
    connected(fd);
    errno = saved;
  }
  return result;
}
