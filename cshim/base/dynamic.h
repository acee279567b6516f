/* A loaded object's dynamic symbols and relocations, read without the dynamic linker's help or locks. */
#ifndef GOIPM_DYNAMIC_H
#define GOIPM_DYNAMIC_H

#include <link.h>

#include "goipm_base.h"

#pragma GCC visibility push(hidden)

struct goipm_dynamic {
  uintptr_t bias;
  const ElfW(Sym) * symbols;
  const char *names;
  ElfW(Half) * versions;
  const uint32_t *gnu_hash, *sysv_hash;
  struct {
    const ElfW(Rela) * first, *end;
  } relocations[2]; /* those of data and of calls; the leading relative ones are left out */
};

/* section may be NULL. */
struct goipm_dynamic goipm_read_dynamic(uintptr_t bias, const ElfW(Dyn) * section);

const ElfW(Dyn) * goipm_dynamic_section(const struct dl_phdr_info *object);

/* Whether an address lies in one of the object's segments. */
bool goipm_holds(const struct dl_phdr_info *object, const void *address);

/* Finds the object that holds an address, and fills in its bias, name and segments. Unlike dladdr, it does not take the
   lock that a library's constructor runs under. */
bool goipm_object_at(const void *address, struct dl_phdr_info *object);

uint32_t goipm_gnu_hash(const char *name);

/* The object's own definition of a name, or NULL. The name is seldom read unless it is there. */
const ElfW(Sym) * goipm_definition(const struct goipm_dynamic *object, const char *name, uint32_t gnu_hash);

/* Whether an object's GNU hash table has a name with this hash, whose lowest bit need not be known. */
bool goipm_has_hash(const struct goipm_dynamic *object, uint32_t hash);

/* The symbols that an object with a GNU hash table defines, and their hashes but for the lowest bit. */
struct goipm_definitions {
  uint32_t first, end;
  const uint32_t *hashes; /* of first and on */
};
struct goipm_definitions goipm_definitions(const struct goipm_dynamic *object);

/* The symbol that a relocation refers to, if the object leaves it to others; else NULL. */
const ElfW(Sym) * goipm_imported(const struct goipm_dynamic *object, const ElfW(Rela) * relocation);

/* Whether a relocation is that of a call, which may be bound lazily, or else stores a symbol's address. */
bool goipm_is_a_call(const ElfW(Rela) * relocation);
bool goipm_stores_an_address(const ElfW(Rela) * relocation);

/* Opens, or closes again, what the dynamic linker has made read-only. The object must be wholly relocated. */
bool goipm_set_writable(const struct dl_phdr_info *object, void *place, size_t size, bool writable);
void goipm_overwrite(const struct dl_phdr_info *object, void *slot, uintptr_t target);

#pragma GCC visibility pop

#endif
