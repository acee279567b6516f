/* Stands in for libnccl. With CALLER it is a library that calls that. A call fails unless its last arguments arrive. */
#include <stddef.h>

enum { INT8 = 0, INT64 = 4, FLOAT32 = 7, FLOAT64 = 8, BFLOAT16 = 9, INVALID_ARGUMENT = 4 };
#define COMM ((void *)0x1234567812345678)
#define CONFIG ((void *)0x1122334455667788)
#define STREAM ((void *)0x7765432187654321)

int ncclGroupEnd(void);
int ncclAllReduce(const void *from, void *to, size_t count, int type, int op, void *comm, void *stream);
int ncclReduce(const void *from, void *to, size_t count, int type, int op, int root, void *comm, void *stream);
int ncclReduceConfig(const void *from, void *to, size_t count, int type, int op, int root, void *comm, void *stream,
                     const void *config);
int ncclBroadcast(const void *from, void *to, size_t count, int type, int root, void *comm, void *stream);
int ncclBcast(void *buffer, size_t count, int type, int root, void *comm, void *stream);
int ncclSend(const void *from, size_t count, int type, int peer, void *comm, void *stream);
int ncclRecv(void *to, size_t count, int type, int peer, void *comm, void *stream);

#ifdef CALLER
/* Returns how many calls did not end as they should. */
int communicate(void) {
  return !!ncclAllReduce(NULL, NULL, 1000, FLOAT32, 0, COMM, STREAM) +
         !!ncclReduce(NULL, NULL, 100, FLOAT64, 0, 0, COMM, STREAM) + !!ncclBcast(NULL, 10, BFLOAT16, 0, COMM, STREAM) +
         !!ncclSend(NULL, 5000000000, INT8, 1, COMM, STREAM) + !!ncclRecv(NULL, 3, INT64, 1, COMM, STREAM) +
         !!ncclReduceConfig(NULL, NULL, 7, INT64, 0, 0, COMM, STREAM, CONFIG) + !!ncclGroupEnd() +
         (ncclAllReduce(NULL, NULL, 1000, FLOAT32, 0, NULL, STREAM) != INVALID_ARGUMENT);
}
#else
static int check(void *comm, void *stream) { return comm == COMM && stream == STREAM ? 0 : INVALID_ARGUMENT; }

int ncclGroupEnd(void) { return 0; }

int ncclAllReduce(const void *from, void *to, size_t count, int type, int op, void *comm, void *stream) {
  return check(comm, stream);
}

int ncclReduce(const void *from, void *to, size_t count, int type, int op, int root, void *comm, void *stream) {
  return check(comm, stream);
}

int ncclReduceConfig(const void *from, void *to, size_t count, int type, int op, int root, void *comm, void *stream,
                     const void *config) {
  return config == CONFIG ? check(comm, stream) : INVALID_ARGUMENT;
}

int ncclBroadcast(const void *from, void *to, size_t count, int type, int root, void *comm, void *stream) {
  return check(comm, stream);
}

int ncclBcast(void *buffer, size_t count, int type, int root, void *comm, void *stream) {
  return ncclBroadcast(buffer, buffer, count, type, root, comm, stream);
}

int ncclSend(const void *from, size_t count, int type, int peer, void *comm, void *stream) {
  return check(comm, stream);
}

int ncclRecv(void *to, size_t count, int type, int peer, void *comm, void *stream) { return check(comm, stream); }
#endif
