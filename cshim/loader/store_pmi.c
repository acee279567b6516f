/* The store through MPI's socket to the launcher, in the wire protocols PMI-1 and PMI-2. Slurm takes no command before
   MPI's own "init" and no second "init", so during MPI_Init a thread relays the socket, and puts the key ahead of MPI's
   first barrier. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../base/thread_stack.h"
#include "goipm_store.h"

enum { LINE = 1024, LENGTH_FIELD = 6 /* PMI-2 starts a message with its length */ };

static int pmi_fd = -1; /* the number that MPI uses */
static int launcher;    /* what it stood for */
static int ends[2];     /* of the socket that takes its place: MPI's, and the relay's */
static pthread_t relay_thread;
static bool relaying, announced, second_version;
static bool tried_host, announced_on_host;
static int own_rank;
static char job[LINE / 2];

static bool again(int fd, short events) {
  if (errno == EAGAIN) poll(&(struct pollfd){.fd = fd, .events = events}, 1, -1);
  return errno == EAGAIN || errno == EINTR;
}

static bool send_all(int fd, const char *data, size_t size) {
  while (size > 0) {
    ssize_t sent = send(fd, data, size, MSG_NOSIGNAL);
    if (sent < 0 && again(fd, POLLOUT)) continue;
    if (sent <= 0) return false;
    data += sent;
    size -= (size_t)sent;
  }
  return true;
}

static size_t receive_some(int fd, char *data, size_t capacity) {
  ssize_t size;
  while ((size = recv(fd, data, capacity, 0)) < 0 && again(fd, POLLIN)) continue;
  return size > 0 ? (size_t)size : 0;
}

static bool whole(const char *reply, size_t size) {
  if (!second_version) return reply[size - 1] == '\n';
  return size >= LENGTH_FIELD && size >= LENGTH_FIELD + strtoul(reply, NULL, 10);
}

/* Sends the command in line, and replaces it with the reply. Says whether that reports success. */
static bool ask(int fd, char *line) {
  char message[LINE + LENGTH_FIELD];
  int length = second_version ? snprintf(message, sizeof message, "%-6zu%s", strlen(line), line)
                              : snprintf(message, sizeof message, "%s\n", line);
  if (!send_all(fd, message, (size_t)length)) return false;
  size_t size = 0;
  do {
    size_t more = receive_some(fd, line + size, LINE - 1 - size);
    if (more == 0) return false;
    line[size += more] = '\0';
  } while (!whole(line, size));
  const char *status = strstr(line, second_version ? ";rc=" : " rc=");
  return !status || strtol(status + strlen(";rc="), NULL, 10) == 0;
}

static bool put(int fd, int value) {
  char line[LINE];
  if (second_version) {
    snprintf(line, sizeof line, "cmd=kvs-put;key=goipm-%d;value=%d;", own_rank, value);
  } else {
    snprintf(line, sizeof line, "cmd=put kvsname=%s key=goipm-%d value=%d", job, own_rank, value);
  }
  return ask(fd, line);
}

static bool announce(void) {
  char line[LINE];
  const char *field = second_version ? "jobid=" : " kvsname=", *name;
  strcpy(line, second_version ? "cmd=job-getid;" : "cmd=get_my_kvsname");
  if (!ask(launcher, line) || !(name = strstr(line, field))) return false;
  name += strlen(field);
  snprintf(job, sizeof job, "%.*s", (int)strcspn(name, " ;\n"), name);
  return put(launcher, 1);
}

/* MPI names the job when it asks where the ranks are, which it must know before they can meet. */
static void announce_on_host(const char *message, size_t size) {
  static const char field[] = " kvsname=";
  const char *name = memmem(message, size, field, strlen(field));
  const char *end = name ? memchr(name + 1, ' ', size - (size_t)(name + 1 - message)) : NULL;
  if (!end) return;
  snprintf(job, sizeof job, "%.*s", (int)(end - name), name);
  tried_host = true;
  announced_on_host = goipm_host_announce(job, own_rank);
}

/* A barrier of only some ranks has more fields. */
static void look_at(const char *message, size_t size) {
  static const char barrier[] = "cmd=barrier_in\n", fence[] = "cmd=kvs-fence;";
  if (!tried_host) announce_on_host(message, size);
  second_version = size >= LENGTH_FIELD + strlen(fence) && !memcmp(message + LENGTH_FIELD, fence, strlen(fence));
  if (second_version || (size == strlen(barrier) && !memcmp(message, barrier, size))) {
    announced = announce();
    announced_on_host = false;
  }
}

static void *relay(void *unused) {
  char data[4 * LINE];
  struct pollfd sides[2] = {{.fd = ends[1], .events = POLLIN}, {.fd = launcher, .events = POLLIN}};
  goipm_local.inside = UINTPTR_MAX;
  for (bool open = true; open;) {
    if (poll(sides, 2, -1) < 0) continue;
    int from = sides[0].revents ? 0 : 1;
    size_t size = receive_some(sides[from].fd, data, sizeof data);
    if (from == 0 && !announced) look_at(data, size);
    open = size > 0 && send_all(sides[1 - from].fd, data, size);
  }
  shutdown(ends[1], SHUT_RDWR);
  return unused;
}

static int number(const char *name) {
  const char *text = getenv(name);
  char *end;
  long value = text && text[0] ? strtol(text, &end, 10) : -1;
  return value >= 0 && value <= INT32_MAX && !*end ? (int)value : -1;
}

static void replace_pmi_fd(int with) { dup3(with, pmi_fd, fcntl(pmi_fd, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0); }

static void close_all(void) {
  close(launcher);
  close(ends[0]);
  close(ends[1]);
}

static bool start_thread(void) {
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0) return false;
  pthread_attr_setstacksize(&attributes, goipm_stack_size(1 << 20));
  bool started = pthread_create(&relay_thread, &attributes, relay, NULL) == 0;
  pthread_attr_destroy(&attributes);
  return started;
}

static void start_relay(int fd) {
  struct stat file;
  pmi_fd = fd;
  if (fstat(pmi_fd, &file) || !S_ISSOCK(file.st_mode)) return;
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return;
  launcher = fcntl(pmi_fd, F_DUPFD_CLOEXEC, 3);
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  relaying = launcher >= 0 && start_thread();
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (relaying) {
    replace_pmi_fd(ends[0]);
  } else {
    close_all();
  }
}

void goipm_pmi_open(void) {
  if (getenv("PMI_FD")) {
    own_rank = number("PMI_RANK");
    if (own_rank >= 0 && number("PMI_SIZE") > 1) start_relay(number("PMI_FD"));
  } else if ((own_rank = number("PMI_ID")) >= 0) {
    goipm_port_watch(getenv("PMI_PORT"), start_relay);
  }
}

/* As Hydra, Slurm and Flux tell it. */
static bool on_one_host(int size) {
  return number("MPI_LOCALNRANKS") == size || number("SLURM_STEP_NUM_NODES") == 1 || number("FLUX_JOB_NNODES") == 1;
}

bool goipm_pmi_close(int size) {
  goipm_port_watch(NULL, NULL);
  if (!relaying) return false;
  relaying = false;
  shutdown(ends[0], SHUT_WR);
  pthread_join(relay_thread, NULL);
  struct stat now, ours;
  bool kept = !fstat(pmi_fd, &now) && !fstat(ends[0], &ours) && now.st_dev == ours.st_dev && now.st_ino == ours.st_ino;
  if (kept) replace_pmi_fd(launcher);
  close_all();
  announced = kept && announced;
  return announced || (announced_on_host && on_one_host(size));
}

bool goipm_pmi_has(int rank) {
  if (!announced) return goipm_host_has(rank);
  char line[LINE];
  if (second_version) {
    snprintf(line, sizeof line, "cmd=kvs-get;jobid=%s;srcid=-1;key=goipm-%d;", job, rank);
  } else {
    snprintf(line, sizeof line, "cmd=get kvsname=%s key=goipm-%d", job, rank);
  }
  return ask(pmi_fd, line) && strstr(line, "value=1");
}

/* An inherited socket serves only one program. */
void goipm_pmi_withdraw(void) {
  if (announced && !getenv("PMI_FD")) put(pmi_fd, 0);
  announced = false;
  goipm_host_withdraw();
}
