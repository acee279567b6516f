package html

import (
	"goipm/report/analysis"
	"goipm/report/html/page"
	"goipm/report/profile"
	"goipm/report/table"
)

// selfSection shows what the profiler itself cost.
func selfSection(r *analysis.Report) []page.Block {
	self := &r.Summary.Self
	if !self.Measured() {
		return nil
	}
	t := table.Table{
		Columns: []string{"Cost", "Average rank", "Most on a rank", "How it is known"}, Fixed: true,
		Caption: "Writing the log comes after these were taken. The cost of watching OpenMP, counters and samples is not among them.",
	}
	whole := func(x float64) table.Cell { return table.Count(int64(x)) }
	for _, row := range []struct {
		label  string
		stat   profile.Stat
		value  func(float64) profile.Value
		format func(float64) table.Cell
		how    string
	}{
		{"Start-up", self.Setup, profile.Measured, table.Seconds[float64], "measured; not part of the runtime"},
		{"Adding up events", self.Core, profile.Measured, table.Seconds[float64], "measured, on all threads"},
		{"Timing MPI and file calls", self.Wrappers, profile.Estimated, table.Seconds[float64], "estimated as two readings of the clock for each call"},
		{"These two, of the runtime", self.Share, profile.Estimated, table.Percent, "estimated"},
		{"Buffers and tables", self.State, profile.Measured, table.Bytes[float64], "measured"},
		{"Go runtime", self.Runtime, profile.Estimated, table.Bytes[float64], "estimated from what Go holds, without its code"},
		{"Table entries", self.Entries, profile.Measured, whole, "counted"},
		{"Fullest table", self.Fill, profile.Measured, table.Percent, "counted; past 100%, sizes and then peers are kept less exactly"},
	} {
		mean := table.NotMeasured("the job did not run to its end")
		most := mean
		if row.stat.N > 0 {
			mean, most = table.Value(row.value(row.stat.Mean()), row.format), table.Value(row.value(row.stat.Max), row.format)
			most.Hint = "rank " + table.ID(row.stat.MaxRank).Text
		}
		t.Add(table.Text(row.label), mean, most, table.Text(row.how))
	}
	if self.Dropped > 0 {
		return []page.Block{page.Warning("Not recorded, for want of memory or of a thread slot: " + table.Plural(self.Dropped, "call") + "."), page.Table(t)}
	}
	return []page.Block{page.Paragraph("No call was dropped."), page.Table(t)}
}
