# The watcher of NVML is a library that the dynamic linker runs as a program.
$(PARTS)/nvml.so: private ALL_LDFLAGS += -Wl,-e,watch_devices

.PHONY: test-gpu

# On a machine with an NVIDIA GPU, nvcc and an MPI. GOIPM_PYTHON names a Python with PyTorch, if python3 has none.
test-gpu:
	@$(AGAIN) all
	$(GO) test -count=1 -v -timeout 30m -tags gpu ./test/gpu
