package doctor

import (
	"cmp"
	"context"
	"debug/elf"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"goipm/internal/install"
	"goipm/report/load"
)

const (
	trialLimit = time.Minute
	reinstall  = "build and install goipm again, on a host like this one, with this MPI's mpicc on PATH"
)

//go:embed trial/trial.c
var trialSource []byte

// library returns the path of a library that loads, or "".
func (e *examination) library() string {
	library, err := install.Library()
	if err != nil {
		e.add(Problem, "", "%v", err)
		return ""
	}
	parts := filepath.Join(filepath.Dir(library), "goipm")
	if _, err := os.Stat(filepath.Join(parts, "core.so")); err != nil {
		e.add(Problem, "copy the folder lib/goipm along with the library, or install again", "%v", err)
		return ""
	}
	if said, err := run("", preload(library), "/bin/sh", "-c", ":"); err != nil || said != "" {
		e.add(Problem, reinstall, "%s cannot be loaded: %s", library, cmp.Or(said, fmt.Sprint(err)))
		return ""
	}
	e.add(Fine, "", "%s loads", library)
	if strings.ContainsAny(library, " :") {
		e.add(Note, "move the installation, or use the module", "LD_PRELOAD cannot hold this path, which has a blank or a colon")
	}
	e.preloaded(library)
	return library
}

func (e *examination) preloaded(library string) {
	for _, word := range strings.FieldsFunc(os.Getenv("LD_PRELOAD"), func(r rune) bool { return r == ' ' || r == ':' }) {
		switch name := filepath.Base(word); {
		case strings.HasPrefix(name, "libipm"):
			e.add(Problem, "take it out of LD_PRELOAD", "LD_PRELOAD has IPM's %s, which reads the same settings and writes a log of its own", word)
		case name == install.LibraryName && name != word && !sameFile(strings.ReplaceAll(word, "$LIB", "lib64"), library):
			e.add(Problem, "export LD_PRELOAD="+library, "LD_PRELOAD has %s, which is not this installation's library", word)
		}
	}
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// preload returns the variables that preload these libraries, whose folders may have what LD_PRELOAD cannot hold.
func preload(libraries ...string) []string {
	if !strings.ContainsAny(strings.Join(libraries, ""), " :") {
		return []string{"LD_PRELOAD=" + strings.Join(libraries, " ")}
	}
	var names []string
	path := os.Getenv("LD_LIBRARY_PATH")
	for _, library := range libraries {
		names, path = append(names, filepath.Base(library)), path+":"+filepath.Dir(library)
	}
	return []string{"LD_PRELOAD=" + strings.Join(names, " "), "LD_LIBRARY_PATH=" + strings.TrimPrefix(path, ":")}
}

// prepare makes a process without the user's profiling settings.
func prepare(limit context.Context, variables, command []string) *exec.Cmd {
	process := exec.CommandContext(limit, command[0], command[1:]...)
	process.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		// With a launcher's variables, MPI would look for the other ranks of the step that runs goipm.
		return slices.ContainsFunc([]string{"IPM_", "LD_PRELOAD=", "SLURM_", "PMI_", "PMIX_", "OMPI_COMM_", "OMPI_MCA_orte_", "OMPI_MCA_ess", "OMPI_MCA_pmix"},
			func(start string) bool { return strings.HasPrefix(variable, start) })
	}), variables...)
	process.WaitDelay = time.Second
	return process
}

// run runs a command, and returns the first telling line that it printed.
func run(folder string, variables []string, command ...string) (string, error) {
	limit, cancel := context.WithTimeout(context.Background(), trialLimit)
	defer cancel()
	process := prepare(limit, variables, command)
	process.Dir = folder
	output, err := process.CombinedOutput()
	lines := strings.Split(string(output), "\n")
	for _, start := range []string{"goipm: ", ""} {
		for _, line := range lines {
			if text, ok := strings.CutPrefix(line, start); ok && strings.Trim(text, "- ") != "" {
				return text, err
			}
		}
	}
	return "", err
}

// mpi builds a small program and profiles it on one rank.
func (e *examination) mpi(library, compiler string) {
	path, err := exec.LookPath(compiler)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		e.add(Note, "load an MPI's module, or name its compiler with --mpicc", "none was tried, since there is no %s", compiler)
		return
	}
	if library == "" {
		e.add(Note, "", "%s was not tried, for want of the library", path)
		return
	}
	folder, err := os.MkdirTemp("", "goipm-doctor-")
	if err == nil {
		defer os.RemoveAll(folder) //nolint:errcheck // nothing more could be done
		err = os.WriteFile(filepath.Join(folder, "trial.c"), trialSource, 0o600)
	}
	if err != nil {
		e.add(Note, "set TMPDIR to a folder that can be written", "%s was not tried: %v", path, err)
		return
	}
	trial := filepath.Join(folder, "trial")
	for _, step := range [][]string{{path, "trial.c", "-o", trial}, {trial}} {
		if said, err := run(folder, nil, step...); err != nil {
			e.add(Note, "run goipm doctor on a compute node, where this MPI works",
				"a program of %s fails here even without goipm: %s", path, cmp.Or(said, err.Error()))
			return
		}
	}
	said, err := run(folder, append(preload(library), "IPM_REPORT=none", "IPM_OUTFILE=trial", "IPM_STATEDIR="+folder), trial)
	report, failure := load.Report([]string{trial + ".ipm.xml"}, load.Options{})
	if err != nil || failure != nil || report.Summary.Calls["MPI_Barrier"] == nil {
		e.add(Problem, reinstall+"; IPM_DEBUG=1 shows what a job loads", "a program of %s was not profiled: %s",
			path, cmp.Or(said, fmt.Sprint(cmp.Or(err, failure, errors.New("its log has no MPI calls")))))
		return
	}
	name, _, _ := strings.Cut(strings.ReplaceAll(report.Summary.Job.MPILibrary, ",", "\n"), "\n")
	e.add(Fine, "", "a program of %s (%s) was profiled", path, strings.Join(strings.Fields(name), " "))
}

// program looks for what keeps LD_PRELOAD from reaching an application.
func (e *examination) program(name string) {
	const relink = "link it again with $(goipm link-flags)"
	path := name
	if found, err := exec.LookPath(name); err == nil {
		path = found
	}
	info, err := os.Stat(path)
	if err != nil {
		e.add(Problem, "give the application's path", "%v", err)
		return
	}
	file, err := elf.Open(path)
	if err != nil {
		e.add(Note, "name the program that it starts", "%s is no executable in machine code; it may be a script", path)
		return
	}
	defer file.Close() //nolint:errcheck // it was only read
	symbols, _ := file.Symbols()
	defines := func(name string) bool {
		return slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return s.Name == name && s.Section != elf.SHN_UNDEF })
	}
	switch {
	case file.Section("goipm_go_init") != nil:
		e.add(Fine, "", "%s has goipm linked in", path)
	case !slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }):
		e.add(Problem, relink, "%s is linked statically, so LD_PRELOAD does not reach it", path)
	case defines("PMPI_Init") || defines("PMPI_Init_thread"):
		e.add(Problem, relink, "%s has its MPI linked in, so LD_PRELOAD does not reach it", path)
	case info.Mode()&(os.ModeSetuid|os.ModeSetgid) != 0:
		e.add(Problem, "run a copy without those bits", "%s is set-user-ID or set-group-ID, so LD_PRELOAD may be ignored", path)
	default:
		e.add(Fine, "", "LD_PRELOAD reaches %s", path)
	}
}
