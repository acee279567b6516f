/* The adapters, and what they hear of the window. */
#include "../base/thread_stack.h"
#include "gpu.h"

enum { MOST_ADAPTERS = 8 };

static const struct goipm_gpu_adapter *adapters[MOST_ADAPTERS];
static unsigned attached;
static bool is_timed;

/* Needs the lock. */
static void start_queue(void) {
  static bool tried;
  if (tried || !is_timed || !goipm_header || !(goipm_header->modules & GOIPM_MODULE_GPU)) return;
  tried = true;
  if (!goipm_gpu_publish_names()) return;
  __atomic_store_n(&goipm_gpu_queue, goipm_state_add(GOIPM_GPU_QUEUE, 0, sizeof *goipm_gpu_queue), __ATOMIC_RELEASE);
}

void goipm_gpu_attach(const struct goipm_gpu_adapter *adapter) {
  if (adapter->runtime) {
    goipm_gpu_note_attached(adapter->runtime);
    goipm_gpu_find_walker();
  }
  struct gpu_turn turn = goipm_gpu_lock();
  if (attached < MOST_ADAPTERS) {
    adapters[attached] = adapter;
    __atomic_store_n(&attached, attached + 1, __ATOMIC_RELEASE);
  }
  is_timed |= adapter->runtime != NULL;
  start_queue();
  goipm_gpu_unlock(turn);
}

void goipm_gpu_thread(void *(*function)(void *)) {
  int saved = errno;
  pthread_t thread;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_attr_setstacksize(&attributes, goipm_stack_size(8 << 20));
  goipm_start_helper(goipm_unseen_creator(), &thread, &attributes, function, NULL);
  pthread_attr_destroy(&attributes);
  errno = saved;
}

static unsigned listening(void) {
  return goipm_header->modules & GOIPM_MODULE_GPU ? __atomic_load_n(&attached, __ATOMIC_ACQUIRE) : 0;
}

static void open_window(void) {
  goipm_gpu_open_catalogue();
  unsigned count = listening();
  if (!count) return;
  struct gpu_turn turn = goipm_gpu_lock();
  start_queue();
  goipm_gpu_unlock(turn);
  for (unsigned i = 0; i < count; i++)
    if (adapters[i]->open) adapters[i]->open();
}

static void close_window(void) {
  for (unsigned i = 0; i < listening(); i++)
    if (adapters[i]->flush) adapters[i]->flush();
  struct goipm_gpu_queue *queue = gpu_queue();
  if (!queue) return;
  goipm_gpu_pass_files(queue);
  goipm_gpu_drain(queue);
  __atomic_store_n(&goipm_gpu_queue, NULL, __ATOMIC_RELEASE);
}

GOIPM_INTERPOSER(.open = open_window, .close = close_window);
