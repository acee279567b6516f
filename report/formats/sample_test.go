package formats

import (
	"strings"
	"testing"

	"goipm/internal/analysis/phases"
	"goipm/report/analysis"
	"goipm/report/clusters"
	"goipm/report/findings"
	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/waits"
)

// fullRanks returns two ranks of profiletest.Stencil with a record of every module.
func fullRanks() []*profile.Rank {
	ranks := pair()
	for _, r := range ranks {
		counted := profiletest.Counted()
		r.Job.Nested, r.FileIO, r.Counters, r.Samples = true, 0.5, counted.Counters, counted.Samples
		for i := range r.Samples.Stacks {
			for depth, site := range r.Samples.Stacks[i].Sites {
				source := counted.Sites[site].Source
				r.Samples.Stacks[i].Sites[depth] = profiletest.Site(r, source.Function, 100+source.Line)
			}
		}
		for i := range r.Entries {
			r.Entries[i].Path = profiletest.Path(r, profiletest.Site(r, "main", 5))
		}
		write := profile.IOCall{Name: "write", Count: 4, Bytes: 4096, Time: 0.5}
		r.IO = &profile.IO{
			Calls: []profile.IOCall{write}, Sizes: []profile.IOSize{{IOCall: write, Limit: 1024}}, Regions: []profile.IORegion{{IOCall: write, Region: 1}}, Distinct: 2,
			Files:  []profile.IOFile{{Path: "/data/out", Partial: true, FileUse: profile.FileUse{Writes: 3, BytesWritten: 3072, WriteTime: 0.375}}},
			Others: profile.FileUse{Writes: 1, BytesWritten: 1024, WriteTime: 0.125},
		}
		team := []profile.ThreadTimes{{Entries: 5, Useful: 4}, {Entries: 5, Useful: 3, ImplicitBarrier: 1}}
		r.OpenMP = &profile.OpenMP{Runtime: "GCC", Threads: 2, Named: []profile.NamedOpenMP{{Region: 1, Wall: 4, Idle: 1}}, Regions: []profile.Parallel{
			{Site: profiletest.Site(r, "relax", 60), Entries: 5, Wall: 4, Serial: 1, Threads: team},
			{Site: profiletest.Site(r, "fill", 70), Early: true, Entries: 5, Wall: 4, Threads: team},
		}}
		profiletest.OverTime(r, 5, func(profile.Span) profile.Interval {
			return profile.Interval{PointToPoint: 0.5, Collective: r.MPI/2 - 0.5, FileIO: 0.25, Parallel: 2, Useful: 3.5, Sent: 819200, Written: 2048, Memory: r.PeakMemory}
		})
		r.Loops = &profile.Loops{List: []profile.MainLoop{
			{From: 5, To: 9, Iterations: 100, Least: 0.03125, Typical: 0.0375, Greatest: 0.125, Spread: 0.0125, Doubt: profile.DoubtNested, Other: 10},
		}}
		r.Communicators = &profile.Communicators{List: []profile.Communicator{{Name: "rows", Size: 2, Count: 100, Time: 1, Bytes: 800}}}
		r.GPUs = profiletest.Offloading(2, 10, func(int) profiletest.GPUStep { return profiletest.GPUStep{Compute: 0.5, Copy: 0.1, Kernel: 0.4} })[r.Rank].GPUs
		r.GPUs.Runtime, r.GPUs.Wait, r.GPUs.Regions = 0, 0, []profile.GPURegion{{Region: 1}}
		for i := range r.GPUs.Calls {
			r.GPUs.Calls[i].Site, r.GPUs.Calls[i].Path = profiletest.Site(r, "offload", 80+i), profile.NoCaller
		}
		r.Samples.Stacks[0].DeviceIdle = true
		r.Allocation = &profile.Allocation{Scheduler: profile.Slurm, Hosts: 1, Cores: 8, HostCores: 8, TaskCores: 4, Memory: 64 << 30, GPUs: 2, TimeLimit: 60}
		r.Self = &profile.Self{Setup: 0.004, Core: 0.002, Wrappers: 0.001, State: 1 << 20, Runtime: 2 << 20, Entries: 6, Fullest: 6, Capacity: 600}
	}
	ranks[0].Pending = []profile.Pending{{Call: "MPI_Recv", Site: 1, Peers: []int{1}, For: 0.5}}
	return ranks
}

// fullReport has a row in every table. Its conclusions are set by hand, so that a better diagnosis changes nothing in it.
func fullReport() *analysis.Report {
	ranks := fullRanks()
	s, traffic := profiletest.Summarise(ranks...), &profile.Traffic{}
	for _, r := range ranks {
		traffic.Add(r)
	}
	s.Job.Start, s.Job.End = s.Job.Start.UTC(), s.Job.End.UTC()
	site, gap := s.SitesByTime()[0], waits.Gap{Count: 200, Bytes: 1600, Achieved: 4, Modelled: 2}
	estimate := waits.Split{
		Ideal: profile.Estimated(9),
		Sites: map[profile.SiteCall]waits.SiteSplit{site: {Wait: 2, Transfer: 2, States: waits.States{AtCollective: 2}, Cause: profile.RanksOf(1)}},
		Deficiency: waits.Deficiency{
			Models:     []waits.Model{{Name: site.Call, Latency: profile.Estimated(0.01), PerByte: profile.Estimated(1.0 / (1 << 30)), Sizes: 2}},
			Sizes:      []waits.SizeGap{{SizeClass: profile.SizeClass{Call: site.Call, Limit: 8}, Model: site.Call, Fastest: 0.01, Gap: gap}},
			Shortfalls: []waits.Shortfall{{SiteCall: site, Gap: gap}},
		},
	}
	replayed := estimate
	replayed.Ideal, replayed.Replayed = profile.Measured(8.5), true
	return &analysis.Report{
		Summary: s, POP: pop.Compute(s, replayed.Ideal), Split: estimate, Waits: replayed, Clusters: clusters.Of(s), Traffic: traffic, LogPath: "app.ipm.xml",
		Phases: phases.Of(s),
		Findings: []findings.Finding{{
			Kind: "load_imbalance", Title: "Load imbalance", Phrase: "load imbalance", Severity: 0.1, Ranks: profile.RanksOf(1),
			Site: site.Site, Call: site.Call, Region: "solve", Evidence: "Rank 1 computed for 8 s.", Advice: "Move work from rank 1.",
		}},
		Replay: &profile.Replay{
			Ideal: replayed.Ideal, Span: 10, Calls: 1200, Messages: 400, Collectives: 100,
			Sites:      map[profile.SiteCall]profile.WaitStates{site: {AtCollective: 2, Transfer: 2, Calls: 200, Cause: map[int]profile.Seconds{1: 2}}},
			Unmodelled: []profile.Unmodelled{{Call: "MPI_Win_fence", Reason: "one-sided synchronisation", Count: 2, Time: 0.25}},
			Network:    profile.Network{Latency: profile.Estimated(1e-6), PerByte: profile.Estimated(1e-9)},
			Path: profile.CriticalPath{
				Compute: 8, MPI: 2, Ranks: []profile.PathRank{{Rank: 1, Time: 10}}, Sites: []profile.PathSite{{SiteCall: site, Compute: 8, MPI: 2}},
			},
		},
	}
}

// written returns a report in one format; as text, the full banner.
func written(t *testing.T, name string, r *analysis.Report) string {
	t.Helper()
	format, err := Find(name, true)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := format.Write(&out, r); err != nil {
		t.Fatal(err)
	}
	return out.String()
}
