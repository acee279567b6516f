package perfevent

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"
)

func skylake() CPU { return CPU{Intel, 6, 0x55} }

func names(events []Event) string {
	var list []string
	for _, event := range events {
		list = append(list, event.Name)
	}
	return strings.Join(list, " ")
}

func TestListsAreRead(t *testing.T) {
	const byDefault = "instructions cycles task-clock page-faults context-switches cpu-migrations"
	for list, want := range map[string]string{
		"":                             byDefault,
		" , ":                          byDefault,
		"NONE":                         "",
		"PAPI_TOT_INS, papi_tot_cyc":   "instructions cycles",
		"faults,Page-Faults,cs":        "page-faults context-switches",
		"Branch,r01C2":                 "instructions cycles task-clock branches branch-misses r01c2",
		"flops":                        "instructions cycles task-clock flops",
		"faults:k,faults:U,faults:uk":  "page-faults:k page-faults:u page-faults",
		"faults:u,faults:u,r1:k":       "page-faults r1:k",
		"task-clock:u,task-clock,cs:k": "task-clock context-switches",
		"default:k":                    "instructions:k cycles:k task-clock page-faults:k context-switches cpu-migrations:k",
		"default:u":                    byDefault,
		"l1-dcache-load-misses,cycles": "L1-dcache-load-misses cycles",
	} {
		choice := Choose(list, Catalogue(skylake()), nil)
		if got := names(choice.Events); got != want || choice.Complaints != nil {
			t.Errorf("%q: got %q with %q, want %q", list, got, choice.Complaints, want)
		}
	}
}

// The codes are those that perf stat -vv prints.
func TestNamesHavePerfsCodes(t *testing.T) {
	for name, want := range map[string]Code{
		"instructions":          {Type: 0, Config: 1},
		"cycles:u":              {Type: 0, Config: 0, UserOnly: true},
		"cycles:k":              {Type: 0, Config: 0, KernelOnly: true},
		"cycles:u:k":            {Type: 0, Config: 0},
		"branch-misses":         {Type: 0, Config: 5},
		"major-faults":          {Type: 1, Config: 6},
		"L1-dcache-load-misses": {Type: 3, Config: 0x10000},
		"LLC-stores":            {Type: 3, Config: 0x102},
		"dTLB-load-misses":      {Type: 3, Config: 0x10003},
		"r20c7":                 {Type: 4, Config: 0x20c7},
	} {
		if diff := cmp.Diff([]Term{{want, 1}}, Choose(name, Catalogue(CPU{}), nil).Events[0].Terms); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestEverySetAndAliasNamesAnEvent(t *testing.T) {
	wanted := slices.Collect(maps.Keys(aliases()))
	for _, set := range Sets(Catalogue(CPU{})) {
		wanted = append(wanted, set.Events...)
	}
	for _, name := range wanted {
		if !slices.ContainsFunc(Catalogue(CPU{}), func(event Event) bool { return event.Name == name }) {
			t.Errorf("there is no event %q", name)
		}
	}
}

func TestAnUnknownNameGetsTheNearestAndTheRestStay(t *testing.T) {
	for typed, want := range map[string]string{"instrucions": "instructions", "PAPI_TOT_IN": "PAPI_TOT_INS", "cashe": "cache"} {
		choice := Choose("page-faults,"+typed, Catalogue(CPU{}), nil)
		if names(choice.Events) != "page-faults" || len(choice.Complaints) != 1 ||
			!strings.Contains(choice.Complaints[0], typed) || !strings.Contains(choice.Complaints[0], "is "+want+",") {
			t.Errorf("%s: got %q with %q", typed, names(choice.Events), choice.Complaints)
		}
	}
	if choice := Choose("\x1b[2J", Catalogue(CPU{}), nil); len(choice.Events) != 6 || strings.Contains(choice.Complaints[0], "\x1b") {
		t.Errorf("got %q with %q, want the default set and a quoted name", names(choice.Events), choice.Complaints)
	}
}

func TestOnlyUnknownNamesGoToLibpfm(t *testing.T) {
	var asked []string
	choice := Choose("cycles,UOPS:ANY", Catalogue(CPU{}), func(name string) (Code, error) {
		asked = append(asked, name)
		return Code{Type: 4, Config: 0x10e}, nil
	})
	if !slices.Equal(asked, []string{"UOPS:ANY"}) || choice.Events[1].Terms[0].Config != 0x10e {
		t.Errorf("asked for %q and got %+v", asked, choice.Events)
	}
}

// One instruction of each of FP_ARITH_INST_RETIRED's eight kinds works on 1, 1, 2, 4, 4, 8, 8 and 16 numbers.
func TestIntelsFlopsWeighEachWidthOnce(t *testing.T) {
	lanes := []uint64{1, 1, 2, 4, 4, 8, 8, 16}
	for cpu, kinds := range map[CPU]int{skylake(): 8, {Intel, 6, 0x4f}: 6} {
		for i, event := range flopEvents(cpu) {
			for kind, want := range lanes[:kinds] {
				if i > 0 && kind%2 != i-1 {
					want = 0
				}
				var got uint64
				for _, term := range event.Terms {
					got += term.Weight * (term.Config >> (8 + kind) & 1)
				}
				if got != want {
					t.Errorf("%s on %v: kind %d weighs %d, want %d", event.Name, cpu, kind, got, want)
				}
			}
		}
	}
	if haswell := flopEvents(CPU{Intel, 6, 0x3f}); haswell[0].Absent == "" {
		t.Error("Haswell has no such counter, and yet no reason is given")
	}
}

func TestProcessorsAreIdentified(t *testing.T) {
	for _, c := range []struct {
		got, want CPU
		width     int
	}{
		{x86CPU("cpu:type:x86,ven0002fam0019mod0001:feature:,0000"), CPU{AMD, 0x19, 1}, 6},
		{x86CPU("cpu:type:x86,ven0000fam0006mod0055:feature:,0000"), skylake(), 4},
		{x86CPU("cpu:type:ppc"), CPU{}, 0},
		{armCPU(0x413fd0c1), CPU{Arm, 0, 0xd0c}, 4},
	} {
		if c.got != c.want || c.got.Width() != c.width {
			t.Errorf("got %v of width %d, want %v of width %d", c.got, c.got.Width(), c.want, c.width)
		}
	}
}

func TestAnOrdinaryUserCountsUserModeAndNoMigrations(t *testing.T) {
	ordinary := func(c Code) error {
		if !c.UserOnly {
			return unix.EACCES
		}
		return nil
	}
	if code, err := Permitted(Code{Type: 1, Config: unix.PERF_COUNT_SW_PAGE_FAULTS}, ordinary); err != nil || !code.UserOnly {
		t.Errorf("page faults: got %+v, %v", code, err)
	}
	if _, err := Permitted(Code{Type: 1, Config: unix.PERF_COUNT_SW_CPU_MIGRATIONS}, ordinary); !errors.Is(err, errKernelOnly) {
		t.Errorf("migrations, which would read 0: got %v", err)
	}
	if _, err := Permitted(Code{Type: 1, Config: unix.PERF_COUNT_SW_PAGE_FAULTS, KernelOnly: true}, ordinary); !errors.Is(err, errKernelOnly) {
		t.Errorf("page faults in the kernel: got %v", err)
	}
}

func TestModifiersAreHonouredOrRefused(t *testing.T) {
	toLibpfm := func(name string) (Code, error) {
		t.Errorf("%s went to libpfm4", name)
		return Code{}, nil
	}
	for _, modifiers := range []string{"h", "pp", "uP", "G", "D", "k:S"} {
		choice := Choose("cycles,faults:"+modifiers, Catalogue(CPU{}), toLibpfm)
		if names(choice.Events) != "cycles" || len(choice.Complaints) != 1 || !strings.Contains(choice.Complaints[0], "only :u and :k") {
			t.Errorf(":%s: got %q with %q", modifiers, names(choice.Events), choice.Complaints)
		}
	}
	for _, name := range []string{"cs:u", "migrations:u", "task-clock:k", "cpu-clock:k"} {
		choice := Choose(name, Catalogue(CPU{}), toLibpfm)
		if event := choice.Events[0]; len(choice.Named) != 1 {
			t.Errorf("%s: its refusal would not be said: %+v", name, choice)
		} else if event.Absent == "" {
			if _, err := Permitted(event.Terms[0].Code, func(Code) error { return nil }); err == nil {
				t.Errorf("%s would be counted", name)
			}
		}
	}
	for _, code := range []Code{{Config: 1}, {Config: 1, UserOnly: true}, {Config: 1, KernelOnly: true}} {
		attr := code.Attr()
		if got, err := CodeOf(&attr); got != code || err != nil {
			t.Errorf("got %+v and %v, want %+v", got, err, code)
		}
	}
	for _, bits := range []uint64{unix.PerfBitExcludeUser | unix.PerfBitExcludeKernel, unix.PerfBitExcludeHost} {
		if code, err := CodeOf(&unix.PerfEventAttr{Bits: bits}); err == nil {
			t.Errorf("the bits %#x were dropped: %+v", bits, code)
		}
	}
}

func TestAFailureNamesItsRemedy(t *testing.T) {
	for want, got := range map[string]error{
		"perf_event_paranoid is 3, and 2 or lower": explain(unix.EACCES, 3, true),
		"seccomp":              explain(unix.EPERM, 2, true),
		"no hardware counters": explain(unix.ENOENT, 2, false),
		"no such event":        explain(unix.ENOENT, 2, true),
		"ulimit -n":            explain(unix.EMFILE, 2, true),
	} {
		if !strings.Contains(got.Error(), want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}
