package workload_test

import (
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"

	"goipm/internal/heaplimit"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/workload"
	"goipm/report/xmllog"
)

var (
	logs  = flag.Int("logs", 3000, "how many logs BenchmarkScan makes")
	older = flag.String("older", "", "an older goipm, whose time BenchmarkScan takes on the same logs")
)

// simulated is a site's ith job, with a rank on each of its hosts. A tenth of the runs have a command of their own.
func simulated(i, size int, chance *rand.Rand) []*profile.Rank {
	user, first, input := chance.IntN(max(*logs/300, 10)), chance.IntN(1<<20), "case.in"
	if i%10 == 0 {
		input = fmt.Sprint("case", i, ".in")
	}
	ranks := make([]*profile.Rank, size)
	for rank := range ranks {
		r := profiletest.Stencil(rank, size)
		r.Job.Executable = fmt.Sprint("/apps/app", user%200)
		r.Job.Command, r.Job.User = r.Job.Executable+" "+input, fmt.Sprint("user", user)
		r.Job.Cookie, r.Job.ID, r.Job.Hosts = fmt.Sprint(i), fmt.Sprint(i), size
		r.Host = fmt.Sprintf("node%05d", (first+rank)%max(*logs/30, 2*size))
		r.Allocation = &profile.Allocation{Scheduler: profile.Slurm, Hosts: int64(size), Cores: 4 * int64(size), HostCores: 4, TaskCores: 4}
		r.Start = r.Start.Add(time.Duration(i) * 5 * time.Minute)
		r.End = r.Start.Add(10 * time.Second)
		r.Job.Start, r.Job.End = r.Start, r.End
		ranks[rank] = r
	}
	return ranks
}

// BenchmarkScan reads simulated, gzipped logs of 2 ranks with an empty cache, and then with a full one.
func BenchmarkScan(b *testing.B) {
	folder, bytes, z := b.TempDir(), 0, gzip.NewWriter(nil)
	// The header is most of a small log, and the same in each; gzip allows it a member of its own.
	job := profiletest.Job(2)
	header := xmllog.AppendHeader(nil, &job)
	packedHeader := packed(b, z, header)
	chance := rand.New(rand.NewPCG(1, 1))
	for i := range *logs {
		ranks := simulated(i, 2, chance)
		text := xmllog.AppendFooter(xmllog.AppendRank(xmllog.AppendRank(nil, ranks[0], false), ranks[1], false), nil)
		bytes += len(header) + len(text)
		save(b, folder, fmt.Sprintf("%d/%d.ipm.xml.gz", i/1000, i), slices.Concat(packedHeader, packed(b, z, text)))
	}
	b.Logf("%d logs of %d bytes before gzip", *logs, bytes / *logs)
	timed := func(name, cache string) (cpu float64) {
		start, before := time.Now(), cpuSeconds(b)
		s := scan(b, folder, workload.Options{Cache: cache})
		if err := s.WriteHTML(io.Discard); err != nil || s.Total.Jobs != *logs {
			b.Fatalf("%d jobs; %v", s.Total.Jobs, err)
		}
		cpu = cpuSeconds(b) - before
		b.ReportMetric(time.Since(start).Seconds(), "s/"+name)
		b.ReportMetric(cpu, "cpu-s/"+name)
		return cpu
	}
	defer heaplimit.Keep(heaplimit.Site)() // as the command does
	for b.Loop() {
		cache := filepath.Join(b.TempDir(), "cache")
		first, cached := timed("first", cache), timed("cached", cache)
		b.ReportMetric(first/cached, "first/cached")
		if *older != "" {
			b.ReportMetric(first/timeOlder(b, folder, cache+"-older"), "first/older")
			theirs := math.Inf(1)
			for range 9 { // one such run is too short to tell
				cached, theirs = min(cached, timed("cached", cache)), min(theirs, timeOlder(b, folder, cache+"-older"))
			}
			b.ReportMetric(cached/theirs, "cached/older")
		}
		if info, err := os.Stat(cache); err == nil {
			b.ReportMetric(float64(info.Size())/1e6, "MB/cache")
		}
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys)/1e6, "MB/peak")
}

func timeOlder(b *testing.B, folder, cache string) (cpu float64) {
	command := exec.CommandContext(b.Context(), *older, "workload", "--cache", cache, "-o", "-", folder)
	if err := command.Run(); err != nil {
		b.Fatal(err)
	}
	return (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds()
}

// cpuSeconds is the figure that holds on a busy machine.
func cpuSeconds(b *testing.B) float64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}
