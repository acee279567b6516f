package openmp

import (
	"cmp"
	"slices"

	"goipm/modules"
	"goipm/record/event"
	"goipm/record/ompstate"
	"goipm/report/profile"
)

// team is the total of a region's runs in one setting.
type team struct {
	ompstate.Setting
	caller                uint64
	crowd                 int
	entries               int64
	wall, serial, mainMPI profile.Seconds
	threads               []profile.ThreadTimes
	present               []profile.Seconds // each thread's time in the team, and not in a nested one
}

func (t *team) nested() bool  { return t.Outer != 0 }
func (t *team) foreign() bool { return t.Foreign != 0 }

// teamsOf sums the cells, and leaves out those in which nothing happened.
func teamsOf(c *modules.Collection, cells []ompstate.Cell) []*team {
	var teams []*team
	index := map[ompstate.Setting]*team{}
	for i := range cells {
		if cell := &cells[i]; cell.Entries == 0 && cell.Wall == 0 && !busy(cell) {
			continue
		}
		key := cells[i].Setting
		if index[key] == nil {
			index[key] = &team{Setting: key}
			teams = append(teams, index[key])
		}
		index[key].add(c, &cells[i])
	}
	teams = slices.DeleteFunc(teams, func(t *team) bool { return t.entries == 0 && t.wall == 0 })
	for _, t := range teams {
		t.chargeLastBarriers()
	}
	return teams
}

// busy overlooks the implicit barrier, where a worker stays long after its region has ended.
func busy(cell *ompstate.Cell) bool {
	ticks := cell.Ticks
	ticks[ompstate.ImplicitBarrier] = 0
	return ticks != [len(ticks)]uint64{}
}

func (t *team) add(c *modules.Collection, cell *ompstate.Cell) {
	size := int(min(cell.Size, event.MaxThreads))
	for len(t.threads) < size {
		t.threads, t.present = append(t.threads, profile.ThreadTimes{}), append(t.present, 0)
	}
	mpi := min(cell.Mpi, cell.Ticks[ompstate.Useful])
	t.threads[cell.Number].Add(profile.ThreadTimes{
		Entries: count(cell.Entries), Useful: c.Seconds(cell.Ticks[ompstate.Useful] - mpi), MPI: c.Seconds(mpi),
		ImplicitBarrier: c.Seconds(cell.Ticks[ompstate.ImplicitBarrier]),
		ExplicitBarrier: c.Seconds(cell.Ticks[ompstate.ExplicitBarrier]),
		Critical:        c.Seconds(cell.Ticks[ompstate.Critical]),
		Lock:            c.Seconds(cell.Ticks[ompstate.Lock]),
		Taskwait:        c.Seconds(cell.Ticks[ompstate.Taskwait]),
	})
	t.present[cell.Number] -= c.Seconds(cell.Ticks[ompstate.Nested])
	isMain := cell.Slot == c.State.Header.Main
	if isMain {
		t.mainMPI += c.Seconds(mpi)
	}
	if cell.Number != 0 {
		return
	}
	t.caller = cmp.Or(t.caller, cell.Caller)
	t.crowd = max(t.crowd, int(min(cell.Crowd, event.MaxThreads)))
	t.entries += count(cell.Entries)
	t.wall += c.Seconds(cell.Wall)
	for number := range size {
		t.present[number] += c.Seconds(cell.Wall)
	}
	if isMain {
		t.serial += c.Seconds(cell.Serial)
	}
}

func count(n uint64) int64 { return int64(min(n, 1<<48)) }

// chargeLastBarriers gives each worker's implicit barriers the wall time that nothing else explains.
func (t *team) chargeLastBarriers() {
	for number := 1; number < len(t.threads); number++ {
		thread := &t.threads[number]
		thread.ImplicitBarrier = 0
		thread.ImplicitBarrier = max(t.present[number]-thread.Useful-thread.MPI-thread.Idle(), 0)
	}
}

func mostThreads(teams []*team) int {
	most := 1
	for _, t := range teams {
		most = max(most, len(t.threads), t.crowd)
	}
	return most
}

// regionsOf makes one record of the teams that differ only in depth or named region.
func regionsOf(c *modules.Collection, teams []*team, early bool) []profile.Parallel {
	type key struct {
		site, within    uint64
		nested, foreign bool
	}
	site := func(address uint64) int {
		if address < event.NamedSites {
			return 0
		}
		return c.Site(address)
	}
	var regions []profile.Parallel
	index := map[key]int{}
	for _, t := range teams {
		k := key{t.Site, t.Within, t.nested(), t.foreign()}
		if _, known := index[k]; !known {
			index[k] = len(regions)
			regions = append(regions, profile.Parallel{
				Site: site(t.Site), Caller: site(less(t.caller, 1)), Within: site(t.Within),
				Nested: k.nested, Foreign: k.foreign, Early: early,
			})
		}
		region := &regions[index[k]]
		region.Entries += t.entries
		region.Wall += t.wall
		region.MainMPI += t.mainMPI
		if !early {
			region.Serial += t.serial
		}
		for number, thread := range t.threads {
			if number == len(region.Threads) {
				region.Threads = append(region.Threads, profile.ThreadTimes{})
			}
			region.Threads[number].Add(thread)
		}
	}
	return regions
}

func namedOf(c *modules.Collection, teams []*team) []profile.NamedOpenMP {
	named := make([]profile.NamedOpenMP, max(len(c.Rank.Regions), 1))
	for _, t := range teams {
		id := int(t.Region)
		if id >= len(named) {
			id = 0
		}
		sum := profile.SumThreads(t.threads)
		named[id].Region = id
		named[id].Idle += sum.Idle()
		if !t.nested() && !t.foreign() {
			named[id].Wall += t.wall
		}
	}
	return slices.DeleteFunc(named, func(n profile.NamedOpenMP) bool { return n.Wall == 0 && n.Idle == 0 })
}
