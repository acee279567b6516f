// Package doctor checks that a job on this host would be profiled, by trying
// what the library would do. It leaves nothing behind.
package doctor

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"goipm/internal/perfevent"
	"goipm/internal/rapl"
	"goipm/runtime/config"
)

// Grade says how much a result matters.
type Grade string

// The grades.
const (
	Fine    Grade = "ok"
	Note    Grade = "note"    // a profile would lack something
	Problem Grade = "PROBLEM" // there would be no profile, or not the one asked for
)

// Result is the outcome of one check.
type Result struct {
	Grade   Grade
	Subject string
	Text    string
	Remedy  string // "" if nothing is to be done, or Text says it
}

type examination struct {
	subject string
	results []Result
}

func (e *examination) add(grade Grade, remedy, format string, arguments ...any) {
	e.results = append(e.results, Result{grade, e.subject, fmt.Sprintf(format, arguments...), remedy})
}

// Examine runs every check. compiler is MPI's C compiler, and programs are applications to look at.
func Examine(compiler string, programs []string) []Result {
	e := &examination{}
	var library string
	for _, check := range []struct {
		subject string
		run     func()
	}{
		{"library", func() { library = e.library() }},
		{"MPI", func() { e.mpi(library, compiler) }},
		{"program", func() {
			for _, program := range programs {
				e.program(program)
			}
		}},
		{"settings", e.settings},
		{"counters", e.counters},
		{"GPU", func() { e.adapters(library, adapterLimit) }},
		{"log folder", e.logFolder},
		{"state folder", e.stateFolder},
	} {
		e.subject = check.subject
		check.run()
	}
	return e.results
}

func (e *examination) settings() {
	before := len(e.results)
	_, complaints := config.Read(os.Getenv)
	for _, complaint := range complaints {
		e.add(Problem, "", "%s", complaint)
	}
	names := []string{config.RunVariable}
	for _, setting := range config.Settings() {
		names = append(names, setting.Name)
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "IPM_") && !slices.Contains(names, name) {
			distance := func(known string) int { return levenshtein.ComputeDistance(name, known) }
			nearest := slices.MinFunc(names, func(a, b string) int { return distance(a) - distance(b) })
			e.add(Note, "unset it, or use "+nearest+" if you meant that", "%s is no setting of goipm", name)
		}
	}
	if slices.Contains([]string{"1", "on", "yes", "true"}, strings.ToLower(os.Getenv("IPM_OFF"))) {
		e.add(Problem, "unset IPM_OFF", "IPM_OFF is set, so nothing is profiled")
	}
	if len(e.results) == before {
		e.add(Fine, "", "all are valid")
	}
}

func (e *examination) counters() {
	switch status := perfevent.Check(); {
	case status.Software != nil:
		e.add(Note, "", "none can be counted: %v", status.Software)
	case status.Hardware != nil:
		e.add(Note, "", "only software events can be counted: %v", status.Hardware)
	case status.UserOnly:
		e.add(Fine, "", "hardware and software events can be counted, in user mode")
	default:
		e.add(Fine, "", "hardware and software events can be counted")
	}
	if catalogue := perfevent.Catalogue(perfevent.ThisCPU()); len(catalogue) > 0 {
		for _, complaint := range perfevent.Choose(os.Getenv("IPM_HPM"), catalogue, nil).Complaints {
			e.add(Note, "", "%s (libpfm4's names are known only in a job)", complaint)
		}
	}
	if _, err := rapl.Open(rapl.Folder); err != nil {
		e.add(Note, "", "energy cannot be measured: %v", err)
	}
}
