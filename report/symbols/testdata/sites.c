// Prints, for each call of mark, the site's link-time address and where the
// compiler says that it is.
#define _GNU_SOURCE
#include <link.h>
#include <stdio.h>

static int load_bias(struct dl_phdr_info *info, size_t size, void *bias) {
  (void)size;
  *(ElfW(Addr) *)bias = info->dlpi_addr;
  return 1;
}

__attribute__((noinline)) void mark(const char *function, int line) {
  ElfW(Addr) bias = 0;
  dl_iterate_phdr(load_bias, &bias);
  printf("%lu %s %d\n", (unsigned long)__builtin_return_address(0) - 1 - bias, function, line);
}

#define MARK() mark(__func__, __LINE__)

static inline __attribute__((always_inline)) void inlined(void) { MARK(); }

__attribute__((noinline)) static int local(int n) {
  MARK();
  inlined();
  return n + printf("%s", "");
}

// Discarded by --gc-sections, and long enough to reach from address 0 over the real code.
void unused(void) { __asm__(".fill 65536, 1, 0"); }

int main(int argc, char **argv) {
  (void)argv;
  MARK();
  inlined();
  return local(argc) < 0;
}
