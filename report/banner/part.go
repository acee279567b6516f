package banner

import "goipm/internal/view"

// section is a part of the full banner, with the title of the view's subject that it shows.
type section struct {
	subject string
	write   func(*page)
}

func sections() []section {
	return []section{
		{"Waiting", (*page).clusters}, {"Call paths", (*page).callers}, {"Waiting", (*page).waits}, {"Waiting", (*page).deficiency},
		{"Timeline", (*page).replay}, {view.GPUTitle, (*page).gpus}, {"OpenMP", (*page).openMP}, {"I/O", (*page).io}, {"Counters", (*page).counters},
		{"Hot functions", (*page).hotFunctions}, {"Communicators", (*page).otherSubjects}, {"Profiler", (*page).self},
	}
}

// details writes the sections of the full banner. In that of a part, those that cannot follow it come last, under a heading.
func (p *page) details() {
	var whole *view.View
	var rest []section
	for _, section := range sections() {
		if from := p.v.For(section.subject); from != p.v {
			whole, rest = from, append(rest, section)
		} else {
			section.write(p)
		}
	}
	if whole == nil {
		return
	}
	p.blank()
	p.rule()
	p.line("What follows is of the whole run, and not of the part.")
	q := &page{r: whole.Report(), s: whole.Report().Summary, v: whole, totals: whole.Totals()}
	if p.v.For("Calls") == whole {
		q.callsAndRegions()
	}
	for _, section := range rest {
		section.write(q)
	}
	p.out.WriteString(q.out.String())
}
