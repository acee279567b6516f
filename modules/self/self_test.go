package self

import (
	"testing"

	"goipm/hashtable"
	"goipm/modules"
	"goipm/record/event"
	"goipm/record/statefile"
	"goipm/report/profile"
)

func TestCostIsSummedOverThreadsAndFillIsTheFullestTables(t *testing.T) {
	state := statefile.InMemory()
	*state.Header = event.Header{Latest: event.Instant{Ticks: 1, Nanos: 1e9}, Setup: 3, Dropped: 7}
	for slot, signatures := range []int{1500, 10} {
		thread := statefile.As[event.Thread](state.Add(event.SectionThread, slot, statefile.SizeOf[event.Thread]()))
		thread.Slot, thread.Self = uint32(slot), 2
		table := hashtable.New(func() *hashtable.Chunk {
			return statefile.As[hashtable.Chunk](state.Add(event.SectionTable, slot, statefile.SizeOf[hashtable.Chunk]()))
		})
		for i := range signatures {
			table.At(table.Find(hashtable.Key{Context: 1, Resource: uint64(i)})).Count++
		}
	}
	bytes := statefile.SizeOf[event.Header]() + 2*statefile.SizeOf[event.Thread]() + 3*statefile.SizeOf[hashtable.Chunk]()
	state.Note(noteKind, note{ClockSeconds: 0.5, RuntimeBytes: 99, Opening: 1})
	bytes += len(state.Find(event.SectionNotes)[0].Data)
	rank := &profile.Rank{
		Regions: []profile.Region{{Calls: []profile.Call{{Name: "MPI_Send", Count: 100}}}},
		IO:      &profile.IO{Calls: []profile.IOCall{{Name: "write", Count: 10, Time: 50}, {Name: "putc", Count: 1000}}},
	}

	New().Collect(&modules.Collection{State: state, Rank: rank})
	want := profile.Self{
		Setup: 3, Core: 3, Beside: 2, Wrappers: 110, State: int64(bytes), Runtime: 99,
		Entries: 1510, Fullest: 1500, Capacity: int64(hashtable.Capacity), Dropped: 7,
	}
	if *rank.Self != want {
		t.Errorf("got %+v, want %+v", *rank.Self, want)
	}
}
