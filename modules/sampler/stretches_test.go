package sampler

import (
	"maps"
	"testing"

	"goipm/internal/record/batch"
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

func TestABatchThatEndsNoStretchIsReadFromItsSums(t *testing.T) {
	send, _ := mpicall.Find("MPI_Isend")
	receive, _ := mpicall.Find("MPI_Irecv")
	wait, _ := mpicall.Find("MPI_Waitall")
	events := []event.Event{
		{Call: uint16(send), Flow: event.Sends, Start: 10, End: 11}, {Call: uint16(send), Flow: event.Sends, Start: 20, End: 22},
		{Call: uint16(receive), Flow: event.Posts, Start: 30, End: 34}, {Call: uint16(wait), Flow: event.AwaitsReceive, Start: 40, End: 48},
	}
	for length, want := range map[int][3]uint64{3: {0, 7, 20}, 4: {48, 0, 0}} {
		s := newStretches(newTable(statefile.InMemory(), false))
		s.sums = batch.NewSums()
		for _, e := range events[:length] {
			sum, _ := s.sums.Find(&e)
			sum.Add(1, e.End-e.Start, 0)
		}
		s.advance(events[:length], 1)
		if got := [3]uint64{s.start, s.waiting, s.sends}; got != want {
			t.Errorf("after %d events the open stretch has the start, waiting and last send %v, want %v", length, got, want)
		}
	}
}

func TestALongStretchAmongManyBriefOnesIsCounted(t *testing.T) {
	const calls, pauseAt = 2000, 1234
	allreduce, _ := mpicall.Find("MPI_Allreduce")
	var events []event.Event
	for i, now := 0, uint64(0); i < calls; i, now = i+1, now+50 {
		if i == pauseAt {
			now += shortestStretch
		}
		events = append(events, event.Event{Call: uint16(allreduce), Site: uint64(i), Start: now + 10, End: now + 30})
	}
	s := newStretches(newTable(statefile.InMemory(), false))
	s.advance(events, 1)
	if len(s.records) != 1 || *s.records[0] != (stretchRecord{s.records[0].stretchKey, 1, shortestStretch + 30, 20}) || s.records[0].Site != pauseAt {
		t.Errorf("got %d kinds of stretch, want one that ends at call %d", len(s.records), pauseAt)
	}
}
