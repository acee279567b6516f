package posixio

import (
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goipm/modules"
	"goipm/record/event"
	"goipm/record/iostate"
	"goipm/record/statefile"
	"goipm/report/profile"
)

// collection has a clock of one tick a second, and returns the module's section too.
func collection(t *testing.T) (*modules.Collection, []byte) {
	t.Helper()
	state := statefile.InMemory()
	state.Header.Latest = event.Instant{Ticks: 1, Nanos: 1e9}
	return &modules.Collection{State: state, Rank: &profile.Rank{}}, state.Add(event.SectionIO, 0, statefile.SizeOf[iostate.State]())
}

func TestSharedPendingAndOverflowingCallsAllCount(t *testing.T) {
	c, section := collection(t)
	state := statefile.As[iostate.State](section)
	const (
		write    = 1 | iostate.Writes<<iostate.KeyUse
		onMain   = 1 << iostate.KeyMain
		upTo8    = 4 << iostate.KeySize
		file     = 2*iostate.Files + 5
		previous = iostate.Files + 5 // had the same place in the table
	)
	tally := func(n uint64) iostate.Tally { return iostate.Tally{Count: n, Bytes: 8 * n, Ticks: 2 * n} }
	copy(state.Names[1][:], "write")
	state.Files[5].Id, state.Distinct = file, 2
	copy(state.Files[5].Path[:], "/data")
	state.Entries[9] = iostate.Entry{Key: write | onMain | upTo8, Tally: tally(1)}
	state.Overflow[write|onMain] = tally(10)
	state.Files[5].Uses[iostate.Writes] = tally(11)
	state.Lanes[3].Pending[0] = iostate.Entry{Key: write | upTo8, File: file, Tally: tally(100)}
	state.Lanes[4].Pending[7] = iostate.Entry{Key: write | upTo8, File: previous, Tally: tally(1000)}
	c.Rank.FileIO = 5 // MPI-IO

	New().Collect(c)
	want := &profile.Rank{FileIO: 5 + 22, Warnings: []string{overflowWarning}, IO: &profile.IO{
		Calls:    []profile.IOCall{{Name: "write", Count: 1111, Bytes: 8888, Time: 2222}},
		Sizes:    []profile.IOSize{{IOCall: profile.IOCall{Name: "write", Count: 1101, Bytes: 8808, Time: 2202}, Limit: 8}},
		Files:    []profile.IOFile{{Path: "/data", FileUse: profile.FileUse{Writes: 111, BytesWritten: 888, WriteTime: 222}}},
		Others:   profile.FileUse{Writes: 1000, BytesWritten: 8000, WriteTime: 2000},
		Distinct: 2,
	}}
	if diff := cmp.Diff(want, c.Rank); diff != "" {
		t.Error(diff)
	}
}

func TestNoFileCallsLeaveNoRecord(t *testing.T) {
	c, _ := collection(t)
	if New().Collect(c); c.Rank.IO != nil {
		t.Errorf("got %+v", c.Rank.IO)
	}
}

func TestADamagedSectionGivesABoundedRecord(t *testing.T) {
	c, section := collection(t)
	if _, err := rand.NewChaCha8([32]byte{}).Read(section); err != nil {
		t.Fatal(err)
	}
	New().Collect(c)
	if io := c.Rank.IO; len(io.Calls) > 128 || len(io.Files) > namedFiles || len(io.Regions) > 0 {
		t.Errorf("got %d calls, %d files and %d regions", len(io.Calls), len(io.Files), len(io.Regions))
	}
}
