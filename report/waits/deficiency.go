package waits

import (
	"cmp"
	"maps"
	"slices"

	"goipm/record/mpicall"
	"goipm/report/profile"
)

// Deficiency compares the time of calls with what the job's own fastest calls
// show that the network can do. Calls that only post a message have no model.
type Deficiency struct {
	Models     []Model     // PointToPoint first, then the collectives by name
	Sizes      []SizeGap   // by function, then by size
	Shortfalls []Shortfall // the largest first
}

// Model is the time s + r n of a message of n bytes, fitted to the fastest call of each size.
type Model struct {
	Name    string        // PointToPoint, or a collective
	Latency profile.Value // s, in seconds
	PerByte profile.Value // r, in seconds
	Sizes   int           // how many size classes it was fitted to
}

// Bandwidth is 1/r, in bytes per second.
func (m Model) Bandwidth() profile.Value {
	if !m.PerByte.Known {
		return m.PerByte
	}
	return profile.Estimated(1 / m.PerByte.Number)
}

// Gap is the time that some calls took, and the time that the model gives them, summed over ranks.
type Gap struct {
	Count              int64
	Bytes              float64
	Achieved, Modelled profile.Seconds
}

// Lost is the time by which the calls fall short.
func (g Gap) Lost() profile.Seconds { return g.Achieved - g.Modelled }

func (g *Gap) merge(other Gap) {
	*g = Gap{g.Count + other.Count, g.Bytes + other.Bytes, g.Achieved + other.Achieved, g.Modelled + other.Modelled}
}

// SizeGap is the Gap of one function and size class.
type SizeGap struct {
	profile.SizeClass
	Model   string
	Fastest profile.Seconds
	Gap
}

// Shortfall is the Gap of one call site.
type Shortfall struct {
	profile.SiteCall
	Gap
}

func (j *job) deficiency() Deficiency {
	sizes, sites := map[profile.SizeClass]*SizeGap{}, map[profile.SiteCall]*Gap{}
	j.each(func(call mpicall.Info, site *profile.KeyedTiming, c *profile.ClassTiming) {
		name := modelOf(call, c.Flow)
		model := j.models[name]
		// A line through small messages says nothing of large ones, nor the other way round.
		if model.at(meanSize(c)) == 0 || model.r == 0 && c.Limit > 2*int64(j.points[name][len(j.points[name])-1].bytes)+SmallMessage {
			return
		}
		class := profile.SizeClass{Call: call.Name, Limit: c.Limit}
		size := profile.At(&sizes, class)
		if size.Count == 0 || c.Fastest < size.Fastest {
			size.SizeClass, size.Model, size.Fastest = class, name, c.Fastest
		}
		gap := Gap{c.Count, c.Bytes, c.Time, model.at(meanSize(c)) * profile.Seconds(c.Count)}
		size.merge(gap)
		profile.At(&sites, site.Key).merge(gap)
	})

	d := Deficiency{Shortfalls: shortfalls(sites)}
	for _, name := range slices.Sorted(maps.Keys(j.models)) {
		if model := j.describe(name); name == PointToPoint {
			d.Models = slices.Insert(d.Models, 0, model)
		} else {
			d.Models = append(d.Models, model)
		}
	}
	for _, size := range sizes {
		d.Sizes = append(d.Sizes, *size)
	}
	slices.SortFunc(d.Sizes, func(a, b SizeGap) int { return cmp.Or(cmp.Compare(a.Call, b.Call), cmp.Compare(a.Limit, b.Limit)) })
	return d
}

func shortfalls(sites map[profile.SiteCall]*Gap) []Shortfall {
	var list []Shortfall
	for key, gap := range sites {
		if gap.Lost() > 0 {
			list = append(list, Shortfall{key, *gap})
		}
	}
	slices.SortFunc(list, func(a, b Shortfall) int { return cmp.Or(cmp.Compare(b.Lost(), a.Lost()), a.Compare(b.SiteCall)) })
	return list
}

func (j *job) describe(name string) Model {
	fitted, points := j.models[name], j.points[name]
	model := Model{
		Name: name, Sizes: len(points),
		Latency: profile.NotMeasured("no message was small enough to show it"),
		PerByte: profile.NotMeasured("no message was large enough to show it"),
	}
	if fitted.s > 0 {
		model.Latency = profile.Estimated(float64(fitted.s))
	}
	if fitted.r > 0 && points[len(points)-1].bytes >= largeMessage { // the slope among small ones is latency in disguise
		model.PerByte = profile.Estimated(fitted.r)
	}
	return model
}
