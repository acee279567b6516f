// Command genwrap writes everything that follows from functions.txt: the
// wrappers, the loader's entry points, and the functions' numbers in C and Go.
// Its argument is the project's top folder.
package main

//go:generate go run . ../..

import (
	"fmt"
	"os"
	"path/filepath"
)

func outputs(functions []function) map[string]string {
	return map[string]string{
		"record/mpicall/functions_gen.go": goTable(functions),
		"cshim/include/goipm_calls_gen.h": callNumbers(functions),
		"cshim/loader/entries_gen.inc":    entryPoints(functions),
		"cshim/mpi/busy_wrappers_gen.c":   wrappers(functions, true),
		"cshim/mpi/other_wrappers_gen.c":  wrappers(functions, false),
	}
}

func generate(root string) error {
	functions, err := readTable(tableText)
	if err != nil {
		return err
	}
	for name, text := range outputs(functions) {
		if err := os.WriteFile(filepath.Join(root, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: genwrap TOP-FOLDER")
		os.Exit(2)
	}
	if err := generate(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "genwrap:", err)
		os.Exit(1)
	}
}
