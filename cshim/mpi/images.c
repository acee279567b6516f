/* dl_iterate_phdr takes a lock that another thread may hold while it waits for this one, and _dl_find_object is only in
   glibc 2.35. So this asks the kernel. */
#include "images.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_IMAGES = 512, SMALLEST_PAGE = 4096, DIGESTED = 1024 };

static struct image images[MOST_IMAGES];
static unsigned used;

bool all_readable(uintptr_t start, size_t size) {
  if (start + size < start) return false;
  for (uintptr_t page = start & -(uintptr_t)SMALLEST_PAGE; page < start + size; page += SMALLEST_PAGE)
    if (!goipm_readable((const void *)page)) return false;
  return true;
}

/* The program headers and the build ID lie in these bytes. 0 if they cannot be read. */
static uint64_t digest_of(uintptr_t header) {
  uint64_t digest = 0;
  if (!all_readable(header, DIGESTED)) return 0;
  for (size_t i = 0; i < DIGESTED / sizeof digest; i++)
    digest = (digest ^ digest >> 29 ^ ((const uint64_t *)header)[i]) * UINT64_C(0x9e3779b97f4a7c15);
  return digest | 1;
}

/* ---- /proc/self/maps ---- */

/* The numbers at the start of a line. All are read as hexadecimal, since the last are only compared. */
enum { START, END, ACCESS, OFFSET, MAJOR, MINOR, INODE, FIELDS };

struct search {
  uintptr_t address;
  uint64_t line[FIELDS];
  uint64_t file[FIELDS]; /* the last line that mapped the start of a file */
  unsigned field;
};

/* Returns true at the end of the first line that reaches beyond the address. */
static bool take(struct search *search, char c) {
  if (c == '\n') {
    if (search->line[INODE] && !search->line[OFFSET]) {
      /* lld maps a file's first page once for each segment that begins in it. */
      uintptr_t again = search->line[START];
      bool same = search->line[INODE] == search->file[INODE] && again - search->file[START] <= 2 * SMALLEST_PAGE;
      if (!same) memcpy(search->file, search->line, sizeof search->file);
    }
    if (search->line[END] > search->address) return true;
    memset(search->line, 0, sizeof search->line);
    search->field = START;
  } else if (c == ' ' || c == ':' || (c == '-' && search->field == START)) {
    search->field += search->field < FIELDS;
  } else if (search->field < FIELDS) {
    search->line[search->field] = search->line[search->field] << 4 | ((c <= '9' ? c - '0' : c - 'a' + 10) & 15);
  }
  return false;
}

/* By system calls, which are neither counted as the application's I/O nor points of cancellation. */
static bool find_mapping(struct search *search) {
  char text[1024];
  bool found = false;
  long fd = syscall(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
  if (fd < 0) return false;
  for (long size; !found && (size = syscall(SYS_read, fd, text, sizeof text)) > 0;)
    for (long i = 0; i < size && !found; i++) found = take(search, text[i]);
  syscall(SYS_close, fd);
  return found && search->line[START] <= search->address;
}

/* ---- ELF ---- */

static void read_headers(struct image *image, uintptr_t header, uintptr_t address) {
  const Elf64_Ehdr *file = (const Elf64_Ehdr *)header;
  uint64_t digest = digest_of(header);
  if (!digest || memcmp(file->e_ident, ELFMAG, SELFMAG) != 0 || file->e_phoff % 8 ||
      !all_readable(header + file->e_phoff, file->e_phnum * sizeof(Elf64_Phdr)))
    return;
  const Elf64_Phdr *segments = (const Elf64_Phdr *)(header + file->e_phoff);
  uintptr_t bias = 0, table = 0, end = 0;
  bool has_address = false;
  for (const Elf64_Phdr *segment = segments; segment < segments + file->e_phnum; segment++) {
    if (segment->p_type == PT_GNU_EH_FRAME) table = segment->p_vaddr;
    if (segment->p_type != PT_LOAD) continue;
    if (!end) bias = header - (segment->p_vaddr - segment->p_offset);
    end = bias + segment->p_vaddr + segment->p_memsz;
    has_address |= segment->p_flags & PF_X && bias + segment->p_vaddr <= address && address < end;
  }
  if (!has_address) return;
  image->header = header;
  image->digest = digest;
  image->table = table ? bias + table : 0;
  if (getauxval(AT_PHDR) - header < end - header) return; /* an executable may have either linked in */
  if ((uintptr_t)gnu_get_libc_version() - header < end - header) image->owner = OF_LIBC;
  if ((uintptr_t)&goipm_header - header < end - header) image->owner = OF_PROFILER;
}

static const struct image *known_image(uintptr_t address) {
  unsigned known = __atomic_load_n(&used, __ATOMIC_RELAXED);
  for (const struct image *image = images; image < images + MOST_IMAGES && image < images + known; image++)
    if (address < __atomic_load_n(&image->end, __ATOMIC_ACQUIRE) && address >= image->start &&
        (!image->header || digest_of(image->header) == image->digest))
      return image;
  return NULL;
}

/* A team of threads may all search for one image at once, so a place is taken only afterwards, and if none of them has
   been quicker. A search that fails takes one too, which bounds their cost. */
const struct image *image_at(uintptr_t address) {
  const struct image *known = known_image(address);
  if (known || __atomic_load_n(&used, __ATOMIC_RELAXED) >= MOST_IMAGES) return known;
  struct search search = {.address = address};
  struct image image = {0};
  int saved = errno;
  bool found = find_mapping(&search);
  if (found) read_headers(&image, search.file[START], address);
  errno = saved;
  if ((known = known_image(address))) return known;
  unsigned place = __atomic_fetch_add(&used, 1, __ATOMIC_RELAXED);
  if (!found || place >= MOST_IMAGES) return NULL;
  struct image *kept = &images[place];
  kept->start = search.line[START];
  kept->header = image.header;
  kept->digest = image.digest;
  kept->table = image.table;
  kept->owner = image.owner;
  __atomic_store_n(&kept->end, search.line[END], __ATOMIC_RELEASE);
  return kept;
}
