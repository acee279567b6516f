package mpi

import (
	"slices"
	"testing"

	"goipm/record/event"
	"goipm/record/statefile"
	"goipm/report/profile"
)

// onRows puts every buffered event on a communicator named "rows".
func (p *process) onRows() {
	labels := statefile.As[event.Labels](p.state.Add(event.SectionLabels, 0, statefile.SizeOf[event.Labels]()))
	labels.List[2].Size = 4
	copy(labels.List[2].Name[:], "rows")
	p.openDirectory()
	for i := range p.thread.Buffered() {
		p.thread.Events[i].Comm = 2
	}
}

func TestAKillInADrainCountsEachCallOnceForItsCommunicator(t *testing.T) {
	p := newProcess(t)
	p.add("MPI_Isend", event.Call, event.Sends, 1, 100)
	p.add("MPI_Isend", event.Call, event.Sends, 1, 7)
	p.add("MPI_Isend", event.Cancels, event.Sends, 1, 7)
	p.onRows()
	for i, step := range []func(){
		func() {},
		func() { p.thread.Drains++ },
		func() { p.Batch(p.thread, p.thread.Buffered()) },
		func() { p.thread.Used, p.thread.Progress = 0, 0 },
		func() { p.thread.Drains++ },
	} {
		step()
		got := p.collect().Communicators.List
		if len(got) != 1 || !slices.Equal(got, []profile.Communicator{{Name: "rows", Size: 4, Count: 2, Time: got[0].Time, Bytes: 100}}) {
			t.Errorf("after step %d there is %+v", i, got)
		}
	}
}
