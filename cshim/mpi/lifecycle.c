/* MPI's start and end, by MPI_Init or by sessions, and MPI_Pcontrol. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "job.h"
#include "wrappers.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
  bool announced, opened, finished;
  bool with_world; /* MPI_Init has been called */
  bool joined;     /* presence_join has been */
  bool hooked;     /* MPI_Finalize will call finish */
  bool all_trace;
  MPI_Comm ours;
  int sessions;
  word first_session;
} job;

/* ---- A call of the life cycle. Another tool's wrapper may lie between two of these, and only the outer acts. ---- */

struct step {
  struct origin origin;
  uintptr_t outer;
  int error;
};

GOIPM_INLINE struct step begin_step(unsigned id) {
  uintptr_t stack = (uintptr_t)__builtin_dwarf_cfa();
  watch_for_exceptions();
  struct step step = {origin_of(id, false, (uintptr_t)__builtin_return_address(0), stack), .error = errno};
  step.outer = goipm_local.inside;
  if (!step.outer) goipm_local.inside = stack;
  return step;
}

static int end_step(const struct step *step, int result) {
  goipm_local.inside = step->outer;
  errno = step->error;
  return result;
}

static void announce(const struct step *step) {
  if (!step->outer && !__atomic_exchange_n(&job.announced, true, __ATOMIC_RELAXED)) presence_announce();
  errno = step->error;
}

/* ---- The job ---- */

/* For ranks that cannot agree by a message: what the launcher has told them all. */
static uint64_t launch_cookie(int size) {
  static const char *const names[] = {"PMIX_NAMESPACE", "PMI_JOBID", "SLURM_JOB_ID", "SLURM_STEP_ID", "PALS_APID"};
  uint64_t cookie = 0;
  if (size == 1) return goipm_header->cookie;
  for (size_t i = 0; i < sizeof names / sizeof *names; i++)
    for (const char *c = getenv(names[i]); c && *c; c++) cookie = scatter((cookie ^ cookie >> 32) + (unsigned char)*c);
  return cookie ? cookie : scatter(getppid());
}

static void join(MPI_Comm everyone, uint64_t *cookie) {
  if (job.joined && job.ours != MPI_COMM_NULL) mpi.Comm_free(&job.ours);
  job.joined = true;
  job.ours = presence_join(everyone);
  if (job.ours == MPI_COMM_NULL) return;
  mpi.Comm_set_errhandler(job.ours, MPI_ERRORS_RETURN);
  /* The sum of the ranks' random cookies, and how many of them do not trace. */
  unsigned long mine[2] = {goipm_header->cookie, !tracing}, sums[2] = {0, 1};
  if (mpi.Allreduce(mine, sums, 2, MPI_UNSIGNED_LONG, MPI_SUM, job.ours) == MPI_SUCCESS) *cookie = sums[0];
  job.all_trace = sums[1] == 0;
  if (!job.all_trace) return;
  align_clocks(job.ours);
  /* Ranks leave this together, as they did the first, and so their windows and intervals line up. */
  mpi.Allreduce(mine, sums, 2, MPI_UNSIGNED_LONG, MPI_SUM, job.ours);
}

/* Takes over the group. */
static void open_job(MPI_Group world, bool with_world) {
  int rank = 0, size = 1, place;
  mpi.Group_rank(world, &rank);
  mpi.Group_size(world, &size);
  tracing = goipm_header->modules & GOIPM_MODULE_TRACE;
  in_order = goipm_header->modules & (GOIPM_MODULE_TRACE | GOIPM_MODULE_FLOW);
  peers_start(world, with_world);
  uint64_t cookie = launch_cookie(size);
  if (with_world) join(MPI_COMM_WORLD, &cookie);
  if (!job.joined || job.ours == MPI_COMM_NULL || mpi.Comm_rank(job.ours, &place) != MPI_SUCCESS) place = rank;
  if (!job.opened) python_tell_sampler();
  if (!job.opened) goipm_open_mpi(rank, size, cookie, place == 0, library->version);
  if (!job.opened) paths_start();
  if (!job.opened) polls_start();
  job.opened = true;
}

static void finish(void) {
  if (job.finished) return;
  int saved = errno;
  job.finished = true;
  MPI_Comm ours = job.joined ? job.ours : MPI_COMM_NULL;
  goipm_close();
  const struct goipm_transport *transport = transport_over(ours);
  if (transport && job.all_trace) align_clocks(ours);
  goipm_finish(transport);
  if (ours != MPI_COMM_NULL) mpi.Comm_free(&ours);
  peers_stop();
  errno = saved;
}

/* ---- MPI_Init and MPI_Finalize ---- */

static int at_finalize(MPI_Comm comm, int key, void *value, void *state) {
  (void)comm, (void)key, (void)value, (void)state;
  if (goipm_local.thread) finish(); /* not in a forked child */
  return MPI_SUCCESS;
}

static int initialised(struct step *step, unsigned id, int result) {
  MPI_Group world;
  step->error = errno;
  if (result != MPI_SUCCESS || step->outer || !goipm_header || mpi.Comm_group(MPI_COMM_WORLD, &world) != MPI_SUCCESS)
    return end_step(step, result);
  int level = MPI_THREAD_MULTIPLE, key;
  pthread_mutex_lock(&lock);
  mpi.Query_thread(&level);
  concurrent |= level == MPI_THREAD_MULTIPLE;
  job.with_world = true;
  /* MPI_Finalize deletes MPI_COMM_SELF's attributes, the oldest last. The application's own callbacks may send what
     another rank is waiting for, so a gather before them could hang. */
  job.hooked = mpi.Comm_create_keyval(copy_nothing, at_finalize, &key, NULL) == MPI_SUCCESS &&
               mpi.Comm_set_attr(MPI_COMM_SELF, key, NULL) == MPI_SUCCESS;
  open_job(world, true);
  pthread_mutex_unlock(&lock);
  record_instant(id, step->origin.site);
  return end_step(step, result);
}

int wrap_Init(word argc, word argv) {
  struct step step = begin_step(GOIPM_MPI_Init);
  announce(&step);
  return initialised(&step, GOIPM_MPI_Init, ((__typeof__(&wrap_Init))step.origin.real)(argc, argv));
}

int wrap_Init_thread(word argc, word argv, word required, word provided) {
  struct step step = begin_step(GOIPM_MPI_Init_thread);
  announce(&step);
  int result = ((__typeof__(&wrap_Init_thread))step.origin.real)(argc, argv, required, provided);
  return initialised(&step, GOIPM_MPI_Init_thread, result);
}

int wrap_Finalize(void) {
  struct step step = begin_step(GOIPM_MPI_Finalize);
  /* Also from inside another call: an error handler may end the job. */
  if (job.with_world && goipm_header) {
    record_instant(GOIPM_MPI_Finalize, step.origin.site);
    goipm_close();
    if (!job.hooked) finish();
  }
  errno = step.error;
  int result = ((__typeof__(&wrap_Finalize))step.origin.real)();
  step.error = errno;
  if (job.with_world) goipm_finish(NULL); /* does nothing if the callback has come */
  return end_step(&step, result);
}

/* ---- Sessions. Without MPI_Init the window is that of the first session. ---- */

/* A handle's type is missing from the headers of MPI 3, and it is as wide as a communicator's in every ABI. */
static word session_at(const word *session) {
  MPI_Comm handle = MPI_COMM_NULL;
  if (session) memcpy(&handle, session, sizeof handle);
  return (word)handle;
}

int wrap_Session_init(word info, word errhandler, const word *session) {
  struct step step = begin_step(GOIPM_MPI_Session_init);
  announce(&step);
  int result = ((__typeof__(&wrap_Session_init))step.origin.real)(info, errhandler, session);
  step.error = errno;
  if (result != MPI_SUCCESS || step.outer || !goipm_header) return end_step(&step, result);

  int (*group_of)(word, const char *, MPI_Group *) =
      (__typeof__(group_of))library->real[GOIPM_MPI_Group_from_session_pset];
  MPI_Group world;
  pthread_mutex_lock(&lock);
  concurrent = true; /* each session has a thread level of its own */
  job.sessions++;
  if (!job.opened && group_of && group_of(session_at(session), "mpi://WORLD", &world) == MPI_SUCCESS) {
    job.first_session = session_at(session);
    open_job(world, false);
  }
  pthread_mutex_unlock(&lock);
  record_instant(GOIPM_MPI_Session_init, step.origin.site);
  return end_step(&step, result);
}

/* Ranks need not all start a session. Those that have made a communicator together do end theirs together. */
void created_from_group(struct call *call, const MPI_Comm *comm) {
  uint64_t unused;
  int saved = errno;
  created(call, comm);
  pthread_mutex_lock(&lock);
  if (!job.joined && job.sessions == 1 && goipm_header && spans_world(*comm)) join(*comm, &unused);
  pthread_mutex_unlock(&lock);
  errno = saved;
}

int wrap_Session_finalize(const word *session) {
  struct step step = begin_step(GOIPM_MPI_Session_finalize);
  if (!step.outer && goipm_header) {
    record_instant(GOIPM_MPI_Session_finalize, step.origin.site);
    pthread_mutex_lock(&lock);
    job.sessions--;
    if (job.opened && !job.with_world && session_at(session) == job.first_session) finish();
    pthread_mutex_unlock(&lock);
  }
  errno = step.error;
  int result = ((__typeof__(&wrap_Session_finalize))step.origin.real)(session);
  step.error = errno;
  return end_step(&step, result);
}

/* ---- Regions ---- */

int wrap_Pcontrol(int level, const char *name, word more, word yet_more) {
  size_t limit = SIZE_MAX;
  const char *text = name;
  uintptr_t entry = goipm_local.binding_entry;
  if (goipm_local.binding_site && entry / GOIPM_FORMS == GOIPM_MPI_Pcontrol &&
      entry % GOIPM_FORMS >= GOIPM_FORM_FORTRAN) {
    /* The binding has dropped the name. Fortran passes its length unseen, and older compilers as 32 bits. */
    text = (const char *)goipm_local.binding_args[0];
    limit = (uint32_t)goipm_local.binding_args[1];
  }
  struct step step = begin_step(GOIPM_MPI_Pcontrol);
  if (!step.outer) goipm_pcontrol(level, text, limit);
  return end_step(&step, ((int (*)(int, ...))step.origin.real)(level, name, more, yet_more));
}
