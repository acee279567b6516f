package runtime

import (
	"testing"

	"goipm/modules"
	"goipm/record/event"
	"goipm/record/statefile"
)

// What Go allocates would count as the region's page faults.
func TestAMeasuredBorderAllocatesNothing(t *testing.T) {
	state := statefile.InMemory()
	r, err := startWith(nil, &quietHost{Store: state.Store}, modules.Start{})
	if err != nil {
		t.Fatal(err)
	}
	thread := statefile.As[event.Thread](state.Add(event.SectionThread, 0, statefile.SizeOf[event.Thread]()))
	r.Attach(thread)
	if allocations := testing.AllocsPerRun(100, func() {
		r.Region(thread, true, "solve")
		r.Pcontrol(thread, -1, "solve")
	}); allocations != 0 {
		t.Errorf("got %v allocations", allocations)
	}
}
