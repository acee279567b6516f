// Package workload summarises a site's logs: core hours and efficiency by
// application, user, job size and month, the MPI calls in use, and the jobs that
// waste the most. Jobs stream through it, so its memory does not grow with their detail.
package workload

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"goipm/internal/analysis/usual"
	"goipm/report/findings"
	"goipm/report/load"
	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/table"
)

// Job is what is kept of one log. The cache holds it, so a change to it or to
// how it is computed needs a new cacheFormat.
type Job struct {
	Application, User, ID string
	Start                 int64 // Unix seconds; 0 if not known
	Ranks, Cores          int   // of the whole job
	Runtime               profile.Seconds
	CoreHours             float64
	// The efficiencies are multiplicative.
	Parallel, LoadBalance, Communication profile.Value
	Cause                                string // of the largest loss; may be ""
	Complete, MPIOnly                    bool
	OfGPUs                               bool // the efficiencies are those of the devices
	// Part marks a file with some later ranks of a job, whose first ranks are in another.
	Part  bool
	Print uint64 // equal for copies of one log
	Calls []Use
	Sizes []Use

	Missing int // ranks that the log lacks
	// Extrapolated is the part of CoreHours that stands for ranks that were cut off the log.
	Extrapolated float64
	NoCalls      bool // the job's MPI calls were not measured

	Hosts HostNames // of the ranks in this log

	Run       *usual.Run // what it takes to compare it with other runs of its command
	Held      *Holding   // nil if the log does not tell its allocation
	HostTimes *HostTimes // nil if its hosts cannot be compared
}

// Use is the calls of one function, or those of them in one class of size.
type Use struct {
	Call         string
	Limit        int64 // as in profile.SizeClass
	Count, Bytes int64
	Seconds      float64
	Estimate     bool // of Seconds, since some polls were not timed
}

func readJob(path string, large func()) (*Job, error) {
	r, err := load.Report([]string{path}, load.Options{Large: large})
	if err != nil {
		return nil, err
	}
	s := r.Summary
	scheme, ofGPUs := judgedBy(r.POP.OfPresentRanks())
	job := &Job{
		Application: kept(s.Job.Application()), User: kept(s.Job.User), ID: kept(s.Job.ID), Ranks: s.Size(), Cores: r.POP.CoresOfJob(s), Runtime: r.POP.Runtime,
		Parallel: scheme[pop.Parallel], Complete: s.Complete(), MPIOnly: r.POP.MPIOnly && !ofGPUs, OfGPUs: ofGPUs, Part: !s.Truncated && s.Rows[0].Rank > 0,
		Missing: s.Size() - len(s.Rows), NoCalls: s.MPIAbsent() != "",
		Print: xxhash.Sum64(fmt.Appendln(nil, s.Job.Cookie, s.Job.User, s.Job.ID, s.Job.Application(), s.Job.Start.UnixNano(), s.Rows[0].Rank, s.Rows[0].Host, s.Rows[0].Wall, s.Rows[0].MPI)),
	}
	job.Run = usual.Of(s, &r.POP, &r.Split)
	job.Hosts, job.Held = hostsOf(s.Rows), holdingOf(s)
	if !s.Job.Start.IsZero() {
		job.Start = s.Job.Start.Unix()
	}
	job.HostTimes = hostTimesOf(s, job)
	// Ranks that are missing from a whole file may be in files of their own; those of a cut one are nowhere else.
	job.CoreHours = pop.CoreHours(r.POP.Runtime, r.POP.Cores)
	if s.Truncated {
		job.Extrapolated = pop.CoreHours(r.POP.Runtime, job.Cores-r.POP.Cores)
		job.CoreHours = pop.CoreHours(r.POP.Runtime, job.Cores)
	}
	// The efficiency of some ranks is no more than a guess at the job's.
	job.Parallel.Estimate = job.Parallel.Estimate || job.Missing > 0
	if job.Missing == 0 {
		job.LoadBalance, job.Communication = scheme[pop.LoadBalance], scheme[pop.Communication]
	}
	// What the devices lose is no cause of the cores' loss.
	first := slices.IndexFunc(r.Findings, func(f findings.Finding) bool { return ofGPUs || !f.OfDevices })
	if first >= 0 && !r.Findings[first].Warns() && job.Missing == 0 {
		job.Cause = r.Findings[first].Title
	}
	if job.NoCalls {
		return job, nil
	}
	for name, total := range s.Calls {
		job.Calls = append(job.Calls, Use{Call: kept(name), Count: total.Count, Bytes: total.Bytes, Seconds: total.Time.Sum, Estimate: total.Untimed > 0})
	}
	for class, total := range s.Sizes {
		job.Sizes = append(job.Sizes, Use{Call: kept(class.Call), Limit: class.Limit, Count: total.Count, Bytes: total.Bytes, Seconds: total.Time.Sum})
	}
	return job, nil
}

// judgedBy returns the efficiencies of the hosts or of the GPUs, whichever were better used:
// cores that wait for a busy device are not wasted, nor are those that compute beside an idle one.
func judgedBy(e *pop.Efficiencies) (scheme pop.Scheme, ofGPUs bool) {
	if devices := e.GPU[pop.Parallel]; devices.Known && devices.Number > e.Multiplicative[pop.Parallel].Number {
		return e.GPU, true
	}
	return e.Multiplicative, false
}

// kept bounds a name, and parts it from the longer text that it may have been cut from.
func kept(name string) string { return strings.Clone(table.Shorten(name, 256)) }

// Lost is the core hours that did no useful work; 0 if efficiency was not measured.
func (j *Job) Lost() float64 {
	if !j.Parallel.Known {
		return 0
	}
	return j.CoreHours * (1 - j.Parallel.Number)
}
