package main

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

//go:embed functions.txt
var tableText string

// function is one MPI function, after the table's forms have been expanded.
type function struct {
	name          string // without MPI_
	kind, mode    string // the names of a mpicall.Kind and Mode
	large, byHand bool
	parameters    []string // "_" for an opaque one
	before, after string
}

func (f function) has(parameter string) bool { return slices.Contains(f.parameters, parameter) }

func readTable(text string) ([]function, error) {
	var functions []function
	for number, line := range strings.Split(text, "\n") {
		if line == "" || line[0] == '#' {
			continue
		}
		forms, err := readLine(line)
		if err != nil {
			return nil, fmt.Errorf("functions.txt:%d: %w", number+1, err)
		}
		functions = append(functions, forms...)
	}
	return functions, nil
}

func readLine(line string) ([]function, error) {
	columns := append(strings.Split(line, "|"), "", "", "")
	head := strings.Fields(columns[0])
	if len(head) != 3 {
		return nil, fmt.Errorf("%q is not NAME KIND FORMS", columns[0])
	}
	parameters, err := readParameters(columns[1])
	if err != nil {
		return nil, err
	}
	base := function{
		name: head[0], kind: head[1], mode: "Blocking", byHand: strings.Contains(head[2], "H"), parameters: parameters,
		before: strings.TrimSpace(columns[2]), after: strings.TrimSpace(columns[3]),
	}
	for letter, mode := range map[string]string{"N": "Nonblocking", "P": "Persistent", "T": "Polling"} {
		if strings.Contains(head[2], letter) {
			base.mode = mode
		}
	}
	return expand(base, head[2]), nil
}

func readParameters(text string) ([]string, error) {
	var parameters []string
	for _, word := range strings.Fields(text) {
		if repeats, err := strconv.Atoi(strings.TrimPrefix(word, "_")); err == nil {
			parameters = append(parameters, slices.Repeat([]string{"_"}, repeats)...)
		} else if word == "_" || cType(word, false) != "" {
			parameters = append(parameters, word)
		} else {
			return nil, fmt.Errorf("parameters.go has no parameter %q", word)
		}
	}
	return parameters, nil
}

// expand returns a function's forms. A large-count form directly follows its
// ordinary one, which the shim relies on.
func expand(base function, letters string) []function {
	variant := func(name, mode string, added ...string) function {
		f := base
		f.name, f.mode, f.parameters = name, mode, slices.Concat(base.parameters, added)
		return f
	}
	forms := []function{base}
	if strings.Contains(letters, "i") {
		forms = append(forms, variant("I"+strings.ToLower(base.name), "Nonblocking", "request"))
	}
	if strings.Contains(letters, "p") {
		added := []string{"_", "request"}
		if base.kind == "Send" {
			added = added[1:]
		}
		forms = append(forms, variant(base.name+"_init", "Persistent", added...))
	}
	var all []function
	for _, f := range forms {
		all = append(all, f)
		if strings.Contains(letters, "c") {
			f.name, f.large = f.name+"_c", true
			all = append(all, f)
		}
	}
	return all
}
