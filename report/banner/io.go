package banner

import (
	"fmt"

	"goipm/report/profile"
)

func fileTime(row *profile.Row) profile.Seconds { return row.FileIO }

func (p *page) hasIO() bool { return p.s.IO.Count.Sum > 0 }

// ioCalls returns the file calls, which the full banner lists among MPI's.
func ioCalls(s *profile.Summary) map[string]*profile.CallTotal { return s.IO.Calls }

func (p *page) ioHeader() {
	if !p.hasIO() {
		return
	}
	files := unmeasured
	if p.s.IO.Files.Sum > 0 {
		files = fmt.Sprintf("%.0f", p.s.IO.Files.Sum)
	}
	p.pair("files", files, "%i/o", p.percent(p.seconds(fileTime).Sum))
}

func (p *page) ioTimes() {
	if p.hasIO() {
		p.row("I/O", p.seconds(fileTime))
	}
}

func (p *page) ioShares() {
	if p.hasIO() {
		p.shareRow("  I/O", p.shares(fileTime))
	}
}

func (p *page) ioCounts() {
	if p.hasIO() {
		p.countRow("  I/O", p.s.IO.Count.Over(len(p.s.Rows)))
		p.row("I/O [GB]", scaled(p.s.IO.Bytes.Over(len(p.s.Rows)), 1.0/gibibyte))
	}
}

func (p *page) ioSection() {
	if !p.hasIO() {
		return
	}
	p.heading("%-20s %13s %14s %14s", "File I/O", "[time]", "[count]", "[bytes]")
	for _, name := range profile.ByTime(p.s.IO.Calls) {
		if call := p.s.IO.Calls[name]; call.Bytes > 0 {
			p.line("  %-18s %13.2f %14d %14d", name, call.Time.Sum, call.Count, call.Bytes)
		}
	}
}
