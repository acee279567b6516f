package workload_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"goipm/internal/heaplimit"
	"goipm/report/workload"
)

// BenchmarkSite gives the memory for 300,000 jobs, and the time for all but reading them. Each is a copy
// of one log's record, with a user, time, command and hosts of its own. One host, and one run in 100, are slow.
func BenchmarkSite(b *testing.B) {
	for _, hosts := range []int{2, 2048} {
		b.Run(fmt.Sprint(hosts, "-hosts"), func(b *testing.B) { benchmarkSite(b, hosts) })
	}
}

func benchmarkSite(b *testing.B, hosts int) {
	const jobs, cluster, nameLength = 300_000, 10_000, len("node00000\n")
	chance := rand.New(rand.NewPCG(1, 1))
	model, err := workload.ReadJob(save(b, b.TempDir(), "log", logOf(simulated(1, hosts, chance)...)))
	if err != nil || model.HostTimes == nil || model.Held == nil || !model.Run.Comparable() {
		b.Fatalf("an analysis would pass over %+v; %v", model, err)
	}
	var names []byte
	for i := range cluster + hosts {
		names = fmt.Appendf(names, "node%05d\n", i%cluster)
	}
	job := func(i int) *workload.Job {
		j, run, held, times := *model, *model.Run, *model.Held, *model.HostTimes
		user, first, later := chance.IntN(1000), chance.IntN(cluster), int64(100*i)
		j.Run, j.Held, j.HostTimes = &run, &held, &times
		j.User, j.Application, j.ID, j.Print = fmt.Sprint("user", user), fmt.Sprint("app", user%200), fmt.Sprint(i), uint64(i)
		j.Hosts = workload.HostNames(names[first*nameLength : (first+hosts)*nameLength])
		j.Start, run.Start, held.Key = j.Start+later, run.Start+later*1e9, uint64(i)
		run.Program, run.Command, times.Kind = uint32(user%200), uint64(user), uint64(user)
		if i%10 == 0 {
			run.Command = uint64(1000 + i)
		} else if i%100 == 1 {
			run.Wall, run.Work, run.Busiest = 30*run.Wall, 30*run.Work, 30*run.Busiest
		}
		times.Longer = slices.Clone(times.Longer)
		for place, host := range times.Hosts {
			if times.Longer[place] = 0.04 * (chance.Float32() - 0.5); (first+int(host))%cluster == 7 {
				times.Longer[place] += 0.25
			}
		}
		return &j
	}
	// The garbage of reading costs more to collect once all jobs are held.
	small := save(b, b.TempDir(), "log.gz", packed(b, gzip.NewWriter(nil), logOf(simulated(1, 2, chance)...)))
	reading := func() (cpu float64) {
		before := cpuSeconds(b)
		for range *logs {
			if _, err := workload.ReadJob(small); err != nil {
				b.Fatal(err)
			}
		}
		return cpuSeconds(b) - before
	}
	defer heaplimit.Keep(heaplimit.Site)() // as the command does
	for b.Loop() {
		alone := reading()
		debug.FreeOSMemory()
		if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil { // resets the peak
			b.Fatal(err)
		}
		before, paths := cpuSeconds(b), make([]string, jobs)
		for i := range paths {
			paths[i] = fmt.Sprintf("user%d/user%[1]d.application.%d.1712345678.ipm.xml.gz", i%1000, i)
		}
		var s workload.Summary
		s.AddJobs(paths, job)
		if err := s.WriteHTML(io.Discard); err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(cpuSeconds(b)-before, "cpu-s")
		b.ReportMetric(reading()/alone, "reading-last/first")
		b.ReportMetric(peakMegabytes(b), "MB/peak")
		found := gauges(b, &s)
		b.ReportMetric(found["goipm_slow_hosts"], "slow-hosts")
		b.ReportMetric(found["goipm_slow_runs"], "slow-runs")
	}
}

func peakMegabytes(b *testing.B) float64 {
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		b.Fatal(err)
	}
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	if _, err := fmt.Sscan(peak, &kibibytes); err != nil {
		b.Fatal(err)
	}
	return kibibytes * 1024 / 1e6
}
