package replay

import (
	"cmp"
	"errors"

	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/replay/trace"
)

// machine gives the simulated length of each kind of time.
type machine interface {
	compute(rank int, length float64) float64
	// local is for an MPI call that depends on no other.
	local(length float64) float64
	// transfer returns the end of a call that starts at start.
	transfer(start float64, h *hold) float64
}

// ideal is POP's: the same processors, and an MPI that takes no time.
type ideal struct{}

func (ideal) compute(_ int, length float64) float64 { return length }

func (ideal) local(float64) float64 { return 0 }

func (ideal) transfer(start float64, h *hold) float64 { return max(start, h.ready) }

// model is a machine with another network, or other processors.
type model struct {
	measured, network network
	rest              rest
	speed             float64
	fileShare         []float64 // of each rank's time outside MPI, which faster processors do not shorten
	code              Code
}

// rest says what becomes of the time that a transfer took beyond what the measured network explains.
type rest uint8

const (
	restStays   rest = iota // it was a disturbance, or the library's own work
	restShrinks             // it was the network's too, and a faster one shortens it
	restGoes                // every transfer takes what the network says
)

func (m *model) compute(rank int, length float64) float64 {
	return length * (m.fileShare[rank] + (1-m.fileShare[rank])/m.speed)
}

func (m *model) local(length float64) float64 { return length / m.speed }

func (m *model) transfer(start float64, h *hold) float64 {
	s := h.sample()
	cost, measured := m.network.cost(s), m.measured.cost(s)
	// The call's own time, in proportion to the two networks as far as the measured one explains it.
	scaled := s.time
	if measured > 0 {
		scaled += min(s.time, measured) * (cost/measured - 1)
	}
	switch {
	case m.rest == restShrinks && cost < measured:
		scaled = s.time * cost / measured
	case m.rest == restShrinks && measured == 0:
		scaled = 0
	}
	if !h.overlapped() {
		switch {
		case m.rest == restGoes:
			scaled = cost
		case measured == 0:
			scaled += cost
		case cost > measured:
			scaled = s.time + cost - measured
		}
		return max(start, h.simBegin) + scaled
	}
	// The transfer goes on beside the computing. It is known to have been over when the call ended.
	if !h.large {
		scaled = m.local(s.time)
	}
	return max(start+scaled, h.simBegin+cost-min(cost, max(measured-h.hidden()-s.time, 0)))
}

// Machine is one to predict the runtime on. A network figure that is not known is the one that was measured.
type Machine struct {
	Latency   profile.Value // seconds
	Bandwidth profile.Value // bytes per second; may be infinite
	Speed     float64       // of its processors, as a multiple of the run's
	Code      Code          // nil for the program as it ran
}

// Prediction is the runtime on another machine.
type Prediction struct {
	// Predicted changes only the time that the measured latency and bandwidth explain.
	Predicted profile.Seconds
	// Modelled is the runtime with those two for every transfer, which shows how well they describe the run.
	Modelled profile.Seconds
	// Least is the runtime if a faster network also shortens the time that they do not explain.
	Least profile.Seconds
}

// Predict replays the journals in folder on another machine. r is what Run made of them; they must hold the whole run.
func Predict(folder string, s *profile.Summary, r *profile.Replay, target Machine) (p Prediction, err error) {
	t, err := trace.Open(folder, s)
	if err != nil {
		return p, err
	}
	defer t.Close()
	if t.Flaw == "" && r != nil && !r.Ideal.Known {
		t.Flaw = r.Ideal.Reason
	}
	if t.Flaw != "" || r == nil {
		return p, errors.New("a prediction needs a trace of the whole run, and " + cmp.Or(t.Flaw, "this one cannot be replayed"))
	}
	measured := network{r.Network.Latency.Number, r.Network.PerByte.Number}
	m := model{measured: measured, network: measured, rest: restGoes, speed: 1, fileShare: fileShares(s)}
	if p.Modelled, err = simulate(t, &m); err != nil {
		return p, err
	}
	m.speed, m.rest, m.code = target.Speed, restStays, target.Code
	if target.Latency.Known {
		m.network.latency = target.Latency.Number
	}
	if target.Bandwidth.Known {
		m.network.perByte = 1 / target.Bandwidth.Number
	}
	if target.Latency.Known && target.Bandwidth.Known && m.network == (network{}) {
		m.rest = restShrinks // to nothing: on an ideal network no transfer takes time, whatever the cause
	}
	p.Predicted, err = simulate(t, &m)
	p.Least = p.Predicted
	if err == nil && m.rest == restStays && m.network != measured {
		m.rest = restShrinks
		p.Least, err = simulate(t, &m)
	}
	return p, err
}

func simulate(t *trace.Trace, m machine) (profile.Seconds, error) {
	e := newEngine(t, m)
	if m, ok := m.(*model); ok && m.code != nil {
		e.code = &changedCode{m.code, t, map[int]*stretchReader{}}
	}
	err := e.run()
	return profile.Seconds(e.runtime()), err
}

func fileShares(s *profile.Summary) []float64 {
	shares := make([]float64, s.Size())
	for i := range s.Rows {
		row := &s.Rows[i]
		if work := pop.RankTimes(row, true).Work(); work > 0 && row.Rank >= 0 && row.Rank < len(shares) {
			shares[row.Rank] = min(float64(row.FileIO/work), 1)
		}
	}
	return shares
}
