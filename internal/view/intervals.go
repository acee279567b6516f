package view

import (
	"cmp"
	"strconv"

	tab "goipm/internal/tabular"
	"goipm/report/pop"
	"goipm/report/profile"
)

func intervalTables(v *View) []*tab.Table { return []*tab.Table{v.Intervals()} }

// Intervals is the profile over time, for programs; people see it drawn. Of a part it has the intervals that the part touches, whole.
// Times are those of the average rank, and bytes are summed over the ranks.
func (v *View) Intervals() *tab.Table {
	s, focus := v.s, v.s.Focus()
	var totals []profile.IntervalTotal
	for _, total := range s.Intervals.Totals() {
		if s.Part == nil || total.To > focus.From && total.From < focus.To {
			totals = append(totals, total)
		}
	}
	efficiencies := pop.OfIntervals(s, totals)
	type row struct {
		*profile.IntervalTotal
		number int
		pop    *pop.Efficiencies
	}
	rows := make([]row, len(totals))
	for i := range rows {
		rows[i] = row{&totals[i], int(totals[i].From/s.Intervals.Width + 0.5), &efficiencies[i]}
	}
	t := tab.Of("intervals", "", rows)
	t.Fixed = true
	t.Named(func(r row) string { return strconv.Itoa(r.number) })
	t.Add("from", "", tab.Seconds, func(r row) tab.Cell { return tab.Float(r.From) })
	t.Add("to", "", tab.Seconds, func(r row) tab.Cell { return tab.Float(r.To) })
	for _, key := range []pop.Key{pop.Parallel, pop.LoadBalance, pop.Communication, pop.Thread} {
		t.Add(string(key), "", tab.Efficiency, func(r row) tab.Cell { return tab.Value(r.pop.Multiplicative[key]) })
	}
	if v.hasGPUs {
		t.Add(string(pop.Offload), "", tab.Efficiency, func(r row) tab.Cell { return tab.Value(r.pop.Multiplicative[pop.Offload]) })
		for _, metric := range pop.GPUTree() {
			t.Add(string(pop.GPUPrefix+metric.Key), "", tab.Efficiency, func(r row) tab.Cell { return tab.Value(r.pop.GPU[metric.Key]) })
		}
	}
	memory := func(key string, unit tab.Unit, of func(profile.Stat) tab.Cell) {
		t.Add(key, "", unit, func(r row) tab.Cell { return of(r.Memory).Unless(unless(r.Memory.N > 0, notInLog)) })
	}
	memory("memory", tab.Bytes, func(m profile.Stat) tab.Cell { return tab.Int(int64(m.Max)) })
	memory("memory_rank", tab.ID, func(m profile.Stat) tab.Cell { return tab.Int(m.MaxRank) })
	memory("memory_mean", tab.Bytes, func(m profile.Stat) tab.Cell { return tab.Int(int64(m.Mean())) })
	t.Add("busiest_rank", "", tab.ID, func(r row) tab.Cell { return tab.Int(r.Spread.MaxRank) })
	t.Add("outside_mpi_max", "", tab.Seconds, func(r row) tab.Cell { return tab.Float(r.Spread.Max) })
	mean := func(key, absent string, of func(row) profile.Seconds) {
		t.Add(key, "", tab.Seconds, func(r row) tab.Cell { return tab.Ratio(of(r), len(s.Rows)).Unless(absent) })
	}
	noFiles := cmp.Or(s.Failure(profile.ModuleIO), reasonOf(v.r.POP.FileIO))
	mean("outside_mpi", "", func(r row) profile.Seconds { return r.Work })
	mean("point_to_point", "", func(r row) profile.Seconds { return r.Sum.PointToPoint })
	mean("collective", "", func(r row) profile.Seconds { return r.Sum.Collective })
	mean("other_mpi", "", func(r row) profile.Seconds { return r.Sum.OtherMPI })
	mean("file_io", noFiles, func(r row) profile.Seconds { return r.Sum.FileIO })
	unseen := pop.Unseen(s)
	t.Add("openmp_idle", "", tab.Seconds, func(r row) tab.Cell { return tab.Ratio(r.Idle(), r.pop.Cores).Unless(unseen) })
	t.Add("bytes_sent", "", tab.Bytes, func(r row) tab.Cell { return tab.Int(r.Sum.Sent) })
	t.Add("bytes_read", "", tab.Bytes, func(r row) tab.Cell { return tab.Int(r.Sum.Read).Unless(noFiles) })
	t.Add("bytes_written", "", tab.Bytes, func(r row) tab.Cell { return tab.Int(r.Sum.Written).Unless(noFiles) })
	return t.Unless(s.IntervalsAbsent())
}

// kindsOverTime is the time in MPI by kind, as far as intervals tell the kinds apart.
func (v *View) kindsOverTime() (kinds map[string]*profile.CallTotal) {
	sum := v.s.Intervals.Over(v.s.Focus()).Sum
	for name, time := range map[string]profile.Seconds{"Point to point and waits": sum.PointToPoint, "Collectives": sum.Collective, "Other": sum.OtherMPI} {
		if time > 0 {
			profile.At(&kinds, name).Time.Add(0, float64(time))
		}
	}
	return kinds
}
