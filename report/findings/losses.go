package findings

import (
	"goipm/report/pop"
	"goipm/report/profile"
)

// account is one way in which the job's core time was spent. Together they are all of it
// but for the time in a GPU's runtime: that is lost only where the device idles.
type account int

const (
	imbalance account = iota
	serialisation
	transfer
	undivided // serialisation and transfer, where they could not be told apart
	serialCode
	threadWaits
	useful
	starting // lies outside the window
	accounts
)

// losses are shares of the window's core time.
type losses [accounts]float64

func lossesOf(s *profile.Summary, e pop.Efficiencies) losses {
	loss := func(key pop.Key) float64 {
		if value := e.Additive[key]; value.Known {
			return 1 - value.Number
		}
		return 0
	}
	l := losses{
		imbalance: loss(pop.LoadBalance), serialisation: loss(pop.Serialisation), transfer: loss(pop.Transfer),
		serialCode: loss(pop.SerialRegion), threadWaits: loss(pop.OpenMPRegion), useful: e.Additive[pop.Parallel].Number,
	}
	if !e.Additive[pop.Transfer].Known && !s.Job.NoMPI {
		l[undivided] = loss(pop.Communication)
	}
	if start := startupTime(s).Mean(); start >= longStartup && start/(start+float64(e.Runtime)) >= Threshold {
		l[starting] = start / float64(e.Runtime)
	}
	return l
}

func (l losses) sum() float64 {
	var sum float64
	for _, share := range l {
		sum += share
	}
	return sum
}

func (l losses) within(limit losses) losses {
	for i := range l {
		if !(l[i] > 0) { // also where a kind divided nothing by nothing
			l[i] = 0
		}
		l[i] = min(l[i], limit[i])
	}
	return l
}

func (l losses) less(charge losses) losses {
	for i := range l {
		l[i] -= charge[i]
	}
	return l
}
