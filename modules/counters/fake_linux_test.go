package counters

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"goipm/internal/perfevent"
	"goipm/modules"
	"goipm/record/event"
	"goipm/record/readings"
	"goipm/record/statefile"
	"goipm/report/profile"
)

// A tick of the fake machine is a nanosecond.
const (
	microsecond = 1000
	millisecond = 1000 * microsecond
)

// work is the events in a nanosecond, by name.
type work map[string]float64

// fakePMU has a few counters, on which a thread's groups take turns.
type fakePMU struct {
	counters int // 0 for a machine without a PMU
	watchdog int // counters that seem free and are not
	ordinary bool
	readCost work // of a reading, which takes readTicks
	names    map[perfevent.Code]string

	now    uint64
	caller int
	groups map[uint64]*fakeGroup
	ids    uint64
}

const (
	readTicks = 2 * microsecond
	turn      = 4 * millisecond
)

type fakeGroup struct {
	tid, hardware    int
	names            []string
	counts           []float64
	enabled, running uint64
}

func (f *fakePMU) open(codes []perfevent.Code, tid int) (group, error) {
	g := &fakeGroup{tid: tid, counts: make([]float64, len(codes))}
	for _, code := range codes {
		if f.ordinary && !code.UserOnly {
			return group{}, unix.EACCES
		}
		if code.UserOnly = false; !code.IsSoftware() {
			g.hardware++
		}
		g.names = append(g.names, f.names[code])
	}
	switch {
	case g.hardware > 0 && f.counters == 0:
		return group{}, unix.ENOENT
	case g.hardware > f.counters:
		return group{}, unix.EINVAL
	}
	f.ids++
	f.groups[f.ids] = g
	return group{Group: readings.Group{Id: f.ids, Words: uint32(firstCountWord + len(codes))}}, nil
}

func (f *fakePMU) read(handle group, into []uint64) bool {
	g := f.groups[handle.Id]
	if g == nil {
		return false
	}
	f.run(f.caller, readTicks, f.readCost)
	f.now += readTicks
	into[0], into[enabledWord], into[runningWord] = uint64(len(g.counts)), g.enabled, g.running
	for i, count := range g.counts {
		into[firstCountWord+i] = uint64(math.Round(count))
	}
	return true
}

func (f *fakePMU) close(handle group) { delete(f.groups, handle.Id) }

func (f *fakePMU) switches() uint64 { return f.now / millisecond }

// run lets a thread work from now on, without moving the clock.
func (f *fakePMU) run(tid int, ticks uint64, w work) {
	var ids, rivals []uint64
	for id, g := range f.groups {
		if g.tid == tid {
			ids = append(ids, id)
			if g.hardware > 0 && g.hardware <= f.counters-f.watchdog {
				rivals = append(rivals, id)
			}
		}
	}
	slices.Sort(rivals)
	for at, end := f.now, f.now+ticks; at < end; {
		step := min(end-at, turn-at%turn)
		for _, id := range ids {
			g := f.groups[id]
			if g.enabled += step; g.hardware == 0 || len(rivals) > 0 && rivals[int(at/turn)%len(rivals)] == id {
				g.running += step
				for i, name := range g.names {
					g.counts[i] += w[name] * float64(step)
				}
			}
		}
		at += step
	}
}

// job drives the module as the runtime and the probe do.
type job struct {
	*testing.T
	*Module
	pmu      *fakePMU
	state    *statefile.State
	main     *event.Thread
	threads  []*event.Thread
	said     []string
	warnings []string
	nextDue  uint64
	burst    int
}

func skylake() perfevent.CPU { return perfevent.CPU{Vendor: perfevent.Intel, Family: 6, Model: 0x55} }

func startJob(t *testing.T, pmu *fakePMU, hpm, raplFolder string) *job {
	t.Helper()
	pmu.now, pmu.groups, pmu.names = 1e9, map[uint64]*fakeGroup{}, map[perfevent.Code]string{}
	for _, e := range perfevent.Catalogue(skylake()) {
		for _, term := range e.Terms {
			if pmu.names[term.Code] = e.Name; len(e.Terms) > 1 {
				pmu.names[term.Code] = fmt.Sprintf("r%x", term.Config)
			}
		}
	}
	state := statefile.InMemory()
	state.Header.Latest = event.Instant{Ticks: 1e9, Nanos: 1e9}
	j := &job{T: t, Module: &Module{}, pmu: pmu, state: state}
	j.start(&modules.Process{
		State: state, Getenv: func(string) string { return hpm }, Ticks: func() uint64 { return pmu.now },
		Say:  func(format string, args ...any) { j.said = append(j.said, fmt.Sprintf(format, args...)) },
		Warn: func(format string, args ...any) { j.warnings = append(j.warnings, fmt.Sprintf(format, args...)) },
	}, pmu, skylake(), raplFolder)
	j.main = j.newThread()
	pmu.caller, state.Header.Opened = int(j.main.Tid), pmu.now
	j.Open(j.main)
	return j
}

func (j *job) newThread() *event.Thread {
	slot := len(j.threads)
	t := statefile.As[event.Thread](j.state.Add(event.SectionThread, slot, statefile.SizeOf[event.Thread]()))
	t.Slot, t.Tid, t.Live = uint32(slot), int32(100+slot), 1
	j.threads = append(j.threads, t)
	j.Attach(t)
	return t
}

// compute lets every live thread work.
func (j *job) compute(ticks uint64, w work) {
	for _, t := range j.threads {
		if t.Live != 0 {
			j.pmu.run(int(t.Tid), ticks, w)
		}
	}
	j.pmu.now += ticks
}

func (j *job) call(ticks uint64, w work) {
	j.probe()
	j.pmu.run(int(j.main.Tid), ticks, w)
	j.pmu.now += ticks
	j.main.Mpi += ticks
	j.probe()
}

// probe takes three readings in a row every 9 ms, or one at each border if they are rarer.
func (j *job) probe() {
	if j.pmu.now < j.nextDue {
		return
	}
	j.with(j.main, func(t *thread) { t.read(readings.Own) })
	if j.burst++; j.burst%3 == 0 {
		j.nextDue = max(j.nextDue, j.pmu.now-100*millisecond) + 9*millisecond
	}
}

func (j *job) enter(region int) {
	for _, t := range j.threads {
		t.Region = uint32(region)
	}
	j.Region(j.main, 0, region)
}

func (j *job) finish() *profile.Summary {
	j.Close(j.main)
	if len(j.pmu.groups) != 0 {
		j.Errorf("%d groups are still open", len(j.pmu.groups))
	}
	return j.summary()
}

// summary names the regions "a", "b" and "c".
func (j *job) summary() *profile.Summary {
	rank := &profile.Rank{
		Job: profile.Job{Format: profile.Format}, Wall: profile.Seconds(j.pmu.now-j.state.Header.Opened) / 1e9,
		Regions: []profile.Region{{Name: profile.NoRegion}, {ID: 1, Name: "a"}, {ID: 2, Name: "b"}, {ID: 3, Name: "c"}},
	}
	New().Collect(&modules.Collection{State: j.state, Rank: rank, End: j.pmu.now})
	var s profile.Summary
	s.Add(rank)
	return &s
}

func wantValue(t *testing.T, what string, got profile.Value, want, tolerance float64, estimate bool) {
	t.Helper()
	if !got.Known || math.Abs(got.Number-want) > tolerance*want || got.Estimate != estimate {
		t.Errorf("%s: got %+v, want %g within %g%%, and an estimate: %v", what, got, want, 100*tolerance, estimate)
	}
}
