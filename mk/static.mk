# libgoipm.a, for programs that LD_PRELOAD cannot reach. docs/static-linking.md says how it works.

ARCHIVE := $(BUILD)/lib/libgoipm.a
LINKED := $(OBJECTS)/static
LINKED_SHIMS := $(SHIMS:$(PARTS)/%.so=$(LINKED)/%.o)
join_objects = mkdir -p $(@D) && $(CC) $(NO_LTO) -r -nostdlib $^ -o $@

# forward.c is for launchers, and static/limits.c stands in for the rest of what is left out.
$(LINKED)/loader.o: $(filter-out $(patsubst %,$(OBJECTS)/loader/%.c.o,bypass environment forward exports hooks kokkos load ranges unload) $(OBJECTS)/io/% $(OBJECTS)/nvidia/%,$(LOADER_OBJECTS))
	$(join_objects)

$(LINKED)/core.o: $(CORE_OBJECTS) $(OBJECTS)/core.a
	$(join_objects) $(CORE_WRAPS)

$(foreach shim,$(LINKED_SHIMS),$(eval $(shim): $(SHIM_OBJECTS_$(shim:$(LINKED)/mpi-%.o=%)) ; $$(join_objects)))

$(ARCHIVE): mk/static.sh $(LINKED)/loader.o $(LINKED)/core.o $(LINKED)/dl.c.o $(LINKED)/limits.c.o $(LINKED_SHIMS)
	@mkdir -p $(PARTS)
	CC="$(CC) $(NO_LTO)" OBJCOPY="$(OBJCOPY)" sh mk/static.sh $(LINKED)
	cp $(LINKED)/link.options $(PARTS)
	rm -f $@ && $(AR) rcs $@ $(LINKED)/goipm.o

all: $(ARCHIVE)
