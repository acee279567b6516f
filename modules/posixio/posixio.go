// Package posixio reports the application's POSIX and stdio calls on files.
// The interposers in cshim/io count them without ever entering Go, so all that
// is left here is to read their section of the state.
package posixio

import (
	"cmp"
	"maps"
	"slices"

	"goipm/modules"
	"goipm/record/event"
	"goipm/record/iostate"
	"goipm/record/statefile"
	"goipm/report/profile"
)

// namedFiles bounds the files of one rank, since each is a line of the log.
const namedFiles = 32

const (
	lateWarning = "file I/O before the first parallel or named region was not measured, since nothing showed " +
		"at the program's start that it would be profiled; goipm run measures it all"
	overflowWarning = "there were too many kinds of file call; some count by function and file, but not by size or region"
)

// Module is the posixio module.
type Module struct{}

// New returns the module.
func New() modules.Module { return &Module{} }

// Collect adds the module's part to the rank.
func (m *Module) Collect(c *modules.Collection) {
	for _, section := range c.State.Find(event.SectionIO) {
		if state := statefile.As[iostate.State](section.Data); state != nil {
			collect(c, state)
			return
		}
	}
}

func collect(c *modules.Collection, state *iostate.State) {
	if state.Late != 0 {
		c.Warn(lateWarning)
	}
	var pending []iostate.Entry
	for lane := range state.Lanes {
		for _, entry := range &state.Lanes[lane].Pending {
			if entry.Key != 0 {
				pending = append(pending, entry)
			}
		}
	}

	sums := callSums{state: state, allAreMain: c.State.Main() != c.State.Header.Main}
	for _, entries := range [][]iostate.Entry{state.Entries[:], pending} {
		for _, entry := range entries {
			sums.add(iostate.Key(entry.Key), entry.Tally, true)
		}
	}
	for key, tally := range &state.Overflow {
		sums.add(iostate.Key(key), tally, false)
	}
	if len(sums.calls) == 0 {
		return
	}
	if sums.overflowed {
		c.Warn(overflowWarning)
	}
	c.Rank.FileIO += c.Seconds(sums.mainTicks)
	if sums.allAreMain {
		c.Rank.FileIO = min(c.Rank.FileIO, max(c.Rank.Wall-c.Rank.MPI, 0))
	}
	c.Rank.IO = sums.record(c)
	addFiles(c, state, pending)
}

// part is one function, and a size limit or a region where it says so.
type part struct {
	call  string
	which int64
}

type callSums struct {
	state                 *iostate.State
	calls, sizes, regions map[part]*iostate.Tally
	mainTicks             uint64
	allAreMain            bool // the keys tell only the thread that started MPI from the others
	overflowed            bool
}

func (s *callSums) add(key iostate.Key, tally iostate.Tally, whole bool) {
	if tally.Count == 0 {
		return
	}
	name := s.state.Name(key)
	profile.At(&s.calls, part{call: name}).Add(tally)
	if key.Main() || s.allAreMain {
		s.mainTicks += tally.Ticks
	}
	if !whole {
		s.overflowed = true
		return
	}
	profile.At(&s.regions, part{name, int64(key.Region())}).Add(tally)
	if key.Use() != iostate.Manages {
		profile.At(&s.sizes, part{name, key.SizeLimit()}).Add(tally)
	}
}

func (s *callSums) record(c *modules.Collection) *profile.IO {
	each := func(sums map[part]*iostate.Tally, visit func(profile.IOCall, int64)) {
		for _, p := range slices.SortedFunc(maps.Keys(sums), func(a, b part) int {
			return cmp.Or(cmp.Compare(a.call, b.call), cmp.Compare(a.which, b.which))
		}) {
			count, bytes, time := figures(c, *sums[p])
			visit(profile.IOCall{Name: p.call, Count: count, Bytes: bytes, Time: time}, p.which)
		}
	}
	io := &profile.IO{}
	each(s.calls, func(call profile.IOCall, _ int64) { io.Calls = append(io.Calls, call) })
	each(s.sizes, func(call profile.IOCall, limit int64) {
		io.Sizes = append(io.Sizes, profile.IOSize{IOCall: call, Limit: limit})
	})
	each(s.regions, func(call profile.IOCall, region int64) {
		if regions := len(c.Rank.Regions); regions > 1 && int(region) < regions {
			io.Regions = append(io.Regions, profile.IORegion{IOCall: call, Region: int(region)})
		}
	})
	return io
}

func figures(c *modules.Collection, t iostate.Tally) (count, bytes int64, time profile.Seconds) {
	return max(int64(t.Count), 0), max(int64(t.Bytes), 0), c.Seconds(t.Ticks)
}
