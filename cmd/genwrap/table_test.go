package main

import (
	"crypto/sha256"
	"debug/elf"
	_ "embed"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"goipm/test/harness"
)

//go:embed excluded.txt
var excludedText string

func table(t *testing.T) []function {
	functions, err := readTable(tableText)
	if err != nil {
		t.Fatal(err)
	}
	return functions
}

func excluded(name string) bool {
	for line := range strings.Lines(excludedText) {
		if strings.HasPrefix(line, "  ") && slices.ContainsFunc(strings.Fields(line), func(pattern string) bool {
			matches, _ := path.Match(pattern, strings.TrimSuffix(name, "_c"))
			return matches
		}) {
			return true
		}
	}
	return false
}

func TestReleasedFunctionsKeepTheirNumbers(t *testing.T) {
	const released, want = 439, "32a3b7780428df1e"
	hash := sha256.New()
	for _, f := range table(t)[:released] {
		fmt.Fprintln(hash, f.name)
	}
	if got := fmt.Sprintf("%x", hash.Sum(nil)[:8]); got != want {
		t.Errorf("the first %d functions have changed, and state files and journals hold their numbers (%s)", released, got)
	}
}

func TestBadTableLineIsNamed(t *testing.T) {
	if _, err := readTable("# fine\nSend Send - | _ cuont"); err == nil || !strings.Contains(err.Error(), `:2: parameters.go has no parameter "cuont"`) {
		t.Errorf("got %v", err)
	}
}

// libraryOf returns the path of the library that defines MPI for a program.
func libraryOf(t *testing.T, mpi harness.MPI) string {
	needed := harness.Bare(t, []string{"ldd", mpi.Build(t, "percall.c")}).Succeeded().Stdout
	found := regexp.MustCompile(`lib(?:mpi|mpich|mpi_abi)\.so\S* => (\S+)`).FindStringSubmatch(needed)
	if found == nil {
		t.Fatalf("no MPI in:\n%s", needed)
	}
	return found[1]
}

func TestEveryExportedFunctionIsProfiledOrLeftOutForAReason(t *testing.T) {
	functions := table(t)
	harness.EveryMPI(t, func(t *testing.T, mpi harness.MPI) {
		library, err := elf.Open(libraryOf(t, mpi))
		if err != nil {
			t.Fatal(err)
		}
		defer library.Close()
		symbols, _ := library.DynamicSymbols()
		seen := 0
		for _, symbol := range symbols {
			name, ok := strings.CutPrefix(symbol.Name, "PMPI_")
			if !ok || symbol.Section == elf.SHN_UNDEF {
				continue
			}
			seen++
			if profiled := slices.ContainsFunc(functions, func(f function) bool { return f.name == name }); profiled == excluded(name) {
				t.Errorf("MPI_%s must be in exactly one of functions.txt and excluded.txt", name)
			}
		}
		if seen < 400 {
			t.Errorf("found only %d functions", seen)
		}
	})
}

var (
	prototype = regexp.MustCompile(`\bint\s+PMPI_(\w+)\s*\(([^()]*)\)`)
	noise     = regexp.MustCompile(`\bconst\b|\s`)
	parameter = regexp.MustCompile(`^(.*?)\w*\s*(\[.*\])?\s*$`)
)

// A wrapper that took fewer arguments than its function, or read the wrong one, would crash the job.
func TestParametersAreThoseOfEveryHeader(t *testing.T) {
	functions := table(t)
	compared := map[string]bool{}
	source := filepath.Join(t.TempDir(), "header.c")
	if err := os.WriteFile(source, []byte("#include <mpi.h>\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	harness.EveryMPI(t, func(t *testing.T, mpi harness.MPI) {
		header := harness.Bare(t, []string{mpi.CC, "-E", "-P", source}, mpi.Environment...).Succeeded().Stdout
		for _, found := range prototype.FindAllStringSubmatch(header, -1) {
			place := slices.IndexFunc(functions, func(f function) bool { return f.name == found[1] })
			if place >= 0 && found[1] != "Pcontrol" {
				compared[found[1]] = true
				compareParameters(t, functions[place], found[2])
			}
		}
	})
	for _, f := range functions {
		if !compared[f.name] && f.name != "Pcontrol" && os.Getenv("CI") != "" {
			t.Errorf("no header declares MPI_%s", f.name)
		}
	}
}

func compareParameters(t *testing.T, f function, declared string) {
	list := strings.Split(declared, ",")
	if strings.TrimSpace(declared) == "void" {
		list = nil
	}
	if len(list) != len(f.parameters) {
		t.Errorf("MPI_%s takes (%s), but the table has %v", f.name, declared, f.parameters)
		return
	}
	for i, name := range f.parameters {
		parts := parameter.FindStringSubmatch(strings.Join(strings.Fields(list[i]), " "))
		got := noise.ReplaceAllString(parts[1], "")
		if got == "" { // the header names only the type
			got = strings.TrimSpace(list[i])
		}
		if parts[2] != "" {
			got += "*"
		}
		if strings.HasSuffix(got, "_errhandler_function*") { // each kind of object has a type of its own
			got = "void*"
		}
		if name == "_" && (got == "double" || got == "float" || got == "MPI_Status") ||
			name != "_" && got != noise.ReplaceAllString(cType(name, f.large), "") {
			t.Errorf("MPI_%s: parameter %d is %q, which the table calls %s", f.name, i+1, list[i], name)
		}
	}
}
