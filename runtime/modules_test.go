package runtime

import (
	"slices"
	"strings"
	"testing"

	"goipm/internal/moduletable"
	"goipm/modules"
	"goipm/record/event"
	"goipm/record/statefile"
	"goipm/report/profile"
)

type quietHost struct {
	statefile.Store
	ticks uint64
}

func (*quietHost) Getenv(string) string { return "" }
func (*quietHost) Hostname() string     { return "host" }
func (*quietHost) Objects() []Object    { return nil }
func (*quietHost) Print(int, string)    {}
func (h *quietHost) Ticks() uint64      { h.ticks++; return h.ticks }

// witness notes what is asked of it, and panics at one step.
type witness struct {
	failsAt string
	steps   []string
	process *modules.Process
}

func (w *witness) step(name string) {
	if w.steps = append(w.steps, name); name == w.failsAt {
		panic("broken at " + name)
	}
}

func (w *witness) Start(p *modules.Process)           { w.process = p; w.step("start") }
func (w *witness) Attach(*event.Thread)               { w.step("attach") }
func (w *witness) Open(*event.Thread)                 { w.step("open") }
func (w *witness) Batch(*event.Thread, []event.Event) { w.step("batch") }
func (w *witness) Signal(*event.Thread, int64) int64  { w.step("signal"); return 0 }
func (w *witness) Region(*event.Thread, int, int)     { w.step("region") }
func (w *witness) Close(*event.Thread)                { w.step("close") }
func (w *witness) Stop()                              { w.step("stop") }
func (w *witness) Collect(*modules.Collection)        { w.step("collect") }

func TestAModuleThatPanicsIsSwitchedOffAlone(t *testing.T) {
	life := []string{"start", "attach", "open", "batch", "signal", "region", "close", "collect"}
	for i, step := range life {
		t.Run(step, func(t *testing.T) {
			broken, sound := &witness{failsAt: step}, &witness{}
			state := statefile.InMemory()
			state.Header.Flags = event.FlagMPI
			r, err := startWith([]moduletable.Row{
				{Name: profile.ModuleMPI, Bit: event.ModuleMPI, New: func() modules.Module { return broken }},
				{Name: profile.ModuleSelf, Bit: event.ModuleSelf, New: func() modules.Module { return sound }},
			}, &quietHost{Store: state.Store}, modules.Start{})
			if err != nil {
				t.Fatal(err)
			}
			thread := statefile.As[event.Thread](state.Add(event.SectionThread, 0, statefile.SizeOf[event.Thread]()))
			r.Attach(thread)
			r.Open(thread, true, "")
			thread.Used = 1
			r.Drain(thread)
			r.Signal(thread, profile.ModuleMPI, 0)
			r.Signal(thread, profile.ModuleSelf, 0)
			r.Region(thread, true, "solve")
			r.Close(thread)
			rank := collect(r.state, r.modules)

			want := append(slices.Clone(life[:i+1]), "stop")
			if step == "collect" {
				want = life
			}
			if !slices.Equal(broken.steps, want) || !slices.Equal(sound.steps, life) {
				t.Errorf("the broken module saw %q, want %q; the other saw %q", broken.steps, want, sound.steps)
			}
			ranks := map[string]*profile.Rank{"in the job": rank}
			if step != "collect" {
				ranks["recovered"] = Collect(r.state)
			}
			for name, rank := range ranks {
				if !slices.Equal(rank.Failed, []string{profile.ModuleMPI}) || !rank.MPIOff || !strings.Contains(strings.Join(rank.Warnings, ""), "broken at "+step) {
					t.Errorf("%s: failed %q, MPIOff %t, warnings %q", name, rank.Failed, rank.MPIOff, rank.Warnings)
				}
			}
		})
	}
}

func TestEachModuleHasItsOwnNameAndBit(t *testing.T) {
	var bits uint32
	for _, row := range moduletable.Rows() {
		if found, _ := moduletable.Find(row.Name); bits&row.Bit != 0 || found.Bit != row.Bit {
			t.Errorf("%s shares its name or bit", row.Name)
		}
		bits |= row.Bit
	}
}
