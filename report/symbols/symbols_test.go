//go:build linux

package symbols

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

const id = "00112233445566778899"

// A program is testdata/sites.c, built, with what it says of its own call sites.
type program struct {
	object profile.Object
	want   map[uint64]profile.Source
}

func command(t *testing.T, name string, arguments ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), name, arguments...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", name, err, out)
	}
	return string(out)
}

func build(t *testing.T, compiler string, flags ...string) program {
	t.Helper()
	p := program{object: profile.Object{Path: filepath.Join(t.TempDir(), "app"), BuildID: id}, want: map[uint64]profile.Source{}}
	command(t, compiler, append([]string{"-O2", "-g", "-Wl,--build-id=0x" + id, "-o", p.object.Path, "testdata/sites.c"}, flags...)...)
	for line := range strings.Lines(command(t, p.object.Path)) {
		var address uint64
		source := profile.Source{File: "sites.c"}
		if _, err := fmt.Sscan(line, &address, &source.Function, &source.Line); err != nil {
			t.Fatal(err)
		}
		p.want[address] = source
	}
	if len(p.want) != 4 {
		t.Fatalf("the program has sites %v", p.want)
	}
	return p
}

func (p program) resolve(options Options) *profile.Summary {
	r := profiletest.Rank(0, 1, 1)
	r.Objects = []profile.Object{p.object}
	for address := range p.want {
		r.Sites = append(r.Sites, profile.Site{Address: address})
		profiletest.Record(r, profile.Entry{Call: "MPI_Barrier", Site: len(r.Sites) - 1, Count: 1, Time: 0.125})
	}
	s := profiletest.Summarise(r)
	Resolve(s, options)
	return s
}

func (p program) expectLines(t *testing.T, options Options) *profile.Summary {
	t.Helper()
	s := p.resolve(options)
	for _, place := range s.Places {
		got := place.Source
		if got.File = filepath.Base(got.File); got != p.want[place.Address] {
			t.Errorf("%#x is %v, want %v", place.Address, got, p.want[place.Address])
		}
	}
	return s
}

func (p program) expectAddresses(t *testing.T, options Options) *profile.Summary {
	t.Helper()
	s := p.resolve(options)
	for key, place := range s.Places {
		if got, want := s.Describe(key), fmt.Sprintf("app+%#x", place.Address); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	return s
}

func TestSitesAreWhereTheCompilerSays(t *testing.T) {
	for _, line := range []string{
		"gcc", "gcc -O0 -no-pie", "gcc -gdwarf-4 -gz", "gcc -flto", "gcc -ffunction-sections -Wl,--gc-sections",
		"clang", "clang -ffunction-sections -Wl,--gc-sections",
	} {
		t.Run(line, func(t *testing.T) {
			words := strings.Fields(line)
			build(t, words[0], words[1:]...).expectLines(t, Options{})
		})
	}
}

func TestCopiesOfOneLineAreListedAsOne(t *testing.T) {
	merged := build(t, "gcc").expectLines(t, Options{}).MergedSites()
	if len(merged) != 3 || merged[0].Count != 2 || merged[0].Time != (profile.Stat{N: 1, Sum: 0.25, Min: 0.25, Max: 0.25}) {
		t.Errorf("got %+v", merged)
	}
}

func TestInlinedCodeHasItsCallerAsAFrame(t *testing.T) {
	p := build(t, "gcc")
	resolver := NewResolver(Options{})
	for address, want := range p.want {
		frames := resolver.Frames(p.object, address)
		if want.Function != "inlined" {
			continue
		}
		// Each caller calls inlined on the line after its own MARK.
		found := false
		for _, mark := range p.want {
			found = found || len(frames) == 2 && frames[1].Function == mark.Function && frames[1].Line == mark.Line+1
		}
		if !found {
			t.Errorf("got %v", frames)
		}
	}
}

func TestRebuiltBinaryGivesAddressesUntilACopyIsFound(t *testing.T) {
	p, other := build(t, "gcc"), build(t, "gcc", "-O0", "-Wl,--build-id=0xabcdef")
	archive := t.TempDir()
	command(t, "install", "-D", p.object.Path, filepath.Join(archive, "old", "renamed"))
	command(t, "mv", other.object.Path, p.object.Path)
	if s := p.expectAddresses(t, Options{}); len(s.Warnings) != 1 || !strings.Contains(s.Warnings[0].Text, "--symbols") {
		t.Errorf("warnings are %v", s.Warnings)
	}
	p.expectLines(t, Options{Folders: []string{archive}})
}

func TestWithoutBuildIDSizeAndTimeMustMatch(t *testing.T) {
	p := build(t, "gcc", "-Wl,--build-id=none")
	debug := p.object.Path + ".debug"
	command(t, "objcopy", "--only-keep-debug", p.object.Path, debug)
	command(t, "objcopy", "--strip-all", "--add-gnu-debuglink="+debug, p.object.Path)
	info, err := os.Stat(p.object.Path)
	if err != nil {
		t.Fatal(err)
	}
	p.object = profile.Object{Path: p.object.Path}
	p.expectAddresses(t, Options{})
	p.object.Size, p.object.Modified = info.Size(), info.ModTime().Unix()
	p.expectLines(t, Options{})
	p.object.Modified--
	p.expectAddresses(t, Options{})
}

func TestSeparateDebugFileIsFoundByBuildID(t *testing.T) {
	p, folder := build(t, "gcc"), t.TempDir()
	command(t, "mkdir", "-p", filepath.Join(folder, ".build-id", id[:2]))
	command(t, "objcopy", "--only-keep-debug", p.object.Path, filepath.Join(folder, ".build-id", id[:2], id[2:]+".debug"))
	command(t, "strip", p.object.Path)
	p.expectAddresses(t, Options{})
	p.expectLines(t, Options{Folders: []string{folder}})
}

func TestWithoutDebugInfoSitesHaveTheirFunction(t *testing.T) {
	p := build(t, "gcc", "-g0")
	for _, place := range p.resolve(Options{}).Places {
		if want := p.want[place.Address].Function; want != "inlined" && place.Source != (profile.Source{Function: want}) {
			t.Errorf("got %v, want only %s", place.Source, want)
		}
	}
	resolver := NewResolver(Options{})
	for range lookupsUnsorted {
		for address, want := range p.want {
			if got := resolver.Frames(p.object, address); want.Function != "inlined" && (len(got) != 1 || got[0].Function != want.Function) {
				t.Fatalf("got %v, want %s", got, want.Function)
			}
		}
	}
}

func TestSpentBudgetLeavesAddresses(t *testing.T) {
	p := build(t, "gcc")
	p.expectAddresses(t, Options{Budget: time.Nanosecond})
	p.expectLines(t, Options{Budget: time.Hour})
}

func TestTablesThatAreNotWorthTheEffortAreLeftHoweverMuchTimeThereIs(t *testing.T) {
	p := build(t, "gcc")
	p.expectLines(t, Options{Budget: time.Hour, Effort: time.Second})
	p.expectAddresses(t, Options{Budget: time.Hour, Effort: time.Nanosecond})
	// The symbols of so small a program count for about 2 µs, and its DWARF for ten times that.
	for _, place := range p.resolve(Options{Budget: time.Hour, Effort: 6 * time.Microsecond}).Places {
		if place.Source.Line != 0 || place.Source.Function == "" {
			t.Errorf("got %+v, want a function without a line", place.Source)
		}
	}
}

func TestOneObjectsLinesDoNotCostAnotherItsNames(t *testing.T) {
	programs := []program{build(t, "gcc"), build(t, "gcc")}
	for effort := 12 * time.Microsecond; effort < 100*time.Microsecond; effort += time.Microsecond {
		resolver := NewResolver(Options{Budget: time.Hour, Effort: effort})
		for i, p := range programs {
			for address := range p.want {
				if len(resolver.Frames(p.object, address)) == 0 {
					t.Fatalf("with an effort of %v, %#x of object %d has no name", effort, address, i)
				}
			}
		}
	}
}

func TestDamagedBinaryOrPipeGivesAddresses(t *testing.T) {
	p := build(t, "gcc")
	if err := os.Truncate(p.object.Path, 2000); err != nil {
		t.Fatal(err)
	}
	p.expectAddresses(t, Options{})
	p.object.Path = filepath.Join(t.TempDir(), "app")
	if err := syscall.Mkfifo(p.object.Path, 0o600); err != nil {
		t.Fatal(err)
	}
	p.expectAddresses(t, Options{})
}

// The expected names are c++filt's, less the parameters.
func TestSymbolsReadAsInTheSource(t *testing.T) {
	for symbol, want := range map[string]string{
		"_ZN9LAMMPS_NS9CommBrick12forward_commEi": "LAMMPS_NS::CommBrick::forward_comm",
		"_Z5solveIdEvPT_.constprop.0.isra.0":      "solve<double>",
		"_ZN4Grid4stepEv._omp_fn.2":               "Grid::step._omp_fn.2",
		"__halo_MOD_exchange":                     "halo::exchange",
		"main.cold":                               "main",
		"write@@GLIBC_2.2.5":                      "write",
		".omp_outlined.":                          ".omp_outlined.",
		"_Z":                                      "_Z",
	} {
		if got := Readable(symbol); got != want {
			t.Errorf("Readable(%q) = %q, want %q", symbol, got, want)
		}
	}
}

func TestWithLittleMemoryASiteHasItsFunctionOrNothing(t *testing.T) {
	p := build(t, "gcc")
	p.expectLines(t, Options{Budget: time.Minute, Memory: 1 << 20})
	// The symbols of so small a program take about 3 kB, and its DWARF several times that.
	for memory, named := range map[int]bool{100: false, 5000: true} {
		for _, place := range p.resolve(Options{Budget: time.Minute, Memory: memory}).Places {
			if place.Source.Line != 0 || (place.Source.Function != "") != named {
				t.Errorf("with %d bytes: got %+v", memory, place.Source)
			}
		}
	}
}
