/* What we use of CUPTI, which is the same in releases 12 and 13. test/programs/nvidia/layouts.c compares it with
   NVIDIA's headers. The records are longer than this. */
#ifndef GOIPM_CUDA_INTERFACE_H
#define GOIPM_CUDA_INTERFACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { STATUS_OK = 0, STATUS_NO_MORE = 12, STATUS_NOT_INITIALIZED = 15, STATUS_HAS_SUBSCRIBER = 39 };

/* Those of release 12 count on from 18. Later ones are the release times 10,000 and more. */
enum { OLDEST_VERSION = 18, VERSION_THAT_TAKES_A_REFUSAL = 27, NEWEST_RELEASE = 13 };

enum { FLUSH_COMPLETE = 0, FLUSH_ALL = 1 };

enum { MOST_CALLS = 2048 /* of a domain */, UUID_BYTES = 16 };

enum record_kind { RECORD_COPY = 1, RECORD_SET = 2, RECORD_KERNEL = 10, RECORD_PEER_COPY = 22, RECORD_GRAPH = 51 };

enum direction {
  HOST_TO_DEVICE = 1,
  DEVICE_TO_HOST = 2,
  HOST_TO_ARRAY = 3,
  ARRAY_TO_HOST = 4,
  HOST_TO_HOST = 9,
  PEER_TO_PEER = 10,
};

struct kernel_record {
  uint32_t kind;
  uint8_t before[12];
  uint64_t start, end, completed;
  uint32_t device, context, stream;
  uint8_t between[52];
  const char *name;
};

/* Also that of a copy between peers, and but for the direction that of a set. */
struct copy_record {
  uint32_t kind;
  uint8_t direction, before[3];
  uint64_t bytes, start, end;
  uint32_t device, context, stream;
};

struct graph_record {
  uint32_t kind, correlation;
  uint64_t start, end;
  uint32_t device, graph, context, stream;
};

enum domain { DOMAIN_DRIVER = 1, DOMAIN_RUNTIME = 2, DOMAIN_RESOURCE = 3, DOMAIN_STATE = 6 };
enum { CONTEXT_CREATED = 1, FATAL_ERROR = 1, CALL_ENTERED = 0 };

/* A callback's data begin with one of these. */
struct call_data {
  uint32_t site;
};
struct resource_data {
  void *context;
};

typedef void callback(void *user, uint32_t domain, uint32_t id, const void *data);
typedef void buffer_request(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void buffer_return(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t filled);

struct cupti {
  int (*get_version)(uint32_t *version);
  int (*subscribe)(void **subscriber, callback *function, void *user);
  int (*unsubscribe)(void *subscriber);
  int (*enable_callback)(uint32_t on, void *subscriber, uint32_t domain, uint32_t id);
  int (*callback_name)(uint32_t domain, uint32_t id, const char **name);
  int (*register_buffers)(buffer_request *requested, buffer_return *returned);
  int (*enable)(uint32_t kind);
  int (*disable)(uint32_t kind);
  int (*flush)(uint32_t flag);
  int (*next_record)(uint8_t *buffer, size_t filled, uint32_t **record);
  int (*dropped)(void *context, uint32_t stream, size_t *count);
  int (*timestamp)(uint64_t *nanos);
  int (*device_of)(void *context, uint32_t *device);
  uint32_t version;
};

#endif
