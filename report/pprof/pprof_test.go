package pprof

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	pb "github.com/google/pprof/profile"

	"goipm/report/analysis"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

// written returns the default sample type and each sample as a line.
func written(t *testing.T, r *profile.Rank) (byDefault string, lines []string) {
	t.Helper()
	var s profile.Summary
	var file bytes.Buffer
	s.Add(r)
	if err := Write(&file, &analysis.Report{Summary: &s}); err != nil {
		t.Fatal(err)
	}
	p, err := pb.Parse(&file)
	if err != nil {
		t.Fatal(err)
	}
	for _, sample := range p.Sample {
		line := fmt.Sprint(sample.Value, sample.Label["region"], sample.Label["mpi"], sample.NumLabel["rank"], sample.NumLabel["thread"])
		for _, location := range sample.Location {
			line += fmt.Sprintf(" %s:%d", location.Line[0].Function.Name, location.Line[0].Line)
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return p.DefaultSampleType, lines
}

const barrier = "[0 0 2 1000000000] [] [] [] [] MPI_Barrier:0 "

func TestSamplesAndMPITimeAreTypesOfOneProfile(t *testing.T) {
	want := []string{
		barrier + "main:30",
		"[100 1000000000 0 0] [dense] [no] [0] [0] dense:11 (callers unknown):0",
		"[100 1000000000 0 0] [ipm_noregion] [yes] [0] [0] [unknown]:0 (callers unknown):0",
		"[400 4000000000 0 0] [dense] [no] [0] [0] dense:11 dense:12 main:21",
		"[400 4000000000 0 0] [stream] [no] [0] [0] stream:5 main:20",
	}
	if byDefault, got := written(t, profiletest.Counted()); byDefault != "cpu" || !slices.Equal(got, want) {
		t.Errorf("got %s and %q", byDefault, got)
	}
}

func TestMPITimeIsThereWithoutSamplesAndWithoutSites(t *testing.T) {
	r := profiletest.Counted()
	r.Samples = nil
	if byDefault, got := written(t, r); byDefault != "mpi" || !slices.Equal(got, []string{barrier + "main:30"}) {
		t.Errorf("got %s and %q", byDefault, got)
	}
	r.Entries = nil
	if _, got := written(t, r); !slices.Equal(got, []string{barrier + "(callers unknown):0"}) {
		t.Errorf("a terse log: got %q", got)
	}
}
