package replay

import (
	"math"

	"goipm/report/profile"
	"goipm/report/replay/trace"
)

// mostPieces bounds a timeline, over all its lanes.
const mostPieces = 1 << 17

// pieces keeps a timeline of bounded size. When it is full, the grain doubles, and brief stretches that start
// in the same grain merge. A long call, or one that stands alone, thus stays as it was.
type pieces struct {
	lanes [][]piece
	count int
	grain float64
}

type piece struct {
	start, end, longest float64
	times               [profile.Activities]float64
	site                int
	merged              bool
}

func (p *pieces) add(lane int, activity profile.Activity, site int, start, end, share float64) {
	next := piece{start: start, end: end, longest: share * (end - start), site: site}
	next.times[activity] = next.longest
	p.count -= len(p.lanes[lane])
	p.lanes[lane] = p.extend(p.lanes[lane], next)
	if p.count += len(p.lanes[lane]); p.count <= mostPieces {
		return
	}
	const finest = 50e-9
	for p.count > mostPieces*7/8 {
		p.grain, p.count = max(2*p.grain, finest), 0
		for i, old := range p.lanes {
			var merged []piece // not in place, or a lane that was once long would keep its room
			for _, next := range old {
				merged = p.extend(merged, next)
			}
			p.lanes[i], p.count = merged, p.count+len(merged)
		}
	}
}

func (p *pieces) extend(lane []piece, next piece) []piece {
	const rounding = 1e-10
	for len(lane) > 0 {
		last := &lane[len(lane)-1]
		overlaps := next.start < last.end-rounding // as the polls at several sites do
		if !overlaps && !(next.end-next.start < p.grain && math.Floor(last.start/p.grain) == math.Floor(next.start/p.grain)) {
			break
		}
		if last.longest >= next.longest {
			next.site, next.longest = last.site, last.longest
		}
		for activity, time := range last.times {
			next.times[activity] += time
		}
		next.start, next.end, next.merged = min(last.start, next.start), max(last.end, next.end), true
		lane = lane[:len(lane)-1]
	}
	return append(lane, next)
}

func (p *pieces) result(lane int, t *trace.Trace) []profile.Piece {
	list := make([]profile.Piece, len(p.lanes[lane]))
	for i, one := range p.lanes[lane] {
		list[i] = profile.Piece{Start: profile.Seconds(one.start), End: profile.Seconds(one.end), Site: t.Sites[one.site], Merged: one.merged}
		for activity, time := range one.times {
			list[i].Times[activity] = profile.Seconds(time)
		}
	}
	return list
}
