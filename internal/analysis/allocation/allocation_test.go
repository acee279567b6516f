package allocation_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"goipm/internal/analysis/allocation"
	"goipm/report/profile"
)

const gib = 1 << 30

type change = func(*profile.Rank, *profile.Allocation)

// use is of 4 busy ranks of 1 GiB for an hour. Each pair has 8 of a host's 64 CPUs, and 6 of its 256 GiB.
func use(changes ...change) *allocation.Use {
	s := new(profile.Summary)
	for rank := range 4 {
		r := &profile.Rank{
			Job: profile.Job{Format: 1, ID: "7", Size: 4, Command: "app", Start: time.Unix(1700000000, 0)}, Rank: rank, Host: fmt.Sprint("n", rank/2),
			Wall: 3600, User: 3600, PeakMemory: gib, HostCPUs: 64, CPUs: fmt.Sprintf("%d-%d", rank%2*4, rank%2*4+3),
			Allocation: &profile.Allocation{Scheduler: profile.Slurm, Hosts: 2, Cores: 16, HostCores: 8, TaskCores: 4, Step: 1, Memory: 6 * gib, Installed: 256 * gib},
		}
		for _, change := range changes {
			change(r, r.Allocation)
		}
		s.Add(r)
	}
	return allocation.Of(s)
}

func threads(n int) change {
	return func(r *profile.Rank, _ *profile.Allocation) {
		r.OpenMP, r.User = &profile.OpenMP{Threads: n}, r.Wall*profile.Seconds(n)
	}
}

func given(f func(*profile.Allocation)) change {
	return func(_ *profile.Rank, a *profile.Allocation) { f(a) }
}

func ran(f func(*profile.Rank)) change { return func(r *profile.Rank, _ *profile.Allocation) { f(r) } }

func under(scheduler string, tasks int64) change {
	return given(func(a *profile.Allocation) { a.Scheduler, a.Tasks = scheduler, tasks })
}

func TestTheRequestIsCorrectedInTheSchedulersFlags(t *testing.T) {
	type A = profile.Allocation
	muchMemory := given(func(a *A) { a.Memory = 100 * gib })
	const layout = "--nodes=2 --ntasks-per-node=2 "
	// A host needs 1.5 times 2 GiB, and 512 MiB.
	for _, c := range []struct {
		request string
		saved   float64 // -1 if not measured
		changes []change
	}{
		{layout + "--ntasks=4 --cpus-per-task=1 --mem=3584M", 12, nil},
		{layout + "--ntasks=4 --cpus-per-task=2 --mem=3584M", 8, []change{threads(2)}},
		{"", 0, []change{threads(4)}},
		{"--ntasks=4 --cpus-per-task=1", 12, []change{given(func(a *A) { a.Memory = 0 })}},
		{layout + "--ntasks=4 --cpus-per-task=1 --mem=3584M", 12, []change{given(func(a *A) { a.Memory, a.Installed = 0, 64*gib })}},
		{layout + "--mem=3584M", 0, []change{threads(4), muchMemory}},
		{layout + "--ntasks=4 --cpus-per-task=1 --threads-per-core=1 --mem=3584M", 8, []change{given(func(a *A) { a.CoreThreads = 2 })}},
		{"", 0, []change{threads(2), given(func(a *A) { a.CoreThreads = 2 })}},
		{layout + "--ntasks=4 --cpus-per-task=1 --mem-per-cpu=1792M", 12, []change{given(func(a *A) { a.CoreMemory = 6 * gib / 8 })}},
		{"", 0, []change{threads(4), given(func(a *A) { a.CoreMemory, a.Memory = 4*gib, 32*gib })}}, // the cores' share of the host
		{layout + "--ntasks=4 --cpus-per-task=1 --mem=3584M", -1, []change{ran(func(r *profile.Rank) { r.HostCPUs = 8 })}},
		{layout + "--mem=3584M", -1, []change{muchMemory, given(func(a *A) { a.GPUs = 1 })}},
		{"-l select=2:ncpus=2:mpiprocs=2:ompthreads=1:mem=3584mb", 12, []change{under(profile.PBS, 4)}},
		{"mem=3584mb", -1, []change{under(profile.PBS, 4), muchMemory, given(func(a *A) { a.GPUs = 1 })}},
		{"-l nodes=2:ppn=2 -l mem=7gb", 12, []change{under(profile.Torque, 0)}},
		{`-n 4 -hl -M 3584MB -R "span[ptile=2] rusage[mem=3584MB/host]"`, 12, []change{under(profile.LSF, 0)}},
		{`-n 4 -hl -M 3584MB -R "span[ptile=2] affinity[core(1)] rusage[mem=3584MB/host]"`, 12, []change{under(profile.LSF, 4)}},
		{"--ntasks=4 --cores-per-task=1", 12, []change{given(func(a *A) { *a = A{Scheduler: profile.Flux, Hosts: 2, Tasks: 4, Step: 1} })}},
	} {
		got := use(c.changes...).Advise()
		if got.OfChunks() != (c.request == "mem=3584mb") {
			t.Errorf("%q: OfChunks is %v", c.request, got.OfChunks())
		}
		if got.Request != c.request || got.Saved.Known != (c.saved >= 0) || math.Abs(got.Saved.Number-max(c.saved, 0)) > 1e-9 {
			t.Errorf("want %q and %v core hours, got %+v", c.request, c.saved, got)
		}
	}
}

func TestTheCorrectedRequestWouldStillRun(t *testing.T) {
	type A = profile.Allocation
	byCPU := func(bytes int64) change {
		return given(func(a *A) { a.CoreMemory, a.Memory = bytes, bytes*a.HostCores })
	}
	muchMemory, otherTasks := given(func(a *A) { a.Memory = 100 * gib }), given(func(a *A) { a.TaskCores = 0 })
	largeRank0 := ran(func(r *profile.Rank) {
		if r.Rank == 0 {
			r.PeakMemory = 5 * gib
		}
	})
	rank0Alone := func(r *profile.Rank, a *A) {
		if r.Host, a.HostCores = "n1", 12; r.Rank == 0 {
			r.Host, a.HostCores = "n0", 4
		}
	}
	oneHost := func(r *profile.Rank, a *A) { r.Host, a.Hosts, a.HostCores = "n0", 1, 16 }
	for name, c := range map[string]struct {
		request string
		changes []change
	}{
		"16 tasks for 4 ranks of 4 threads stay 16": {"--nodes=2 --mem=3584M", []change{threads(4), otherTasks, muchMemory}},
		"and share the memory":                      {"--nodes=2 --mem-per-cpu=448M", []change{threads(4), otherTasks, byCPU(8 * gib)}},
		"rank 0 keeps the others' memory":           {"--nodes=1 --ntasks=4 --cpus-per-task=1 --mem-per-cpu=3328M", []change{oneHost, largeRank0, byCPU(gib)}},
		"rank 0 may get two neighbours":             {"--nodes=2 --ntasks-per-node=3 --ntasks=4 --mem=11G", []change{threads(4), rank0Alone, largeRank0, muchMemory}},
		"or none":                                   {"--nodes=2 --ntasks-per-node=3 --ntasks=4 --mem-per-cpu=2G", []change{threads(4), rank0Alone, largeRank0, byCPU(8 * gib)}},
		"PBS would start 6 ranks":                   {"", []change{rank0Alone, under(profile.PBS, 4)}},
		"so would Torque":                           {"", []change{rank0Alone, under(profile.Torque, 0)}},
		"a core of Flux brings 4 GiB":               {"", []change{under(profile.Flux, 4), ran(func(r *profile.Rank) { r.PeakMemory = 5 * gib })}},
		"which is enough for 1":                     {"--ntasks=4 --cores-per-task=1", []change{under(profile.Flux, 4)}},
		"damaged peaks":                             {"", []change{threads(4), muchMemory, ran(func(r *profile.Rank) { r.PeakMemory = 1<<62 + 1<<61 })}},
		"damaged threads of a core":                 {"", []change{threads(2), under(profile.Slurm, 4), given(func(a *A) { a.CoreThreads = 1 << 60 })}},
	} {
		if got := use(c.changes...).Advise(); got.Request != c.request || c.request == "" && (got.Cores != 0 || got.Memory != 0) {
			t.Errorf("%s: want %q, got %+v", name, c.request, got)
		}
	}
}

func TestAStepIsNotJudgedAsTheWhole(t *testing.T) {
	type A = profile.Allocation
	for words, change := range map[string]change{
		"interactive":       given(func(a *A) { a.Interactive = true }),
		"larger allocation": given(func(a *A) { a.Nested = true }),
		"2 of the job's 3":  given(func(a *A) { a.Hosts = 3 }),
		"4 of the job's 16": given(func(a *A) { a.TaskCores = 0 }),
		"2 other steps":     given(func(a *A) { a.Step = 3 }),
		"before this run":   given(func(a *A) { a.Began = 1700000000 - 7200 }),
		"beside this run":   given(func(a *A) { a.JobTime = 4 * 3600 }),
		"of the time limit": given(func(a *A) { a.TimeLimit = 24 * 3600 }),
	} {
		u := use(change, given(func(a *A) { a.Memory = 100 * gib }))
		if a := u.Advise(); !strings.Contains(u.Step, words) || a.Request != "" || a.Saved.Known || !u.Cores.Known {
			t.Errorf("%s: got the step %q and %+v", words, u.Step, a)
		}
	}
	alone := new(profile.Summary)
	alone.Add(&profile.Rank{Job: profile.Job{Size: 1}, Wall: 9, User: 9, Allocation: &A{Scheduler: profile.Slurm, Hosts: 1, Cores: 4, TaskCores: 4}})
	if u := allocation.Of(alone); !strings.Contains(u.Step, "many such processes") {
		t.Errorf("one process of a script: got %+v", u)
	}
	if u := use(given(func(a *A) { a.Began, a.TimeLimit, a.JobTime = 1700000000-30, 7200, 7300 })); u.Step != "" || u.CoreHours().Number != 16 || u.CoresUsed.Number != 4 {
		t.Errorf("a whole job: got %+v", u)
	}
}

func TestCoresThatMayServeAreNotTakenAway(t *testing.T) {
	for words, change := range map[string]func(*profile.Rank){
		"did not run to its end": func(r *profile.Rank) { r.Unfinished = true },
		"lacks ranks":            func(r *profile.Rank) { r.Job.Size = 5 },
		"too short":              func(r *profile.Rank) { r.Wall, r.User = 0.1, 0.1 },
		"slept":                  func(r *profile.Rank) { r.User = 100 },
		"feed the GPUs":          func(r *profile.Rank) { r.GPU = "CUDA" },
		"different commands":     func(r *profile.Rank) { r.Job.Command = fmt.Sprint("app", r.Rank/3) },
		"not OpenMP's":           func(r *profile.Rank) { r.User = 1.3 * r.Wall },
		"how many at once":       func(r *profile.Rank) { r.Unseen = "threads computed outside OpenMP" },
		"spread out":             func(r *profile.Rank) { r.PeakMemory, r.Allocation.Memory = 10*gib, 32*gib },
	} {
		if got := use(ran(change)).Advise(); got.Request != "" || !strings.Contains(got.Withheld, words) {
			t.Errorf("%s: got %+v", words, got)
		}
	}
	if u := use(ran(func(r *profile.Rank) { r.Unfinished = true })); u.MemoryUsed.Known || u.CoresUsed.Known || u.Cores.Number != 16 {
		t.Errorf("a killed job: got %+v", u)
	}
	if u := use(ran(func(r *profile.Rank) { r.Allocation = nil })); u != nil {
		t.Errorf("outside a scheduler: got %+v", u)
	}
}
