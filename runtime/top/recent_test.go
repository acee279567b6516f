package top_test

import (
	"slices"
	"strings"
	"testing"

	"goipm/report/profile"
	"goipm/runtime/top"
)

// stalling is a rank that has spent all of its last 20 s in MPI, or none, and that is known in intervals of a width from the first on.
func stalling(rank int, wall, width profile.Seconds, first int, waits bool) (*profile.Rank, profile.Intervals) {
	v := profile.Intervals{Width: width}
	for from := profile.Seconds(first) * width; from < wall; from += width {
		interval := profile.Interval{Memory: 3 << 30}
		if waits {
			interval.Collective = max(min(from+width, wall)-max(from, wall-20), 0)
		}
		v.List = append(v.List, interval)
	}
	r := running(rank, 2, wall, 0)
	r.Intervals = &v
	return r, v
}

func TestTheLastMinuteIsShownOfAShortRunAndOfAMonth(t *testing.T) {
	const month = 30 * 86400
	var short, long top.View
	for rank := range 2 {
		r, _ := stalling(rank, 100, 0.5, 0, rank == 1)
		short.Add(r)

		r, _ = stalling(rank, month, 16384, 0, rank == 1)
		first := month/2 - profile.MaxRecent
		_, last := stalling(rank, month, 2, first, rank == 1)
		r.Intervals.Recent = last.AsRecent(first)
		long.Add(r)
	}
	for _, view := range []*top.View{&short, &long} {
		wantLines(t, view.Frame(0), `^The last 60 s`, `^  outside MPI  █{20}▅{10} 50%$`, `^  load balance █{20}▅{10} 50%$`, `^  memory +█{30} 3 GiB`)
	}
}

func TestHoursAreNotPassedOffAsTheLastMinute(t *testing.T) {
	var view top.View
	r, _ := stalling(0, 86400, 512, 0, true)
	view.Add(r)
	if frame := view.Frame(0); slices.ContainsFunc(frame, func(line string) bool { return strings.HasPrefix(line, "The last") }) {
		t.Errorf("got %q", frame)
	}
}
