package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"goipm/internal/atomicfile"
)

// writeOutput writes a command's result to path, or to stdout if that is "" or
// "-". A file appears whole or not at all, and is never one of the inputs.
func writeOutput(stdout io.Writer, path string, inputs []string, write func(io.Writer) error) error {
	if path == "" || path == "-" {
		return buffered(stdout, write)
	}
	err := writeFile(path, inputs, write)
	// An error of the format's own may wrap one of the system, such as for a trace that cannot be read.
	if _, bare := err.(syscall.Errno); bare || errors.Is(err, errIsInput) { //nolint:errorlint // only an unwrapped one is the output's
		return fmt.Errorf("cannot write %s: %w; name another file with -o", path, err)
	}
	return err
}

var errIsInput = errors.New("it is the log being read")

func buffered(w io.Writer, write func(io.Writer) error) error {
	out := bufio.NewWriter(w)
	if err := write(out); err != nil {
		return err
	}
	return out.Flush()
}

func writeFile(path string, inputs []string, write func(io.Writer) error) error {
	// A report shows the command line, so it is no more readable than its log.
	mode := fs.FileMode(0o666)
	existing, statErr := os.Stat(path)
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil && info.Mode().IsRegular() {
			if statErr == nil && os.SameFile(info, existing) {
				return errIsInput
			}
			mode &= info.Mode().Perm() | 0o622
		}
	}
	// Renaming would replace a link or a device, such as /dev/stdout.
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return writeInPlace(path, mode, write)
	}
	return atomicfile.Write(path, mode, write)
}

func writeInPlace(path string, mode fs.FileMode, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return atomicfile.Cause(err)
	}
	// Its Write leaves the path out of errors.
	if err := buffered(&atomicfile.File{File: file}, write); err != nil {
		_ = file.Close()
		return err
	}
	return atomicfile.Cause(file.Close())
}
