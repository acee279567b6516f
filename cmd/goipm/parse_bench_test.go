package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/xmllog"
)

// simulatedRank exchanges with 26 neighbours, as a three-dimensional stencil
// does. Its times have all their digits, which is what makes them slow to read.
func simulatedRank(rank, size int, random *rand.Rand) *profile.Rank {
	r := profiletest.Stencil(rank, size)
	var entries []profile.Entry
	for neighbour := range 26 {
		for i, call := range []string{"MPI_Isend", "MPI_Irecv"} {
			t := func(scale float64) profile.Seconds { return profile.Seconds(scale * (1 + random.Float64())) }
			entries = append(entries, profile.Entry{
				Call: call, Flow: profile.Sends + profile.Flow(i), Region: 2, Site: profiletest.Site(r, "exchange", 100+neighbour%6*2+i),
				Peer: (rank + size + (1-2*i)*(1+neighbour*37)) % size, Size: 8 << (neighbour % 12), Datatype: "MPI_DOUBLE", Count: 100,
				Time: t(1e-3), Min: t(1e-6), Max: t(1e-4), Before: t(1e-2), BeforeMin: t(1e-5), BeforeMax: t(1e-3), BeforeSquares: float64(t(1e-5)),
			})
		}
	}
	profiletest.Record(r, entries...)
	profiletest.OverTime(r, r.Wall/profile.MaxIntervals, func(span profile.Span) profile.Interval {
		some := func(whole profile.Seconds) profile.Seconds {
			return whole / r.Wall * span.Length() * profile.Seconds(0.9+0.2*random.Float64())
		}
		return profile.Interval{PointToPoint: some(r.MPI / 2), Collective: some(r.MPI / 2), Sent: random.Int64N(1 << 20), Memory: r.PeakMemory - random.Int64N(1<<20)}
	})
	step := r.Wall / 125
	r.Loops = &profile.Loops{List: []profile.MainLoop{{From: 20 * step, To: 120 * step, Iterations: 100, Least: step / 2, Typical: step, Greatest: 2 * step}}}
	return r
}

func simulatedLog(b *testing.B, size int) (path string, bytes int64) {
	b.Helper()
	path = filepath.Join(b.TempDir(), "simulated.ipm.xml")
	err := writeOutput(nil, path, nil, func(w io.Writer) error {
		job, random, out := profiletest.Job(size), rand.New(rand.NewPCG(1, 2)), bufio.NewWriterSize(w, 1<<20)
		text := xmllog.AppendHeader(nil, &job)
		for rank := range size {
			_, _ = out.Write(text)
			text = xmllog.AppendRank(text[:0], simulatedRank(rank, size, random), false)
		}
		_, _ = out.Write(xmllog.AppendFooter(text, nil))
		return out.Flush()
	})
	info, statErr := os.Stat(path)
	if err != nil || statErr != nil {
		b.Fatal(err, statErr)
	}
	return path, info.Size()
}

func cpuTime(b *testing.B) time.Duration {
	b.Helper()
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkParse runs the whole of goipm parse on simulated logs. x-smallest is
// the CPU time for a byte over that of the smallest log, so 1 is linear; memory-MB
// is all that the process has taken from the system so far.
func BenchmarkParse(b *testing.B) {
	var smallest float64
	for _, size := range []int{4096, 16384, 65536} {
		b.Run(fmt.Sprint(size, "-ranks"), func(b *testing.B) {
			log, bytes := simulatedLog(b, size)
			page := log + ".html"
			b.SetBytes(bytes)
			before := cpuTime(b)
			for b.Loop() {
				if status := execute([]string{"parse", log, "-o", page}, nil, io.Discard, os.Stderr); status != 0 {
					b.Fatal("goipm parse failed")
				}
			}
			perByte := (cpuTime(b) - before).Seconds() / float64(b.N) / float64(bytes)
			if smallest == 0 {
				smallest = perByte
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			info, err := os.Stat(page)
			if err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(1e-6/perByte, "MB/cpu-s")
			b.ReportMetric(perByte/smallest, "x-smallest")
			b.ReportMetric(float64(bytes)/1e6, "log-MB")
			b.ReportMetric(float64(memory.Sys)/1e6, "memory-MB")
			b.ReportMetric(float64(info.Size())/1e6, "HTML-MB")
		})
	}
}
