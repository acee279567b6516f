package harness

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Readings are what each process of a run measured of itself with test/programs/own.h, by name.
// A test compares the profiler's times with these, and so does not depend on a quiet machine.
type Readings []map[string]float64

// Own returns the readings of a run that succeeded.
func (r *Run) Own() Readings {
	r.t.Helper()
	files, _ := filepath.Glob(filepath.Join(r.Succeeded().Folder, "own.*"))
	if len(files) == 0 {
		r.t.Fatal("the program wrote no readings of its own")
	}
	readings := make(Readings, len(files))
	for i, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			r.t.Fatal(err)
		}
		readings[i] = map[string]float64{}
		for line := range strings.Lines(string(text)) {
			value, name, _ := strings.Cut(strings.TrimSpace(line), " ")
			if readings[i][name], err = strconv.ParseFloat(value, 64); err != nil {
				r.t.Fatal(err)
			}
		}
	}
	return readings
}

// Sum adds up a reading over the processes.
func (r Readings) Sum(name string) (sum float64) {
	for _, process := range r {
		sum += process[name]
	}
	return sum
}

// Max returns the largest value that a process has of a reading.
func (r Readings) Max(name string) (most float64) {
	for _, process := range r {
		most = max(most, process[name])
	}
	return most
}
