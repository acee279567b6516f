package main

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// writeOutput writes a command's result to path, or to stdout if that is "" or
// "-". A file appears whole or not at all, and is never one of the inputs.
func writeOutput(stdout io.Writer, path string, inputs []string, write func(io.Writer) error) error {
	if path == "" || path == "-" {
		return buffered(stdout, write)
	}
	if err := writeFile(path, inputs, write); err != nil {
		var pathError *fs.PathError
		var linkError *os.LinkError
		switch {
		case errors.As(err, &pathError) && pathError.Error() == err.Error():
			err = pathError.Err // its path is the temporary file's
		case errors.As(err, &linkError):
			err = linkError.Err
		case !errors.Is(err, errIsInput):
			return err
		}
		return fmt.Errorf("cannot write %s: %w; name another file with -o", path, err)
	}
	return nil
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
		return writeTo(path, os.O_TRUNC, mode, write)
	}
	temporary := filepath.Join(filepath.Dir(path), ".goipm-"+rand.Text())
	err := writeTo(temporary, os.O_EXCL, mode, write)
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary)
	}
	return err
}

func writeTo(path string, flag int, mode fs.FileMode, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, mode)
	if err != nil {
		return err
	}
	if err := buffered(file, write); err != nil {
		_ = file.Close()
		return err
	}
	return file.Close()
}
