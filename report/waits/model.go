package waits

import (
	"maps"
	"slices"

	"goipm/record/mpicall"
	"goipm/report/profile"
)

// Sizes up to SmallMessage cost latency alone, and those from largeMessage on bandwidth alone.
const (
	SmallMessage = 1 << 10
	largeMessage = 64 << 10
)

// line is the model of a message of n bytes: s + r n.
type line struct {
	s profile.Seconds
	r float64 // seconds per byte
}

func (l line) at(bytes float64) profile.Seconds { return l.s + profile.Seconds(l.r*bytes) }

// slowestNetwork is the worst that a cluster's network, or a host's memory, is
// taken to do. A call that is slower still has waited, even if every call has.
func slowestNetwork(hosts int) line {
	if hosts > 1 {
		return line{200e-6, 1 / 50e6}
	}
	return line{20e-6, 1 / 400e6}
}

// fastestCopy is in bytes per second. A call that beats it left the moving to another call.
const fastestCopy = 200e9

// point is the fastest call of a size class.
type point struct {
	bytes float64
	time  profile.Seconds
}

// fit returns the line with the least relative error. It drops the points that
// lie far above that line, which are sizes whose every call waited.
func fit(points []point) line {
	const farAbove = 4
	points = slices.Clone(points)
	for {
		l := leastSquares(points)
		kept := slices.DeleteFunc(points, func(p point) bool { return p.time > farAbove*l.at(p.bytes) })
		if len(kept) == len(points) || len(kept) == 0 {
			return l
		}
		points = kept
	}
}

// leastSquares takes points in order of size.
func leastSquares(points []point) line {
	if len(points) == 0 {
		return line{}
	}
	var w, wn, wnn, wt, wnt float64
	for _, p := range points {
		t := float64(p.time)
		weight := 1 / (t * t)
		w, wn, wnn = w+weight, wn+weight*p.bytes, wnn+weight*p.bytes*p.bytes
		wt, wnt = wt+weight*t, wnt+weight*p.bytes*t
	}
	latencyOnly := line{s: profile.Seconds(wt / w)}
	smallest, largest := points[0].bytes, points[len(points)-1].bytes
	if largest <= SmallMessage {
		return latencyOnly
	}
	bandwidthOnly := line{r: wnt / wnn}
	if smallest >= largeMessage || largest < 4*smallest {
		return bandwidthOnly
	}
	r := (w*wnt - wn*wt) / (w*wnn - wn*wn)
	s := (wt - r*wn) / w
	switch {
	case !(r > 0):
		return latencyOnly
	case !(s > 0):
		return bandwidthOnly
	}
	return line{profile.Seconds(s), r}
}

// modelOf names the model that holds for a call; "" if none does.
func modelOf(call mpicall.Info, flow profile.Flow) string {
	switch role := roleOf(call, flow); {
	case call.Mode != mpicall.Blocking:
	case role == forSender && call.Kind != mpicall.Probe, role == forReceiver:
		return PointToPoint
	case call.Kind.Collective():
		return call.Name
	}
	return ""
}

func (j *job) fitModels() {
	type best struct {
		point
		completion bool
	}
	classes := map[string]map[int64]best{}
	j.each(func(call mpicall.Info, site *profile.KeyedTiming, c *profile.ClassTiming) {
		model := modelOf(call, c.Flow)
		next := best{point{float64(c.FastestSize), c.Fastest}, call.Kind == mpicall.Complete}
		noMessage := model == PointToPoint && c.Flow == profile.NoFlow
		if model == "" || noMessage || float64(next.time)*fastestCopy <= next.bytes ||
			next.time > j.slowestCall(call, site, c) && !j.sawLastToEnter(call, site, c) {
			return
		}
		// A completion may have found its message half moved, so a call that did it all is the better witness.
		known, ok := classes[model][c.Limit]
		if !ok || known.completion && !next.completion || known.completion == next.completion && next.time < known.time {
			if classes[model] == nil {
				classes[model] = map[int64]best{}
			}
			classes[model][c.Limit] = next
		}
	})
	j.points, j.models = map[string][]point{}, map[string]line{}
	for model, sizes := range classes {
		for _, limit := range slices.Sorted(maps.Keys(sizes)) {
			j.points[model] = append(j.points[model], sizes[limit].point)
		}
		j.models[model] = fit(j.points[model])
	}
}
