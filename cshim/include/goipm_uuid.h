/* Adapters know a device for the same one by the text of its UUID, so all write it as NVML does. */
#ifndef GOIPM_UUID_H
#define GOIPM_UUID_H

#include <stdint.h>
#include <stdio.h>

/* kind is "GPU" or "MIG". id needs room for 41 bytes. */
static inline void goipm_spell_uuid(char *id, const char *kind, const uint8_t uuid[16]) {
  id += sprintf(id, "%s", kind);
  for (int i = 0; i < 16; i++)
    id += sprintf(id, i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-%02x" : "%02x", uuid[i]);
}

#endif
