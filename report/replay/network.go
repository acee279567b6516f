package replay

import (
	"math"

	"goipm/report/profile"
)

// sample is some transfers: the messages that followed one another in them, their bytes and their time.
type sample struct{ steps, bytes, time float64 }

func (s *sample) add(other sample) {
	s.steps, s.bytes, s.time = s.steps+other.steps, s.bytes+other.bytes, s.time+other.time
}

// network is a profile.Network in which a part that was not measured costs nothing.
type network struct{ latency, perByte float64 }

func (n network) cost(s sample) float64 { return s.steps*n.latency + s.bytes*n.perByte }

// samples are a run's transfers by the power of two of their size.
type samples [64]struct{ exposed, overlapped sample }

func (all *samples) add(h *hold) {
	s := h.sample()
	_, power := math.Frexp(s.bytes / s.steps)
	if class := &all[min(max(power, 0), len(all)-1)]; !h.overlapped() {
		class.exposed.add(s)
	} else if h.large {
		class.overlapped.add(s)
	}
}

// points returns a sample for each size. Large transfers that may have been
// overlapped are used where there are no others: few MPIs move data between calls.
func (all *samples) points() (points []sample) {
	for _, class := range all {
		if class.exposed.time > 0 {
			points = append(points, class.exposed)
		} else if class.overlapped.time > 0 {
			points = append(points, class.overlapped)
		}
	}
	return points
}

// fit returns the network that accounts for the time of the transfers. Those on
// the critical path set the runtime, so they have the last word on its scale.
func (all *samples) fit(onPath sample, ranks int) profile.Network {
	points := all.points()
	if len(points) == 0 {
		absent := profile.NotMeasured("no call waited for a transfer")
		return profile.Network{Latency: absent, PerByte: absent}
	}
	var total sample
	for _, point := range points {
		total.add(point)
	}
	n := fitLine(points, total)
	// A tenth of an average rank's transfers steadies the scale where the path has only a few.
	prior := total.time / float64(ranks) / 10
	scale := (onPath.time + prior) / (n.cost(onPath) + prior)
	result := profile.Network{
		Latency: profile.NotMeasured("the run's messages were too large to show it"),
		PerByte: profile.NotMeasured("the run's messages were too small to show it"),
	}
	if n.latency > 0 {
		result.Latency = profile.Estimated(n.latency * scale)
	}
	if n.perByte > 0 {
		result.PerByte = profile.Estimated(n.perByte * scale)
	}
	return result
}

// fitLine finds the latency and the time for each byte, neither negative, whose
// costs add up to the total time. It takes the scatter of a point to grow with its
// time, for which expectation maximisation gives the most likely line.
func fitLine(points []sample, total sample) network {
	const revealing, rounds, negligible = 4 << 10, 500, 1e-3
	size := func(s sample) float64 { return s.bytes / s.steps }
	latencyOnly := network{latency: total.time / total.steps}
	smallest, largest := size(points[0]), size(points[len(points)-1])
	switch {
	case largest < revealing:
		return latencyOnly
	case smallest >= revealing && largest < 4*smallest:
		return network{perByte: total.time / total.bytes}
	}
	n := network{total.time / total.steps / 2, total.time / total.bytes / 2}
	for range rounds {
		var inLatency float64
		for _, point := range points {
			inLatency += point.time * point.steps * n.latency / max(n.cost(point), math.SmallestNonzeroFloat64)
		}
		n = network{inLatency / total.steps, max(total.time-inLatency, 0) / total.bytes}
	}
	switch {
	case n.perByte*largest < negligible*n.latency:
		return latencyOnly
	case n.latency < negligible*n.perByte*smallest:
		return network{perByte: total.time / total.bytes}
	}
	return n
}
