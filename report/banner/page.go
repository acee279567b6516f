package banner

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"goipm/report/analysis"
	"goipm/report/profile"
	"goipm/report/safetext"
)

const (
	ruleWidth = 67 // IPM's
	textWidth = 79

	notMeasured = "not measured"
	// unmeasured stands where a second word would move the figures that follow.
	unmeasured = "unmeasured"
)

// A page is a banner being written. Every line passes through line, so no
// text from a log can steer the terminal or pose as a line of its own.
type page struct {
	r   *analysis.Report
	s   *profile.Summary
	out strings.Builder
}

func (p *page) line(format string, arguments ...any) {
	p.out.WriteString("# " + safetext.Line(fmt.Sprintf(format, arguments...)) + "\n")
}

func (p *page) blank() { p.out.WriteString("#\n") }

func (p *page) rule() { p.out.WriteString(strings.Repeat("#", ruleWidth) + "\n") }

// heading starts one of goipm's own sections.
func (p *page) heading(format string, arguments ...any) {
	p.blank()
	p.line(format, arguments...)
}

// paragraph wraps text. Its first line starts with lead, and the others hang under the text.
func (p *page) paragraph(lead, text string) {
	indent := strings.Repeat(" ", utf8.RuneCountInString(lead))
	line, words := lead, 0
	for word := range strings.FieldsSeq(safetext.Line(text)) {
		if words > 0 && utf8.RuneCountInString("# "+line+" "+word) > textWidth {
			p.line("%s", line)
			line, words = indent, 0
		}
		if words++; words > 1 {
			line += " "
		}
		line += word
	}
	if words > 0 {
		p.line("%s", line)
	}
}

// pair writes a line of the header.
func (p *page) pair(left, leftValue, right, rightValue string) {
	p.line("%-9s : %-26s %-9s : %s", left, leftValue, right, rightValue)
}

// percent writes seconds, summed over ranks, as a percentage of all ranks' time.
func (p *page) percent(seconds float64) string {
	if wall := p.wall().Sum; wall > 0 {
		return fmt.Sprintf("%.2f", 100*seconds/wall)
	}
	return notMeasured
}

func (p *page) seconds(of func(*profile.Row) profile.Seconds) profile.Stat {
	return p.s.Stat(func(row *profile.Row) float64 { return float64(of(row)) })
}

// shares describes a time as a share of each rank's own.
func (p *page) shares(of func(*profile.Row) profile.Seconds) profile.Stat {
	return p.s.Stat(func(row *profile.Row) float64 { return profile.Share(of(row), row.Wall) })
}

func scaled(stat profile.Stat, factor float64) profile.Stat {
	stat.Sum, stat.Min, stat.Max = stat.Sum*factor, stat.Min*factor, stat.Max*factor
	return stat
}

func (p *page) columns() { p.line("          :       [total]        <avg>          min          max") }

// The rows of IPM's table say "not measured" for a Stat of no ranks.

func (p *page) row(label string, stat profile.Stat) {
	p.cells(label, stat, "%10.2f   %10.2f   %10.2f   %10.2f ", stat.Sum, stat.Mean(), stat.Min, stat.Max)
}

func (p *page) shareRow(label string, stat profile.Stat) {
	p.cells(label, stat, "%23.2f   %10.2f   %10.2f ", 100*stat.Mean(), 100*stat.Min, 100*stat.Max)
}

func (p *page) countRow(label string, stat profile.Stat) {
	p.cells(label, stat, "%10d   %10d   %10d   %10d", int64(stat.Sum), int64(stat.Mean()), int64(stat.Min), int64(stat.Max))
}

func (p *page) cells(label string, stat profile.Stat, format string, figures ...any) {
	if stat.N == 0 {
		p.line("%-9s :  %s", label, notMeasured)
	} else {
		p.line("%-9s :    %s", label, fmt.Sprintf(format, figures...))
	}
}
