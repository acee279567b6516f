package test

import (
	"encoding/xml"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/net/html/charset"

	"goipm/test/harness"
)

// wantWellFormed reads a log with an XML parser that is not ours.
func wantWellFormed(t *testing.T, log string) {
	t.Helper()
	file, err := os.Open(log)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	decoder := xml.NewDecoder(file)
	decoder.CharsetReader = charset.NewReaderLabel
	for err == nil {
		_, err = decoder.Token()
	}
	if err != io.EOF { //nolint:errorlint // Token returns it bare
		t.Errorf("the log is not well formed: %v", err)
	}
}

func TestPcontrolRegionsHoldTheirCalls(t *testing.T) {
	for _, c := range []struct {
		name, setting string
		want          map[string]int64 // broadcasts of both ranks, by region
		warnings      []string
	}{
		{"plain", "", map[string]int64{"solve": 10}, nil},
		{"nested", "", map[string]int64{"outer": 6}, nil},
		{"nested", "1", map[string]int64{"outer": 6, "inner": 4}, nil},
		{"different", "", map[string]int64{"first": 11, "second": 12, "only here": 3}, nil},
		{"threads", "", map[string]int64{"main": 2, "own": 4}, nil},
		{"nameless", "", map[string]int64{"pcontrol_on": 2}, nil},
		{"switched", "", map[string]int64{"ipm_noregion": 2, "pcontrol_off": 16, "pcontrol_on": 18, "named": 10}, nil},
		{"stale_text", "", map[string]int64{"pcontrol_off": 12, "pcontrol_on": 22}, nil},
		{"switched_in_named", "", map[string]int64{"named": 28, "pcontrol_on": 2}, nil},
		{"unbalanced", "", map[string]int64{"ipm_noregion": 2, "never left": 4}, []string{
			`"never entered" was left without`, `"outer" was left while`, `"never left" was never left`,
		}},
		{"names", "", map[string]int64{
			`<a href="x">&'`: 2, "caf": 4, "déjà vu": 6, "ipm_noregion_": 8, strings.Repeat("x", 255): 10,
		}, nil},
	} {
		t.Run(c.name+c.setting, func(t *testing.T) {
			run := harness.Profiled(t, harness.MPICH().Case(t, "regions.c", c.name), "IPM_NESTED_REGIONS="+c.setting, "IPM_REPORT=full")
			wantWellFormed(t, run.Log())
			report, got := run.Report(), map[string]int64{}
			for _, region := range report.Regions {
				if strings.HasPrefix(region.Name, "caf") {
					region.Name = "caf" // its other bytes are not UTF-8, which JSON must be
				}
				if count := region.Call("MPI_Bcast").Count; count != 0 {
					got[region.Name] = count
				}
			}
			if difference := cmp.Diff(c.want, got); difference != "" {
				t.Error(difference)
			}
			warnings := slices.DeleteFunc(report.Warnings, func(text string) bool { return !strings.Contains(text, "region") })
			for _, want := range c.warnings {
				if !strings.Contains(strings.Join(warnings, "\n"), want) {
					t.Errorf("no warning with %q in %q", want, warnings)
				}
			}
			if len(c.warnings) == 0 && len(warnings) != 0 {
				t.Errorf("got the warnings %q", warnings)
			}
		})
	}
}

func TestPcontrolRegionsPastTheLimitAreCountedTogether(t *testing.T) {
	run := harness.Profiled(t, harness.MPICH().Case(t, "regions.c", "thousands"))
	wantWellFormed(t, run.Log())
	report := run.Report()
	report.WantCounts(t, map[string]int64{"MPI_Bcast": 34000})
	report.Region(t, "r100").WantCounts(t, map[string]int64{"MPI_Bcast": 2})
	if !strings.Contains(strings.Join(report.Warnings, "\n"), "too many regions") {
		t.Errorf("no warning in %q", report.Warnings)
	}
}

func TestPcontrolSwitchesInFortranAndPython(t *testing.T) {
	const script = `from mpi4py import MPI
for i in range(3):
    MPI.Pcontrol(0); MPI.COMM_WORLD.Barrier()
    MPI.Pcontrol(1); MPI.COMM_WORLD.Barrier(); MPI.COMM_WORLD.Barrier()`
	open, mpich := harness.OpenMPI(), harness.MPICH()
	for name, command := range map[string][]string{
		"Open MPI": open.Launch(2, open.Build(t, "switches.F90")),
		"MPICH":    mpich.Launch(2, mpich.Build(t, "switches.F90", "-DF08")),
		"mpi4py":   open.Launch(2, "/usr/bin/python3", "-c", script),
	} {
		t.Run(name, func(t *testing.T) {
			report := harness.Profiled(t, command).Report()
			report.WantCounts(t, map[string]int64{"MPI_Barrier": 18})
			report.Region(t, "pcontrol_off").WantCounts(t, map[string]int64{"MPI_Barrier": 6})
			report.Region(t, "pcontrol_on").WantCounts(t, map[string]int64{"MPI_Barrier": 12})
			wantSame(t, "regions", len(report.Regions), 3)
		})
	}
}
