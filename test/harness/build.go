package harness

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var (
	building sync.Mutex // tests that run side by side may ask for one program
	built    = map[string]bool{}
)

// Program returns the path of a file in test/programs. An absolute path stays as it is.
func Program(source string) string {
	if filepath.IsAbs(source) {
		return source
	}
	return filepath.Join(Root(), "test", "programs", source)
}

// Build compiles a file of test/programs, once for each compiler and set of flags, and returns the result's path.
func Build(t testing.TB, compiler, source string, flags ...string) string {
	t.Helper()
	return build(t, compiler, source, flags, nil)
}

func build(t testing.TB, compiler, source string, flags, variables []string) string {
	t.Helper()
	recipe := sha256.Sum256(fmt.Append(nil, compiler, " ", source, " ", flags))
	folder := filepath.Join(BuildFolder(), "test", fmt.Sprintf("%x", recipe[:6]))
	program := filepath.Join(folder, strings.TrimSuffix(filepath.Base(source), filepath.Ext(source)))
	building.Lock()
	defer building.Unlock()
	if built[program] {
		return program
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		t.Fatal(err)
	}
	command := []string{compiler, "-O2", "-g", Program(source), "-o", program, "-lm", "-pthread"}
	In(t, folder, append(command, flags...), variables...).Succeeded()
	built[program] = true
	return program
}
