/* Chooses the variable by which Kokkos is told of our adapter, and notices if it never came. */
#include "kokkos.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "goipm_base.h"
#include "goipm_ranges.h"

static bool has_come;

static bool names_new_variable(const struct dl_phdr_info *object) {
  static const char variable[] = "KOKKOS_TOOLS_LIBS";
  for (int i = 0; i < object->dlpi_phnum; i++) {
    const ElfW(Phdr) *part = &object->dlpi_phdr[i];
    if (part->p_type == PT_LOAD && (part->p_flags & (PF_R | PF_W)) == PF_R &&
        memmem((const void *)(object->dlpi_addr + part->p_vaddr), part->p_filesz, variable, sizeof variable))
      return true;
  }
  return false;
}

/* Kokkos has no symbol that tells its version. Only its own library is searched, since a program may hold gigabytes. */
static int is_old_library(struct dl_phdr_info *object, size_t size, void *data) {
  (void)size, (void)data;
  return strstr(basename(object->dlpi_name), "kokkoscore.") && !names_new_variable(object);
}

enum choice { UNDECIDED, NEITHER, NEW, OLD };

/* Once, since the variable is set only once. */
static enum choice choose(void) {
  static enum choice choice;
  if (choice) return choice;
  const char *setting = getenv("IPM_KOKKOS");
  if (setting && strcasecmp(setting, "old") == 0) return choice = OLD;
  if (!goipm_setting_is_on("IPM_KOKKOS")) return choice = NEITHER;
  return choice = dl_iterate_phdr(is_old_library, NULL) ? OLD : NEW;
}

bool goipm_wants_kokkos(void) { return choose() == NEW; }

bool goipm_wants_old_kokkos(void) { return choose() == OLD; }

void goipm_kokkos_has_come(void) { has_come = true; }

static void say_if_absent(void) {
  const char *named = getenv("KOKKOS_TOOLS_LIBS");
  if (has_come || !goipm_wants_kokkos() || !named || !strstr(named, "/goipm/./kokkos.so")) return;
  goipm_warn(
      "Kokkos's regions are not measured: no Kokkos loaded goipm's tool. One before 3.7 needs IPM_KOKKOS=old, and any "
      "must have been built with libdl");
}

GOIPM_INTERPOSER(.close = say_if_absent);
