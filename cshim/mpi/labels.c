#include "labels.h"

#include <pthread.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct goipm_labels *labels;
static uint64_t *numbered;
static uint32_t numbers;

static uint32_t place_of(const struct goipm_label *label) {
  for (uint32_t place = GOIPM_FIRST_LABEL; place < GOIPM_LABELS; place++) {
    struct goipm_label *known = &labels->list[place];
    if (!known->size) {
      memcpy(known->name, label->name, sizeof known->name);
      known->remote = label->remote;
      __atomic_store_n(&known->size, label->size, __ATOMIC_RELEASE);
    }
    if (memcmp(known, label, sizeof *label) == 0) return place;
  }
  return GOIPM_OTHER_LABELS;
}

/* Returns false if there is no room. */
static bool map(uint32_t number, uint32_t place) {
  if (!numbered) return false;
  uint32_t at = number % GOIPM_NUMBERED;
  while (numbered[at] && numbered[at] >> 32 != number) at = (at + 1) % GOIPM_NUMBERED;
  if (!numbered[at] && numbers == GOIPM_NUMBERED / 2) return false;
  numbers += !numbered[at];
  __atomic_store_n(&numbered[at], (uint64_t)number << 32 | place, __ATOMIC_RELEASE);
  return true;
}

void labels_start(void) {
  if (labels || !(goipm_header->modules & GOIPM_MODULE_MPI)) return;
  if (tracing) numbered = goipm_state_add(GOIPM_SECTION_LABELS, 1, GOIPM_NUMBERED * sizeof *numbered);
  if ((labels = goipm_state_add(GOIPM_SECTION_LABELS, 0, sizeof *labels))) labels->traced = tracing;
}

void label_comm(struct peers *peers, const char *name) {
  if (!peers || !labels) return;
  struct goipm_label label = {.size = peers->local_size, .remote = peers->inter ? peers->size : 0};
  size_t length = strnlen(name, sizeof label.name);
  while (length && name[length - 1] == ' ') length--; /* MPI ignores these */
  memcpy(label.name, name, length);

  pthread_mutex_lock(&lock);
  if (!tracing) __atomic_store_n(&peers->number, place_of(&label), __ATOMIC_RELAXED);
  if (tracing && !(peers->number && map(peers->number, place_of(&label)))) labels->lost = 1;
  pthread_mutex_unlock(&lock);
}

void named(struct call *call, MPI_Comm comm, const char *name) {
  learn_comm(comm);
  if (name) label_comm(peers_of(call->thread, comm), name);
}
