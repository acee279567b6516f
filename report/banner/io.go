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

// bannerFiles is how many of the busiest files the banner names.
const bannerFiles = 10

func (p *page) ioSection() {
	if !p.hasIO() {
		return
	}
	io := &p.s.IO
	p.heading("%-20s %13s %14s %14s", "File I/O", "[time]", "[count]", "[bytes]")
	for _, name := range profile.ByTime(io.Calls) {
		if call := io.Calls[name]; call.Bytes > 0 {
			p.line("  %-18s %13.2f %14d %14d", name, call.Time.Sum, call.Count, call.Bytes)
		}
	}
	if len(io.ByFile) == 0 {
		return
	}

	p.heading("%9s %11s %14s %14s  %s", "[time]", "[count]", "[bytes read]", "[written]", "Busiest files")
	file := func(name string, use profile.FileUse) {
		p.line("%9.2f %11d %14d %14d  %s", use.Time(), use.Calls(), use.BytesRead, use.BytesWritten, name)
	}
	others := io.Others
	for i, path := range io.Busiest() {
		switch total := io.ByFile[path]; {
		case i >= bannerFiles:
			others.Add(total.FileUse)
		case total.Partial:
			file(path+" (at least)", total.FileUse)
		default:
			file(path, total.FileUse)
		}
	}
	if others.Calls() > 0 {
		file("(other files)", others)
	}
}
