/* Prints what a program can learn of queues and events, and ends with work in flight. It has no MPI. */
#include <sys/wait.h>

#include "common.h"

#define SAY(call) printf("host: %s = %lld\n", #call, (long long)(call))

static void describe(cl_command_queue queue) {
  cl_ulong bits = 99, list[8] = {0}, time;
  size_t size = 99;
  cl_event event;
  SAY(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof bits, &bits, NULL));
  SAY(bits);
  SAY(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size));
  printf("host: %zu bytes: %lx %lx %lx\n", size, list[0], list[1], list[2]);
  SAY(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, 1, &bits, NULL));
  MUST(enqueue_sleep(queue, 0, NULL, &event) || clFinish(queue));
  SAY(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
  MUST(clReleaseCommandQueue(queue));
  SAY(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof time, &time, NULL));
  MUST(clReleaseEvent(event));
}

static void properties(void) {
  const cl_ulong loose = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, timed = CL_QUEUE_PROFILING_ENABLE;
  const cl_ulong all[] = {0, timed, loose, loose | timed};
  for (int i = 0; i < 4; i++) {
    describe(clCreateCommandQueue(context, device, all[i], NULL));
    describe(clCreateCommandQueueWithProperties(context, device, (cl_ulong[]){CL_QUEUE_PROPERTIES, all[i], 0}, NULL));
  }
  describe(clCreateCommandQueueWithProperties(context, device, NULL, NULL));
  describe(clCreateCommandQueueWithProperties(context, device, (cl_ulong[]){0}, NULL));
}

static void errors(cl_command_queue queue) {
  cl_int status;
  cl_event event = NULL;
  SAY((clCreateCommandQueue(context, device, 1 << 20, &status), status));
  SAY((clCreateCommandQueue(context, NULL, 0, &status), status));
  SAY((clCreateCommandQueueWithProperties(context, device, (cl_ulong[]){12345, 1, 0}, &status), status));
  SAY(clEnqueueNativeKernel(queue, NULL, NULL, 0, 0, NULL, NULL, 0, NULL, &event));
  SAY(clEnqueueReadBufferRect(queue, NULL, CL_TRUE, NULL, NULL, NULL, 0, 0, 0, 0, NULL, 0, NULL, &event));
  SAY((clEnqueueMapBuffer(queue, NULL, CL_TRUE, CL_MAP_READ, 0, 1, 0, NULL, &event, &status), status));
  SAY(clEnqueueUnmapMemObject(queue, NULL, NULL, AT_ONCE));
  SAY(clFinish(NULL));
  SAY(clWaitForEvents(0, NULL));
  SAY(clGetEventProfilingInfo(NULL, CL_PROFILING_COMMAND_END, 0, NULL, NULL));
  SAY(event == NULL);
}

static cl_uint counts(cl_command_queue queue, cl_event event) {
  cl_uint of_context, of_queue, of_event = 0;
  if (event) MUST(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof of_event, &of_event, NULL));
  MUST(clGetCommandQueueInfo(queue, CL_QUEUE_REFERENCE_COUNT, sizeof of_queue, &of_queue, NULL));
  MUST(clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof of_context, &of_context, NULL));
  return 10000 * of_context + 100 * of_queue + of_event;
}

/* The runtime lets go of a command some time after it has ended. */
static void references(cl_command_queue queue) {
  cl_event gate = clCreateUserEvent(context, NULL), event;
  MUST(enqueue_sleep(queue, 0, &gate, &event) || enqueue_sleep(queue, 0, NULL, NULL));
  usleep(200000);
  SAY(counts(queue, event));
  MUST(clSetUserEventStatus(gate, CL_COMPLETE) || clReleaseEvent(gate));
  usleep(300000);
  SAY(counts(queue, event));
  MUST(clReleaseEvent(event));
  SAY(counts(queue, NULL));
}

static void note(cl_context gone, void *flag) { (void)gone, *(volatile int *)flag = 1; }

/* A context goes with its last command, though the program calls nothing more. */
static void lifetime(void) {
  static volatile int gone;
  cl_context brief = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(brief, device, 0, NULL);
  MUST(clSetContextDestructorCallback(brief, note, (void *)&gone));
  MUST(enqueue_sleep(queue, 100000, NULL, NULL) || clReleaseCommandQueue(queue) || clReleaseContext(brief));
  for (int i = 0; i < 2000 && !gone; i++) usleep(10000);
  SAY(gone);
}

int main(void) {
  open_device(0);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  properties();
  errors(queue);
  references(queue);
  lifetime();

  cl_event never = clCreateUserEvent(context, NULL);
  MUST(enqueue_sleep(queue, 0, NULL, NULL) || enqueue_sleep(queue, 0, &never, NULL));
  usleep(200000);
  fflush(stdout);
  int status;
  if (fork() == 0) exit(7);
  SAY((wait(&status), WEXITSTATUS(status)));
  return 0;
}
