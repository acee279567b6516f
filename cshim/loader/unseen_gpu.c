/* Finds the GPU runtimes that the program uses and no adapter sees, so that the report can say that waiting for them
   is not measured. A loaded driver is no sign by itself, since MPI and hwloc load them to look for devices. The sign is
   a driver, and code of the application that launches kernels. No vendor's function is called, and no file is read. */
#include <string.h>

#include "../base/dynamic.h"
#include "goipm_core.h"
#include "goipm_gpu.h"
#include "hooks.h"

/* Lists hold beginnings of names, with a blank after each. */
#define OFFLOAD "GOMP_target_ext GOACC_parallel __tgt_target __pgi_uacc_ cray_start_acc_kernel "

enum { CUDA, HIP, LEVEL_ZERO, OPENCL, RUNTIMES };

static const struct runtime {
  const char *name, *drivers, *launches;
  const char *adapter, *why_none;
} runtimes[RUNTIMES] = {
    [CUDA] = {"CUDA", "libcuda.so ", "cuLaunch cudaLaunch cuGraphLaunch cudaGraphLaunch " OFFLOAD, "cuda.so", NULL},
    [HIP] = {"HIP", "libhsa-runtime libamdhip64. ",
             "hipLaunch hipModuleLaunch hipExtLaunch hipExtModuleLaunch " OFFLOAD, NULL,
             "goipm cannot time the kernels of ROCm"},
    [LEVEL_ZERO] = {"Level Zero", "libze_intel_gpu. ", "zeCommandListAppendLaunch " OFFLOAD, NULL,
                    "goipm cannot time the kernels of Level Zero"},
    [OPENCL] = {"OpenCL", "", "clEnqueue ", "opencl.so", NULL},
};

/* They have kernels of their own, for datatypes and reductions, in every job. */
static const char communication[] =
    "libmpi mca_ libmca_ libopen-pal libucp. libucs. libuct libucm libucc libfabric libpsm libhcoll hmca_ libyaksa "
    "libnccl librccl libhwloc hwloc_ ";

/* CUDA's driver loads these only to compile a kernel, also for those that call it through dlsym. */
static const char cuda_compilers[] = "libnvidia-ptxjitcompiler. libnvidia-nvvm. ";

struct signs {
  unsigned drivers, launches; /* a bit for each runtime */
  bool has_opencl_loader, imports_opencl, before_use;
};

static bool starts_as(const char *name, const char *list) {
  for (size_t length; (length = strcspn(list, " ")); list += length + 1)
    if (*name == *list && strncmp(name, list, length) == 0) return true;
  return false;
}

static const char *file_of(const struct dl_phdr_info *object) { return basename(object->dlpi_name ?: ""); }

/* OpenCL's drivers have any name, and are known by the function that a loader asks them for. */
static int find_drivers(struct dl_phdr_info *object, size_t size, void *data) {
  (void)size;
  static const char entry[] = "clGetExtensionFunctionAddress";
  struct signs *signs = data;
  const char *file = file_of(object);
  for (int i = 0; i < RUNTIMES; i++) signs->drivers |= starts_as(file, runtimes[i].drivers) << i;
  struct goipm_dynamic dynamic = goipm_read_dynamic(object->dlpi_addr, goipm_dynamic_section(object));
  if (starts_as(file, "libOpenCL ")) {
    signs->has_opencl_loader = true;
  } else if (goipm_definition(&dynamic, entry, goipm_gnu_hash(entry))) {
    signs->drivers |= 1 << OPENCL;
  }
  return 0;
}

/* nvcc links CUDA's runtime statically, so its programs import nothing. But it puts a record for each file of kernels
   into a section .nvFatBinSegment, which linkers place behind .data. */
__attribute__((no_sanitize("address"))) static bool holds_cuda_kernels(const struct dl_phdr_info *object) {
  enum { TAIL = 8192, PAGE = 4096, RECORD = 0x466243b1 };
  const uint32_t fat_binary = 0xba55ed50;
  struct record {
    uint32_t magic, version;
    const uint32_t *code;
  };
  for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
    if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W)) continue;
    uintptr_t start = object->dlpi_addr + segment->p_vaddr, end = start + segment->p_filesz;
    uintptr_t first = ((end - start > TAIL ? end - TAIL : start) + 7) & ~(uintptr_t)7;
    for (uintptr_t at = first; at + sizeof(struct record) <= end; at += 8) {
      const struct record *record = (const void *)at;
      uintptr_t last = at + sizeof *record - 8;
      if (at == first && !goipm_readable(record)) break;
      if ((at == first || last % PAGE == 0) && !goipm_readable((const void *)last)) break;
      if (record->magic == RECORD && (uintptr_t)record->code % 4 == 0 && goipm_holds(object, record->code) &&
          goipm_readable(record->code) && *record->code == fat_binary)
        return true;
    }
  }
  return false;
}

/* A call that is bound lazily leads back into its own object until it is first made. */
static bool was_never_called(const struct dl_phdr_info *object, const ElfW(Rela) * relocation) {
  return goipm_is_a_call(relocation) && goipm_holds(object, *(void *const *)(object->dlpi_addr + relocation->r_offset));
}

static int find_launches(struct dl_phdr_info *object, size_t size, void *data) {
  (void)size;
  struct signs *signs = data;
  if (goipm_is_ours(object->dlpi_phdr) && *file_of(object)) return 0;
  bool counts = !starts_as(file_of(object), communication);
  unsigned open = counts ? signs->drivers & ~signs->launches : 0, idle = 0;
  struct goipm_dynamic dynamic = goipm_read_dynamic(object->dlpi_addr, goipm_dynamic_section(object));
  for (int kind = 0; kind < 2; kind++) {
    for (const ElfW(Rela) *next = dynamic.relocations[kind].first; next < dynamic.relocations[kind].end; next++) {
      const ElfW(Sym) *symbol = goipm_imported(&dynamic, next);
      const char *name = symbol ? dynamic.names + symbol->st_name : "";
      if (!strchr("czhG_", *name) || !*name || name[1] == 'Z') continue; /* nearly all of C++ */
      signs->imports_opencl |= strcmp(name, "clGetPlatformIDs") == 0;
      for (int i = 0; i < RUNTIMES; i++) {
        if (!(open >> i & 1) || !starts_as(name, runtimes[i].launches)) continue;
        *(!signs->before_use && was_never_called(object, next) ? &idle : &signs->launches) |= 1 << i;
      }
    }
  }
  if (open & ~idle & 1 << CUDA && (starts_as(file_of(object), cuda_compilers) || holds_cuda_kernels(object)))
    signs->launches |= 1 << CUDA;
  return 0;
}

static unsigned runtimes_in_use(bool before_use) {
  struct signs signs = {.before_use = before_use};
  dl_iterate_phdr(find_drivers, &signs);
  for (int i = 0; i < RUNTIMES; i++)
    if (runtimes[i].adapter && !goipm_why_not_loaded(runtimes[i].adapter)) signs.drivers &= ~(1u << i); /* it tells */
  if (signs.drivers) dl_iterate_phdr(find_launches, &signs);
  if (signs.has_opencl_loader && !signs.imports_opencl) signs.launches |= 1 << OPENCL; /* the program has opened it */
  return signs.drivers & signs.launches;
}

static void note(unsigned used) {
  static unsigned noted;
  if (used == noted) return;
  noted = used;
  goipm_gate((struct goipm_message){.op = GOIPM_OP_GPU, .text = used ? runtimes[__builtin_ctz(used)].name : ""});
}

/* For a job that will be killed. */
static void open_window(void) { note(runtimes_in_use(true)); }

static void close_window(void) {
  unsigned used = runtimes_in_use(false);
  note(used);
  for (int i = 0; i < RUNTIMES; i++) {
    const char *reason = runtimes[i].why_none ?: goipm_why_not_loaded(runtimes[i].adapter);
    if (used >> i & 1 && reason) goipm_gpu_unseen(runtimes[i].name, reason);
  }
}

GOIPM_INTERPOSER(.open = open_window, .close = close_window);
