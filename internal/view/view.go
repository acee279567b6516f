// Package view builds the tables of one run's report, a file for each subject.
// It alone decides what a figure is called, what its unit is and why it may be
// absent; the formats only render. It draws no conclusions of its own.
package view

import (
	"cmp"
	"slices"
	"sync"

	"goipm/internal/analysis/callpath"
	tab "goipm/internal/tabular"
	"goipm/report/analysis"
	"goipm/report/hotspots"
	"goipm/report/profile"
	"goipm/report/waits"
)

// Subject is the tables about one thing. The CSV and the JSON have them all.
// The page has a section for them, in which they stand one below the other
// unless package html has a layout of that title.
type Subject struct {
	Title  string
	Tables func(*View) []*tab.Table
	// InBanner lists the first rows of each table in the full banner. It is for a subject that package banner has no layout for.
	InBanner bool
	Follows  Following // a part of the run
}

// subjects are in the order of the CSV. Those that grow with the job come last, since a spreadsheet cuts a file short.
func subjects() []Subject {
	return []Subject{
		{Title: "Job", Tables: jobTables, Follows: Always},
		{Title: "Efficiencies", Tables: efficiencyTables, Follows: Always},
		{Title: "Findings", Tables: findingTables, Follows: Always},
		{Title: "Allocation", Tables: allocationTables, InBanner: true},
		{Title: "Phases", Tables: phaseTables, InBanner: true},
		{Title: "Time", Tables: timeTables, Follows: Always},
		{Title: "Calls", Tables: callTables, Follows: WithTrace},
		{Title: "Communicators", Tables: communicatorTables, InBanner: true},
		{Title: "Sizes", Tables: sizeTables, Follows: WithTrace},
		{Title: "Waiting", Tables: waitTables, Follows: WithTrace},
		{Title: "Timeline", Tables: replayTables, Follows: WithTrace},
		{Title: "Regions", Tables: regionTables, Follows: WithTrace},
		{Title: GPUTitle, Tables: gpuTables},
		{Title: "OpenMP", Tables: openMPTables},
		{Title: "I/O", Tables: ioTables},
		{Title: "Counters", Tables: counterTables},
		{Title: "Hot functions", Tables: sampleTables},
		{Title: "Profiler", Tables: selfTables},
		{Title: "Pending calls", Tables: pendingTables},
		{Title: "Call paths", Tables: pathTables},
		{Title: "Intervals", Tables: intervalTables, Follows: Always},
		{Title: "Memory", Tables: memoryTables, Follows: Always},
		{Title: "Balance", Tables: rankTables, Follows: Always},
		{Title: "Traffic", Tables: trafficTables, Follows: WithTrace},
	}
}

// View is one run's tables. Each is built when it is asked for, so the banner in a job pays only for its own.
type View struct {
	Subjects []Subject

	r *analysis.Report
	s *profile.Summary
	// mpiAbsent says why the job's calls of MPI were not measured; "" if they were.
	mpiAbsent  string
	runtime    float64
	hasGPUs    bool
	hasCallers bool // some call path goes beyond its site

	// What takes time to derive, and serves several tables.
	split, estimate func() *waits.Split
	replay          func() *profile.Replay
	samples         func() *hotspots.Profile
	hosts           func() []Host
	devices         func() []*profile.DeviceTotal
	paths           func() *callpath.Paths
	whole           func() *View // of the run that this is a part of
	pathWaits       func() map[*callpath.Path]callpath.Wait
}

// New returns the view of a report, whose sites must have been named by then.
func New(r *analysis.Report) *View {
	s := r.Summary
	v := &View{
		Subjects: subjects(), r: r, s: s, mpiAbsent: s.MPIAbsent(), runtime: float64(s.Wall()), hasCallers: s.Paths.HasCallers(),
		split:    sync.OnceValue(func() *waits.Split { return r.Waits.ByLine(s) }),
		estimate: sync.OnceValue(func() *waits.Split { return r.Split.ByLine(s) }),
		replay:   sync.OnceValue(func() *profile.Replay { return cmp.Or(r.Replay, &profile.Replay{}).ByLine(s) }),
		samples:  sync.OnceValue(func() *hotspots.Profile { return hotspots.New(s) }),
		hosts:    sync.OnceValue(func() []Host { return byHost(s) }),
		paths:    sync.OnceValue(func() *callpath.Paths { return callpath.New(s) }),
	}
	v.hasGPUs, v.devices = s.HasGPUs(), sync.OnceValue(s.GPUs.OfJob)
	v.whole = sync.OnceValue(func() *View { return New(r.Whole) })
	v.pathWaits = sync.OnceValue(func() map[*callpath.Path]callpath.Wait { return v.paths().Waiting(v.split()) })
	return v
}

// Tables returns the tables of every subject.
func (v *View) Tables() []*tab.Table {
	var all []*tab.Table
	for _, subject := range v.Subjects {
		all = append(all, v.TablesOf(subject)...)
	}
	return all
}

// ofRun is the share that seconds, summed over so many ranks, have of those ranks' time. Every
// rank counts for the whole runtime, as in POP's metrics, so that all shares of a report agree.
func (v *View) ofRun(seconds float64, ranks int) tab.Cell {
	return tab.Ratio(seconds, v.runtime*float64(ranks))
}

const (
	notInLog  = "the log does not hold it"
	noEntries = "the log has no table entries; run with IPM_LOG=full to get them"
	noMPI     = "the program does not use MPI"
)

// entriesAbsent says why there are no sites, sizes and traffic; "" if there are.
func (v *View) entriesAbsent() string {
	has := v.s.Job.NoMPI || slices.ContainsFunc(v.s.Rows, func(row profile.Row) bool { return row.HasEntries })
	return cmp.Or(v.callsAbsent(), unless(has, noEntries))
}

// callsAbsent is mpiAbsent for tables of calls. They remain where the module was switched off on only some ranks.
func (v *View) callsAbsent() string {
	some := slices.ContainsFunc(v.s.Rows, func(row profile.Row) bool { return !row.MPIOff })
	return cmp.Or(unless(some && v.s.Failure(profile.ModuleMPI) == "", v.mpiAbsent), v.s.PartLacksCalls())
}

// ofCalls returns a table of MPI's calls, with a warning if it lacks those of some ranks.
func (v *View) ofCalls(t *tab.Table) *tab.Table {
	if t.Unless(v.callsAbsent()).Absent == "" && v.mpiAbsent != "" {
		off := v.s.Ranks(func(row *profile.Row) bool { return row.MPIOff })
		t.Warnings = append(t.Warnings, "This lacks the calls of "+off.Phrase()+", where "+v.mpiAbsent+".")
	}
	return t
}

// entryRanks is the number of ranks whose calls the table entries cover.
func (v *View) entryRanks() int {
	return v.s.Ranks(func(row *profile.Row) bool { return !row.LacksEntries() }).Len()
}

// fromEntries returns a table that is drawn from table entries: absent without
// them, and with a warning where they are not those of the whole job.
func (v *View) fromEntries(t *tab.Table) *tab.Table {
	if t.Unless(cmp.Or(t.Absent, v.entriesAbsent())).Absent == "" && v.entryRanks() < v.s.Size() {
		with := v.s.Ranks(func(row *profile.Row) bool { return row.HasEntries })
		t.Warnings = append(t.Warnings, "This covers only the calls of "+with.Phrase()+": the log has no table entries for the rest.")
	}
	return v.ofCalls(t)
}

// unless returns the reason for a figure's absence, or "" if it was measured.
func unless(measured bool, reason string) string {
	if measured {
		return ""
	}
	return reason
}

// reasonOf is "" for a value that is known.
func reasonOf(value profile.Value) string { return unless(value.Known, cmp.Or(value.Reason, notInLog)) }

// The model has two other ways to say that it lacks a figure. They end here.

// bytes is not measured where it is profile.Unknown.
func bytes(n int64) tab.Cell {
	return tab.Int(n).Unless(unless(n >= 0, "the log has no sizes for these calls"))
}

// positive is not measured where it is 0.
func positive(cell tab.Cell, reason string) tab.Cell {
	return cell.Unless(unless(cell.Value().Number > 0, reason))
}

// site is blank for programs where the site is unknown.
func (v *View) site(key profile.SiteKey) tab.Cell {
	if key == (profile.SiteKey{}) {
		return tab.Cell{}.Showing(v.s.Describe(key))
	}
	return tab.Text(v.s.Describe(key))
}

// ranks shows people the worst first.
func ranks(set profile.RankSet, order profile.RankOrder) tab.Cell {
	return tab.Ranks(set).Showing(order.String())
}

// notes is a table of sentences, each in lower case and without a full stop.
func notes(key string, sentences []string) *tab.Table {
	t := tab.Of(key, "", sentences)
	t.Add("note", "", tab.Words, tab.Text)
	return t.Table
}

// pointers spares a table's cells the copying of large items.
func pointers[T any](items []T) []*T {
	list := make([]*T, len(items))
	for i := range items {
		list[i] = &items[i]
	}
	return list
}

// titleIf returns a column's title, or none where people need not see the column.
func titleIf(shown bool, title string) string { return unless(!shown, title) }
