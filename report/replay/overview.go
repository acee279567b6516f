package replay

import (
	"goipm/report/profile"
	"goipm/report/replay/trace"
)

const (
	overviewSlices = 200
	mostBands      = 32
	mostStretches  = 4000
)

// overview gathers a profile.Overview.
type overview struct {
	profile.Overview
	trace   *trace.Trace
	slice   float64
	perBand int
	exact   bool
	pieces  pieces
	costs   costs
}

func newOverview(t *trace.Trace) *overview {
	ranks := len(t.Ranks)
	o := &overview{trace: t, slice: max(t.End, 1e-9) / overviewSlices, perBand: (ranks + mostBands - 1) / mostBands}
	o.Slice, o.exact = profile.Seconds(o.slice), o.perBand == 1
	for first := 0; first < ranks; first += o.perBand {
		band := profile.Band{
			Ranks:  profile.RankRange{First: first, Last: min(first+o.perBand, ranks) - 1},
			Slices: make([][profile.Activities]float64, overviewSlices),
		}
		if r := t.Ranks[first]; r != nil {
			band.Start, band.End = profile.Seconds(r.Start), profile.Seconds(min(r.End, t.End))
		}
		o.Bands = append(o.Bands, band)
	}
	o.pieces.lanes, o.costs.step = make([][]piece, len(o.Bands)), o.slice*overviewSlices/costSteps
	return o
}

// add notes that the thread spent a share of the time from start to end on an activity.
func (o *overview) add(l *cursor, activity profile.Activity, site int, start, end, share float64) {
	if l.Index != 0 || end <= start || share <= 0 {
		return
	}
	number := l.Rank / o.perBand
	band := &o.Bands[number]
	weight := share / o.slice / float64(band.Ranks.Last-band.Ranks.First+1)
	for i := int(min(max(start/o.slice, 0), overviewSlices)); i < overviewSlices && float64(i)*o.slice < end; i++ {
		band.Slices[i][activity] += weight * max(min(end, float64(i+1)*o.slice)-max(start, float64(i)*o.slice), 0)
	}
	o.costs.add(activity, site, start, end, share)
	if l.Rank == band.Ranks.First {
		o.pieces.add(number, activity, site, start, end, share)
	}
	if o.exact = o.exact && len(o.Stretches) < mostStretches; o.exact {
		o.Stretches = append(o.Stretches, profile.Stretch{
			Band: number, Activity: activity, Start: profile.Seconds(start), End: profile.Seconds(end), Site: o.trace.Sites[site],
		})
	}
}

func (o *overview) result() profile.Overview {
	if !o.exact {
		o.Stretches = nil
	}
	for i := range o.Bands {
		o.Bands[i].Pieces = o.pieces.result(i, o.trace)
	}
	o.Costs, o.Step = o.costs.result(o.trace), profile.Seconds(o.costs.step)
	return o.Overview
}
