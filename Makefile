# make              the library, a shim for each MPI that is found, and the goipm command
# make demo         profile an example and write its report
# make test         all tests;  make lint: the linters;  make bench: the benchmarks
# make test-gpu     the tests that need an NVIDIA GPU
# make deps         what all of those need
# make install      PREFIX=DIR, DESTDIR=DIR;  make dist: a tarball
# MPICC="A B" names MPI compilers that are not on PATH, or folders that hold an mpi.h.

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SUFFIXES:

BUILD ?= build
GO ?= go
OBJCOPY ?= objcopy
CFLAGS ?= -O2 -g

# Last, so that it overrides a packager's -flto: objcopy cannot edit such objects, and code that is inlined across files
# sees another caller.
NO_LTO := -fno-lto
# musl has none of the functions that it calls.
NO_FORTIFY := -Wp,-U_FORTIFY_SOURCE
# The shim reads handles and statuses through pointers of several types.
ALL_CFLAGS = -std=gnu11 -D_GNU_SOURCE -fPIC -fvisibility=hidden -fno-strict-aliasing -fno-plt -Wall -Wextra \
	-Icshim/include -MMD -MP $(CPPFLAGS) $(CFLAGS) $(NO_LTO) $(NO_FORTIFY)
# nodelete: threads and exit handlers point into these libraries. lld would collect the sections that we walk as lists.
ALL_LDFLAGS = -shared -Wl,-z,nodelete -Wl,-z,noexecstack -Wl,--build-id $(CFLAGS) $(LDFLAGS) $(NO_LTO) \
	-Wl,--hash-style=gnu -Wl,--no-gc-sections

LIBRARY := $(BUILD)/lib/libgoipm.so
PARTS := $(BUILD)/lib/goipm
COMMAND := $(BUILD)/bin/goipm
OBJECTS := $(BUILD)/objects

.PHONY: all c-parts clean FORCE
FORCE:

clean:
	rm -rf $(BUILD)/bin $(BUILD)/lib $(BUILD)/objects $(BUILD)/test

# ---- The C library ----

# The libraries are linked against empty stand-ins, so that they ask for no symbol's version, and load with an older
# glibc than the one that they were built with, and with musl. A sanitizer's runtime needs the real thing.
ifeq ($(findstring -fsanitize,$(CFLAGS)),)
LIBC := $(OBJECTS)/libc/portable.c.o $(addprefix $(OBJECTS)/libc/,libdl.so.2 libpthread.so.0 libc.so.6)
LINK = $(CC) $(ALL_LDFLAGS) -nodefaultlibs -Wl,--no-as-needed -Wl,--unresolved-symbols=ignore-all $(filter-out %.map,$^) -lgcc -o $@
else
LINK = $(CC) $(ALL_LDFLAGS) -pthread $(filter-out %.map,$^) -ldl -o $@
endif

$(filter-out %.o,$(LIBC)):
	@mkdir -p $(@D)
	$(CC) -shared -nostdlib -Wl,-soname,$(@F) -x c /dev/null -o $@

# ---- The loader ----

LOADER_SOURCES := $(wildcard $(foreach folder,base loader gate openmp io counters intervals gpu nvidia,cshim/$(folder)/*.c cshim/$(folder)/*.S))
LOADER_OBJECTS := $(LOADER_SOURCES:cshim/%=$(OBJECTS)/%.o)
VERSION_SCRIPTS := $(wildcard cshim/*/*.map)

$(OBJECTS)/%.o: cshim/%
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -c $< -o $@

$(LIBRARY): $(LOADER_OBJECTS) $(VERSION_SCRIPTS) $(LIBC)
	@mkdir -p $(@D)
	$(LINK) -Wl,-soname,libgoipm.so $(VERSION_SCRIPTS:%=-Wl,--version-script=%)

# What the modulefile preloads into 32-bit programs.
ifneq ($(findstring x86_64,$(shell $(CC) -dumpmachine 2>/dev/null)),)
EMPTY_32 := $(PARTS)/empty-32.so
$(EMPTY_32):
	@mkdir -p $(@D)
	$(CC) -m32 -shared -nostdlib -Wl,-z,noexecstack -x c /dev/null -o $@
endif

# ---- A shim for each ABI ----

FOUND_MPIS := $(shell CC="$(CC)" sh mk/find-mpi.sh $(MPICC))
field = $(word $1,$(subst =, ,$2))
SHIM_SOURCES := $(wildcard cshim/mpi/*.c)

# shim,ABI,FLAGS
define shim
SHIMS += $(PARTS)/mpi-$1.so
SHIM_OBJECTS_$1 := $(SHIM_SOURCES:cshim/mpi/%=$(OBJECTS)/mpi-$1/%.o)
$(OBJECTS)/mpi-$1/%.o: cshim/mpi/%
	@mkdir -p $$(@D)
	$$(CC) $$(ALL_CFLAGS) $2 -c $$< -o $$@
$(PARTS)/mpi-$1.so: $$(SHIM_OBJECTS_$1) $(LIBC)
	@mkdir -p $$(@D)
	$$(LINK)
endef
$(foreach mpi,$(FOUND_MPIS),$(eval $(call shim,$(call field,1,$(mpi)),-isystem $(call field,3,$(mpi)))))
$(eval $(call shim,abi,-DGOIPM_STANDARD_ABI))

$(OBJECTS)/%/other_wrappers_gen.c.o: ALL_CFLAGS += -O1 -fno-var-tracking

# ---- Go ----

# Go knows best what has changed, so it always runs; the file is replaced only if it differs.
replace = if cmp -s $1.new $1; then :; else cp $1.new $1.tmp && mv $1.tmp $1; fi

# Go refuses an overlay in its module cache, which is where an older Go puts the release that it fetches. So the core is
# built through a link to the toolchain. ./... passes over a name with an underscore.
GO_LINK := $(abspath $(OBJECTS))/_goroot
CORE_GO = CGO_CFLAGS="$$($(GO) env CGO_CFLAGS) $(NO_LTO)" CGO_ENABLED=1 CC="$(CC)" GOROOT=$(GO_LINK) GOTOOLCHAIN=local $(GO_LINK)/bin/go

# Each time, since no file's date tells that another toolchain is in use.
$(OBJECTS)/overlay.json: FORCE
	@mkdir -p $(@D)
	@GO=$(GO) sh mk/overlay.sh $(@D) $(GO_LINK)

# Go's cache does not see the headers that cgo includes from other folders.
HEADER_SUM = $(firstword $(shell cat cshim/include/goipm.h cshim/include/goipm_borders.h cshim/include/goipm_core.h cshim/include/goipm_state.h | cksum))

$(OBJECTS)/core-go.a: $(OBJECTS)/overlay.json FORCE
	@$(CORE_GO) build -trimpath -buildmode=c-archive -overlay $< -gcflags=goipm/cmd/core=-D=/$(HEADER_SUM) -o $@.new ./cmd/core
	@$(call replace,$@)

# The flags change the section's type too, by which gold would still run it at load.
$(OBJECTS)/core.a: $(OBJECTS)/core-go.a
	$(OBJCOPY) --rename-section .init_array=goipm_go_init,alloc,load,contents,data $< $@

CORE_OBJECTS := $(patsubst cshim/%,$(OBJECTS)/%.o,$(wildcard cshim/gate/core/*.c))
CORE_WRAPS := $(patsubst %,-Xlinker --wrap=%,sigaction mmap munmap malloc free \
	pthread_attr_init pthread_getattr_np pthread_create pthread_cond_wait pthread_cond_broadcast)

$(PARTS)/core.so: $(CORE_OBJECTS) $(OBJECTS)/core.a $(LIBC)
	@mkdir -p $(@D)
	$(LINK) $(CORE_WRAPS) -Wl,--exclude-libs,ALL -Wl,-Bsymbolic

$(COMMAND): FORCE
	@CGO_ENABLED=0 $(GO) build -trimpath -o $@ ./cmd/goipm

c-parts: $(LIBRARY) $(EMPTY_32) $(SHIMS) $(CORE_OBJECTS)

all: c-parts $(PARTS)/core.so $(COMMAND)
	@$(foreach mpi,$(FOUND_MPIS),echo "built the shim for the $(call field,1,$(mpi)) ABI, found through $(call field,2,$(mpi))";)
	@echo "built the shim for the MPI 5 standard ABI"
ifeq ($(FOUND_MPIS),)
	@echo "no MPI was found, so neither Open MPI nor MPICH can be profiled: run make deps, or load your MPI's module," \
		"or name its compiler or the folder of its mpi.h with make MPICC=/path/to/mpicc" >&2
endif

include $(wildcard mk/*.mk)
-include $(wildcard $(OBJECTS)/*/*.d $(OBJECTS)/*/*/*.d)
