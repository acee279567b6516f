package mpi

import (
	"goipm/hashtable"
	"goipm/modules"
	"goipm/record/event"
	"goipm/record/mpicall"
	"goipm/report/profile"
)

// A log has room for so many entries, and at least for so many of each rank.
const (
	jobEntries  = 1 << 24
	rankEntries = 1 << 12
)

// Collect implements modules.Module.
func (m *Module) Collect(c *modules.Collection) {
	rows, grain := readRows(c.State)
	rows, unseen := settle(rows)
	rows = coarsen(rows, hashtable.Exact)
	room := max(rankEntries, jobEntries/max(c.Rank.Job.Size, 1))
	for next := hashtable.BucketSizes; len(rows) > room && next <= hashtable.FoldSites; next++ {
		rows, grain = coarsen(rows, next), max(grain, next)
	}

	c.Rank.Entries = make([]profile.Entry, len(rows))
	for i := range rows {
		c.Rank.Entries[i] = entryOf(c, &rows[i])
	}
	addTotals(c.Rank)
	addPending(c)

	if grain != hashtable.Exact {
		lost := [...]string{"", "sizes", "sizes and peers", "sizes, peers and call sites", "sizes, peers, call sites and regions"}
		c.Warn("there were too many distinct calls for the table, so some " + lost[grain] + " are merged; counts, times and bytes are whole")
	}
	if unseen != 0 && !c.Rank.Unfinished {
		c.Warn("some nonblocking receives or reads were freed, failed or never completed; their bytes are not counted")
	}
	if c.State.Header.Dropped != 0 {
		c.Warn("some calls were not recorded, for want of memory or of a thread slot")
	}
}

func callSite(c *modules.Collection, site uint64) int {
	if site >= event.NamedSites {
		site-- // from the return address into the call
	}
	return c.Site(site)
}

func entryOf(c *modules.Collection, r *row) profile.Entry {
	tick := c.State.Seconds(1)
	region := int(r.Region)
	if region >= len(c.Rank.Regions) {
		region = 0
	}
	flow := profile.Flow(r.Flow)
	if flow > profile.FindsNothing {
		flow = profile.NoFlow
	}
	return profile.Entry{
		Call: mpicall.ID(r.Call).Info().Name, Region: region, Site: callSite(c, r.Site), Thread: r.thread,
		Peer: int(r.Peer), Size: int64(r.Bytes / r.Count), Flow: flow, Part: r.Role == event.Part,
		Op: mpicall.Reduction(r.Op), Datatype: mpicall.Datatype(r.Datatype),
		Count: int64(r.Count), Bytes: int64(r.Bytes),
		Time: c.Seconds(r.Total), Min: c.Seconds(r.Min.Ticks()), Max: c.Seconds(r.Max.Ticks()),
		Before: c.Seconds(r.Before), BeforeSquares: r.BeforeSquares * tick * tick,
		BeforeMin: c.Seconds(r.BeforeMin.Ticks()), BeforeMax: c.Seconds(r.BeforeMax.Ticks()),
	}
}

// addTotals derives the rank's and its regions' totals from its entries.
func addTotals(rank *profile.Rank) {
	rank.SumEntries()
	type regionThread struct{ region, thread int }
	inMPI := map[regionThread]profile.Seconds{}
	for i := range rank.Entries {
		e := &rank.Entries[i]
		kind := mpicall.Lookup(e.Call).Kind
		if e.Thread == 0 {
			addMainTime(rank, kind, e.Time)
		}
		if kind != mpicall.File {
			for region := e.Region; ; {
				inMPI[regionThread{region, e.Thread}] += e.Time
				if region = rank.Regions[region].Parent; region == 0 {
					break
				}
			}
		}
	}
	for at, seconds := range inMPI {
		// The main thread speaks for a region, unless only other threads called MPI in it.
		region := &rank.Regions[at.region]
		if _, main := inMPI[regionThread{at.region, 0}]; at.thread == 0 || !main && at.region != 0 {
			region.MPI = min(max(region.MPI, seconds), region.Wall)
		}
	}
}

func addMainTime(rank *profile.Rank, kind mpicall.Kind, time profile.Seconds) {
	if kind == mpicall.File {
		rank.FileIO += time
	} else {
		rank.MPI = min(rank.MPI+time, rank.Wall)
	}
}
