/* Named regions for goipm, in C and C++:

       goipm_region_enter("solve");
       ...
       goipm_region_exit("solve");

   Copy this file into your sources or add its folder with -I. There is nothing to link, the program needs no MPI,
   and without libgoipm.so the calls do nothing. Define GOIPM_NO_REGIONS to compile them away. */
#ifndef GOIPM_REGIONS_H
#define GOIPM_REGIONS_H

#if defined(__linux__) && defined(__GNUC__) && !defined(GOIPM_NO_REGIONS)

#include <errno.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* libgoipm.so answers one more question of confstr, with the address of its function. A weak symbol would be lost in
   an executable that is not position-independent, and dlsym needs -ldl before glibc 2.34. */
extern size_t goipm_confstr_(int, void *, size_t) __asm__("confstr");
typedef void goipm_mark_function_(int level, const char *name, size_t limit);

static __attribute__((noinline, unused)) void goipm_mark_(int level, const char *name) {
  static goipm_mark_function_ *function;
  static int asked;
  if (!__atomic_load_n(&asked, __ATOMIC_ACQUIRE)) {
    int saved = errno;
    goipm_mark_function_ *answer;
    if (goipm_confstr_(0x49504d31, &answer, sizeof answer) == sizeof answer) {
      __atomic_store_n(&function, answer, __ATOMIC_RELAXED);
    }
    __atomic_store_n(&asked, 1, __ATOMIC_RELEASE);
    errno = saved;
  }
  if (level && __atomic_load_n(&function, __ATOMIC_RELAXED)) function(level, name, ~(size_t)0);
}

/* Asking before main tells the library to count the file I/O that precedes the first region. */
static __attribute__((constructor)) void goipm_announce_(void) { goipm_mark_(0, ""); }

static __inline__ __attribute__((unused)) void goipm_region_enter(const char *name) { goipm_mark_(1, name); }
static __inline__ __attribute__((unused)) void goipm_region_exit(const char *name) { goipm_mark_(-1, name); }

#ifdef __cplusplus
}
#endif

#else

#define goipm_region_enter(name) ((void)(name))
#define goipm_region_exit(name) ((void)(name))

#endif

#ifdef __cplusplus
/* A region that lasts to the end of the scope. The name must last as long. */
class goipm_scoped_region {
 public:
  explicit goipm_scoped_region(const char *name) : name_(name) { goipm_region_enter(name_); }
  ~goipm_scoped_region() { goipm_region_exit(name_); }

 private:
  goipm_scoped_region(const goipm_scoped_region &);
  goipm_scoped_region &operator=(const goipm_scoped_region &);
  const char *name_;
};
#endif

#endif
