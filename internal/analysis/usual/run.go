// Package usual sets a run against earlier runs of the same program, size and command. It says
// whether the run was slower, where the difference went, and the likely cause. It needs only a
// small record of each run, so that a site's whole history fits in memory.
package usual

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"goipm/record/mpicall"
	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/waits"
)

// Series is what runs must share to be compared. Names are hashed, since a command line is private.
type Series struct {
	Command               uint64
	Program, Machine      uint32
	Ranks, Threads, Hosts int32 // Threads is of the whole job
	ByIPM                 bool  // its logs draw the borders between the parts elsewhere
}

// Run is what is kept of one log. Times are seconds. A figure that may be absent is then Absent.
type Run struct {
	Series
	Start int64  // Unix nanoseconds; 0 if not known
	User  uint32 // a hash of the name
	Whole bool   // every rank is in the log, ran to its end, and had its MPI calls timed

	Startup, Wall float32 // of the longest rank
	// Of the average rank. Work is the time outside MPI, with FileIO; Transfer is a part of the rest.
	Work, FileIO, Transfer float32
	// The work of the busiest rank, of the average other rank on its host, and of the average rank elsewhere.
	Busiest, Neighbours, Elsewhere float32
	MostFileIO, MostQueued         float32 // of any rank
	BusiestRank, QueuedRank        int32
	BusiestHost, QueuedHost        string

	// What the program did. Calls leaves out polls, whose number grows with waiting.
	Iterations, Calls, Bytes, FileCalls, FileBytes float32
	// Hashes of the executable's path, of the builds of the code, and of the MPI library's name; 0 if not known.
	Path, Build, Library uint32
}

// Absent stands for a figure that was not measured.
const Absent = -1

// Time is the run's time, from its start to MPI_Finalize.
func (r *Run) Time() float64 { return float64(max(r.Startup, 0)) + float64(r.Wall) }

// RanOn reports whether this is the name of the run's machine.
func (r *Run) RanOn(machine string) bool { return r.Machine == shortHash(machine) }

// Comparable reports whether the run can be judged, and can serve to judge others.
func (r *Run) Comparable() bool {
	return r.Whole && r.Start != 0 && r.Wall > 0 && !math.IsInf(r.Time(), 0)
}

// Of takes the record from a log's summary and what was concluded from it.
func Of(s *profile.Summary, e *pop.Efficiencies, split *waits.Split) *Run {
	r := &Run{
		Series: seriesOf(s), Whole: s.Complete() && !s.MPIOff(), Wall: float32(s.Wall()),
		User: shortHash(s.Job.User), Path: shortHash(s.Job.Executable), Build: shortHash(builds(s)), Library: shortHash(s.Job.MPILibrary),
	}
	if !s.Job.Start.IsZero() {
		r.Start = s.Job.Start.UnixNano()
	}
	if r.Whole {
		r.setTimes(s, e.FileIO.Known, split)
		r.setCounts(s)
	}
	return r
}

func seriesOf(s *profile.Summary) Series {
	series := Series{Program: shortHash(s.Job.Application()), Machine: shortHash(s.Job.Machine), Ranks: int32(s.Size()), Hosts: int32(s.Hosts()), ByIPM: s.Job.ByIPM()}
	for i := range s.Rows {
		series.Threads += int32(max(s.Rows[i].Team.Threads, 1))
	}
	commands := []string{s.Job.Command}
	for _, command := range s.Commands.List {
		commands = append(commands, command.Text)
	}
	for i, command := range commands { // ./app and /home/ann/app are one program
		program, arguments, _ := strings.Cut(strings.TrimSpace(command), " ")
		commands[i] = path.Base(program) + " " + arguments
	}
	series.Command = xxhash.Sum64String(strings.Join(slices.Compact(commands), "\x00"))
	return series
}

func shortHash(text string) uint32 {
	if text == "" {
		return 0
	}
	return uint32(xxhash.Sum64String(text)) | 1
}

// builds names the build of the object with the most calls of MPI in its code, which may be a library
// that holds the whole program. Other objects are in a log only if a call or a sample happened to be in them.
func builds(s *profile.Summary) string {
	sites := map[string]int{}
	for site := range s.Sites {
		if place := s.Places[site.Site]; place != nil && place.Object.BuildID != "" {
			sites[place.Object.BuildID]++
		} else if place != nil && place.Object.Size > 0 {
			sites[fmt.Sprint(place.Object.Size, place.Object.Modified)]++
		}
	}
	if len(sites) == 0 {
		return ""
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(sites)), func(a, b string) int { return cmp.Compare(sites[a], sites[b]) })
}

func known(x float64, measured bool) float32 {
	if !measured {
		return Absent
	}
	return float32(x)
}

func (r *Run) setTimes(s *profile.Summary, hasFiles bool, split *waits.Split) {
	workOf := func(row *profile.Row) float64 { return float64(max(row.Wall-row.MPI, 0)) }
	startup := s.Stat(func(row *profile.Row) float64 { return float64(row.Startup) }).Max
	work := s.Stat(workOf)
	files := s.Stat(func(row *profile.Row) float64 { return min(float64(row.FileIO), workOf(row)) })
	queued := s.Stat(func(row *profile.Row) float64 { return float64(row.Queued) })
	r.Startup, r.Work, r.Busiest = known(startup, startup > 0), float32(work.Mean()), float32(work.Max)
	r.FileIO, r.MostFileIO = known(files.Mean(), hasFiles), known(files.Max, hasFiles)
	r.MostQueued = known(queued.Max, queued.Max > 0)

	// The split covers all threads, and so gives only the share.
	total, mpi := split.Total(), s.Stat(func(row *profile.Row) float64 { return float64(min(row.MPI, row.Wall)) })
	r.Transfer = known(mpi.Mean()*profile.Share(total.Transfer, total.Transfer+total.Wait), split.Ideal.Known)

	host := s.Row(work.MaxRank).Host
	r.BusiestRank, r.BusiestHost = int32(work.MaxRank), hostName(host)
	r.QueuedRank, r.QueuedHost = int32(queued.MaxRank), hostName(s.Row(queued.MaxRank).Host)
	var neighbours, elsewhere profile.Stat
	for i := range s.Rows {
		if row := &s.Rows[i]; row.Host != host {
			elsewhere.Add(row.Rank, workOf(row))
		} else if row.Rank != work.MaxRank {
			neighbours.Add(row.Rank, workOf(row))
		}
	}
	r.Neighbours, r.Elsewhere = known(neighbours.Mean(), neighbours.N > 0), known(elsewhere.Mean(), elsewhere.N > 0)
}

// hostName bounds a name by the longest that Linux gives a host.
func hostName(name string) string {
	return strings.Clone(strings.ToValidUTF8(name[:min(len(name), 64)], ""))
}

func (r *Run) setCounts(s *profile.Summary) {
	var calls, bytes, fileCalls, fileBytes float64
	sized := true
	for _, name := range slices.Sorted(maps.Keys(s.Calls)) {
		switch total, call := s.Calls[name], mpicall.Lookup(name); {
		case call.Kind == mpicall.File:
			fileCalls, fileBytes = fileCalls+float64(total.Count), fileBytes+float64(max(total.Bytes, 0))
		case call.Kind != mpicall.Other && call.Kind != mpicall.Lifecycle && call.Mode != mpicall.Polling:
			calls, bytes = calls+float64(total.Count), bytes+float64(total.Bytes)
			sized = sized && total.Bytes != profile.Unknown
		}
	}
	iterations := s.Stat(func(row *profile.Row) float64 { return float64(row.Iterations) }).Max
	r.Iterations, r.Calls, r.Bytes = known(iterations, iterations > 0), float32(calls), known(bytes, sized)
	r.FileCalls, r.FileBytes = known(fileCalls+s.IO.Count.Sum, r.FileIO != Absent), known(fileBytes+s.IO.Bytes.Sum, r.FileIO != Absent)
}
