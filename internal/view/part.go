package view

import (
	"strings"

	"goipm/internal/number"
	tab "goipm/internal/tabular"
	"goipm/report/analysis"
	"goipm/report/profile"
)

// Following says when a subject's tables are those of the part that a report was cut to.
type Following uint8

// The ways to follow a part.
const (
	Never Following = iota // they are always the whole run's
	WithTrace
	Always
)

// OfWholeRun is said of each table that does not follow a part.
const OfWholeRun = "This is of the whole run, and not of the part."

// Follows reports whether something follows the part that the summary is of.
func (f Following) Follows(s *profile.Summary) bool {
	return s.Part == nil || f == Always || f == WithTrace && s.Part.Traced
}

// For returns the view that has the tables of the subject with that title: that of the whole run, if they do not follow the part.
func (v *View) For(title string) *View {
	for _, subject := range v.Subjects {
		if subject.Title == title && !subject.Follows.Follows(v.s) && v.r.Whole != nil {
			return v.whole()
		}
	}
	return v
}

// Report returns what the view is of.
func (v *View) Report() *analysis.Report { return v.r }

// TablesOf returns a subject's tables, with a warning on each that is of the whole run in the report of a part.
func (v *View) TablesOf(subject Subject) []*tab.Table {
	from := v.For(subject.Title)
	tables := subject.Tables(from)
	for _, t := range tables {
		if from != v && t.Absent == "" && t.Len > 0 {
			t.Warnings = append(t.Warnings, OfWholeRun)
		}
	}
	return tables
}

// Part has the record of the part, if the report is of one.
func (v *View) Part() []*tab.Table {
	part := v.s.Part
	if part == nil || v.r.Whole == nil {
		return nil
	}
	t := tab.Record("part", "", part.Title())
	t.Set("phase", "", tab.Words, tab.Text(part.Phase))
	t.Set("from", "", tab.Seconds, tab.Float(part.From))
	t.Set("to", "", tab.Seconds, tab.Float(part.To))
	t.Set("whole_wallclock", "", tab.Seconds, tab.Float(v.r.Whole.POP.Runtime))
	t.Set("traced", "", tab.Words, tab.Flag(part.Traced))
	t.Set("note", "", tab.Words, tab.Text(v.AboutPart()))
	return []*tab.Table{t}
}

// AboutPart says what the report is of, and which of its subjects follow the part; "" for a whole run.
func (v *View) AboutPart() string {
	part := v.s.Part
	if part == nil || v.r.Whole == nil {
		return ""
	}
	var titles [Always + 1][]string
	for _, subject := range v.Subjects {
		if follows := subject.Follows; follows.Follows(v.s) {
			titles[Always] = append(titles[Always], subject.Title)
		} else {
			titles[follows] = append(titles[follows], subject.Title)
		}
	}
	what := part.Title()
	if part.Name != "" {
		what += ", " + part.Times()
	}
	text := "This report is of " + what + " in a run of " + number.Seconds(v.r.Whole.POP.Runtime) + ". Of the part: " + strings.Join(titles[Always], ", ") + "."
	if len(titles[WithTrace]) > 0 {
		text += " Of the whole run, for want of a trace (IPM_TRACE=1): " + strings.Join(titles[WithTrace], ", ") + "."
	}
	return text + " Always of the whole run: " + strings.Join(titles[Never], ", ") + "."
}

// onlyWhole says why a part lacks a figure that neither intervals nor a trace hold; "" for a whole run.
func (v *View) onlyWhole() string { return unless(v.s.Part == nil, profile.OnlyOfWholeRun) }
