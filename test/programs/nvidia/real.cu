/* Usage: real CASE. Work of a known length for a real GPU. All ranks use device 0. */
#include <cuda_runtime.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(call) check(call, #call)

static void check(cudaError_t status, const char *call) {
  if (status == cudaSuccess) return;
  fprintf(stderr, "%s: %s\n", call, cudaGetErrorString(status));
  exit(1);
}

static __device__ unsigned long long nanos() {
  unsigned long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__global__ void spin(int milliseconds) {
  for (unsigned long long end = nanos() + milliseconds * 1000000ull; nanos() < end;) continue;
}

__global__ void nothing() {}

static volatile int waits;

extern "C" __attribute__((noinline)) void await_device() {
  CHECK(cudaDeviceSynchronize());
  waits = waits + 1;
}

static void spin_often(int times, int milliseconds) {
  for (int i = 0; i < times; i++) {
    spin<<<1, 1>>>(milliseconds);
    CHECK(cudaGetLastError());
    await_device();
  }
}

static void copy() {
  enum { BYTES = 16 << 20 };
  void *host, *first, *second;
  CHECK(cudaMallocHost(&host, BYTES));
  CHECK(cudaMalloc(&first, BYTES));
  CHECK(cudaMalloc(&second, BYTES));
  for (int i = 0; i < 3; i++) CHECK(cudaMemcpy(first, host, BYTES, cudaMemcpyHostToDevice));
  CHECK(cudaMemcpy(second, first, BYTES, cudaMemcpyDeviceToDevice));
  for (int i = 0; i < 2; i++) CHECK(cudaMemcpy(host, second, BYTES, cudaMemcpyDeviceToHost));
}

/* The capture lasts long enough for the adapter to flush meanwhile, which must not spoil it. */
static void replay_graph() {
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  CHECK(cudaStreamCreate(&stream));
  spin_often(1, 1);
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int i = 0; i < 2; i++) {
    spin<<<1, 1, 0, stream>>>(10);
    sleep(1);
  }
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiateWithFlags(&ready, graph, 0));
  for (int i = 0; i < 5; i++) CHECK(cudaGraphLaunch(ready, stream));
  CHECK(cudaStreamSynchronize(stream));
}

static void time_launches() {
  enum { LAUNCHES = 200000 };
  nothing<<<1, 1>>>();
  await_device();
  double begun = MPI_Wtime();
  for (int i = 1; i < LAUNCHES; i++) nothing<<<1, 1>>>();
  await_device();
  printf("%f ns\n", (MPI_Wtime() - begun) * 1e9 / (LAUNCHES - 1));
}

int main(int count, char **arguments) {
  MPI_Init(&count, &arguments);
  const char *name = arguments[1];
  CHECK(cudaFree(0));
  if (strcmp(name, "kernels") == 0) spin_often(10, 50);
  if (strcmp(name, "copies") == 0) copy();
  if (strcmp(name, "graph") == 0) replay_graph();
  if (strcmp(name, "launches") == 0) time_launches();
  if (strcmp(name, "reset") == 0) {
    spin_often(10, 50);
    CHECK(cudaDeviceReset());
  }
  if (strcmp(name, "busy") == 0) {
    void *memory;
    CHECK(cudaMalloc(&memory, 1 << 30));
    spin_often(100, 50);
    sleep(5);
  }
  if (strcmp(name, "unfinished") == 0) spin<<<1, 1>>>(5000);
  MPI_Finalize();
  if (strcmp(name, "unfinished") == 0) puts(cudaStreamQuery(0) == cudaErrorNotReady ? "still running" : "ended");
}
