// Package launch runs a command with the profiler preloaded and finds the logs
// that it wrote. It has no text of its own to print, and reads no log.
package launch

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"goipm/internal/install"
	"goipm/runtime/config"
)

// NamesVariable lists the last parts of the command's words, each between slashes.
// By it cshim/loader/serial.c tells a program that the user named from a tool that a script runs.
const NamesVariable = "IPM_RUN_NAMES"

const maxNames = 64

// Run is one profiled command.
type Run struct {
	Command     []string
	Environment []string
	Settings    config.Config // as the library will read them

	earlier map[string]bool // the logs that were there before
}

// Prepare returns the run of a command in the given environment, with library preloaded.
func Prepare(command, environment []string, library string) (*Run, error) {
	r := &Run{Command: command, Environment: slices.Clone(environment)}
	if err := r.preload(library); err != nil {
		return nil, err
	}
	r.set(config.RunVariable, fmt.Sprintf("%d-%s", os.Getpid(), strings.ToLower(rand.Text()[:6])))
	r.set(NamesVariable, names(command))

	// The log must come to a known folder, though a script may change its own.
	// Where this one is read-only, the script's is the better hope.
	chosen := r.get("IPM_LOGDIR")
	if folder, err := filepath.Abs(chosen); err == nil && (chosen != "" || unix.Access(folder, unix.W_OK) == nil) {
		r.set("IPM_LOGDIR", folder)
	}
	r.Settings, _ = config.Read(r.get) // the library does the complaining
	r.earlier = map[string]bool{}
	for _, path := range r.candidates() {
		r.earlier[path] = true
	}
	return r, nil
}

// preload puts the library last, since a sanitizer's runtime must stay first.
func (r *Run) preload(library string) error {
	if folder := filepath.Dir(library); strings.Contains(folder, ":") || strings.Contains(folder, " ") && strings.Contains(folder, ";") {
		return fmt.Errorf("cannot preload %s, since the dynamic loader would split its path: move goipm to a folder without ':' or ';'", library)
	} else if strings.Contains(folder, " ") { // which separates the entries of LD_PRELOAD only
		r.set("LD_LIBRARY_PATH", strings.TrimSuffix(folder+":"+r.get("LD_LIBRARY_PATH"), ":"))
		library = filepath.Base(library)
	}
	entries := strings.FieldsFunc(r.get("LD_PRELOAD"), func(c rune) bool { return c == ':' || c == ' ' })
	entries = slices.DeleteFunc(entries, func(entry string) bool { return filepath.Base(entry) == install.LibraryName })
	r.set("LD_PRELOAD", strings.Join(append(entries, library), ":"))
	return nil
}

// names leaves out what a launcher might mangle on its way to another host.
func names(command []string) string {
	list := "/"
	for _, word := range command[:min(len(command), maxNames)] {
		name := word[strings.LastIndex(word, "/")+1:]
		if name != "" && len(name) <= 255 && !strings.ContainsFunc(word, func(c rune) bool { return c <= ' ' }) &&
			!strings.ContainsAny(name, "\"'`$\\;") {
			list += name + "/"
		}
	}
	return list
}

func (r *Run) get(name string) string {
	for _, variable := range slices.Backward(r.Environment) {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}

func (r *Run) set(name, value string) {
	r.Environment = slices.DeleteFunc(r.Environment, func(variable string) bool { return strings.HasPrefix(variable, name+"=") })
	r.Environment = append(r.Environment, name+"="+value)
}

// IsOn reports whether a variable that is 0 or 1 is 1 for the command.
func (r *Run) IsOn(name string) bool { return config.IsOn(r.get(name)) }
