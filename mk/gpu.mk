# The adapters, which another library loads by a variable that cshim/loader/hooks.c sets. Each folder of cshim/adapters
# becomes lib/goipm/FOLDER.so, and needs no vendor's header or library.

ADAPTER_NAMES := $(sort $(notdir $(patsubst %/,%,$(dir $(wildcard cshim/adapters/*/*.c)))))

# A child may inherit the variable without libgoipm.so, and some libraries end a process whose hook does not load. So
# every reference to that library is weak.
define adapter
$(OBJECTS)/adapters/$1.o: $(patsubst cshim/%,$(OBJECTS)/%.o,$(wildcard cshim/adapters/$1/*.c))
	$$(join_objects)
	$$(OBJCOPY) --wildcard --weaken-symbol='goipm_*' $$@
$(PARTS)/$1.so: $(OBJECTS)/adapters/$1.o $(LIBC)
	@mkdir -p $$(@D)
	$$(LINK)
c-parts: $(PARTS)/$1.so
endef
$(foreach name,$(ADAPTER_NAMES),$(eval $(call adapter,$(name))))
