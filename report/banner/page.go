package banner

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"goipm/internal/number"
	tab "goipm/internal/tabular"
	"goipm/internal/view"
	"goipm/report/analysis"
	"goipm/report/profile"
	"goipm/report/safetext"
)

const (
	ruleWidth = 67 // IPM's
	textWidth = 79

	// unmeasured stands for number.NotMeasured where a second word would move the figures that follow.
	unmeasured = "unmeasured"
)

// A page is a banner being written. Every line passes through line, so no
// text from a log can steer the terminal or pose as a line of its own.
type page struct {
	r      *analysis.Report
	s      *profile.Summary
	v      *view.View
	totals *tab.Table
	out    strings.Builder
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

// table writes a line for each of a table's first rows. The format has a verb
// for each key, and a key that ends in % gives a fraction as a percentage. The key
// "" stands for the row's name.
func (p *page) table(t *tab.Table, limit int, format string, keys ...string) {
	for row := range min(t.Len, limit) {
		figures := make([]any, len(keys))
		for i, key := range keys {
			switch key, percent := strings.CutSuffix(key, "%"); {
			case key == "":
				figures[i] = t.RowName(row)
			case percent:
				figures[i] = scale(t.At(row, key), 100)
			default:
				figures[i] = figure{t.At(row, key)}
			}
		}
		p.line(format, figures...)
	}
}

// missing writes why a table was not measured, and reports whether it was not.
// It is silent about one that people need not see.
func (p *page) missing(title string, t *tab.Table) bool {
	if t.Absent != "" && len(t.Titled()) > 0 {
		p.heading("%s", title)
		p.paragraph("  "+number.NotMeasured+": ", t.Absent)
	}
	return t.Absent != ""
}

// warnings writes what the reader must know about a table.
func (p *page) warnings(t *tab.Table) {
	for _, warning := range t.Warnings {
		p.paragraph("  note: ", warning)
	}
}

// figure prints a cell with fmt's verbs: %f and %d its number, and %s as people read it.
type figure struct{ tab.Cell }

// Format implements fmt.Formatter.
func (f figure) Format(out fmt.State, verb rune) {
	width, _ := out.Width()
	switch {
	case verb == 's':
		fmt.Fprintf(out, fmt.FormatString(out, verb), f.Show().Text)
	case !f.IsNumber():
		fmt.Fprintf(out, "%*s", width, unmeasured)
	case verb == 'd':
		fmt.Fprintf(out, "%*s", width, f.String())
	default:
		fmt.Fprintf(out, fmt.FormatString(out, verb), f.Value().Number)
	}
}

func scale(cell tab.Cell, factor float64) figure {
	value := cell.Value()
	value.Number *= factor
	return figure{tab.Value(value)}
}

// marked writes a figure with a verb such as "%.2f", and with a tilde if it is an estimate.
func marked(cell tab.Cell, verb string) string {
	if value := cell.Value(); value.Estimate {
		return "~" + value.Text(verb)
	}
	return cell.Value().Text(verb)
}

func markedPercent(cell tab.Cell) string { return marked(scale(cell, 100).Cell, "%.1f%%") }
