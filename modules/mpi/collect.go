package mpi

import (
	"goipm/hashtable"
	"goipm/internal/fold"
	"goipm/modules"
	"goipm/record/event"
	"goipm/record/mpicall"
	"goipm/report/profile"
)

// Even without a limit, a log has room for only so many entries, but at least for so many of each rank.
const (
	jobEntries  = 1 << 24
	rankEntries = 1 << 13
)

// Collect implements modules.Module.
func (m *Module) Collect(c *modules.Collection) {
	tables := readTables(c.State)
	room, regions := max(jobEntries/max(c.Rank.Job.Size, 1), rankEntries), []profile.Region(nil)
	if most := fold.MostEntries(c.State); most <= room {
		room, regions = most, c.Rank.Regions
	}
	rows, lost := condense(tables, regions, room)
	fold.Warn(c.Rank, lost)
	if tables.shortened {
		reunite(rows, tables.frames)
	}
	rows, unseen := settle(rows)
	rows = sorted(rows)

	c.Rank.Entries = make([]profile.Entry, len(rows))
	for i := range rows {
		c.Rank.Entries[i] = entryOf(c, &rows[i])
		if lost&fold.SizeClasses != 0 || tables.grain >= hashtable.FoldSites {
			fold.NoteMixedSizes(c.Rank, &c.Rank.Entries[i])
		}
	}
	addLostRequests(c, rows, unseen)
	addTotals(c, tables)
	addCommunicators(c)
	addPending(c)
	warnOfOtherThreads(c, tables)

	if tables.grain != hashtable.Exact {
		lost := [...]string{"", "sizes", "sizes and peers", "sizes, peers and call sites", "sizes, peers, call sites and regions"}
		c.Warn("there were too many distinct calls for the table, so some " + lost[tables.grain] + " are merged; counts, times and bytes are whole")
	}
	if tables.shortened || c.State.Header.Flags&event.FlagLostPaths != 0 {
		c.Warn("there were too many distinct call paths, so some later calls have only their call site; a lower IPM_PATHS gives fewer")
	}
	if c.State.Header.Dropped != 0 {
		c.Warn("some calls were not recorded, for want of memory or of a thread slot, or because a fiber made them during another")
	}
}

func regionOf(rank *profile.Rank, region uint16) int {
	if int(region) >= len(rank.Regions) {
		return 0
	}
	return int(region)
}

func entryOf(c *modules.Collection, r *row) profile.Entry {
	tick := c.State.Seconds(1)
	flow := profile.Flow(r.Flow)
	if flow > profile.FindsNothing {
		flow = profile.NoFlow
	}
	bytes, untimed := r.Bytes, uint64(0)
	if flow == profile.FindsNothing {
		bytes, untimed = 0, r.Bytes
	}
	site, path := c.CallPath(r.Site)
	return profile.Entry{
		Call: mpicall.ID(r.Call).Info().Name, Region: regionOf(c.Rank, r.Region), Site: site, Path: path, Thread: r.thread,
		Peer: int(r.Peer), Size: int64(bytes / r.Count), Flow: flow, Part: r.Role == event.Part,
		Op: mpicall.Reduction(r.Op), Datatype: mpicall.Datatype(r.Datatype),
		Count: int64(r.Count), Untimed: int64(untimed), Bytes: int64(bytes),
		Time: c.Seconds(r.Total), Min: c.Seconds(r.Min.Ticks()), Max: c.Seconds(r.Max.Ticks()),
		Before: c.Seconds(r.Before), BeforeSquares: r.BeforeSquares * tick * tick,
		BeforeMin: c.Seconds(r.BeforeMin.Ticks()), BeforeMax: c.Seconds(r.BeforeMax.Ticks()),
	}
}

// addTotals derives the rank's and its regions' totals. Their times come from the
// tables, in which no threads or regions have been merged for the log's sake.
func addTotals(c *modules.Collection, tables *tables) {
	rank := c.Rank
	rank.SumEntries()
	type regionThread struct{ region, thread int }
	own, inMPI := map[regionThread]uint64{}, map[regionThread]uint64{}
	var mainMPI, mainFiles uint64
	for thread, entry := range tables.all {
		if isMain(c.State, thread) {
			thread = 0
		}
		s := entry.Key.Signature()
		isFile := mpicall.ID(s.Call).Info().Kind == mpicall.File
		if thread == 0 && isFile {
			mainFiles += entry.Total
		} else if thread == 0 {
			mainMPI += entry.Total
		}
		if !isFile && s.Role == event.Call {
			own[regionThread{regionOf(rank, s.Region), thread}] += entry.Total
		}
	}
	addMainTime(rank, mpicall.Other, c.Seconds(mainMPI))
	addMainTime(rank, mpicall.File, c.Seconds(mainFiles))
	for at, ticks := range own {
		for region := at.region; ; {
			inMPI[regionThread{region, at.thread}] += ticks
			if region = rank.Regions[region].Parent; region == 0 {
				break
			}
		}
	}
	for at, ticks := range inMPI {
		// The main thread speaks for a region, unless only other threads called MPI in it.
		region := &rank.Regions[at.region]
		if _, main := inMPI[regionThread{at.region, 0}]; at.thread == 0 || !main && at.region != 0 {
			region.MPI = min(max(region.MPI, c.Seconds(ticks)), region.Wall)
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
