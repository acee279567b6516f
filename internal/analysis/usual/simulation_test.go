package usual_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"goipm/internal/analysis/usual"
	"goipm/report/profile"
)

var (
	seed    = flag.Uint64("seed", 1, "of the simulated sites")
	perSite = flag.Int("runs", 6000, "in each simulated site")
)

// record is a run on 4 hosts that takes 1,000 s, with its time in MPI and its computing scaled.
func record(series, n int, computing, mpi float64) *usual.Run {
	work := float32(900 * computing)
	return &usual.Run{
		Series: usual.Series{Command: uint64(series), Ranks: 8, Threads: 8, Hosts: 4}, Start: int64(n + 1), Whole: true,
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
		{"with a long tail", func(c *rand.Rand, _ int) float64 { return 1 + 0.03*c.ExpFloat64() }, 15, 10},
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

// Here every rank, the file system, the network and the start vary by themselves, and a fault costs a third of the time or more.
func TestCausesAreNamedAmidNoise(t *testing.T) {
	chance := rand.New(rand.NewPCG(*seed, 0))
	by := func(deviation float64) profile.Seconds { return profile.Seconds(noise(chance, deviation)) }
	noisy := func(p *plan) {
		p.scale(by(0.02))
		for rank := range p.computing {
			p.scale(by(0.02), rank)
		}
		p.transfer, p.output = p.transfer*by(0.2), p.output*by(0.4)
	}
	trials, kinds := *perSite/300, []usual.Kind{usual.AllRanks, usual.Host, usual.Ranks, usual.MoreWork, usual.FileSystem, usual.Network, usual.Startup}
	found, named := map[usual.Kind]int{}, map[usual.Kind]int{}
	for range trials {
		archive := archiveOf(days(8+chance.IntN(20), noisy)...)
		more, rank := profile.Seconds(0.4+chance.Float64()), chance.IntN(8)
		extra := 140 * more
		slower := func(rank int) profile.Seconds { return (140 + extra) / usualComputing()[rank] }
		faults := map[usual.Kind]func(*plan){
			usual.AllRanks:   func(p *plan) { p.scale(1 + more) },
			usual.Host:       func(p *plan) { p.scale(slower(rank&^1), rank&^1, rank|1) },
			usual.Ranks:      func(p *plan) { p.scale(slower(rank), rank) },
			usual.MoreWork:   func(p *plan) { p.scale(1 + more); p.steps, p.transfer = int64(1000*(1+more)), p.transfer*(1+more) },
			usual.FileSystem: func(p *plan) { p.output += extra },
			usual.Network:    func(p *plan) { p.transfer += extra },
			usual.Startup:    editing(func(r *profile.Rank) { r.Startup += extra }),
		}
		for _, kind := range kinds {
			if j, _ := archive.Judge(runOn(99, noisy, faults[kind])); j.Outcome == usual.Slower {
				if found[kind]++; j.Cause.Kind == kind {
					named[kind]++
				}
			}
		}
	}
	t.Logf("of %d each, found %v, and rightly named %v", trials, found, named)
	for _, kind := range kinds {
		if 10*named[kind] < 9*trials {
			t.Errorf("%s was named in %d of %d runs", kind, named[kind], trials)
		}
	}
}

// BenchmarkSurvey gives the time and the memory that a site's runs add to goipm workload.
func BenchmarkSurvey(b *testing.B) {
	const runs = 300_000
	chance := rand.New(rand.NewPCG(*seed, 0))
	for b.Loop() {
		var archive usual.Archive
		for i := range runs {
			f := noise(chance, 0.05)
			archive.Add(usual.Entry{Run: record(i%3000, i, f, f), Log: fmt.Sprintf("/var/log/ipm/2025/03/user.app.%010d.%016x.ipm.xml", i, i), ID: fmt.Sprint(1_000_000 + i), Chosen: true})
		}
		b.ReportMetric(float64(len(archive.Survey().Slower)), "alarms")
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		b.ReportMetric(float64(memory.HeapAlloc)/1e6, "MB/live")
		runtime.KeepAlive(&archive)
	}
}
