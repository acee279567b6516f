package workload_test

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/workload"
	"goipm/report/xmllog"
)

var logs = flag.Int("logs", 3000, "how many logs BenchmarkScan makes")

// BenchmarkScan reads simulated, gzipped logs of 2 ranks with an empty cache, and then with a full one.
func BenchmarkScan(b *testing.B) {
	folder, bytes, z := b.TempDir(), 0, gzip.NewWriter(nil)
	// The header is most of a small log, and the same in each; gzip allows it a member of its own.
	job := profiletest.Job(2)
	header := xmllog.AppendHeader(nil, &job)
	packedHeader := packed(b, z, header)
	for i := range *logs {
		ranks := []*profile.Rank{profiletest.Stencil(0, 2), profiletest.Stencil(1, 2)}
		for _, r := range ranks {
			r.Job.Command, r.Job.User, r.Job.Cookie = fmt.Sprint("app", i%200), fmt.Sprint("user", i%1000), fmt.Sprint(i)
			r.Start = r.Start.Add(time.Duration(i) * 5 * time.Minute)
			r.End = r.Start.Add(10 * time.Second)
			r.Job.Start, r.Job.End = r.Start, r.End
		}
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
	for b.Loop() {
		cache := filepath.Join(b.TempDir(), "cache")
		b.ReportMetric(timed("first", cache)/timed("cached", cache), "first/cached")
		if info, err := os.Stat(cache); err == nil {
			b.ReportMetric(float64(info.Size())/1e6, "MB/cache")
		}
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys)/1e6, "MB/peak")
}

// cpuSeconds is the figure that holds on a busy machine.
func cpuSeconds(b *testing.B) float64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}
