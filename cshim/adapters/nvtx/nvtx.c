/* A tool for NVTX. Each library that was built with its headers calls InitializeInjectionNvtx2 at its first marker, and
   is given functions for its ranges. The numbers and layouts are those of NVTX 2 and 3. */
#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "goipm_hooks.h"
#include "texts.h"

typedef const void *export_table_function(uint32_t id);
typedef int injection_function(export_table_function *export_table);
typedef void (*any_function)(void);

enum { CALLBACKS_TABLE = 1, CORE_MODULE = 1, DOMAINS_MODULE = 5 };

struct callbacks_table {
  size_t size;
  int (*module_table)(int module, any_function ***places, unsigned *count);
};

enum { ASCII = 1, WIDE, REGISTERED };

struct attributes {
  uint16_t version, size;
  uint32_t category, color_type, color, payload_type, reserved;
  uint64_t payload;
  int32_t message_type;
  const void *message;
};

/* What a push or pop returns without a tool, so that the program sees no difference. */
enum { NOT_TRACKED = -2 };

/* Libraries such as cuBLAS and Thrust put a range around every operation, each in a domain of its own. So named domains
   count only on request, and NCCL's never, since its calls are counted as such. */
static bool takes_domains;
static const char left_out[] = "NCCL: "; /* the handle of all that do not count, and need no word in the report */

static bool is_nvidias(const char *name) {
  return (strncmp(name, "cu", 2) == 0 && name[2] >= 'A' && name[2] <= 'Z') || strcmp(name, "CCCL") == 0 ||
         strcmp(name, "NVSHMEM") == 0;
}

static bool counts(const void *domain) {
  return domain != left_out && (!kept_text(domain) || __atomic_load_n(&takes_domains, __ATOMIC_RELAXED));
}

static bool may_begin(const void *domain) {
  if (counts(domain)) return true;
  if (domain != left_out) goipm_range_left_out(domain);
  return false;
}

/* ---- Names ---- */

/* PyTorch appends an operator's serial numbers and shapes, which would make a region of each call. */
static const char *without_details(const char *name, char room[GOIPM_RANGE_NAME]) {
  static const char *const details[] = {", seq = ", ", op_id = ", ", sizes = "};
  for (const char *comma = name ? strchr(name, ',') : NULL; comma; comma = strchr(comma + 1, ',')) {
    size_t length = (size_t)(comma - name);
    if (length >= GOIPM_RANGE_NAME) break;
    for (size_t i = 0; i < sizeof details / sizeof *details; i++) {
      if (strncmp(comma, details[i], strlen(details[i])) != 0) continue;
      memmove(room, name, length);
      room[length] = 0;
      return room;
    }
  }
  return name;
}

static const char *name_of(int type, const void *message, char room[GOIPM_RANGE_NAME]) {
  switch (type) {
    case ASCII:
      return without_details(message, room);
    case WIDE:
      return without_details(narrow_text(message, room), room);
    case REGISTERED:
      return without_details(kept_text(message), room);
    default:
      return NULL;
  }
}

static int type_of(const struct attributes *event) {
  return event && event->size >= sizeof *event ? event->message_type : 0;
}

static const void *register_ascii(const void *domain, const char *text) {
  return counts(domain) ? keep_text(text) : left_out;
}

static const void *register_wide(const void *domain, const wchar_t *text) {
  char room[GOIPM_RANGE_NAME];
  return register_ascii(domain, narrow_text(text, room));
}

/* A domain's handle is what the names of its regions start with. */
static const void *create_ascii(const char *name) {
  enum { LONGEST = 64 };
  char prefix[LONGEST + sizeof ": "];
  if (!name) return NULL;
  if (!__atomic_load_n(&takes_domains, __ATOMIC_RELAXED) && is_nvidias(name)) return left_out;
  size_t length = strnlen(name, LONGEST);
  memcpy(prefix, name, length);
  memcpy(prefix + length, ": ", sizeof ": ");
  return strcmp(prefix, left_out) == 0 ? left_out : keep_text(prefix);
}

static const void *create_wide(const wchar_t *name) {
  char room[GOIPM_RANGE_NAME];
  return create_ascii(narrow_text(name, room));
}

/* ---- Ranges ---- */

static int push(const void *domain, int type, const void *message) {
  char room[GOIPM_RANGE_NAME];
  if (may_begin(domain)) goipm_range_push(domain, kept_text(domain), name_of(type, message, room));
  return NOT_TRACKED;
}

static int pop_in(const void *domain) {
  if (counts(domain)) goipm_range_pop(domain);
  return NOT_TRACKED;
}

static uint64_t start(const void *domain, int type, const void *message) {
  char room[GOIPM_RANGE_NAME];
  return may_begin(domain) ? goipm_range_start(kept_text(domain), name_of(type, message, room)) : 0;
}

static int push_in(const void *domain, const struct attributes *event) {
  return push(domain, type_of(event), type_of(event) ? event->message : NULL);
}

static uint64_t start_in(const void *domain, const struct attributes *event) {
  return start(domain, type_of(event), type_of(event) ? event->message : NULL);
}

static void end_in(const void *domain, uint64_t id) {
  (void)domain;
  goipm_range_end(id);
}

static int push_event(const struct attributes *event) { return push_in(NULL, event); }
static int push_ascii(const char *name) { return push(NULL, ASCII, name); }
static int push_wide(const wchar_t *name) { return push(NULL, WIDE, name); }
static int pop(void) { return pop_in(NULL); }
static uint64_t start_event(const struct attributes *event) { return start_in(NULL, event); }
static uint64_t start_ascii(const char *name) { return start(NULL, ASCII, name); }
static uint64_t start_wide(const wchar_t *name) { return start(NULL, WIDE, name); }
static void end(uint64_t id) { end_in(NULL, id); }

/* ---- The way in ---- */

static const struct {
  int module;
  unsigned place;
  any_function function;
} functions[] = {
    {CORE_MODULE, 4, (any_function)start_event},        {CORE_MODULE, 5, (any_function)start_ascii},
    {CORE_MODULE, 6, (any_function)start_wide},         {CORE_MODULE, 7, (any_function)end},
    {CORE_MODULE, 8, (any_function)push_event},         {CORE_MODULE, 9, (any_function)push_ascii},
    {CORE_MODULE, 10, (any_function)push_wide},         {CORE_MODULE, 11, (any_function)pop},
    {DOMAINS_MODULE, 2, (any_function)start_in},        {DOMAINS_MODULE, 3, (any_function)end_in},
    {DOMAINS_MODULE, 4, (any_function)push_in},         {DOMAINS_MODULE, 5, (any_function)pop_in},
    {DOMAINS_MODULE, 10, (any_function)register_ascii}, {DOMAINS_MODULE, 11, (any_function)register_wide},
    {DOMAINS_MODULE, 12, (any_function)create_ascii},   {DOMAINS_MODULE, 13, (any_function)create_wide},
};

/* NVTX would have called a tool that is linked into the program, had the variable not been set. */
static injection_function *linked_tool(void) {
  injection_function **place = dlsym(RTLD_DEFAULT, "InitializeInjectionNvtx2_fnptr");
  if (!place) dlerror();
  return place ? *place : NULL;
}

GOIPM_API int InitializeInjectionNvtx2(export_table_function *export_table) {
  int saved = errno;
  injection_function *other = linked_tool();
  errno = saved;
  if (other) return other(export_table);
  if (!goipm_adapter_may_act()) return 0;
  __atomic_store_n(&takes_domains, goipm_wants_nvtx_domains(), __ATOMIC_RELAXED);
  const struct callbacks_table *table = export_table(CALLBACKS_TABLE);
  if (!table || table->size < sizeof *table) return 0;
  for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
    any_function **places;
    unsigned count, place = functions[i].place;
    if (table->module_table(functions[i].module, &places, &count) && place < count && places[place])
      *places[place] = functions[i].function;
  }
  return 1;
}
