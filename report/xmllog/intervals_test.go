package xmllog_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/xmllog"
)

// overTime has every figure in every interval. Most values are far below their column's largest.
func overTime(seed uint64, width profile.Seconds) *profile.Rank {
	random := rand.New(rand.NewPCG(seed, 0))
	share := func() float64 { return math.Pow(random.Float64(), 8) }
	time := func() profile.Seconds { return width / 4 * profile.Seconds(share()) }
	r := profiletest.Rank(0, 1, width*profile.MaxIntervals)
	r.Intervals = &profile.Intervals{Width: width}
	for range profile.MaxIntervals {
		r.Intervals.List = append(r.Intervals.List, profile.Interval{
			PointToPoint: time(), Collective: time(), OtherMPI: time(), FileIO: time(), Parallel: time(), Useful: 64 * time(),
			Sent: int64(1e13 * share()), Read: int64(1000 * share()), Written: int64(1e9 * share()), Memory: 5e11 + int64(1e9*share()),
		})
	}
	return r
}

func logOfOne(r *profile.Rank) []byte {
	return append(xmllog.AppendRank(xmllog.AppendHeader(nil, &r.Job), r, false), "</ipm_job_profile>\n"...)
}

func onlyRank(t testing.TB, log []byte) *profile.Rank {
	t.Helper()
	r, err := xmllog.NewReader(bytes.NewReader(log)).Next()
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestRoundingKeepsTheSumOverEverySpanOfIntervals(t *testing.T) {
	for seed, width := range []profile.Seconds{1.0 / 256, 1, 16384} {
		r := overTime(uint64(seed), width)
		r.Intervals.List[7].Memory = 0
		got := onlyRank(t, logOfOne(r)).Intervals
		if got == nil || got.Width != width || len(got.List) != profile.MaxIntervals {
			t.Fatalf("got %+v", got)
		}
		var exact, rounded profile.Interval
		for i := range got.List {
			exact.Add(&r.Intervals.List[i])
			rounded.Add(&got.List[i])
			// A unit is at most 1/2047 of the largest value, and a running sum is off by half of one.
			if math.Abs(float64(exact.Collective-rounded.Collective)) > float64(width)/4/4094 ||
				math.Abs(float64(exact.Sent-rounded.Sent)) > 1e13/4094 || exact.Read != rounded.Read ||
				math.Abs(float64(got.List[i].Memory-r.Intervals.List[i].Memory)) > 1e9/4094 {
				t.Fatalf("up to interval %d of %v s: got %+v, want %+v", i, width, rounded, exact)
			}
		}
		if r.Intervals = r.Intervals.Rounded(); !reflect.DeepEqual(onlyRank(t, logOfOne(r)).Intervals, r.Intervals) {
			t.Errorf("rounded intervals of %v s change in the log", width)
		}
	}
}

func TestIntervalsTakeAtMostSixKilobytes(t *testing.T) {
	r := overTime(1, 16384)
	with := xmllog.RankSize(r, false)
	r.Intervals = nil
	if size := with - xmllog.RankSize(r, false); size > 6000 {
		t.Errorf("got %d bytes", size)
	}
}

func TestTheLastMinuteSurvivesTheLog(t *testing.T) {
	r := overTime(1, 4)
	r.Intervals.Recent = &profile.Recent{First: 510, Width: 2, List: []profile.Interval{{Collective: 1}, {Memory: 5}}}
	if got := onlyRank(t, logOfOne(r)).Intervals.Recent; !reflect.DeepEqual(got, r.Intervals.Recent) {
		t.Errorf("got %+v", got)
	}
	r.Intervals.Recent.First = math.MaxInt
	if got := onlyRank(t, logOfOne(r)); got.Intervals == nil || got.Intervals.Recent != nil || len(got.Warnings) != 1 {
		t.Errorf("a last minute outside the run: got %+v and %q", got.Intervals, got.Warnings)
	}
}

func TestDamagedIntervalsAreLeftOutWithAWarning(t *testing.T) {
	log := logOfOne(overTime(1, 1))
	for _, damage := range [][2]string{
		{`(<intervals width=)"1"`, `$1"NaN"`}, {`(<intervals width=)"1"`, `$1"0"`}, {`(<intervals width=)"1"`, `$1"-1"`},
		{`(<intervals width=)"1"`, `$1"1e300"`}, {`(<intervals width=)"1"`, `$1"2"`}, {`(<intervals width=)"1"`, `$1"0.5"`},
		{`count="256"`, `count="4000000000000"`}, {`count="256"`, `count="-1"`}, {`count="256"`, `count="255"`},
		{`("collective" exponent=)"-\d+"`, `$1"3"`}, {`("collective" exponent=)"-\d+"`, `$1"x"`},
		{`("sent" exponent=)"\d+"`, `$1"63"`}, {`("sent" exponent=)"\d+"`, `$1"-1"`},
		{` base="\d+"`, ` base="9223372036854775807"`}, {` base="\d+"`, ` base="-5"`},
		{` values="..`, ` values="`}, {` values=".`, ` values="!`},
	} {
		damaged := regexp.MustCompile(damage[0]).ReplaceAll(log, []byte(damage[1]))
		if r := onlyRank(t, damaged); r.Intervals != nil || r.Wall != 256 || !strings.Contains(strings.Join(r.Warnings, ""), "damaged profile over time") {
			t.Errorf("%s: got intervals: %t, and %q", damage[1], r.Intervals != nil, r.Warnings)
		}
	}
	later := bytes.Replace(log, []byte(`name="read"`), []byte(`name="of_a_later_release"`), 1)
	if r := onlyRank(t, later); r.Intervals == nil || len(r.Warnings) != 0 {
		t.Errorf("an unknown column: got intervals: %t, and %q", r.Intervals != nil, r.Warnings)
	}
}

func BenchmarkReadingIntervals(b *testing.B) {
	r := overTime(1, 1)
	with := logOfOne(r)
	r.Intervals = nil
	for name, log := range map[string][]byte{"with": with, "without": logOfOne(r)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				onlyRank(b, log)
			}
		})
	}
}
