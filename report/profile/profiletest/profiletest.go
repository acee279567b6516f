// Package profiletest builds profiles whose figures are known by construction,
// for the tests and benchmarks of other packages.
package profiletest

import (
	"fmt"
	"time"

	"goipm/record/mpicall"
	"goipm/report/profile"
)

// RanksPerHost is how many ranks Rank puts on each host.
const RanksPerHost = 64

// Job returns a job of size ranks that has not yet ended.
func Job(size int) profile.Job {
	return profile.Job{
		Format: profile.Format, Version: "0.1.0", Cookie: "c00c1e", ID: "4711", Account: "physics", User: "user",
		Machine: "cluster", System: "x86_64_Linux", Command: "./app -n 100", Executable: "/home/user/app",
		MPILibrary: "Open MPI v4.1.4", Size: size, Hosts: (size + RanksPerHost - 1) / RanksPerHost,
		Start: time.Unix(1_700_000_000, 0), LogWriter: "serial",
	}
}

// Rank returns a rank that ran for wall seconds and has made no call yet.
func Rank(rank, size int, wall profile.Seconds) *profile.Rank {
	job := Job(size)
	job.End = job.Start.Add(time.Duration(wall * profile.Seconds(time.Second)))
	return &profile.Rank{
		Job: job, Rank: rank, Host: fmt.Sprintf("node%04d", rank/RanksPerHost), PID: 1000 + rank,
		Start: job.Start, End: job.End, Wall: wall, Startup: 0.25, User: wall, PeakMemory: 256 << 20,
		CPUs: fmt.Sprint(rank % RanksPerHost), HostCPUs: RanksPerHost,
		Regions: []profile.Region{{Name: profile.NoRegion, Exits: 1, Wall: wall, User: wall}},
		Objects: []profile.Object{{Path: job.Executable, BuildID: "0123456789abcdef"}},
		Sites:   []profile.Site{{Object: -1}},
	}
}

// Site returns the index of the site at a line of app.c, which it adds if it is new.
func Site(r *profile.Rank, function string, line int) int {
	site := profile.Site{Address: 0x1000 + 16*uint64(line), Source: profile.Source{Function: function, File: "app.c", Line: line}}
	for i, known := range r.Sites {
		if known == site {
			return i
		}
	}
	r.Sites = append(r.Sites, site)
	return len(r.Sites) - 1
}

// Region adds a region that lasted wall seconds, and returns its index. parent is 0 for a top-level one.
func Region(r *profile.Rank, parent int, name string, wall profile.Seconds) int {
	id := len(r.Regions)
	r.Regions = append(r.Regions, profile.Region{ID: id, Parent: parent, Name: name, Exits: 1, Wall: wall, User: wall})
	if parent == 0 {
		r.Regions[0].Wall -= wall
		r.Regions[0].User -= wall
	}
	return id
}

// Record adds entries to the rank, and their calls and time to its totals and
// its regions'. Bytes, Min and Max are derived where they are 0.
func Record(r *profile.Rank, entries ...profile.Entry) {
	for _, e := range entries {
		if e.Bytes == 0 {
			e.Bytes = e.Size * e.Count
		}
		if e.Max == 0 && e.Count > 0 {
			e.Min, e.Max = e.Time/profile.Seconds(e.Count), e.Time/profile.Seconds(e.Count)
		}
		r.Entries = append(r.Entries, e)
		switch kind := mpicall.Lookup(e.Call).Kind; {
		case e.Thread != 0 || kind == mpicall.Lifecycle:
		case kind == mpicall.File:
			r.FileIO += e.Time
		default:
			r.MPI += e.Time
			r.Regions[e.Region].MPI += e.Time
			for id := r.Regions[e.Region].Parent; id != 0; id = r.Regions[id].Parent {
				r.Regions[id].MPI += e.Time
			}
		}
	}
	r.SumEntries()
}

// Stencil returns one rank of a job that runs 100 steps in 10 seconds. In each
// it exchanges 8,192 bytes with both neighbours in a ring, for 1 second in all,
// and joins an MPI_Allreduce of 8 bytes. That takes 3 seconds on even ranks and
// 1 on odd ones, so with an even size parallel efficiency is 0.7 and
// communication efficiency 0.8. Regions are "solve" and, inside it, "halo".
func Stencil(rank, size int) *profile.Rank {
	const steps = 100
	r := Rank(rank, size, 10)
	solve := Region(r, 0, "solve", 9.5)
	halo := Region(r, solve, "halo", 1.5)
	var entries []profile.Entry
	for _, peer := range []int{(rank + size - 1) % size, (rank + 1) % size} {
		entries = append(entries,
			profile.Entry{Call: "MPI_Irecv", Region: halo, Site: Site(r, "exchange", 20), Peer: peer, Size: 8192, Flow: profile.Receives, Count: steps, Time: 0.0625},
			profile.Entry{Call: "MPI_Isend", Region: halo, Site: Site(r, "exchange", 21), Peer: peer, Size: 8192, Flow: profile.Sends, Count: steps, Time: 0.0625})
	}
	wait := profile.Seconds(3 - 2*(rank%2))
	Record(r, append(entries,
		profile.Entry{Call: "MPI_Waitall", Region: halo, Site: Site(r, "exchange", 23), Peer: profile.ManyPeers, Size: 16384, Flow: profile.AwaitsReceive, Count: steps, Time: 0.75},
		profile.Entry{Call: "MPI_Allreduce", Region: solve, Site: Site(r, "solve", 42), Peer: profile.NoPeer, Size: 8, Flow: profile.Contributes,
			Op: "MPI_SUM", Datatype: "MPI_DOUBLE", Count: steps, Time: wait, Before: 9 - wait, BeforeSquares: float64((9-wait)*(9-wait)) / steps})...)
	return r
}

// Summarise returns the summary of the ranks.
func Summarise(ranks ...*profile.Rank) *profile.Summary {
	s := &profile.Summary{}
	for _, r := range ranks {
		s.Add(r)
	}
	return s
}

// StencilJob returns the summary and the traffic of size ranks of Stencil.
func StencilJob(size int) (*profile.Summary, *profile.Traffic) {
	s, traffic := &profile.Summary{}, &profile.Traffic{}
	for rank := range size {
		r := Stencil(rank, size)
		s.Add(r)
		traffic.Add(r)
	}
	return s, traffic
}
