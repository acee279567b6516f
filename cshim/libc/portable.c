/* Whatever glibc the libraries are built with, they load with glibc 2.28 and with musl: they are linked against empty
   stand-ins for libc, and so ask for no symbol's version. This file has the functions that only some C libraries
   export. It includes none of their declarations, which differ as well. */
#include <linux/fcntl.h>
#include <stdarg.h>
#include <sys/syscall.h>

#pragma GCC visibility push(default)
long syscall(long number, ...);
long strtol(const char *text, char **end, int base);
unsigned long strtoul(const char *text, char **end, int base);
int __isoc99_vsscanf(const char *text, const char *format, va_list values);
int __register_atfork(void (*)(void), void (*)(void), void (*)(void), void *) __attribute__((weak));
#pragma GCC visibility pop

/* ---- Before 2.33 these were linked into each program. struct stat is the kernel's on both processors. ---- */

int fstat(int fd, void *status) { return syscall(SYS_fstat, fd, status); }

int fstatat(int folder, const char *path, void *status, int flags) {
  return syscall(SYS_newfstatat, folder, path, status, flags);
}

int stat(const char *path, void *status) { return fstatat(AT_FDCWD, path, status, 0); }

int lstat(const char *path, void *status) { return fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW); }

/* This still is. Nothing is profiled with musl, so nothing need be done at a fork there. */
int pthread_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void)) {
  return __register_atfork ? __register_atfork(prepare, parent, child, 0) : 0;
}

/* ---- The headers of 2.38 and later rename these, for the sake of binary numbers. ---- */

long __isoc23_strtol(const char *text, char **end, int base) { return strtol(text, end, base); }

long long __isoc23_strtoll(const char *text, char **end, int base) { return strtol(text, end, base); }

unsigned long __isoc23_strtoul(const char *text, char **end, int base) { return strtoul(text, end, base); }

unsigned long long __isoc23_strtoull(const char *text, char **end, int base) { return strtoul(text, end, base); }

int __isoc23_sscanf(const char *text, const char *format, ...) {
  va_list values;
  va_start(values, format);
  int result = __isoc99_vsscanf(text, format, values);
  va_end(values);
  return result;
}
