package replay

import (
	"math"

	"goipm/record/event"
	"goipm/report/profile"
	"goipm/report/replay/trace"
)

// Code is a change to the program.
type Code interface {
	// Factor returns what the change multiplies the computing of a rank's stretch by.
	// A stretch is as in profile.Stretches; end is the zero value for the last of the run.
	Factor(rank int, end profile.SiteCall, computing, waiting float64) float64
}

// changedCode reads ahead of the replay, since the start of a stretch changes by how it ends.
type changedCode struct {
	code  Code
	trace *trace.Trace
	ranks map[int]*stretchReader
}

type stretchReader struct {
	stream      *trace.Stream
	call        trace.Call
	end, factor float64 // of the stretch that was read last
}

// of returns the new length of computing that a thread begins now.
func (c *changedCode) of(l *cursor, length float64) float64 {
	if c == nil || l.Index != 0 || length <= 0 {
		return length
	}
	r := c.ranks[l.Rank]
	if r == nil {
		r = &stretchReader{stream: c.trace.Stream(l.rank, l.rank.Threads[0]), end: l.rank.Start, factor: 1}
		c.ranks[l.Rank] = r
	}
	for l.now.real >= r.end {
		c.read(r, l.rank)
	}
	return length * r.factor
}

func (c *changedCode) read(r *stretchReader, rank *trace.Rank) {
	var waiting float64
	for r.stream.Next(&r.call) {
		waiting += r.call.End - r.call.Start
		if profile.CanEndStretch(r.call.Info()) && !r.call.FoundNothing() && r.call.Events[0].Flow != event.AwaitsSend {
			r.end, r.factor = r.call.End, c.code.Factor(rank.Rank, c.trace.Sites[r.call.Site], r.call.End-r.end-waiting, waiting)
			return
		}
	}
	r.end, r.factor = math.Inf(1), c.code.Factor(rank.Rank, profile.SiteCall{}, rank.End-r.end-waiting, waiting)
}
