package waitstest

import (
	"slices"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

// Step is what a rank does before it meets the others in MPI_Allreduce. Times are in seconds.
type Step struct {
	Compute, Files float64 // in that order
	Library        float64 // the call's own time, which is the same on every rank
	Written        int64
	Memory         int64 // resident bytes; 0 leaves the rank's peak
}

// OverTime simulates steps, and gives the ranks their intervals. Those from firstOfLoop on are a main loop, if there are any.
func OverTime(size, steps, firstOfLoop int, step func(rank, i int) Step) []*profile.Rank {
	did := make([][]Step, steps)
	starts := make([]float64, steps+1)
	for i := range did {
		var longest float64
		for rank := range size {
			s := step(rank, i)
			did[i], longest = append(did[i], s), max(longest, s.Compute+s.Files+s.Library)
		}
		starts[i+1] = starts[i] + longest
	}
	ranks := Run(size, Network{Latency: 1e-9, Bandwidth: 1e12}, Steps(steps, func(p *Process, i int) {
		s := did[i][p.Rank]
		if p.Compute(s.Compute + s.Files); s.Library > 0 {
			p.Stall(11, s.Library)
		} else {
			p.Allreduce(10, 8)
		}
	})).Ranks
	for _, r := range ranks {
		profiletest.OverTime(r, profiletest.WidthFor(r.Wall), func(span profile.Span) profile.Interval {
			return intervalOf(span, starts, r.PeakMemory, func(i int) Step { return did[i][r.Rank] })
		})
		for _, interval := range r.Intervals.List {
			r.FileIO, r.PeakMemory = r.FileIO+interval.FileIO, max(r.PeakMemory, interval.Memory)
		}
		if firstOfLoop < steps {
			r.Loops = &profile.Loops{List: []profile.MainLoop{loopOf(starts[firstOfLoop:])}}
		}
	}
	return ranks
}

func intervalOf(span profile.Span, starts []float64, memory int64, step func(i int) Step) (in profile.Interval) {
	overlap := func(from, to float64) profile.Seconds {
		return max(min(profile.Seconds(to), span.To)-max(profile.Seconds(from), span.From), 0)
	}
	first, _ := slices.BinarySearch(starts, float64(span.From))
	for i := max(first-1, 0); i+1 < len(starts) && starts[i] < float64(span.To); i++ {
		s := step(i)
		writes, meets := starts[i]+s.Compute, starts[i]+s.Compute+s.Files
		in.Collective, in.FileIO = in.Collective+overlap(meets, starts[i+1]), in.FileIO+overlap(writes, meets)
		if s.Files > 0 {
			in.Written += int64(float64(s.Written) * float64(overlap(writes, meets)) / s.Files)
		} else if s.Compute > 0 {
			in.Written += int64(float64(s.Written) * float64(overlap(starts[i], writes)) / s.Compute)
		}
		if starts[i+1] > float64(span.From) && starts[i+1] <= float64(span.To) {
			in.Sent += 8
		}
		in.Memory = max(in.Memory, s.Memory)
	}
	if in.Memory == 0 {
		in.Memory = memory
	}
	return in
}

func loopOf(starts []float64) profile.MainLoop {
	var times []profile.Seconds
	for i := range starts[1:] {
		times = append(times, profile.Seconds(starts[i+1]-starts[i]))
	}
	slices.Sort(times)
	return profile.MainLoop{
		From: profile.Seconds(starts[0]), To: profile.Seconds(starts[len(times)]), Iterations: int64(len(times)),
		Least: times[0], Typical: times[len(times)/2], Greatest: times[len(times)-1],
	}
}
