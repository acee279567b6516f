/* Work is sleep, so that a small machine can run any team. The program keeps its own account of each thread's time:
   a region lies between begin and end, and spends names what the thread does from then on, apart from its work. */
#include <omp.h>

#include "own.h"

enum { UNIT_MICROSECONDS = 50000, LARGEST_TEAM = 3 };

/* IMPLICIT is what remains of the region's time, and NESTED the time in inner regions. */
enum activity { IMPLICIT, USEFUL, IN_MPI, EXPLICIT, CRITICAL, LOCK, TASKWAIT, NESTED, ACTIVITIES };

struct member {
  enum activity activity;
  int thread; /* the kernel's number, once it has been seen */
  double first, since, seconds[ACTIVITIES];
  double queued, queued_since;
};

static struct team {
  const char *name; /* NULL outside the region */
  int size;
  double begun;
  struct member members[LARGEST_TEAM];
} outer_team, inner_teams[LARGEST_TEAM];

static struct member *this_member(void) {
  int outer = omp_get_ancestor_thread_num(1);
  if (omp_get_level() > 1 && inner_teams[outer].name) return &inner_teams[outer].members[omp_get_thread_num()];
  return &outer_team.members[outer];
}

/* A thread that loses its CPU between a reading of ours and one of the profiler's makes them differ by that time.
   Work and MPI are left out of this doubt: they are long, and the delay lies inside them for both. */
static void change(struct member *member, enum activity activity) {
  double now = own_now(), queued = own_queued(member->thread);
  if (queued < member->queued_since) queued = member->queued_since; /* libgomp's nested threads end with their region */
  if (member->first == 0) {
    member->first = now;
  } else {
    member->seconds[member->activity] += now - member->since;
    if (member->activity != USEFUL && member->activity != IN_MPI) member->queued += queued - member->queued_since;
  }
  member->activity = activity;
  member->since = now;
  member->queued_since = queued;
}

/* Returns what the thread did before. */
static enum activity spends(enum activity activity) {
  struct member *member = this_member();
  enum activity before = member->activity;
  member->thread = own_thread();
  change(member, activity);
  return before;
}

static void work(double units) {
  if (omp_get_level() == 0 || !outer_team.name) {
    usleep(units * UNIT_MICROSECONDS);
    return;
  }
  enum activity before = spends(USEFUL);
  usleep(units * UNIT_MICROSECONDS);
  spends(before);
}

static void begin_team(struct team *team, const char *name, int size) {
  *team = (struct team){.name = name, .size = size, .begun = own_now()};
}

/* The region's time runs from the first sign of a thread. Before that the profiler or the runtime may be starting. */
static void end_team(struct team *team) {
  static const char *const names[] = {"implicit_barrier", "useful", "mpi",      "explicit_barrier",
                                      "critical",         "lock",   "taskwait", "nested"};
  double ended = own_now(), first = ended;
  for (struct member *member = team->members; member < team->members + team->size; member++) {
    if (member->first == 0) continue;
    change(member, IMPLICIT);
    if (member->first < first) first = member->first;
    own_add(member->queued, "%s: queued", team->name);
  }
  for (int number = 0; number < team->size; number++) {
    double *seconds = team->members[number].seconds;
    seconds[IMPLICIT] = ended - first;
    for (int activity = USEFUL; activity < ACTIVITIES; activity++) seconds[IMPLICIT] -= seconds[activity];
    for (int activity = 0; activity < ACTIVITIES; activity++)
      own_add(seconds[activity], "%s: %s of %d", team->name, names[activity], number);
  }
  own_add(ended - first, "%s: wallclock", team->name);
  own_add(first - team->begun, "%s: start", team->name);
  team->name = NULL;
}

static inline void begin(const char *name, int size) { begin_team(&outer_team, name, size); }

static inline void end(void) { end_team(&outer_team); }

static inline void begin_inner(const char *name, int size) {
  spends(NESTED);
  begin_team(&inner_teams[omp_get_thread_num()], name, size);
}

static inline void end_inner(void) {
  end_team(&inner_teams[omp_get_thread_num()]);
  spends(IMPLICIT);
}
