#include "readings.h"

#include <pthread.h>
#include <time.h>

#include "library.h"

enum { MOST_PROCESSES = 512 };   /* of a device, over the whole run */
enum { IDLE_MEMORY = 64 << 20 }; /* more than a device without a context has in use */

/* One round's figures of a device. A negative one is not known. */
struct reading {
  double time, utilisation, joules;
  uint64_t memory, total_memory;
  bool is_listed;
  unsigned count;
  struct nvml_process
      processes[5 * MOST_PROCESSES]; /* three lists, with room for a driver that writes longer records */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct goipm_nvml_answer totals;
static struct history {
  double read, metered, joules; /* the last reading's time; that of the last with energy, and its count */
  bool has_unseen_users;
  unsigned count;
  pid_t users[MOST_PROCESSES];
} histories[GOIPM_NVML_DEVICES];

static double seconds_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec + now.tv_nsec * 1e-9;
}

static bool list_processes(int (*list)(void *, unsigned *, struct nvml_process *), void *device, struct reading *into) {
  unsigned count = MOST_PROCESSES;
  if (list(device, &count, into->processes + into->count) != NVML_OK || count > MOST_PROCESSES) return false;
  into->count += count;
  return true;
}

static void read_device(void *device, struct reading *reading) {
  struct nvml_utilisation utilisation;
  struct nvml_memory memory = {.version = NVML_MEMORY_VERSION};
  struct nvml_old_memory old = {0};
  unsigned long long millijoules;
  reading->joules = nvml.energy(device, &millijoules) == NVML_OK ? millijoules * 1e-3 : -1;
  reading->time = seconds_on(CLOCK_MONOTONIC);
  bool is_known = nvml.utilisation(device, &utilisation) == NVML_OK && utilisation.kernels <= 100;
  reading->utilisation = is_known ? utilisation.kernels / 100.0 : -1;
  if (nvml.memory(device, &memory) != NVML_OK) {
    is_known = nvml.old_memory(device, &old) == NVML_OK;
    memory = is_known ? (struct nvml_memory){.total = old.total, .used = old.used} : (struct nvml_memory){0};
  }
  reading->memory = memory.used;
  reading->total_memory = memory.total;
  reading->count = 0;
  reading->is_listed = list_processes(nvml.processes, device, reading);
  list_processes(nvml.renderers, device, reading);
  list_processes(nvml.mps_clients, device, reading);
}

static bool has_user(const struct history *history, pid_t pid) {
  for (unsigned i = 0; i < history->count; i++)
    if (history->users[i] == pid) return true;
  return false;
}

static void add(struct goipm_nvml_device *device, struct history *history, const struct reading *reading) {
  double passed = history->read ? reading->time - history->read : 0;
  history->read = reading->time;
  if (reading->is_listed) device->listed += passed;
  if (reading->utilisation >= 0) {
    device->watched += passed;
    device->busy += passed * reading->utilisation;
  }
  if (reading->joules >= 0) {
    if (history->metered && reading->joules >= history->joules) { /* a reset starts the counter anew */
      device->metered += reading->time - history->metered;
      device->joules += reading->joules - history->joules;
    }
    history->metered = reading->time;
    history->joules = reading->joules;
  }
  if (reading->memory > device->peak_memory) device->peak_memory = reading->memory;
  if (reading->total_memory) device->total_memory = reading->total_memory;
  for (unsigned i = 0; i < reading->count; i++) {
    pid_t pid = reading->processes[i].pid;
    if (has_user(history, pid)) continue;
    history->has_unseen_users |= history->count == MOST_PROCESSES;
    if (history->count < MOST_PROCESSES) history->users[history->count++] = pid;
  }
}

/* Ten rounds a second at first and one in the end, and never more than 2% of a core. */
static void rest(double age, double cost) {
  double seconds = age < 10 ? 0.1 : age < 100 ? age / 100 : 1;
  if (seconds < 50 * cost) seconds = 50 * cost;
  nanosleep(&(struct timespec){seconds, (seconds - (time_t)seconds) * 1e9}, NULL);
}

void *poll_devices(void *unused) {
  static struct goipm_nvml_answer found;
  static struct reading reading;
  void *handles[GOIPM_NVML_DEVICES];
  found.count = nvml_start() == NVML_OK ? nvml_list(found.devices, handles) : 0;
  found.state = found.count ? GOIPM_NVML_WATCHING : GOIPM_NVML_ABSENT;
  pthread_mutex_lock(&lock);
  totals = found;
  pthread_mutex_unlock(&lock);
  for (double begun = seconds_on(CLOCK_MONOTONIC); found.count;) {
    double spent = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    for (unsigned i = 0; i < found.count; i++) {
      read_device(handles[i], &reading);
      pthread_mutex_lock(&lock);
      add(&totals.devices[i], &histories[i], &reading);
      pthread_mutex_unlock(&lock);
    }
    rest(seconds_on(CLOCK_MONOTONIC) - begun, seconds_on(CLOCK_THREAD_CPUTIME_ID) - spent);
  }
  return unused;
}

/* A process that is no rank may be one under the number that it has outside a container, or work on its behalf: a
   child, or MPS's server. A device that was busy or held memory without a process has users that NVML does not show. */
static enum goipm_nvml_use use_of(unsigned index, pid_t rank, bool (*is_rank)(pid_t)) {
  const struct history *history = &histories[index];
  if (has_user(history, rank)) return GOIPM_NVML_USED;
  bool has_signs = totals.devices[index].busy > 0 || totals.devices[index].peak_memory > IDLE_MEMORY;
  if (history->has_unseen_users || (!history->count && has_signs)) return GOIPM_NVML_MAYBE_USED;
  for (unsigned i = 0; i < history->count; i++)
    if (!is_rank(history->users[i])) return GOIPM_NVML_MAYBE_USED;
  return GOIPM_NVML_UNUSED;
}

void totals_for(pid_t rank, bool (*is_rank)(pid_t), struct goipm_nvml_answer *answer) {
  pthread_mutex_lock(&lock);
  *answer = totals;
  for (unsigned i = 0; i < answer->count; i++) answer->devices[i].use = use_of(i, rank, is_rank);
  pthread_mutex_unlock(&lock);
}
