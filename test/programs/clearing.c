/* A library that spends its time in libc. */
#include <string.h>

void clear_often(char *memory, size_t size) {
  for (int i = 0; i < 20; i++) {
    memset(memory, i, size);
    __asm__ volatile("" ::: "memory");
  }
}
