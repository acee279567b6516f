package banner

import "goipm/report/profile"

func (p *page) selfSection() {
	self := &p.s.Self
	if !self.Measured() {
		return
	}
	const mebibyte = 1 << 20
	p.heading("%-36s %12s %12s", "The profiler's own cost, per rank", "<avg>", "max")
	for _, row := range []struct {
		label  string
		stat   profile.Stat
		remark string
	}{
		{"start-up [ms]", scaled(self.Setup, 1e3), ""},
		{"adding up events [ms]", scaled(self.Core, 1e3), ""},
		{"timing MPI and file calls [ms]", scaled(self.Wrappers, 1e3), "  (estimated)"},
		{"these two, % of wallclock", scaled(self.Share, 100), "  (estimated)"},
		{"buffers and tables [MB]", scaled(self.State, 1.0/mebibyte), ""},
		{"Go runtime [MB]", scaled(self.Runtime, 1.0/mebibyte), "  (estimated)"},
		{"fullest table, % of capacity", scaled(self.Fill, 100), ""},
	} {
		if row.stat.N == 0 {
			p.line("  %-34s %12s", row.label, notMeasured)
		} else {
			p.line("  %-34s %12.2f %12.2f%s", row.label, row.stat.Mean(), row.stat.Max, row.remark)
		}
	}
	p.line("  %-34s %12.0f %12.0f", "table entries", self.Entries.Mean(), self.Entries.Max)
	p.line("  %-34s %12d", "dropped calls, on all ranks", self.Dropped)
}
