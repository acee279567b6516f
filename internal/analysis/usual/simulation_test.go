package usual_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"goipm/internal/analysis/usual"
)

var (
	seed    = flag.Uint64("seed", 1, "of the simulated sites")
	perSite = flag.Int("runs", 6000, "in each simulated site")
)

// record is a run on 4 hosts that takes 1,000 s, with its time in MPI and its computing scaled.
func record(series, n int, computing, mpi float64) *usual.Run {
	work := float32(900 * computing)
	return &usual.Run{
		Series: usual.Series{Program: uint64(series), Ranks: 8, Threads: 8, Hosts: 4}, Start: int64(n + 1), Whole: true,
		Startup: 2, Wall: work + float32(98*mpi), Work: work, Busiest: work, Neighbours: work, Elsewhere: work,
		FileIO: usual.Absent, MostFileIO: usual.Absent, Transfer: usual.Absent, Calls: 1e6,
	}
}

// site surveys series of a length, whose runs take factor times as long as record's. It returns the runs that are listed.
func site(length int, factor func(chance *rand.Rand, n int) float64) []usual.Judged {
	chance := rand.New(rand.NewPCG(*seed, uint64(length)))
	var archive usual.Archive
	for i := range *perSite {
		f := factor(chance, i%length)
		archive.Add(usual.Entry{Run: record(i/length, i%length, f, f), Chosen: true})
	}
	return archive.Survey().Slower
}

func noise(chance *rand.Rand, deviation float64) float64 {
	return math.Exp(deviation * chance.NormFloat64())
}

func modes(slowShare float64) func(*rand.Rand, int) float64 {
	return func(c *rand.Rand, _ int) float64 {
		if c.Float64() < slowShare {
			return 2 * noise(c, 0.02)
		}
		return noise(c, 0.02)
	}
}

func TestHealthySitesGiveFewAlarms(t *testing.T) {
	for _, c := range []struct {
		name   string
		factor func(*rand.Rand, int) float64
		// The most alarms in a thousand runs, in series of 10 and of 200. A new mode or level is listed twice.
		short, long float64
	}{
		{"steady", func(c *rand.Rand, _ int) float64 { return noise(c, 0.01) }, 0, 0},
		{"noisy", func(c *rand.Rand, _ int) float64 { return noise(c, 0.05) }, 3, 1},
		{"widely varying", func(c *rand.Rand, _ int) float64 { return noise(c, 1) }, 5, 1},
		{"any length", func(c *rand.Rand, _ int) float64 { return 0.01 + 5*c.Float64() }, 5, 1},
		{"with a long tail", func(c *rand.Rand, _ int) float64 { return 1 + 0.03*c.ExpFloat64() }, 15, 6},
		{"two equal modes", modes(0.5), 30, 2},
		{"a slow mode in a fifth", modes(0.2), 90, 12},
		{"a lasting rise", func(c *rand.Rand, n int) float64 { return float64(1+min(n/100, 1)) * noise(c, 0.01) }, 0, 10},
		{"a lasting fall", func(c *rand.Rand, n int) float64 { return float64(2-min(n/100, 1)) * noise(c, 0.01) }, 0, 0},
		{"a drift", func(c *rand.Rand, n int) float64 { return (1 + 0.005*float64(n)) * noise(c, 0.01) }, 0, 0},
		{"tiny", func(c *rand.Rand, _ int) float64 { return 1e-4 * (1 + 4*c.Float64()*c.Float64()) }, 0, 0},
	} {
		for length, most := range map[int]float64{10: c.short, 200: c.long} {
			rate := 1000 * float64(len(site(length, c.factor))) / float64(*perSite)
			if t.Logf("%s, in series of %d: %.2f alarms in 1,000 runs", c.name, length, rate); rate > most {
				t.Errorf("%s: want at most %v", c.name, most)
			}
		}
	}
}

func TestSlowRunsAreFound(t *testing.T) {
	for _, c := range []struct {
		earlier                    int
		deviation, slowdown, least float64
	}{{5, 0.01, 1.2, 0.95}, {5, 0.05, 1.5, 0.45}, {8, 0.02, 1.2, 0.9}, {8, 0.05, 1.5, 0.9}, {8, 0.1, 2, 0.8}, {40, 0.02, 1.15, 0.9}, {40, 0.05, 1.3, 0.8}, {40, 0.1, 2, 0.95}} {
		length, found := c.earlier+1, 0
		for _, run := range site(length, func(chance *rand.Rand, n int) float64 {
			if n == c.earlier {
				return c.slowdown * noise(chance, c.deviation)
			}
			return noise(chance, c.deviation)
		}) {
			if run.Start == int64(length) {
				found++
			}
		}
		share, name := float64(found)/float64(*perSite/length), fmt.Sprintf("%v times as slow after %d runs that vary by %v", c.slowdown, c.earlier, c.deviation)
		if t.Logf("%s: %.3f found", name, share); share < c.least {
			t.Errorf("%s: want at least %v", name, c.least)
		}
	}
}
