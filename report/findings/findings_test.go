package findings_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"goipm/report/analysis"
	"goipm/report/findings"
	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	sim "goipm/report/waits/waitstest"
)

// run simulates a program, and lets change alter each rank's profile.
func run(ranks int, program sim.Program, changes ...func(*profile.Rank)) *profile.Summary {
	result := sim.Run(ranks, sim.Network{Latency: 0.5e-6, Bandwidth: 5e9}, program)
	for _, r := range result.Ranks {
		for _, change := range changes {
			change(r)
		}
	}
	return result.Summary()
}

// slow has some ranks compute for 40 ms a step, and the others for 20.
func slow(first, last int) sim.Program {
	return sim.Synchronised(func(p *sim.Process, _ int) float64 {
		if first <= p.Rank && p.Rank <= last {
			return 40
		}
		return 20
	})
}

func even() sim.Program { return sim.Synchronised(sim.Always(40)) }

func fourEachHost(r *profile.Rank) { r.Host = fmt.Sprint("n", r.Rank/4) }

// team gives a rank two threads, which work for the given shares of its one parallel region.
func team(parallel, first, second profile.Seconds) func(*profile.Rank) {
	return func(r *profile.Rank) {
		wall := parallel * (r.Wall - r.MPI)
		r.CPUs = fmt.Sprintf("%d-%d", 2*r.Rank, 2*r.Rank+1)
		r.OpenMP = &profile.OpenMP{Threads: 2, Regions: []profile.Parallel{{
			Site: profiletest.Site(r, "sweep._omp_fn.0", 70), Entries: 48, Wall: wall, Serial: r.Wall - r.MPI - wall,
			Threads: []profile.ThreadTimes{{Useful: first * wall, ImplicitBarrier: (1 - first) * wall}, {Useful: second * wall, ImplicitBarrier: (1 - second) * wall}},
		}}}
	}
}

// confined puts every rank on the same CPUs of a host, and has it use a share of one.
func confined(cpus string, hostCPUs int, used profile.Seconds) func(*profile.Rank) {
	return func(r *profile.Rank) { r.CPUs, r.HostCPUs, r.User = cpus, hostCPUs, used*r.Wall }
}

// writing has the ranks up to last spend a share of their computing in writes of one size.
func writing(last int, share profile.Seconds, bytes int64) func(*profile.Rank) {
	return func(r *profile.Rank) {
		if r.Rank <= last {
			profiletest.Record(r, profile.Entry{Call: "MPI_File_write", Flow: profile.WritesFile, Size: bytes, Count: 5000, Time: share * (r.Wall - r.MPI)})
		}
	}
}

// queued keeps the ranks up to last off their CPUs for a share of the time.
func queued(last int, share profile.Seconds) func(*profile.Rank) {
	return func(r *profile.Rank) {
		if r.Rank <= last {
			r.Queued, r.User, r.Preemptions = share*r.Wall, (1-share)*r.Wall, 200
		}
	}
}

func starting(seconds profile.Seconds) func(*profile.Rank) {
	return func(r *profile.Rank) { r.Startup = seconds }
}

func terse(r *profile.Rank) { r.Entries = nil }

type fault struct {
	kind     string
	job      *profile.Summary
	severity float64
	ranks    string
	where    string
}

func faults() []fault {
	const reduce = "MPI_Allreduce at main app.c:10"
	return []fault{
		{"load_imbalance", run(2, slow(1, 1)), 0.25, "1", reduce},
		{"load_imbalance", run(64, slow(16, 31)), 0.375, "16-31", reduce},
		{"load_imbalance", run(16, slow(4, 6), fourEachHost), 0.406, "4-6", reduce},
		{"load_imbalance", run(2, slow(1, 1), terse), 0.25, "1", "MPI_Allreduce"},
		{"slow_host", run(16, slow(4, 7), fourEachHost), 0.375, "4-7", reduce},
		{"late_sender", run(2, sim.Pipeline(0.02, 8)), 0.5, "0-1", "MPI_Recv at main app.c:21"},
		{"late_receiver", run(2, sim.LateReceiver()), 0.5, "0-1", "MPI_Send at main app.c:40"},
		{"wait_at_collective", run(2, sim.Synchronised(sim.Alternating)), 0.25, "0-1", reduce},
		{"communication", run(2, sim.Synchronised(sim.Alternating), terse), 0.25, "0-1", "MPI_Allreduce"},
		{"transfer_bound", run(4, sim.Halo(20, 50e6, sim.Always(0.01))), 0.5, "0-3", "MPI_Waitall at main app.c:34"},
		{"many_small_messages", run(2, sim.Halo(34000, 8, sim.Always(0.65e-6))), 0.5, "0-1", "MPI_Waitall at main app.c:34"},
		{"excessive_polling", run(2, sim.PollingPipeline()), 0.5, "0-1", "MPI_Test at main app.c:52"},
		{"serial_region", run(2, even(), team(0.5, 1, 1)), 0.25, "0-1", "sweep app.c:70"},
		{"openmp_imbalance", run(2, even(), team(1, 1, 0.5)), 0.25, "0-1", "sweep app.c:70"},
		{"one_rank_io", run(4, slow(0, 0), writing(0, 0.5, 1<<20)), 0.375, "0", reduce},
		{"small_io", run(2, even(), writing(1, 0.3, 64)), 0.3, "0-1", "MPI_File_write"},
		{"bad_binding", run(2, even(), confined("3", 8, 0.5)), 0.5, "0-1", ""},
		{"oversubscribed", run(8, even(), confined("0-1", 2, 0.25)), 0.75, "0-7", ""},
		{"shared_cpus", run(2, even(), queued(1, 0.5)), 0.5, "0-1", ""},
		{"shared_cpus", run(2, slow(0, 0), queued(0, 0.5)), 0.5, "0", ""},
		{"uneven_speed", run(2, phases(1.5, 1.5, 1.5), onCPU), 1.0 / 6, "1", ""},
		{"fork_join", run(2, even(), team(1, 0.5, 0.5), entered(500_000)), 0.5, "0-1", "sweep app.c:70"},
		{"profiler_cost", run(2, sim.Halo(34000, 8, sim.Always(0.65e-6)), profiled(0.3e-6)), 0.9, "0-1", ""},
		{"startup", run(2, even(), starting(3*1.92)), 0.75, "0-1", "MPI_Init"},
	}
}

func TestEachFaultGetsItsOneFinding(t *testing.T) {
	missing := slices.DeleteFunc(findings.Kinds(), func(kind string) bool { return (&findings.Finding{Kind: kind}).OfRequest() }) // as in allocation_test.go
	for _, want := range deviceFaults() {                                                                                         // TestEachFaultOfADeviceIsNamedOnce has those
		missing = slices.DeleteFunc(missing, func(kind string) bool { return kind == want.kind })
	}
	for _, want := range append(faults(), timedFaults()...) {
		missing = slices.DeleteFunc(missing, func(kind string) bool { return kind == want.kind })
		t.Run(want.kind, func(t *testing.T) {
			found := analysis.Analyse(want.job, nil).Findings
			if len(found) != 1 || found[0].Kind != want.kind {
				t.Fatalf("got %+v", found)
			}
			f := found[0]
			if math.Abs(f.Severity-want.severity) > 0.02 || f.Ranks.String() != want.ranks || f.Where(want.job) != want.where {
				t.Errorf("got %.3f on %v in %q, want %.3f on %s in %q", f.Severity, f.Ranks, f.Where(want.job), want.severity, want.ranks, want.where)
			}
			if text := f.Evidence + f.Advice; f.Evidence == "" || f.Advice == "" || strings.Contains(text, "%!") {
				t.Errorf("evidence and advice: %q", text)
			}
			t.Log(f.Evidence, f.Advice)
		})
	}
	if len(missing) > 0 {
		t.Errorf("no test has the faults %v", missing)
	}
}

func TestHealthyRunsGetNoFinding(t *testing.T) {
	for name, job := range map[string]*profile.Summary{
		"balanced":                       run(16, even(), fourEachHost),
		"imbalance under the threshold":  run(2, sim.Synchronised(func(p *sim.Process, _ int) float64 { return 40 + 4*float64(p.Rank) })),
		"halo with enough work":          run(4, sim.Halo(20, 1<<20, sim.Always(0.01))),
		"small messages, seldom":         run(4, sim.Halo(200, 8, sim.Always(1e-4))),
		"busy threads":                   run(2, even(), team(0.98, 1, 0.98)),
		"large writes on every rank":     run(2, even(), writing(1, 0.3, 1<<20)),
		"start-up under 5 seconds":       run(2, even(), starting(4.9)),
		"start-up small beside the work": run(2, sim.Synchronised(sim.Always(4000)), starting(6)),
		"ranks that sleep on shared CPU": run(8, even(), confined("0-1", 2, 0.001)),
		"unbound ranks with a CPU each":  run(4, even(), confined("0-3", 4, 1)),
		"threads bound beyond the mask":  run(1, even(), team(1, 1, 1), confined("0", 8, 2)),
		"a little noise from the system": run(2, even(), queued(1, 0.02)),
		"one rank":                       run(1, even()),
		"nothing recorded":               {},
	} {
		if found := analysis.Analyse(job, nil).Findings; len(found) > 0 {
			t.Errorf("%s: got %+v", name, found)
		}
	}
}

func TestImbalanceIsChargedFirstAndTheRestToItsOwnSite(t *testing.T) {
	// Of a step's 70 ms, rank 0 computes for 10 and rank 1 for 60.
	job := run(2, sim.Steps(20, func(p *sim.Process, _ int) {
		for turn := range 2 {
			if turn == p.Rank {
				p.Compute(0.01)
				p.Send(1, p.Next(), 8)
			} else {
				p.Recv(2, p.Next(), 8)
			}
		}
		p.Compute(0.05 * float64(p.Rank))
		p.Allreduce(3, 8)
	}))
	var got []string
	for _, f := range analysis.Analyse(job, nil).Findings {
		got = append(got, fmt.Sprintf("%s %.0f/70 %s", f.Kind, 70*f.Severity, f.Call))
	}
	if want := []string{"load_imbalance 25/70 MPI_Allreduce", "late_sender 10/70 MPI_Recv"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestImbalanceNamesTheRegionThatHoldsIt(t *testing.T) {
	job := run(2, slow(1, 1), func(r *profile.Rank) {
		step := profiletest.Region(r, 0, "step", r.Wall-r.MPI)
		profiletest.Region(r, step, "forces", r.Wall-r.MPI-0.5)
		profiletest.Region(r, step, "update", 0.5)
		r.Job.Nested = true
	})
	f := analysis.Analyse(job, nil).Findings[0]
	if got := profile.RegionName(f.Region); got != "step/forces" {
		t.Errorf("got %q", got)
	}
	if got, want := f.WhereAt(""), "MPI_Allreduce, for work in region step/forces"; got != want {
		t.Errorf("the call is in no region, and got %q, want %q", got, want)
	}
}

func TestNoSecondIsChargedTwice(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 200 {
		skew, jitter, bytes := random.Float64(), random.Float64(), int64(1)<<random.IntN(28)
		share := profile.Seconds(random.Float64())
		job := run(2+random.IntN(10), sim.Halo(10, bytes, func(p *sim.Process, _ int) float64 {
			return 0.01 * (skew*float64(p.Rank) + jitter*p.Random.Float64())
		}), fourEachHost, team(share, 1, profile.Seconds(random.Float64())), writing(0, 1-share, 1<<20))
		report := analysis.Analyse(job, nil)
		charged := 0.0
		for _, f := range report.Findings {
			charged += f.Severity
		}
		if lost := 1 - report.POP.Additive[pop.Parallel].Number; charged > lost+1e-9 {
			t.Fatalf("charged %g of a loss of %g: %+v", charged, lost, report.Findings)
		}
	}
}

func TestRanksWithoutACPUAreNotToldToMoveLessData(t *testing.T) {
	job := run(2, sim.Steps(50, func(p *sim.Process, _ int) {
		p.Compute(0.001)
		p.Allreduce(1, 8)
		p.Stall(1, 0.008)
	}), queued(1, 0.6))
	if found := analysis.Analyse(job, nil).Findings; len(found) != 1 || found[0].Kind != "shared_cpus" {
		t.Errorf("got %+v", found)
	}
}

func TestManualListsEveryKind(t *testing.T) {
	manual, err := os.ReadFile("../../docs/findings.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, kind := range findings.Kinds() {
		if !strings.Contains(string(manual), "`"+kind+"`") {
			t.Errorf("docs/findings.md lacks %s", kind)
		}
	}
}

func TestThreadsWithoutACPUAreNotToldToBalanceTheirLoops(t *testing.T) {
	if found := analysis.Analyse(run(2, even(), team(1, 1, 0.5), queued(1, 0.4)), nil).Findings; len(found) != 1 || found[0].Kind != "shared_cpus" {
		t.Errorf("got %+v", found)
	}
}
