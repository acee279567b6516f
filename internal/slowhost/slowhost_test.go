package slowhost_test

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"goipm/internal/slowhost"
)

func wantSlow(t *testing.T, v *slowhost.Verdict, want ...string) {
	t.Helper()
	if got := names(v.Slow); !slices.Equal(got, want) {
		t.Fatalf("the slow hosts are %v, want %v", got, want)
	}
}

func TestOnlyTheSlowHostsAreNamed(t *testing.T) {
	for name, c := range clusters() {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(3) {
				wantSlow(t, c.judge(seed))
				v := c.with(slowBy(0.25, 0, 1, 3, 9)).judge(seed)
				wantSlow(t, v, "node3", "node9")
				if s := v.Slow[0].Latest(); math.Abs(s.Slowdown-0.25) > 0.05 || s.Before != 0 || s.After != 0 {
					t.Errorf("got %+v, want 25%% slower throughout", s)
				}
			}
		})
	}
}

func TestSpellsAreDated(t *testing.T) {
	c := clusters()["heavy-tails"]
	at := func(time float64) int64 { return epoch + int64(time*float64(c.jobs)*jobSeconds) }
	near := func(got int64, time float64) bool { return got > at(time-0.04) && got < at(time+0.04) }
	v := c.with(slowBy(0.25, 0.3, 0.6, 7)).judge(1)
	wantSlow(t, v, "node7")
	if s := v.Slow[0].Latest(); !near(s.Before, 0.3) || !near(s.First, 0.3) || !near(s.After, 0.6) {
		t.Errorf("got %+v, want from %d to %d", s, at(0.3), at(0.6))
	}
	for time, want := range map[float64]bool{0.1: false, 0.45: true, 0.9: false} {
		if got := v.SlowAt("m", "node7", at(time)) != nil; got != want {
			t.Errorf("slow at %v: %v, want %v", time, got, want)
		}
	}
	v = c.with(func(host, user int, time float64) float64 {
		return slowBy(0.25, 0, 0.2, 7)(host, user, time) + slowBy(0.25, 0.9, 1, 7)(host, user, time)
	}).judge(1)
	wantSlow(t, v, "node7")
	if s := v.Slow[0].Latest(); s.After != 0 {
		t.Errorf("got %+v, but the host is slow again", s)
	}
}

func TestWhatIsNoFaultOfOneHostNamesNone(t *testing.T) {
	when := func(yes bool) float64 {
		if yes {
			return 0.25
		}
		return 0
	}
	for kind, c := range clusters() {
		for name, slowdown := range map[string]func(host, user int, time float64) float64{
			"one user's odd program": func(host, user int, _ float64) float64 { return when(host == 7 && user == 0) },
			"an older half":          func(host, _ int, _ float64) float64 { return when(host < c.hosts/2) },
			"an older third":         func(host, _ int, _ float64) float64 { return when(host%3 == 0) },
			"one fast host":          func(host, _ int, _ float64) float64 { return when(host != 7) },
			"too little to matter":   slowBy(0.015, 0, 1, 7),
		} {
			t.Run(kind+"/"+name, func(t *testing.T) { wantSlow(t, c.with(slowdown).judge(1)) })
		}
	}
}

func TestHostsAreKnownByMachineAndEitherName(t *testing.T) {
	c := clusters()["small"]
	var jobs slowhost.Jobs
	n := 0
	c.with(slowBy(0.25, 0, 1, 7)).each(1, func(j *slowhost.Job) {
		if n++; n%2 == 0 {
			for i := range j.Places {
				j.Places[i].Host += ".example.org"
			}
		}
		jobs.Add(j)
	})
	c.each(2, func(j *slowhost.Job) {
		j.Machine, j.Kind = "other", ^j.Kind
		jobs.Add(j)
	})
	v := jobs.Judge()
	wantSlow(t, v, "node7.example.org")
	const late = 2 * epoch
	if v.Hosts != 2*c.hosts || v.SlowAt("m", "node7", late) == nil || v.SlowAt("other", "node7", late) != nil {
		t.Errorf("got %+v, want %d hosts, and node7 slow only on m", v, 2*c.hosts)
	}
}

func TestLargeJobsAreThinned(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	job := slowhost.Job{Places: make([]slowhost.Place, slowhost.MaxPlaces)}
	for i := range job.Places {
		job.Places[i].Host = hostName(i)
	}
	var jobs slowhost.Jobs
	before := heap()
	for range 25_000 { // 51 MB of places
		jobs.Add(&job)
	}
	if grown := heap() - before; grown > 26<<20 {
		t.Errorf("the jobs take %d bytes", grown)
	}
	runtime.KeepAlive(&jobs)
}

// BenchmarkRates gives the share of slow hosts that are found, and of sites in which a healthy one is named. Each iteration is a site.
func BenchmarkRates(b *testing.B) {
	for name, c := range clusters() {
		for _, slowdown := range []float64{0, 0.05, 0.1, 0.25} {
			for _, from := range []float64{0, 0.5}[:1+int(math.Ceil(slowdown))] {
				b.Run(fmt.Sprintf("%s/slowdown=%v/from=%v", name, slowdown, from), func(b *testing.B) {
					found, wrong, seed := 0.0, 0.0, uint64(1000)
					for b.Loop() {
						seed++
						slow := int(seed) % (c.hosts / 2)
						named := names(c.with(slowBy(slowdown, from, 1, slow)).judge(seed).Slow)
						right := 0
						if slowdown > 0 && slices.Contains(named, hostName(slow)) {
							right = 1
						}
						found, wrong = found+float64(right), wrong+float64(min(len(named)-right, 1))
					}
					b.ReportMetric(found/float64(b.N), "found")
					b.ReportMetric(wrong/float64(b.N), "false")
				})
			}
		}
	}
}

// BenchmarkLargeSite judges 300,000 jobs on 10,000 hosts, of which one turns slow.
func BenchmarkLargeSite(b *testing.B) {
	var jobs slowhost.Jobs
	c := cluster{hosts: 10_000, jobs: 300_000, users: 500, largest: 32, noise: 0.02, heavyTails: true, firstFit: true, inputs: true}
	c.with(slowBy(0.1, 0.5, 1, 4321)).each(1, jobs.Add)
	b.ReportAllocs()
	for b.Loop() {
		if got := names(jobs.Judge().Slow); !slices.Equal(got, []string{"node4321"}) {
			b.Errorf("the slow hosts are %v", got)
		}
	}
}
