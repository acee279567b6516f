package sampler

import (
	"maps"
	"testing"

	"goipm/modules"
	"goipm/record/event"
	"goipm/record/mpicall"
	"goipm/record/statefile"
	"goipm/report/profile"
)

func TestASampleGetsTheCallThatItsStretchWaitsIn(t *testing.T) {
	const ms = 1_000_000
	call := func(name string, flow uint8, start, end uint64) event.Event {
		id, _ := mpicall.Find(name)
		return event.Event{Call: uint16(id), Flow: flow, Start: start * ms, End: end * ms}
	}
	events := []event.Event{
		call("MPI_Irecv", 0, 10, 10), call("MPI_Isend", event.Sends, 20, 20), call("MPI_Test", event.FindsNothing, 30, 31),
		call("MPI_Waitall", event.AwaitsReceive, 40, 80), call("MPI_Allreduce", 0, 100, 100),
	}
	type tag struct {
		call       string
		waited     int
		beforeSend bool
	}
	want := map[int]tag{5: {"MPI_Waitall", 3, true}, 15: {"MPI_Waitall", 3, true}, 35: {"MPI_Waitall", 3, false}, 90: {"MPI_Allreduce", 0, false}, 110: {}}
	// The ring may be emptied after any event.
	for _, every := range []int{1, 2, len(events)} {
		state := statefile.InMemory()
		state.Note(settingsNote, settings{Rate: 100})
		s, ticks := newStretches(newTable(state, false)), []uint64{5, 15, 35, 90, 110}
		for seen := 0; seen < len(events)+every; seen += every {
			for ; len(ticks) > 0 && (seen >= len(events) || ticks[0]*ms < events[seen].Start); ticks = ticks[1:] {
				s.hold(label{}, ticks[:1], ticks[0]*ms, 10*ms)
			}
			s.advance(events[:min(seen, len(events))], 1)
		}
		rank := &profile.Rank{}
		New().Collect(&modules.Collection{State: state, Rank: rank, Site: func(address uint64) int { return int(address) }})
		got := map[int]tag{}
		for _, stack := range rank.Samples.Stacks {
			if got[stack.Sites[0]] = (tag{}); stack.Stretch != 0 {
				stretch := rank.Samples.Stretch(&stack)
				got[stack.Sites[0]] = tag{stretch.Call, stretch.Waited, stack.BeforeSend}
			}
		}
		first := rank.Samples.Stretches[0]
		if !maps.Equal(got, want) || len(rank.Samples.Stacks) != len(want) || first.Count != 1 || first.Waiting != 0.041 || first.Computing != 0.039 {
			t.Errorf("emptied every %d events: got %+v in %+v", every, got, rank.Samples)
		}
	}
}
