#include "environment.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

char **goipm_find_variable(const char *variable) {
  size_t length = strlen(variable);
  for (char **entry = environ; entry && *entry; entry++)
    if (**entry == *variable && strncmp(*entry, variable, length) == 0 && (*entry)[length] == '=') return entry;
  return NULL;
}

static void *allocate(size_t size, enum goipm_memory memory) {
  if (memory == GOIPM_HEAP) return calloc(1, size);
  void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return mapped == MAP_FAILED ? NULL : mapped;
}

struct goipm_environment goipm_copy_environment(char **const dropped[], size_t count, enum goipm_memory memory) {
  size_t length = 0;
  while (environ[length]) length++;
  struct goipm_environment copy = {allocate((length + count + 1) * sizeof *environ, memory), 0, memory};
  for (size_t i = 0; copy.entries && i < length; i++) {
    bool stays = true;
    for (size_t n = 0; n < count; n++) stays &= dropped[n] != &environ[i];
    if (stays) copy.entries[copy.count++] = environ[i];
  }
  return copy;
}

void goipm_add_variable(struct goipm_environment *copy, const char *variable, const char *value) {
  size_t size = strlen(variable) + sizeof "=" + strlen(value);
  char *entry = copy->entries ? allocate(size, copy->memory) : NULL;
  if (!entry) return;
  snprintf(entry, size, "%s=%s", variable, value);
  copy->entries[copy->count++] = entry;
}

void goipm_swap_environment(const struct goipm_environment *copy) {
  if (copy->entries) __atomic_store_n(&environ, copy->entries, __ATOMIC_RELEASE);
}
