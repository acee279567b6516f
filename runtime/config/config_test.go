package config

import (
	"flag"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"goipm/record/event"
)

var update = flag.Bool("update", false, "rewrite the table in docs/settings.md")

func read(variables map[string]string) (Config, []string) {
	return Read(func(name string) string { return variables[name] })
}

func TestValuesAreTakenInAnyLetterCase(t *testing.T) {
	got, complaints := read(map[string]string{"IPM_REPORT": "FULL", "IPM_LOG": "Terse", "IPM_GZIP": "Yes", "IPM_NESTED_REGIONS": "off"})
	if got.Report != "full" || got.Log != "terse" || !got.Gzip || got.Nested || len(complaints) != 0 {
		t.Errorf("got %+v and %q", got, complaints)
	}
}

func TestBadValueGetsOneLineAndTheDefault(t *testing.T) {
	want, _ := read(nil)
	for _, setting := range Settings() {
		valid := strings.Join(setting.Values, ", ")
		if setting.Name == "IPM_MODULES" {
			valid = "mpi, openmp"
		} else if setting.Values == nil {
			continue
		}
		got, complaints := read(map[string]string{setting.Name: "bad\nvalue"})
		if got != want || len(complaints) != 1 || strings.Contains(complaints[0], "\n") ||
			!strings.Contains(complaints[0], setting.Name) || !strings.Contains(complaints[0], valid) {
			t.Errorf("%s: got %+v and %q", setting.Name, got, complaints)
		}
	}
}

func TestModulesAreListedOrLeftOut(t *testing.T) {
	for list, want := range map[string]uint32{
		"MPI, posixio":    event.ModuleMPI | event.ModuleIO,
		"-counters,-self": event.ModuleMPI | event.ModuleOpenMP | event.ModuleIO | event.ModuleSampler | event.ModuleIntervals | event.ModuleLoops | event.ModuleGPU,
	} {
		if got, complaints := read(map[string]string{"IPM_MODULES": list}); got.Modules != want || len(complaints) != 0 {
			t.Errorf("%s: got %b and %q, want %b", list, got.Modules, complaints, want)
		}
	}
}

func TestTheGPUsSettingOverridesTheModules(t *testing.T) {
	for _, c := range []struct {
		setting, modules string
		on               bool
	}{{"", "", true}, {"summary", "mpi", false}, {" Kernels", "-gpu", true}, {"none", "gpu", false}} {
		got, complaints := read(map[string]string{"IPM_GPU": c.setting, "IPM_MODULES": c.modules})
		if (got.Modules&event.ModuleGPU != 0) != c.on || len(complaints) != 0 {
			t.Errorf("%+v: got %b and %q", c, got.Modules, complaints)
		}
	}
}

func TestLogLimit(t *testing.T) {
	for text, want := range map[string]int{"": 0, " None ": math.MaxInt, "inf": math.MaxInt, "10MB": 10e6, "64 KiB": 65536, "1kB": -1, "-1": -1, "big": -1} {
		got, complaints := Read(func(name string) string { return map[string]string{"IPM_LOG_LIMIT": text}[name] })
		if got.LogLimit != max(want, 0) || (len(complaints) == 1) != (want < 0) {
			t.Errorf("%q: got %d and %q", text, got.LogLimit, complaints)
		}
	}
}

func TestManualListsEverySetting(t *testing.T) {
	const path, head = "../../docs/settings.md", "| variable | default | other values | meaning |\n|---|---|---|---|\n"
	var want string
	for _, s := range Settings() {
		first, others := s.Default, ""
		if s.Values != nil {
			first, others = "`"+s.Values[0]+"`", "`"+strings.Join(s.Values[1:], "`, `")+"`"
		}
		want += fmt.Sprintf("| `%s` | %s | %s | %s |\n", s.Name, first, others, s.Help)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(text), head)
	got, after, _ := strings.Cut(rest, "\n\n")
	if *update {
		if err := os.WriteFile(path, []byte(before+head+want+"\n"+after), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if got+"\n" != want {
		t.Errorf("%s is out of date: run go test ./runtime/config -update", path)
	}
}
