package replay

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"goipm/report/profile"
)

// sample is a transfer: the messages that followed one another in it, their bytes and their time.
type sample struct{ steps, bytes, time float64 }

// network is a profile.Network in which a part that was not measured costs nothing.
type network struct{ latency, perByte float64 }

func (n network) cost(s sample) float64 { return s.steps*n.latency + s.bytes*n.perByte }

const (
	// smallMessage is the size up to which a message costs latency alone. Between this and
	// eagerLimit, times jump as MPI changes its protocol, and show neither figure.
	smallMessage = 1 << 10
	// hugeMessage is the size from which no network's latency is most of a message's time.
	hugeMessage = 256 << 10
	// The first messages of a run set up connections and touch pages. A figure needs more than those.
	enoughMessages, enoughBytes = 16, 1 << 20
	// agreement is the factor by which transfers may differ from a figure that describes them.
	agreement   = 4
	keptSamples = 256
)

// class is the transfers whose messages have the same power of two as their size.
type class struct {
	count int64
	kept  []sample // drawn evenly from them
}

// samples are what the fit needs of a run's transfers.
type samples struct {
	exposed, overlapped [64]class
	random              rand.PCG
}

func (all *samples) add(h *hold) {
	_, power := math.Frexp(max(h.messageSize()-1, 0)) // the class has sizes up to 1<<power
	c := &all.exposed[min(max(power, 0), len(all.exposed)-1)]
	if h.overlapped() {
		c = &all.overlapped[min(max(power, 0), len(all.exposed)-1)]
	}
	if c.count++; len(c.kept) < keptSamples {
		c.kept = append(c.kept, h.sample())
	} else if place := all.random.Uint64() % uint64(c.count); place < keptSamples {
		c.kept[place] = h.sample()
	}
}

// spread is values with weights.
type spread struct {
	values []weighted
	weight float64
}

type weighted struct{ value, weight float64 }

// spreadOf measures the transfers whose messages have more than above bytes, and at most upTo.
func spreadOf(classes *[64]class, above, upTo float64, measure func(sample) weighted) (s spread) {
	for power, c := range classes {
		if limit := math.Ldexp(1, power); limit <= above || limit > upTo {
			continue
		}
		for _, kept := range c.kept {
			if w := measure(kept); w.weight > 0 {
				w.weight *= float64(c.count) / float64(len(c.kept))
				s.values, s.weight = append(s.values, w), s.weight+w.weight
			}
		}
	}
	slices.SortFunc(s.values, func(a, b weighted) int { return cmp.Compare(a.value, b.value) })
	return s
}

func (s spread) quantile(share float64) float64 {
	left := share * s.weight
	for _, w := range s.values {
		if left -= w.weight; left <= 0 {
			return w.value
		}
	}
	return 0
}

// fit returns the latency of the median small message, and the time of the median byte in large ones.
// Medians, since a few transfers in which a rank lost its CPU can take longer than all others together.
func (all *samples) fit() profile.Network {
	small := spreadOf(&all.exposed, 0, smallMessage, func(s sample) weighted { return weighted{s.time / s.steps, 1} })
	n := profile.Network{Latency: profile.NotMeasured("too few calls waited for a small message to show it")}
	if median := small.quantile(0.5); small.weight >= enoughMessages && median > 0 {
		n.Latency = profile.Estimated(median)
	}
	// Transfers that may have been overlapped are used where there are no others: few MPIs move data between calls.
	classes := &all.exposed
	if spreadOf(classes, eagerLimit, math.Inf(1), func(s sample) weighted { return weighted{0, s.bytes} }).weight < enoughBytes {
		classes = &all.overlapped
	}
	n.PerByte = all.fitBytes(classes, n.Latency)
	return n
}

func (all *samples) fitBytes(classes *[64]class, latency profile.Value) profile.Value {
	above := float64(eagerLimit)
	if !latency.Known {
		above = hugeMessage / 2
	}
	large := spreadOf(classes, above, math.Inf(1), func(s sample) weighted {
		return weighted{(s.time - s.steps*latency.Number) / s.bytes, s.bytes}
	})
	if large.weight < enoughBytes {
		return profile.NotMeasured("the run had too few large messages to show it")
	}
	inLatency := spreadOf(classes, above, math.Inf(1), func(s sample) weighted {
		return weighted{s.steps * latency.Number / max(s.time, math.SmallestNonzeroFloat64), s.bytes}
	})
	perByte := large.quantile(0.5)
	if perByte <= 0 || inLatency.quantile(0.5) > 0.5 {
		return profile.NotMeasured("the run's large messages took hardly longer than its small ones")
	}
	// Latency only lowers a rate, so what smaller messages reached is a floor under the bandwidth.
	smaller := spreadOf(&all.exposed, smallMessage, eagerLimit, func(s sample) weighted { return weighted{s.time / s.bytes, s.bytes} })
	if smaller.weight >= enoughBytes && agreement*smaller.quantile(0.5) < perByte || large.quantile(0.75) > agreement*large.quantile(0.25) {
		return profile.NotMeasured("the rates of the run's messages differ too much for one figure")
	}
	return profile.Estimated(perByte)
}
