package test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goipm/internal/record/grid"
	"goipm/record/statefile"
	"goipm/report/profile"
	"goipm/report/xmllog"
	"goipm/runtime/recovery"
	"goipm/test/harness"
)

// timedRank is a rank of intervals.c, with the spans that it printed.
type timedRank struct {
	*profile.Rank
	t     *testing.T
	spans map[string]profile.Span
	// lead is how far the program's clock may be behind the window's.
	lead profile.Seconds
}

func timedRanks(t *testing.T, log, output string) (ranks []timedRank) {
	t.Helper()
	for r, err := range recovery.Ranks(log) {
		if err != nil || r.Intervals == nil {
			t.Fatalf("got a rank without intervals: %v", err)
		}
		rank, end := timedRank{Rank: r, t: t, spans: map[string]profile.Span{}}, profile.Seconds(0)
		for line := range strings.Lines(output) {
			var of int
			var name string
			var span profile.Span
			if _, err := fmt.Sscan(strings.TrimPrefix(line, "span"), &of, &name, &span.From, &span.To); err == nil && of == r.Rank {
				if r.Job.NoMPI && strings.HasPrefix(name, "grow") { // the window leaves out the profiler's start, at the first region
					span = profile.Span{From: span.From - r.Self.Setup, To: span.To - r.Self.Setup}
				}
				rank.spans[name], end = span, span.To
			}
		}
		rank.lead = max(r.Wall-end, 0)
		ranks = append(ranks, rank)
	}
	return ranks
}

func (r timedRank) sum(from, to profile.Seconds) (sum profile.Interval) {
	for i := range r.Intervals.List {
		if at := profile.Seconds(i) * r.Intervals.Width; at >= from && at < to {
			sum.Add(&r.Intervals.List[i])
		}
	}
	return sum
}

// around sums all intervals that a span can have touched.
func (r timedRank) around(name string) profile.Interval {
	return r.sum(r.spans[name].From-2*r.Intervals.Width, r.spans[name].To+r.lead+r.Intervals.Width)
}

// inside sums the intervals that surely lie within a span, and gives their length.
func (r timedRank) inside(name string) (profile.Interval, profile.Seconds) {
	width := r.Intervals.Width
	from := width * profile.Seconds(math.Ceil(float64((r.spans[name].From+r.lead)/width))+1)
	to := width * profile.Seconds(math.Floor(float64(r.spans[name].To/width))-1)
	return r.sum(from, to), max(to-from, 0)
}

func (r timedRank) want(what string, got, want, tolerance profile.Seconds) {
	r.t.Helper()
	if math.Abs(float64(got-want)) > float64(tolerance) {
		r.t.Errorf("rank %d, %s: got %.6f, want %.6f within %.6f", r.Rank.Rank, what, got, want, tolerance)
	}
}

const writtenByIntervals = 2 * (4<<20 + 1000)

func (r timedRank) wantTotals(sent int64) {
	r.t.Helper()
	sum, team, rounding := r.sum(0, r.Wall), r.OpenMP.Team(), r.Intervals.Width/100
	r.want("intervals", profile.Seconds(len(r.Intervals.List)), r.Wall/r.Intervals.Width+0.5, 0.501)
	r.want("MPI", sum.MPI(), r.MPI, rounding)
	r.want("file I/O", sum.FileIO, r.FileIO, rounding)
	r.want("time in parallel regions", sum.Parallel, team.Parallel, rounding)
	r.want("useful time", sum.Useful, team.Useful, rounding)
	r.want("bytes sent", profile.Seconds(sum.Sent), profile.Seconds(sent), profile.Seconds(sent)/1000)
	r.want("bytes written", profile.Seconds(sum.Written), writtenByIntervals, writtenByIntervals/1000)
}

// wantOwnWork checks on_its_own, in which there is no call of MPI.
func (r timedRank) wantOwnWork() {
	r.t.Helper()
	r.want("bytes written while it wrote", profile.Seconds(r.around("write").Written), writtenByIntervals, writtenByIntervals/1000)
	r.want("file I/O while it wrote", r.around("write").FileIO, r.FileIO, r.Intervals.Width/100)
	rest, _ := r.inside("rest")
	r.want("anything at rest", rest.MPI()+rest.FileIO+rest.Parallel+rest.Useful, 0, 0)
	// Its first region may start the profiler and the threads.
	region, length := r.inside("grown")
	r.want("time in the region", region.Parallel, length, length/10)
	r.want("useful time in the region", region.Useful, min(length, 0.4), 0.05+max(r.spans["grown"].Length()-0.4, 0)+r.lead)
	grown := r.sum(r.spans["grow"].To, r.Wall).Memory - r.sum(0, r.spans["grow"].From-r.Intervals.Width).Memory
	r.want("growth in MB", profile.Seconds(grown>>20), 64, 16)
}

func buildIntervals(t *testing.T, mpi harness.MPI) string {
	return mpi.Build(t, "intervals.c", "-DWITH_MPI", "-fopenmp", "-pthread")
}

func TestIntervalsSumToTheTotalsAndHaveEachThingAtItsTime(t *testing.T) {
	mpi := harness.OpenMPI()
	run := harness.Profiled(t, mpi.Launch(2, buildIntervals(t, mpi), "all"), "IPM_SAMPLE=0")
	ranks := timedRanks(t, run.Log(), run.Stdout)
	for _, r := range ranks {
		r.wantTotals(500_000)
		r.wantOwnWork()
		computes, length := r.inside("computes")
		r.want("time in a region before its call of MPI", computes.Parallel, length, r.Intervals.Width/100)
		waits, length := r.inside("waits")
		r.want("time in a region during its call of MPI", waits.Parallel, 0, 0)
		r.want("that call", waits.Collective, length, r.Intervals.Width/100)
	}
	barrier, length := ranks[1].inside("barrier")
	ranks[1].want("waiting for rank 0", barrier.Collective, length, ranks[1].Intervals.Width/100)
}

func TestAProgramWithoutMPIHasIntervalsFromBeforeItsFirstRegion(t *testing.T) {
	run := harness.Profiled(t, []string{harness.Build(t, "gcc", "intervals.c", "-fopenmp", "-pthread"), "alone"})
	r := timedRanks(t, run.Log(), run.Stdout)[0]
	r.wantTotals(0)
	r.wantOwnWork()
}

func TestMemoryIsReadWhileARankCallsNothing(t *testing.T) {
	mpi := harness.MPICH()
	run := harness.Profiled(t, mpi.Launch(1, buildIntervals(t, mpi), "silent"))
	r := timedRanks(t, run.Log(), run.Stdout)[0]
	if r.Samples == nil || r.Samples.Absent != "" {
		harness.Missing(t, "sampling")
	}
	// A straight line from the start to the end would be well below.
	soon := r.sum(0, r.Wall-0.7).Memory
	r.want("MB still to come", profile.Seconds((r.sum(0, r.Wall).Memory-soon)>>20), 0, 8)
	r.want("growth in MB", profile.Seconds((soon-r.Intervals.List[0].Memory)>>20), 64, 16)
}

// Another thread that closes 0 and opens a file at that instant would get some other number.
func TestReadingTheMemoryTakesNoDescriptorFromAnotherThread(t *testing.T) {
	for _, mpi := range []harness.MPI{harness.OpenMPI(), harness.MPICH()} {
		run := harness.Profiled(t, mpi.Launch(1, buildIntervals(t, mpi), "among_threads"), "IPM_SAMPLE=0")
		wantSaid(t, run.Stdout, "opened alone: 1\nopened before growing: 0\n")
		wantSaid(t, run.Stdout, "opened after growing: 0\n")
		r := timedRanks(t, run.Log(), run.Stdout)[0]
		first, grow := r.Intervals.List[0].Memory, r.spans["grow"]
		r.want("growth in MB before it", profile.Seconds((r.sum(0, grow.From-r.Intervals.Width).Memory-first)>>20), 0, 8)
		r.want("growth in MB before the last reading", profile.Seconds((r.sum(0, r.Wall-0.03).Memory-first)>>20), 64, 16)
	}
}

func TestIntervalsSurviveAKillWithTheCallInProgress(t *testing.T) {
	mpi, state := harness.MPICH(), t.TempDir()
	run := harness.Profiled(t, mpi.Launch(1, buildIntervals(t, mpi), "killed"), "IPM_STATEDIR="+state)
	r := timedRanks(t, harness.Goipm(t, "recover", "--ended", "now", state).Log(), run.Stdout)[0]
	r.wantTotals(500_000)
	last := r.Intervals.List[len(r.Intervals.List)-2]
	r.want("the last whole interval in MPI_Recv", last.PointToPoint, r.Intervals.Width, r.Intervals.Width/100)
}

func TestIntervalsCanBeSwitchedOff(t *testing.T) {
	mpi := harness.MPICH()
	for r, err := range recovery.Ranks(harness.Profiled(t, mpi.Case(t, "costs.c", "nothing"), "IPM_MODULES=-intervals").Log()) {
		if err != nil || r.Intervals != nil || len(r.Failed) > 0 {
			t.Errorf("got %+v and %v", r, err)
		}
	}
}

// No real run is long enough to fill the recent rows.
func TestTheGridOfCIsThatOfGoOverAMonth(t *testing.T) {
	const origin, unit, month = 1 << 40, 11_718_750, 30 * 86400 * 3e9
	want, random := grid.Writer{Grid: &grid.Grid{Origin: origin, Unit: unit}, Kind: grid.OfProcess}, rand.New(rand.NewPCG(1, 2))
	var lines strings.Builder
	for from := uint64(origin - unit); from < origin+month; {
		longest := min(unit+(from-origin+unit)/50, (origin+month-from)/20+3e9)
		column, to, amount := random.IntN(grid.Columns), from+random.Uint64N(longest), random.Uint64N(1<<28)
		fmt.Fprintln(&lines, column, from, to, amount)
		if column == grid.Memory {
			want.Add(to, &grid.Row{Column: [grid.Columns]uint64{grid.Memory: amount}})
		} else {
			want.Spread(column, from, to, amount)
		}
		from = to
	}
	path := filepath.Join(t.TempDir(), "spans")
	if err := os.WriteFile(path, []byte(lines.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	program := harness.Build(t, "gcc", "grid.c", "-I"+filepath.Join(harness.Root(), "cshim", "include"))
	got := statefile.As[grid.Grid]([]byte(harness.Bare(t, []string{program, fmt.Sprint(origin), fmt.Sprint(unit), path}).Succeeded().Stdout))
	if got.Stage != want.Stage || got.Newest != want.Newest {
		t.Fatalf("got stage %#x and newest %d, want %#x and %d", got.Stage, got.Newest, want.Stage, want.Newest)
	}
	rows, wanted := append(got.Rows[:], got.Recent[:]...), append(want.Rows[:], want.Recent[:]...)
	for n := range rows {
		for column, amount := range rows[n].Column {
			if off := int64(amount - wanted[n].Column[column]); max(off, -off) > 2 { // C rounds a span's shares more coarsely
				t.Fatalf("row %d: got %v, want %v", n, rows[n], wanted[n])
			}
		}
	}
}

// What the intervals and the loops together add to a call, to a rank's state, and to the log.
func BenchmarkIntervals(b *testing.B) {
	mpi := harness.OpenMPI()
	const without = "-intervals,-loops"
	command, results := mpi.Launch(1, mpi.Build(b, "percall.c")), map[string]series{without: {}, "all": {}}
	for range 11 {
		for modules, figures := range results {
			run := harness.Profiled(b, command, "IPM_MODULES="+modules)
			readPrinted(run, figures)
			for r, err := range recovery.Ranks(run.Log()) {
				if err != nil {
					b.Fatal(err)
				}
				figures["state"] = append(figures["state"], float64(r.Self.State))
				figures["log"] = append(figures["log"], float64(xmllog.RankSize(&profile.Rank{Intervals: r.Intervals, Loops: r.Loops}, false)))
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	for name := range results["all"] {
		unit := "-more-ns"
		if name == "state" || name == "log" {
			unit = "-more-bytes"
		}
		b.ReportMetric(results["all"].best(name)-results[without].best(name), name+unit)
	}
}
