# The example, the tests, the linters and the benchmarks. Each installs what it needs, and only then builds,
# since the build looks for MPIs.

export GOIPM_TOOLS ?= $(abspath $(BUILD))/tools
export GOIPM_TEST_BUILD := $(abspath $(BUILD))
JOBS := -j$(shell nproc 2>/dev/null || echo 2)
AGAIN = $(MAKE) --no-print-directory -s $(JOBS)
C_FILES = $(filter-out %_gen.c %_gen.h,$(shell git ls-files '*.c' '*.h' '*.cpp' '*.cu'))

.PHONY: deps demo test test-sanitized test-race lint check-generated check-layers aarch64 bench

deps:
	@sh mk/deps.sh $(GOIPM_TOOLS) demo test lint bench

demo:
	@sh mk/deps.sh $(GOIPM_TOOLS) demo
	@$(AGAIN) all
	@mkdir -p $(BUILD)/demo
	mpicc -O2 -g examples/heat.c -o $(BUILD)/demo/heat
	cd $(BUILD)/demo && OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 \
		../bin/goipm run -- mpirun -n 2 ./heat

# The library for aarch64, which the tests run under emulation.
aarch64:
	@GOARCH=arm64 $(MAKE) --no-print-directory -s c-parts $(BUILD)/aarch64/lib/goipm/core.so BUILD=$(BUILD)/aarch64 \
		CFLAGS='-O1 -Werror' CC=aarch64-linux-gnu-gcc OBJCOPY=aarch64-linux-gnu-objcopy FOUND_MPIS=

# The end-to-end tests run by themselves, since they measure times.
test:
	@sh mk/deps.sh $(GOIPM_TOOLS) demo test
	@$(AGAIN) all $(if $(findstring x86_64,$(shell uname -m)),aarch64)
	$(GO) test -count=1 -timeout 30m $$($(GO) list ./... | grep -vx goipm/test)
	$(GO) test -count=1 -timeout 60m ./test

# The C side under AddressSanitizer and UBSan, through the end-to-end tests of package test that exercise it.
test-sanitized:
	@sh mk/deps.sh $(GOIPM_TOOLS) demo test
	@$(AGAIN) all BUILD=$(BUILD)/sanitized CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all'
	GOIPM_TEST_BUILD=$(abspath $(BUILD))/sanitized GOIPM_TEST_PRELOAD=$$($(CC) -print-file-name=libasan.so) \
		ASAN_OPTIONS=detect_leaks=0:suppressions=$(abspath test/sanitizer.supp) \
		$(GO) test -count=1 -timeout 30m -run "$$(grep -v '^#' test/sanitized.txt | paste -sd'|')" ./test

# The packages that start a goroutine or guard data against one.
CONCURRENT = $(sort $(dir $(shell git grep -lE '^\s+go |[.]Go\b|"sync(/atomic)?"' -- '*.go' ':!test/')))
test-race:
	$(GO) test -race -short -timeout 30m $(addprefix ./,$(CONCURRENT))

lint:
	@sh mk/deps.sh $(GOIPM_TOOLS) demo test lint
	$(GO) vet -tags gpu ./...
	CGO_ENABLED=0 GOOS=darwin $(GO) build -o /dev/null ./cmd/goipm
	PATH=$(GOIPM_TOOLS)/lint/bin:$$PATH GOLANGCI_LINT_CACHE=$(abspath $(BUILD))/lint-cache golangci-lint run
	$(GO) mod tidy -diff
	GO=$(GO) sh mk/apidiff.sh $(GOIPM_TOOLS)/apidiff
	clang-format --dry-run -Werror $(C_FILES)
	@$(AGAIN) c-parts check-layers BUILD=$(BUILD)/strict CFLAGS='-O2 -Werror'
	@$(AGAIN) aarch64
	@$(AGAIN) check-generated

check-layers: $(LOADER_OBJECTS)
	sh mk/layers.sh $^

check-generated:
	@before=$$(git ls-files -z '*_gen.*' | xargs -0 cksum) && $(GO) generate ./... && \
		[ "$$before" = "$$(git ls-files -z '*_gen.*' | xargs -0 cksum)" ] || \
		{ echo "generated code was out of date: commit what go generate ./... has changed" >&2; exit 1; }

# PEER_LIB names another profiler, built for Open MPI, to measure beside goipm. BENCH selects benchmarks.
BENCH ?= .
bench:
	@sh mk/deps.sh $(GOIPM_TOOLS) demo test bench
	@$(AGAIN) all
	$(GO) test -run '^$$' -bench '$(BENCH)' -p 1 -timeout 120m ./...
