package profile

// MaxIntervals bounds a profile over time. When a run outgrows it, neighbours merge and the width doubles.
const MaxIntervals = 256

// Intervals is one rank's profile over time. Interval i covers i to i+1 times Width from the start of the job's window,
// and the last one ends with the rank's. Widths differ between ranks by powers of two at most, so that edges line up.
type Intervals struct {
	Width Seconds
	List  []Interval
}

// Interval is what a rank did in one interval. Times are the main thread's, and the rest of the interval is computing.
type Interval struct {
	// The time in MPI, by kind. Waits and tests are PointToPoint, and one-sided calls OtherMPI.
	PointToPoint, Collective, OtherMPI Seconds
	FileIO                             Seconds // MPI-IO included
	// Parallel and Useful are as in Team: the time in parallel regions, and the threads' useful time in them.
	Parallel, Useful Seconds
	Sent             int64 // bytes sent, put or contributed by all threads
	Read, Written    int64 // bytes of files
	Memory           int64 // resident bytes; 0 if not measured
}

// MPI is the time in MPI, without MPI-IO.
func (i *Interval) MPI() Seconds { return i.PointToPoint + i.Collective + i.OtherMPI }

// Span is a part of a run, in seconds from the start of the window.
type Span struct{ From, To Seconds }

// Length is the time from the start of the span to its end.
func (s Span) Length() Seconds { return s.To - s.From }
