/* The parts of the adapter for CUDA. */
#ifndef GOIPM_CUDA_ADAPTER_H
#define GOIPM_CUDA_ADAPTER_H

#include "goipm_gpu.h"
#include "interface.h"

/* ---- The library (library.c) ---- */

extern struct cupti cupti;

/* Finds and opens CUPTI, and fills in cupti. Writes its path, or else the cause and the remedy. */
bool open_cupti(char *line, size_t size);

/* ---- Devices (devices.c) ---- */

/* At the start. A callback may run under the driver's locks, and must not wait for the dynamic linker's. */
void find_driver(void);

void note_context(void *context);

/* goipm's number for the device that has this one in CUPTI's records. */
int device_numbered(uint32_t ordinal);

/* ---- The host's calls (calls.c) ---- */

/* Returns how many functions CUPTI will report. */
unsigned watch_calls(void *subscriber);
void on_call(uint32_t domain, uint32_t id, const struct call_data *data);

/* No further call begins to count. */
void ignore_calls(void);

/* ---- What the devices did (records.c) ---- */

/* Returns CUPTI's status. */
int start_records(void);
void stop_records(void);

/* Hands in what has ended, and gives up the rest. Later records are ignored. */
void take_last_records(void);

/* Whether CUPTI holds more buffers than it should, and could not be refused them. */
bool has_too_many_buffers(void);

#endif
