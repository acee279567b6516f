package banner

// callers lists the places in the program whose calls took longest.
func (p *page) callers() {
	t := p.v.Callers()
	if t.Len == 0 {
		return
	}
	rows, note := t.First(fullRows), ""
	for _, row := range rows {
		if t.At(row, "wait").Value().Estimate {
			note = " (waiting is estimated)"
		}
	}
	p.heading("Calls by their caller, above any wrappers of MPI%s", note)
	p.line("%10s %10s %10s", "[time]", "[waiting]", "[count]")
	for _, row := range rows {
		wait := ""
		if cell := t.At(row, "wait"); cell.IsNumber() {
			wait = cell.Value().Text("%.2f")
		}
		p.line("%10.2f %10s %10d  %s", figure{t.At(row, "seconds")}, wait, figure{t.At(row, "count")}, t.RowName(row))
	}
	p.warnings(t)
}
