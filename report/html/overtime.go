package html

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"goipm/internal/number"
	"goipm/report/html/page"
	"goipm/report/pop"
	"goipm/report/profile"
)

const (
	mostLanes     = 16 // a larger job has thin rows
	mostStandouts = 3
	overTimeTitle = "Over time"
	phasesTitle   = "Phases"
)

// overTime maps the ranks against time. A report of a part has the whole run's map, with the part selected.
func (r report) overTime() []page.Block {
	whole := cmp.Or(r.Whole, r.Report)
	if whole.Summary.IntervalsAbsent() != "" || whole.Summary.Intervals.End <= 0 {
		return r.phaseTables()
	}
	m := newTimeMap(whole.Summary)
	m.chart.Caption = "Each column is " + number.Seconds(m.t.Width) + ". Drag across the map for the multiplicative efficiencies of a range."
	if m.s.Size() > 1 {
		m.chart.Caption += " Where ranks take turns at being the busiest, the columns lose load balance, and the range loses communication efficiency."
	}
	m.addRanks()
	m.addPanels()
	r.addRanges(m)
	return append([]page.Block{m.chart}, r.phaseTables()...)
}

// timeMap is a map being made.
type timeMap struct {
	chart  page.TimeMap
	s      *profile.Summary
	t      *profile.IntervalsSummary
	totals []profile.IntervalTotal
	rows   []profile.MapRow
	each   []pop.Efficiencies // of the totals
	all    pop.Efficiencies
}

func newTimeMap(s *profile.Summary) *timeMap {
	t := &s.Intervals
	m := &timeMap{s: s, t: t, totals: t.Totals(), rows: t.Map(s.Size()), all: pop.OfSpan(s, profile.Span{To: t.End})}
	m.each = pop.OfIntervals(s, m.totals)
	m.chart = page.TimeMap{Title: "Ranks against time", Columns: len(m.totals), Step: float64(t.Width), End: float64(t.End)}
	return m
}

func (m *timeMap) column(value func(i int) float64) page.Numbers {
	values := make(page.Numbers, len(m.totals))
	for i := range values {
		values[i] = value(i)
	}
	return values
}

// share has three decimals, which is all that a colour or a tip shows, and keeps the page small.
func share(part, whole float64) float64 { return math.Round(1000*part/whole) / 1000 }

func (m *timeMap) threaded() bool { return !m.all.MPIOnly && m.all.Cores > len(m.s.Rows) }

func (m *timeMap) addRanks() {
	m.chart.Parts = []page.State{
		{Name: "Computing", Colour: page.ComputeColour}, {Name: "File I/O", Colour: page.IOColour}, {Name: "Idle threads", Colour: page.IdleColour},
		{Name: "Point-to-point", Colour: "#f6cf7a"}, {Name: "Collectives", Colour: page.MPIColour}, {Name: "Other MPI", Colour: "#9c6b00"},
		{Name: "GPU's runtime", Colour: gpuColour}, {Name: "Kernels", Colour: kernelColour}, {Name: "GPU copies", Colour: copyColour},
	}
	for _, name := range []string{"Sent", "Read", "Written", "Memory"} {
		m.chart.Notes = append(m.chart.Notes, page.Axis{Name: name, Unit: page.Bytes})
	}
	m.chart.LanesTitle = "Share of time"
	series := m.t.Series
	if m.t.Ranks > mostLanes {
		m.addRows()
		series = m.standouts()
		m.addAverage()
		if len(series) > 0 {
			m.chart.LanesTitle = "The average rank, and the busiest"
		}
	}
	for _, s := range series {
		m.addLane("rank "+strconv.Itoa(s.Rank), float64(s.Threads), 1, func(i int) (*profile.Interval, profile.Seconds) {
			if i >= len(s.List) {
				return &profile.Interval{}, 0
			}
			return &s.List[i], s.Span(i).Length()
		})
	}
	m.addDevices()
	for part := len(m.chart.Parts) - 1; part > 0; part-- {
		if !slices.ContainsFunc(m.chart.Lanes, func(l page.MapLane) bool {
			return slices.ContainsFunc(l.Shares[part], func(x float64) bool { return x > 0 })
		}) {
			m.chart.Parts = slices.Delete(m.chart.Parts, part, part+1)
			for i := range m.chart.Lanes {
				m.chart.Lanes[i].Shares = slices.Delete(m.chart.Lanes[i].Shares, part, part+1)
			}
		}
	}
}

func (m *timeMap) addAverage() {
	m.addLane("average", float64(m.all.Cores)/float64(len(m.s.Rows)), float64(m.t.Ranks), func(i int) (*profile.Interval, profile.Seconds) {
		did := m.totals[i].Sum
		did.Memory = int64(m.totals[i].Memory.Mean()) * int64(m.t.Ranks)
		return &did, m.totals[i].Wall
	})
}

// addLane draws what so many ranks did together, and for how long they ran, in each interval.
func (m *timeMap) addLane(name string, threads, ranks float64, at func(i int) (*profile.Interval, profile.Seconds)) {
	lane := page.MapLane{Name: name, Shares: make([]page.Numbers, len(m.chart.Parts)), Notes: make([]page.Numbers, len(m.chart.Notes))}
	for i := range m.totals {
		did, ran := at(i)
		outside := max(ran-did.MPI()-did.FileIO-did.GPU, 0)
		computing := outside
		if m.threaded() {
			computing = min(max(outside-did.Parallel+did.Useful, 0)/profile.Seconds(threads), outside)
		}
		whole := float64(m.totals[i].Length()) * ranks
		if ran <= 0 {
			whole = math.NaN()
		}
		for part, time := range []profile.Seconds{computing, did.FileIO, outside - computing, did.PointToPoint, did.Collective, did.OtherMPI, did.GPU, 0, 0} {
			lane.Shares[part] = append(lane.Shares[part], share(float64(time), whole))
		}
		for note, bytes := range []int64{did.Sent, did.Read, did.Written, did.Memory} {
			lane.Notes[note] = append(lane.Notes[note], math.Round(float64(bytes)/ranks))
		}
	}
	m.chart.Lanes = append(m.chart.Lanes, lane)
}

// addRows shades a row of several ranks by its busiest, so that one slow rank is not lost in their mean.
func (m *timeMap) addRows() {
	m.chart.RowsTitle, m.chart.Measures = "Time outside MPI", []string{"Outside MPI"}
	if m.t.GroupSize > 1 {
		m.chart.Measures = []string{"the busiest rank", "the average rank", "the least busy rank"}
		m.chart.Caption = "Each row is " + number.Plural(m.t.GroupSize, "rank") + ". " + m.chart.Caption
	}
	for _, row := range m.rows {
		shown := page.MapRow{Name: profile.RankSet{{First: row.First, Last: row.Last}}.Phrase(), Label: strconv.Itoa(row.First)}
		if row.First == 0 {
			shown.Label = "rank 0"
		}
		for measure := range m.chart.Measures {
			shown.Values = append(shown.Values, m.column(func(i int) float64 {
				if work := row.Work[i]; work.N > 0 {
					return share([]float64{work.Max, work.Mean(), work.Min}[measure], float64(m.totals[i].Length()))
				}
				return math.NaN()
			}))
		}
		m.chart.Rows = append(m.chart.Rows, shown)
	}
}

// standouts returns the ranks that most often kept the others waiting: by their work beyond the mean, summed over the intervals.
func (m *timeMap) standouts() []profile.Series {
	excess := map[int]float64{}
	for _, s := range m.t.Series {
		for i := range s.List {
			excess[s.Rank] += max(float64(s.Work(i))-m.totals[i].Spread.Mean(), 0)
		}
	}
	list := slices.SortedStableFunc(slices.Values(m.t.Series), func(a, b profile.Series) int { return cmp.Compare(excess[b.Rank], excess[a.Rank]) })
	if len(list) == 0 {
		return nil
	}
	least := max(excess[list[0].Rank]/4, noticeable*float64(m.t.End))
	return slices.DeleteFunc(list[:min(len(list), mostStandouts)], func(s profile.Series) bool { return excess[s.Rank] < least })
}

// metric is an efficiency that the map shows. Its value in a range is a ratio of two of the sums that addRanges gives the page.
type metric struct {
	key         pop.Key
	name        string
	colour      page.Colour
	part, whole string
}

// of returns the metric's value.
func (one metric) of(e *pop.Efficiencies) profile.Value {
	if one.key == gpuParallel {
		return e.GPU[pop.Parallel]
	}
	return e.Multiplicative[one.key]
}

func (m *timeMap) metrics() []metric {
	list := []metric{
		{pop.Parallel, "Parallel", page.Black, "useful", "length"},
		{pop.LoadBalance, "Load balance", page.Sky, "work", "busiest"},
		{pop.Communication, "Communication", page.MPIColour, "busiest", "length"},
		{pop.Thread, "Thread", page.IdleColour, "useful", "host"},
		{gpuParallel, "GPU parallel", kernelColour, "kernels", "length"},
	}
	return slices.DeleteFunc(list, func(one metric) bool {
		return !one.of(&m.all).Known || one.key == pop.Thread && !m.threaded() ||
			m.s.Job.NoMPI && one.key != pop.Parallel && one.key != gpuParallel || one.key == pop.LoadBalance && m.s.Size() == 1
	})
}

func (m *timeMap) addPanels() {
	efficiency := page.Panel{Axis: page.Axis{Name: "Efficiency", Unit: page.Fraction, Max: 1}, Height: 96}
	for _, one := range m.metrics() {
		efficiency.Curves = append(efficiency.Curves, page.Series{Name: one.name, Colour: one.colour, Values: m.column(func(i int) float64 {
			if value := one.of(&m.each[i]); value.Known {
				return value.Number
			}
			return math.NaN()
		})})
	}
	if efficiency.Curves != nil {
		m.chart.Panels = append(m.chart.Panels, efficiency)
	}
	if !slices.ContainsFunc(m.totals, func(total profile.IntervalTotal) bool { return total.Memory.N > 0 }) {
		return
	}
	resident := func(of func(profile.Stat) float64) page.Numbers {
		return m.column(func(i int) float64 {
			if m.totals[i].Memory.N == 0 {
				return math.NaN()
			}
			return math.Round(of(m.totals[i].Memory))
		})
	}
	memory := page.Panel{Axis: page.Axis{Name: "Resident memory", Unit: page.Bytes}, Height: 56}
	memory.Curves = []page.Series{{Name: "Largest rank", Colour: page.Black, Values: resident(func(s profile.Stat) float64 { return s.Max })}}
	if m.t.Ranks > 1 {
		memory.Curves = append(memory.Curves, page.Series{Name: "Average rank", Colour: page.Grey, Values: resident(func(s profile.Stat) float64 { return s.Mean() })})
	}
	m.chart.Panels = append(m.chart.Panels, memory)
}
