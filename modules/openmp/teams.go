package openmp

import (
	"cmp"
	"slices"

	"goipm/modules"
	"goipm/record/event"
	"goipm/record/ompstate"
	"goipm/report/profile"
)

// kind is what makes runs of a region alike, so that each of their threads was there for all of their wall time.
type kind struct {
	ompstate.Setting
	size uint32
}

func (k kind) nested() bool { return k.Outer != 0 }

// team is the total of the runs of one kind.
type team struct {
	kind
	caller                             uint64
	crowd                              int
	entries                            int64
	wall, foreignWall, serial, mainMPI profile.Seconds
	threads                            []profile.ThreadTimes
	away                               []profile.Seconds // each thread's time in nested regions
}

// teamsOf sums the cells, and leaves out the kinds that did not run.
func teamsOf(c *modules.Collection, cells []ompstate.Cell) []*team {
	var teams []*team
	index := map[kind]*team{}
	for i := range cells {
		key := kind{cells[i].Setting, cells[i].Size}
		if index[key] == nil {
			index[key] = &team{kind: key}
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

func (t *team) add(c *modules.Collection, cell *ompstate.Cell) {
	for len(t.threads) < int(min(t.size, event.MaxThreads)) {
		t.threads, t.away = append(t.threads, profile.ThreadTimes{}), append(t.away, 0)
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
	t.away[cell.Number] += c.Seconds(cell.Ticks[ompstate.Nested])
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
	if isMain {
		t.serial += c.Seconds(cell.Serial)
	} else if !t.nested() {
		t.foreignWall += c.Seconds(cell.Wall)
	}
}

func count(n uint64) int64 { return int64(min(n, 1<<48)) }

// chargeLastBarriers gives each worker's implicit barriers the wall time that nothing else explains.
func (t *team) chargeLastBarriers() {
	for number := 1; number < len(t.threads); number++ {
		thread := &t.threads[number]
		thread.ImplicitBarrier = 0
		thread.ImplicitBarrier = max(t.wall-thread.Useful-thread.MPI-thread.Idle()-t.away[number], 0)
	}
}

// foreign reports whether other threads than the main one started the team, for the most part.
func (t *team) foreign() bool { return t.foreignWall > t.wall/2 }

func mostThreads(teams []*team) int {
	most := 1
	for _, t := range teams {
		most = max(most, len(t.threads), t.crowd)
	}
	return most
}

// regionsOf makes one record of the teams that differ only in size, depth or named region.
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
