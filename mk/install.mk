# make install and make dist. Nothing that is installed names its prefix, so the tree can be moved.

PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/^const Number = "\(.*\)"/\1/p' internal/version/version.go)
DIST_NAME := goipm-$(VERSION)-linux-$(shell uname -m)
TARBALL := $(BUILD)/$(DIST_NAME).tar.gz

.PHONY: install dist

install: all
	@GO=$(GO) sh mk/install.sh $(BUILD) "$(DESTDIR)$(PREFIX)"
	@echo "installed in $(DESTDIR)$(PREFIX); next: module use $(PREFIX)/share/modulefiles, module load goipm, goipm doctor"

dist: all
	rm -rf $(OBJECTS)/dist
	GO=$(GO) sh mk/install.sh $(BUILD) $(OBJECTS)/dist/$(DIST_NAME)
	tar -C $(OBJECTS)/dist --owner=0 --group=0 --numeric-owner --sort=name -czf $(TARBALL) $(DIST_NAME)
	rm -rf $(OBJECTS)/dist
	@echo "wrote $(TARBALL)"
