package doctor

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"
)

// adapterLimit leaves room for a driver that first has to wake its devices.
const adapterLimit = 30 * time.Second

// verdict is what cshim/adapters/check prints. Its number is an enum goipm_verdict.
var verdict = regexp.MustCompile(`(?m)^goipm-check: ([0-2]) (.*)$`)

// adapters checks each GPU adapter in a process of its own, since a vendor's library may crash or hang.
// Whatever is wrong here only leaves a gap in a profile.
func (e *examination) adapters(library string, limit time.Duration) {
	if library == "" {
		return
	}
	host, err := exec.LookPath("true")
	if err != nil {
		e.add(Note, "", "the adapters were not tried: %v", err)
		return
	}
	parts := filepath.Join(filepath.Dir(library), "goipm")
	if _, err := os.Stat(filepath.Join(parts, "check.so")); err != nil {
		e.add(Note, "install goipm again", "the adapters were not tried: %v", err)
		return
	}
	for _, adapter := range []struct{ name, title, hook string }{
		{"nvml", "NVML", ""}, {"cuda", "CUDA", "CUDA_INJECTION64_PATH"}, {"opencl", "OpenCL", "OPENCL_LAYERS"},
	} {
		if _, taken := os.LookupEnv(adapter.hook); taken {
			e.add(Note, "unset it", "%s: %s is set, and goipm gives way to other tools", adapter.title, adapter.hook)
			continue
		}
		// The last to be preloaded starts first.
		variables := append(preload(filepath.Join(parts, "check.so"), library), "IPM_GPU=kernels")
		e.adapter(adapter.title, limit, variables, host, "goipm-check", adapter.name)
	}
}

func (e *examination) adapter(title string, limit time.Duration, variables []string, command ...string) {
	const remedy = "see whether the vendor's own tools work on this host; IPM_GPU=none keeps goipm away from its libraries"
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	process := prepare(ctx, variables, command)
	process.Dir = os.TempDir() // for a core file
	type ending struct {
		output []byte
		err    error
	}
	ended := make(chan ending, 1)
	go func() {
		output, err := process.CombinedOutput()
		ended <- ending{output, err}
	}()
	var end ending
	select {
	case end = <-ended:
	case <-time.After(limit + 2*process.WaitDelay): // even SIGKILL does not end one that is stuck in a driver
	}
	switch said := verdict.FindStringSubmatch(string(end.output)); {
	case said != nil && said[1] != "2":
		e.add(Fine, "", "%s: %s", title, said[2])
	case said != nil:
		e.add(Note, "", "%s: %s", title, said[2])
	case ctx.Err() != nil:
		e.add(Note, remedy, "%s: its libraries did not answer within %v", title, limit)
	default:
		e.add(Note, remedy, "%s: the check ended early: %s", title, cause(process, end.output, end.err))
	}
}

func cause(process *exec.Cmd, output []byte, err error) string {
	if process.ProcessState != nil {
		if status, ok := process.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			return status.Signal().String()
		}
	}
	first, _, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
	if err != nil {
		return cmp.Or(first, err.Error())
	}
	return cmp.Or(first, "it said nothing")
}
