#include "dynamic.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

/* glibc adds the bias to the section's addresses unless that is read-only, as the vDSO's is; musl never does. An old
   kernel's vDSO has negative ones. */
static void *table_at(uintptr_t bias, const ElfW(Dyn) * entry) {
  uintptr_t value = entry->d_un.d_ptr;
  return (void *)((intptr_t)value < (intptr_t)bias ? value + bias : value);
}

struct goipm_dynamic goipm_read_dynamic(uintptr_t bias, const ElfW(Dyn) * section) {
  struct goipm_dynamic object = {.bias = bias};
  size_t sizes[2] = {0}, relative = 0;
  for (const ElfW(Dyn) *entry = section; entry && entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag == DT_SYMTAB) object.symbols = table_at(bias, entry);
    if (entry->d_tag == DT_STRTAB) object.names = table_at(bias, entry);
    if (entry->d_tag == DT_VERSYM) object.versions = table_at(bias, entry);
    if (entry->d_tag == DT_GNU_HASH) object.gnu_hash = table_at(bias, entry);
    if (entry->d_tag == DT_HASH) object.sysv_hash = table_at(bias, entry);
    if (entry->d_tag == DT_RELA) object.relocations[0].first = table_at(bias, entry);
    if (entry->d_tag == DT_JMPREL) object.relocations[1].first = table_at(bias, entry);
    if (entry->d_tag == DT_RELASZ) sizes[0] = entry->d_un.d_val;
    if (entry->d_tag == DT_PLTRELSZ) sizes[1] = entry->d_un.d_val;
    if (entry->d_tag == DT_RELACOUNT) relative = entry->d_un.d_val;
  }
  if (!object.symbols || !object.names) return (struct goipm_dynamic){.bias = bias};
  for (int i = 0; i < 2; i++) {
    if (!object.relocations[i].first) continue;
    object.relocations[i].end = object.relocations[i].first + sizes[i] / sizeof(ElfW(Rela));
    if (i == 0) object.relocations[i].first += relative;
  }
  return object;
}

const ElfW(Dyn) * goipm_dynamic_section(const struct dl_phdr_info *object) {
  for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
    if (segment->p_type == PT_DYNAMIC) return (const void *)(object->dlpi_addr + segment->p_vaddr);
  return NULL;
}

bool goipm_holds(const struct dl_phdr_info *object, const void *address) {
  for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
    if (segment->p_type == PT_LOAD && (uintptr_t)address - (object->dlpi_addr + segment->p_vaddr) < segment->p_memsz)
      return true;
  return false;
}

struct search {
  const void *address;
  struct dl_phdr_info *found;
};

static int keep_if_holder(struct dl_phdr_info *object, size_t size, void *argument) {
  (void)size;
  const struct search *search = argument;
  if (!goipm_holds(object, search->address)) return 0;
  *search->found =
      (struct dl_phdr_info){object->dlpi_addr, object->dlpi_name, object->dlpi_phdr, .dlpi_phnum = object->dlpi_phnum};
  return 1;
}

bool goipm_object_at(const void *address, struct dl_phdr_info *object) {
  return dl_iterate_phdr(keep_if_holder, &(struct search){address, object});
}

uint32_t goipm_gnu_hash(const char *name) {
  uint32_t hash = 5381;
  while (*name) hash = 33 * hash + (unsigned char)*name++;
  return hash;
}

static uint32_t sysv_hash(const char *name) {
  uint32_t hash = 0;
  while (*name) {
    hash = 16 * hash + (unsigned char)*name++;
    hash ^= hash >> 24 & 0xf0;
  }
  return hash & 0xfffffff;
}

struct gnu_table {
  uint32_t buckets, first, words, shift;
  uint64_t filter[]; /* and then the buckets, and the chain of hashes */
};

static const uint32_t *buckets_of(const struct gnu_table *table) {
  return (const void *)(table->filter + table->words);
}

static bool defines(const struct goipm_dynamic *object, uint32_t index, const char *name) {
  const ElfW(Sym) *symbol = &object->symbols[index];
  return symbol->st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL &&
         strcmp(object->names + symbol->st_name, name) == 0;
}

/* Without a name, the hash alone decides. */
static uint32_t find_by_gnu(const struct goipm_dynamic *object, const char *name, uint32_t hash) {
  const struct gnu_table *table = (const void *)object->gnu_hash;
  if (!table->buckets || !table->words) return 0;
  uint64_t word = table->filter[hash / 64 & (table->words - 1)];
  if (!(word >> hash % 64 & word >> ((uint64_t)hash >> table->shift % 64) % 64 & 1)) return 0;
  const uint32_t *buckets = buckets_of(table), *chain = buckets + table->buckets;
  for (uint32_t index = buckets[hash % table->buckets]; index; index++) {
    uint32_t listed = chain[index - table->first];
    if ((listed | 1) == (hash | 1) && (!name || defines(object, index, name))) return index;
    if (listed & 1) break;
  }
  return 0;
}

static uint32_t find_by_sysv(const struct goipm_dynamic *object, const char *name) {
  uint32_t count = object->sysv_hash[0];
  const uint32_t *buckets = object->sysv_hash + 2, *chain = buckets + count;
  uint32_t index = count ? buckets[sysv_hash(name) % count] : 0;
  while (index && !defines(object, index, name)) index = chain[index];
  return index;
}

const ElfW(Sym) * goipm_definition(const struct goipm_dynamic *object, const char *name, uint32_t gnu_hash) {
  uint32_t index = object->gnu_hash    ? find_by_gnu(object, name, gnu_hash)
                   : object->sysv_hash ? find_by_sysv(object, name)
                                       : 0;
  return index ? &object->symbols[index] : NULL;
}

bool goipm_has_hash(const struct goipm_dynamic *object, uint32_t hash) {
  return object->gnu_hash && (find_by_gnu(object, NULL, hash & ~1u) || find_by_gnu(object, NULL, hash | 1));
}

struct goipm_definitions goipm_definitions(const struct goipm_dynamic *object) {
  const struct gnu_table *table = (const void *)object->gnu_hash;
  if (!table) return (struct goipm_definitions){0};
  const uint32_t *buckets = buckets_of(table), *chain = buckets + table->buckets;
  uint32_t last = 0;
  for (uint32_t i = table->buckets; i > 0 && !last; i--) last = buckets[i - 1];
  if (!last) return (struct goipm_definitions){0};
  while (!(chain[last - table->first] & 1)) last++;
  return (struct goipm_definitions){table->first, last + 1, chain};
}

const ElfW(Sym) * goipm_imported(const struct goipm_dynamic *object, const ElfW(Rela) * relocation) {
  const ElfW(Sym) *symbol = &object->symbols[ELF64_R_SYM(relocation->r_info)];
  return symbol != object->symbols && symbol->st_shndx == SHN_UNDEF ? symbol : NULL;
}

bool goipm_is_a_call(const ElfW(Rela) * relocation) {
#if defined(__x86_64__)
  return ELF64_R_TYPE(relocation->r_info) == R_X86_64_JUMP_SLOT;
#else
  return ELF64_R_TYPE(relocation->r_info) == R_AARCH64_JUMP_SLOT;
#endif
}

/* ---- Writing to what the dynamic linker has made read-only ---- */

static int protection_at(const struct dl_phdr_info *object, uintptr_t address, uintptr_t page) {
  int protection = PROT_NONE;
  for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
    uintptr_t start = object->dlpi_addr + segment->p_vaddr, end = start + segment->p_memsz;
    if (segment->p_type == PT_GNU_RELRO && address >= (start & -page) && address < (end & -page)) return PROT_READ;
    if (segment->p_type == PT_LOAD && address >= start && address < end)
      protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) | (segment->p_flags & PF_X ? PROT_EXEC : 0);
  }
  return protection;
}

bool goipm_set_writable(const struct dl_phdr_info *object, void *place, size_t size, bool writable) {
  uintptr_t page = getauxval(AT_PAGESZ), start = (uintptr_t)place & -page;
  int protection = protection_at(object, (uintptr_t)place, page);
  return protection & PROT_WRITE ||
         mprotect((void *)start, (uintptr_t)place + size - start, protection | (writable ? PROT_WRITE : 0)) == 0;
}

bool goipm_stores_an_address(const ElfW(Rela) * relocation) {
  unsigned type = ELF64_R_TYPE(relocation->r_info);
#if defined(__x86_64__)
  return type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
#else
  return type == R_AARCH64_GLOB_DAT || type == R_AARCH64_ABS64;
#endif
}

void goipm_overwrite(const struct dl_phdr_info *object, void *slot, uintptr_t target) {
  if (!goipm_set_writable(object, slot, sizeof target, true)) return;
  memcpy(slot, &target, sizeof target);
  goipm_set_writable(object, slot, sizeof target, false);
}
