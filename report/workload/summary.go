package workload

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"goipm/internal/number"
	"goipm/report/profile"
)

// MaxWasteful is how many of the jobs that waste the most are kept.
const MaxWasteful = 100

// Summary is the jobs of a site. The zero value is empty and ready for Scan.
type Summary struct {
	Filter Filter // set before the first Scan

	Folders      []string
	Read, Cached int // files read now, and taken from the cache
	Skipped      []Skipped
	Warnings     []string // about the scan, not about the jobs

	Total                       Group
	Applications, Users, Months map[string]*Group
	JobSizes                    map[int64]*Group // by the power of two that the job's cores do not exceed
	Calls                       map[string]*CallUse
	Sizes                       map[profile.SizeClass]*profile.CallTotal
	Wasteful                    []Entry // by falling loss

	slowHosts slowHosts

	incomplete, mpiOnly, ofGPUs, unmeasured, copies int
	uncounted                                       float64 // core hours whose calls are in no log
	slower                                          slowerRuns
	firstCopy                                       string
	prints                                          map[uint64]uint32 // how many logs had each Job.Print

	chosen int   // logs that passed the filter
	met    []int // logs that met each of its conditions
	last   *Job

	held        []heldRun
	heldGroups  map[jobGroups]*jobGroups // one copy of each
	unallocated int
}

// Skipped is a file that is not in the summary.
type Skipped struct{ Path, Reason string }

// Entry is a job and its log.
type Entry struct {
	Path string
	*Job
}

// Group is the jobs that have something in common.
type Group struct {
	Jobs                                 int
	CoreHours, Lost                      float64
	Parallel, LoadBalance, Communication Mean
	Extrapolated                         float64 // of CoreHours; see Job
	Allocated                            Allocated
}

// jobGroups are all the groups that one job is in.
type jobGroups [5]*Group

func (groups jobGroups) each(do func(*Group)) {
	for _, g := range groups {
		if g != nil {
			do(g)
		}
	}
}

// Mean is an efficiency, weighted by the core hours of the jobs in which it was measured.
type Mean struct {
	sum, weight float64
	estimate    bool
}

// CallUse is one function over all jobs. Counts are floats because years of polling overflow an integer.
type CallUse struct {
	Jobs                  int
	Count, Bytes, Seconds float64
	Estimate              bool // as in Use
}

func (m *Mean) add(v profile.Value, weight float64) {
	if v.Known {
		m.sum, m.weight, m.estimate = m.sum+v.Number*weight, m.weight+weight, m.estimate || v.Estimate
	}
}

// Value returns the mean. It is an estimate if any job's figure is.
func (m Mean) Value() profile.Value {
	if m.weight <= 0 {
		return profile.NotMeasured("it was measured in none of these jobs")
	}
	return profile.Value{Number: m.sum / m.weight, Known: true, Estimate: m.estimate}
}

func (g *Group) add(job *Job) {
	if !job.Part {
		g.Jobs++
	}
	g.CoreHours, g.Lost = g.CoreHours+job.CoreHours, g.Lost+job.Lost()
	g.Extrapolated += job.Extrapolated
	g.Parallel.add(job.Parallel, job.CoreHours)
	g.LoadBalance.add(job.LoadBalance, job.CoreHours)
	g.Communication.add(job.Communication, job.CoreHours)
}

func (g *Group) merge(other *Group) {
	g.Jobs, g.CoreHours, g.Lost, g.Extrapolated = g.Jobs+other.Jobs, g.CoreHours+other.CoreHours, g.Lost+other.Lost, g.Extrapolated+other.Extrapolated
	g.Allocated.add(other.Allocated)
	g.Parallel.add(other.Parallel.Value(), other.Parallel.weight)
	g.LoadBalance.add(other.LoadBalance.Value(), other.LoadBalance.weight)
	g.Communication.add(other.Communication.Value(), other.Communication.weight)
}

const unknown = "unknown"

// date writes when the job started. UTC gives the same report wherever it is made.
func (j *Job) date(layout string) string {
	if j.Start == 0 {
		return unknown
	}
	return time.Unix(j.Start, 0).UTC().Format(layout)
}

func (s *Summary) add(path string, job *Job, cached bool) {
	s.Cached, s.Read = s.Cached+count(cached), s.Read+count(!cached)
	chosen := s.choose(job)
	if s.prints == nil {
		s.prints = map[uint64]uint32{}
	}
	copies := s.prints[job.Print]
	if s.prints[job.Print]++; copies == 0 {
		for _, a := range s.analyses() {
			a.add(path, job, chosen)
		}
	} else if chosen {
		s.copies, s.firstCopy = s.copies+1, cmp.Or(s.firstCopy, path)
	}
	var groups jobGroups
	if chosen {
		groups = s.groupsOf(job)
		groups.each(func(g *Group) { g.add(job) })
		s.sum(path, job)
	}
	s.hold(job, groups, copies)
}

func (s *Summary) groupsOf(job *Job) jobGroups {
	return jobGroups{
		&s.Total, profile.At(&s.Applications, job.Application), profile.At(&s.Users, cmp.Or(job.User, unknown)),
		profile.At(&s.Months, job.date("2006-01")), profile.At(&s.JobSizes, profile.SizeLimit(int64(job.Cores))),
	}
}

func (s *Summary) sum(path string, job *Job) {
	for _, use := range job.Calls {
		call := profile.At(&s.Calls, s.callName(use.Call))
		call.Count, call.Bytes, call.Seconds = call.Count+float64(use.Count), call.Bytes+float64(max(use.Bytes, 0)), call.Seconds+use.Seconds
		call.Jobs, call.Estimate = call.Jobs+count(!job.Part), call.Estimate || use.Estimate
	}
	for _, use := range job.Sizes {
		profile.At(&s.Sizes, profile.SizeClass{Call: s.callName(use.Call), Limit: use.Limit}).Add(0, profile.Call{Count: use.Count, Bytes: use.Bytes, Time: profile.Seconds(use.Seconds)})
	}
	i, _ := slices.BinarySearchFunc(s.Wasteful, job.Lost(), func(kept Entry, lost float64) int { return cmp.Or(cmp.Compare(lost, kept.Lost()), -1) })
	if i < MaxWasteful && job.Lost() > 0 {
		s.Wasteful = slices.Insert(s.Wasteful[:min(len(s.Wasteful), MaxWasteful-1)], i, Entry{path, job})
	}

	if job.NoCalls {
		s.uncounted += job.CoreHours
	} else {
		s.uncounted += job.Extrapolated
	}
	s.incomplete += count(!job.Complete)
	s.mpiOnly += count(job.MPIOnly && job.Parallel.Known)
	s.unallocated += count(job.Held == nil)
	s.ofGPUs += count(job.OfGPUs)
	s.unmeasured += count(!job.Parallel.Known)
}

// callName bounds the functions of all jobs, as a profile.Summary does those of one.
func (s *Summary) callName(name string) string {
	if len(s.Calls) >= profile.MaxCalls && s.Calls[name] == nil {
		return profile.OtherCalls
	}
	return name
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

// Notes returns what a reader must know before trusting the figures.
func (s *Summary) Notes() []string {
	var notes []string
	note := func(what string, logs int, consequence string) {
		if logs > 0 {
			notes = append(notes, fmt.Sprintf("%s: %s. %s", what, number.Plural(logs, "log"), consequence))
		}
	}
	if filter := s.Filter.String(); filter != "" {
		notes = append(notes, fmt.Sprintf("Filter: %s. It chose %s of %s. Slow hosts and slow runs are judged against them all.",
			filter, number.Count(s.chosen), number.Plural(s.Read+s.Cached, "log")))
	}
	note("Copies of another log", s.copies, "Each is counted; the first is "+s.firstCopy+".")
	note("Incomplete", s.incomplete, "Core hours are those up to where a job stopped; ranks that were cut off a log are taken to be like the rest, but their calls are not counted.")
	if remark := s.Total.remark(); remark != "" {
		notes = append(notes, "A remark gives the share of a row's core hours that is extrapolated, and the share that a figure covers, "+
			"where some jobs lack it. For all jobs: "+remark+". A figure that starts with ~ is an estimate.")
	}
	note("Threads not measured", s.mpiOnly, "There each rank counts as one core, and efficiency is of MPI only.")
	note("Judged by their GPUs", s.ofGPUs, "There the efficiencies are those of the devices, which were better used than the cores that drove them.")
	note("Efficiency not measured", s.unmeasured, "These count in core hours, but not in efficiencies or losses.")
	note("Allocation not measured", s.unallocated, "IPM and older releases do not record it, and a scheduler may not tell it. These count in core hours, but not in allocated hours.")
	return notes
}
