/* A device that is merely there was not given to the job, and one that cannot be identified is left out: the job would
   be blamed for leaving another's device idle. */
#include "given.h"

#include <stdlib.h>
#include <string.h>

static struct {
  bool noted, scheduled, in_bus_order;
  char *visible, *of_step;
  unsigned by_slurm, by_container; /* how many */
} given;

static const char *setting(const char *name) { return getenv(name) ?: ""; }

/* Lists hold numbers and UUIDs. Other values, such as "all", "-1" and "NoDevFiles", name no device. */
static bool names_a_device(const char *entry) {
  return (*entry >= '0' && *entry <= '9') || strncmp(entry, "GPU-", 4) == 0 || strncmp(entry, "MIG-", 4) == 0;
}

static const char *next_entry(const char *entry) {
  entry += strcspn(entry, ",");
  return entry + (*entry == ',');
}

static unsigned count_entries(const char *list) {
  unsigned count = 0;
  for (; names_a_device(list); list = next_entry(list)) count++;
  return count;
}

static char *copy_list(const char *name) { return names_a_device(setting(name)) ? strdup(setting(name)) : NULL; }

void goipm_note_given(void) {
  if (given.noted) return;
  given.noted = true;
  given.scheduled = getenv("SLURM_JOB_ID") || getenv("PBS_JOBID") || getenv("LSB_JOBID") || getenv("FLUX_JOB_ID");
  given.in_bus_order = strcmp(setting("CUDA_DEVICE_ORDER"), "PCI_BUS_ID") == 0;
  given.visible = copy_list("CUDA_VISIBLE_DEVICES");
  given.of_step = copy_list("SLURM_STEP_GPUS"); /* SLURM_JOB_GPUS is of the script's host, wherever it is read */
  given.by_slurm = strtoul(setting("SLURM_GPUS_ON_NODE"), NULL, 10) ?: count_entries(given.of_step ?: "");
  given.by_container = count_entries(setting("NVIDIA_VISIBLE_DEVICES"));
}

const char *goipm_visible_devices(void) { return given.visible ?: ""; }

bool goipm_is_given_any(void) { return given.scheduled && (given.visible || given.by_slurm); }

static uint64_t all_of(const struct goipm_nvml_answer *answer) {
  return answer->count ? UINT64_MAX >> (64 - answer->count) : 0;
}

/* CUDA counts the fastest first, and equal ones by their place on the bus. NVML goes by the bus alone. */
static bool are_counted_alike(const struct goipm_nvml_answer *answer) {
  for (const struct goipm_nvml_device *device = answer->devices; device < answer->devices + answer->count; device++)
    if (device->is_instance || (!given.in_bus_order && strcmp(device->name, answer->devices->name) != 0)) return false;
  return true;
}

/* The start of a UUID will do, if no other has it. */
static uint64_t with_uuid(const struct goipm_nvml_answer *answer, const char *entry) {
  uint64_t found = 0;
  for (unsigned i = 0; i < answer->count; i++)
    if (strncasecmp(answer->devices[i].uuid, entry, strcspn(entry, ",")) == 0) found |= UINT64_C(1) << i;
  return found & (found - 1) ? 0 : found;
}

/* CUDA ignores the list from its first invalid entry on. */
static uint64_t visible_to_cuda(const struct goipm_nvml_answer *answer) {
  uint64_t found = 0, numbered = 0;
  for (const char *entry = goipm_visible_devices(); names_a_device(entry); entry = next_entry(entry)) {
    char *end;
    unsigned long number = strtoul(entry, &end, 10);
    uint64_t device = end == entry ? with_uuid(answer, entry) : number < answer->count ? UINT64_C(1) << number : 0;
    if (!device) break;
    *(end == entry ? &found : &numbered) |= device;
  }
  return numbered == all_of(answer) || are_counted_alike(answer) ? found | numbered : found;
}

/* Slurm's numbers follow the files of /dev or NVML's order, as the site has set it up. They tell only where those
 * agree. */
static uint64_t of_slurms_step(const struct goipm_nvml_answer *answer) {
  uint64_t found = 0;
  for (const char *entry = given.of_step ?: ""; names_a_device(entry); entry = next_entry(entry)) {
    char *end;
    unsigned long number = strtoul(entry, &end, 10);
    if (end == entry || number >= answer->count) continue;
    const struct goipm_nvml_device *device = &answer->devices[number];
    if (!device->is_instance && device->index == (int)number && device->minor == (int)number)
      found |= UINT64_C(1) << number;
  }
  return found;
}

uint64_t goipm_given_devices(const struct goipm_nvml_answer *answer, bool has_driver) {
  /* A login script may set these variables for all programs. */
  if (!given.scheduled && !has_driver) return 0;
  /* The job has the whole host, or a cgroup hides the rest. */
  if (given.by_slurm == answer->count || (!given.visible && given.by_container == answer->count)) return all_of(answer);
  return visible_to_cuda(answer) | of_slurms_step(answer);
}
