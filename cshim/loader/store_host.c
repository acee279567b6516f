/* In place of the store, for a job on one host. There MPICH 5's ranks meet in shared memory, and make no barrier in
   the launcher. A rank's key is then a socket in the abstract namespace, which leaves nothing behind. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "goipm_store.h"

static int own = -1;
static uint64_t job_hash;

static struct sockaddr_un address_of(int rank) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "goipm-%u-%llx-%d", geteuid(),
           (unsigned long long)job_hash, rank);
  return address;
}

static int new_socket(void) { return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0); }

static void mix_in(const char *text) {
  for (; text && *text; text++) job_hash = job_hash * 1099511628211u + (unsigned char)*text;
}

bool goipm_host_announce(const char *job, int rank) {
  mix_in(job);
  mix_in(getenv("FLUX_URI")); /* a host may run many instances of Flux, each with its own job numbers */
  struct sockaddr_un address = address_of(rank);
  own = new_socket();
  if (own < 0 || bind(own, (struct sockaddr *)&address, sizeof address) || listen(own, SOMAXCONN))
    goipm_host_withdraw();
  return own >= 0;
}

/* Anybody can take such a name, so its owner is checked. */
bool goipm_host_has(int rank) {
  struct sockaddr_un address = address_of(rank);
  struct ucred owner;
  socklen_t size = sizeof owner;
  int fd = new_socket();
  bool found = fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
               getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &owner, &size) == 0 && owner.uid == geteuid();
  if (fd >= 0) close(fd);
  return found;
}

void goipm_host_withdraw(void) {
  if (own >= 0) close(own);
  own = -1;
}
