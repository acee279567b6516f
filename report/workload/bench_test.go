package workload_test

import (
	"flag"
	"fmt"
	"io"
	"path/filepath"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/workload"
)

var logs = flag.Int("logs", 3000, "how many logs BenchmarkScan makes")

// BenchmarkScan reads simulated, gzipped logs of 2 ranks with an empty cache, and then with a full one.
func BenchmarkScan(b *testing.B) {
	folder, bytes, z := b.TempDir(), 0, gzip.NewWriter(nil)
	for i := range *logs {
		ranks := []*profile.Rank{profiletest.Stencil(0, 2), profiletest.Stencil(1, 2)}
		for _, r := range ranks {
			r.Job.Command, r.Job.User, r.Job.Cookie = fmt.Sprint("app", i%200), fmt.Sprint("user", i%1000), fmt.Sprint(i)
			r.Start = r.Start.Add(time.Duration(i) * 5 * time.Minute)
			r.End = r.Start.Add(10 * time.Second)
			r.Job.Start, r.Job.End = r.Start, r.End
		}
		text := logOf(ranks...)
		bytes += len(text)
		save(b, folder, fmt.Sprintf("%d/%d.ipm.xml.gz", i/1000, i), packed(b, z, text))
	}
	b.Logf("%d logs of %d bytes before gzip", *logs, bytes / *logs)
	timed := func(cache string) float64 {
		start := time.Now()
		s := scan(b, folder, workload.Options{Cache: cache})
		if err := s.WriteHTML(io.Discard); err != nil || s.Total.Jobs != *logs {
			b.Fatalf("%d jobs; %v", s.Total.Jobs, err)
		}
		return time.Since(start).Seconds()
	}
	for b.Loop() {
		cache := filepath.Join(b.TempDir(), "cache")
		first, second := timed(cache), timed(cache)
		b.ReportMetric(first, "s/first")
		b.ReportMetric(second, "s/cached")
		b.ReportMetric(first/second, "first/cached")
	}
}
