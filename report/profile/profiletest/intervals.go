package profiletest

import (
	"math"

	"goipm/report/profile"
)

// OverTime gives the rank intervals of a width. did says what it did in each.
func OverTime(r *profile.Rank, width profile.Seconds, did func(profile.Span) profile.Interval) {
	r.Intervals = &profile.Intervals{Width: width}
	for from := 0; profile.Seconds(from)*width < r.Wall-1e-9; from++ {
		span := profile.Span{From: profile.Seconds(from) * width, To: min(profile.Seconds(from+1)*width, r.Wall)}
		r.Intervals.List = append(r.Intervals.List, did(span))
	}
}

// WidthFor returns a width as a job would choose it: the least power of two with which the intervals hold the run.
func WidthFor(wall profile.Seconds) profile.Seconds {
	return profile.Seconds(math.Exp2(math.Ceil(math.Log2(float64(wall) / profile.MaxIntervals))))
}

// Working returns a rank that at each time spends a share of it outside MPI, and the rest in 1,000 calls of MPI_Allreduce at
// line 42. Its totals agree with its intervals, in which its memory is constant.
func Working(rank, size int, wall profile.Seconds, share func(at profile.Seconds) float64) *profile.Rank {
	const steps, calls = 16, 1000
	r := Rank(rank, size, wall)
	var waited profile.Seconds
	OverTime(r, WidthFor(wall), func(span profile.Span) profile.Interval {
		did, step := profile.Interval{Memory: r.PeakMemory}, span.Length()/steps
		for i := range steps {
			did.Collective += step * profile.Seconds(1-share(span.From+step*(profile.Seconds(i)+0.5)))
		}
		waited += did.Collective
		return did
	})
	work := wall - waited
	Record(r, profile.Entry{
		Call: "MPI_Allreduce", Site: Site(r, "solve", 42), Peer: profile.NoPeer, Size: 8, Flow: profile.Contributes,
		Op: "MPI_SUM", Datatype: "MPI_DOUBLE", Count: calls, Time: waited, Before: work, BeforeSquares: float64(work*work) / calls,
	})
	return r
}

// WorkingJob returns the summary of size ranks of Working.
func WorkingJob(size int, wall profile.Seconds, share func(rank int, at profile.Seconds) float64) *profile.Summary {
	s := &profile.Summary{}
	for rank := range size {
		s.Add(Working(rank, size, wall, func(at profile.Seconds) float64 { return share(rank, at) }))
	}
	return s
}
