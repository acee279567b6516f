package profile

import "math"

// ModuleIntervals is the name of the module that records the profile over time.
const ModuleIntervals = "intervals"

// MaxIntervals bounds a profile over time. When a run outgrows it, neighbours merge and the width doubles.
const MaxIntervals = 256

// MaxRecent bounds the intervals of Recent.
const MaxRecent = 31

// MostIntervalBytes bounds each figure of bytes in an interval, so that a rank's sums cannot overflow.
const MostIntervalBytes = 1 << 54

// Intervals is one rank's profile over time. Interval i covers i to i+1 times Width from the start of the job's window,
// and the last one ends with the rank's. Widths differ between ranks by powers of two at most, so that edges line up.
type Intervals struct {
	Width Seconds
	List  []Interval
	// Recent is there for an unfinished rank whose List has become too coarse to show its last minute.
	Recent *Recent
}

// Recent is the end of a run in short intervals.
type Recent struct {
	First int // the number of the first, counted in their width from the start of the window
	Width Seconds
	List  []Interval
}

// AsRecent returns the intervals as the end of a run, numbered from first.
func (v *Intervals) AsRecent(first int) *Recent {
	return &Recent{First: first, Width: v.Width, List: v.List}
}

// Intervals returns the list without its place in the run.
func (r *Recent) Intervals() *Intervals { return &Intervals{Width: r.Width, List: r.List} }

// Halved returns the intervals merged in pairs.
func (v *Intervals) Halved() *Intervals {
	halved := &Intervals{Width: 2 * v.Width, List: make([]Interval, (len(v.List)+1)/2), Recent: v.Recent}
	for i := range v.List {
		halved.List[i/2].Add(&v.List[i])
	}
	return halved
}

// Interval is what a rank did in one interval. Times are the main thread's, and the rest of the interval is computing.
type Interval struct {
	// The time in MPI, by kind. Waits and tests are PointToPoint, and one-sided calls OtherMPI.
	PointToPoint, Collective, OtherMPI Seconds
	FileIO                             Seconds // MPI-IO included
	GPU                                Seconds // in a GPU's runtime, as GPUs.Runtime
	// Parallel and Useful are as in Team: the time in parallel regions, and the threads' useful time in them.
	Parallel, Useful Seconds
	Sent             int64 // bytes sent, put or contributed by all threads
	Read, Written    int64 // bytes of files
	Memory           int64 // resident bytes: the highest reading, or between two readings a straight line; 0 if not measured
}

// MPI is the time in MPI, without MPI-IO.
func (i *Interval) MPI() Seconds { return i.PointToPoint + i.Collective + i.OtherMPI }

// Add merges another interval of the same rank into i.
func (i *Interval) Add(other *Interval) {
	i.PointToPoint += other.PointToPoint
	i.Collective += other.Collective
	i.OtherMPI += other.OtherMPI
	i.FileIO += other.FileIO
	i.GPU += other.GPU
	i.Parallel += other.Parallel
	i.Useful += other.Useful
	i.Sent = saturated(i.Sent, other.Sent)
	i.Read = saturated(i.Read, other.Read)
	i.Written = saturated(i.Written, other.Written)
	i.Memory = max(i.Memory, other.Memory)
}

func (r *Rank) repairIntervals() {
	v := r.Intervals
	switch {
	case v == nil:
	case !v.possible(0, r.Wall):
		r.Intervals = nil
		r.Warn("the log has a damaged profile over time; it was left out")
	case v.Recent != nil && (len(v.Recent.List) > MaxRecent || !v.Recent.Intervals().possible(v.Recent.First, r.Wall)):
		v.Recent = nil
		r.Warn("the log has a damaged record of the last minute; it was left out")
	}
}

// possible reports whether the intervals, numbered from first, end with a window and hold no more time than they last.
func (v *Intervals) possible(first int, wall Seconds) bool {
	const narrowest = 1e-6
	if v.Width < narrowest || !within(v.Width, 2*longestRun) || first < 0 || len(v.List) == 0 || len(v.List) > MaxIntervals {
		return false
	}
	if end := (Seconds(first) + Seconds(len(v.List))) * v.Width; math.Abs(float64(end-v.Width/2-wall)) > float64(v.Width/2+slack(wall)) {
		return false
	}
	// A thread that communicates in the main one's place may overlap with it, and with file calls.
	most := 3*v.Width + slack(v.Width)
	for n := range v.List {
		i := &v.List[n]
		if !within(i.PointToPoint, most) || !within(i.Collective, most) || !within(i.OtherMPI, most) || !within(i.Parallel, most) || !within(i.GPU, most) ||
			!within(i.FileIO, most*mostThreads) || !within(i.Useful, most*mostThreads) ||
			min(i.Sent, i.Read, i.Written, i.Memory) < 0 || max(i.Sent, i.Read, i.Written, i.Memory) > 2*MostIntervalBytes {
			return false
		}
	}
	return true
}

// Span is a part of a run, in seconds from the start of the window.
type Span struct{ From, To Seconds }

// Length is the time from the start of the span to its end.
func (s Span) Length() Seconds { return s.To - s.From }
