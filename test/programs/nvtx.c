/* A program that is marked with NVTX, and knows nothing of goipm. Usage: nvtx CASE. */
#include <mpi.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static void calls(int count) {
  while (count--) MPI_Send(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
}

static const nvtxEventAttributes_t *event(nvtxMessageType_t type, nvtxMessageValue_t message) {
  static nvtxEventAttributes_t made = {.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE};
  made.messageType = type;
  made.message = message;
  return &made;
}

static const nvtxEventAttributes_t *ascii(const char *name) {
  return event(NVTX_MESSAGE_TYPE_ASCII, (nvtxMessageValue_t){.ascii = name});
}

static const nvtxEventAttributes_t *registered(nvtxStringHandle_t name) {
  return event(NVTX_MESSAGE_TYPE_REGISTERED, (nvtxMessageValue_t){.registered = name});
}

static void forms(void) {
  nvtxDomainHandle_t solver = nvtxDomainCreateA("solver"), wide = nvtxDomainCreateW(L"r\u00e9seau");
  nvtxDomainHandle_t nccl = nvtxDomainCreateA("NCCL");
  int pushed = nvtxRangePushA("ascii");
  calls(1);
  nvtxDomainRangePushEx(nccl, ascii("ncclAllReduce")), calls(1), nvtxDomainRangePop(nccl);
  nvtxRangePushA(NULL), calls(1), nvtxRangePop();
  nvtxRangePushEx(NULL), calls(1), nvtxRangePop();
  nvtxMarkA("a mark");
  printf("%d %d\n", pushed, nvtxRangePop());
  nvtxRangePushW(L"wide \u03c0\U0001F600"), calls(2), nvtxRangePop();
  nvtxRangePushEx(ascii("two\nlines\n")), calls(3), nvtxRangePop();
  nvtxDomainRangePushEx(solver, registered(nvtxDomainRegisterStringA(solver, "step"))), calls(5);
  nvtxDomainRangePop(nvtxDomainCreateA("solver"));
  nvtxDomainRangePushEx(wide, registered(nvtxDomainRegisterStringW(wide, L"send"))), calls(6), nvtxDomainRangePop(wide);
  nvtxRangeId_t id = nvtxRangeStartA("started");
  calls(7), nvtxRangeEnd(id);
  id = nvtxRangeStartW(L"started"), nvtxRangeEnd(id);
  id = nvtxRangeStartEx(ascii("started")), nvtxRangeEnd(id);
  id = nvtxDomainRangeStartEx(solver, ascii("started")), calls(8), nvtxDomainRangeEnd(solver, id);
}

static void overlapping(void) {
  nvtxDomainHandle_t other = nvtxDomainCreateA("other");
  nvtxRangePushA("first"), calls(1);
  nvtxDomainRangePushEx(other, ascii("second")), calls(2);
  nvtxRangePop(), calls(4);
  nvtxDomainRangePop(other);
  nvtxDomainRangePop(other);
  for (int i = 0; i < 1000; i++) nvtxRangePushA("deep");
  for (int i = 0; i < 999; i++) nvtxRangePop();
  calls(8);
  nvtxRangePop();
}

static void *end_range(void *id) {
  nvtxRangeEnd(*(nvtxRangeId_t *)id);
  return NULL;
}

static void strays(void) {
  for (int i = 0; i < 3; i++) {
    nvtxRangeId_t id = nvtxRangeStartA("handed over");
    calls(1);
    pthread_t thread;
    pthread_create(&thread, NULL, end_range, &id);
    pthread_join(thread, NULL);
    nvtxRangePushA("after"), calls(1), nvtxRangePop();
  }
  nvtxRangeId_t last = nvtxRangeStartA("request");
  for (int i = 0; i < 100; i++) {
    nvtxRangeId_t next = nvtxRangeStartA("request");
    nvtxRangeEnd(last), last = next;
    calls(1);
  }
}

static void many(void) {
  char name[80];
  for (int i = 0; i < 40000; i++) {
    snprintf(name, sizeof name, "aten::add, seq = %d, op_id = %d", i, i);
    nvtxRangePushA(name), calls(1), nvtxRangePop();
    snprintf(name, sizeof name, "iteration %d", i);
    nvtxRangePushEx(registered(nvtxDomainRegisterStringA(NULL, name)));
    nvtxRangePushA(name), calls(1), nvtxRangePop();
    nvtxRangePop();
  }
}

int main(int argc, char **argv) {
#define CASE(name) \
  if (strcmp(argv[1], #name) == 0) name()
  nvtxRangePushA("before MPI");
  MPI_Init(&argc, &argv);
  nvtxRangePop();
  CASE(forms);
  CASE(overlapping);
  CASE(strays);
  CASE(many);
  MPI_Finalize();
  nvtxRangePushA("after MPI"), nvtxRangePop();
}
