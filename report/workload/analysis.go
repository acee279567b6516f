package workload

import "goipm/internal/tabular"

// An analysis finds what only many jobs together can show.
type analysis interface {
	// grow makes room for so many more jobs.
	grow(jobs int)
	// add is given every job once, in the order of the walk, which need not be that of time. All count as
	// evidence, but only what concerns the chosen ones, which passed the filter, is reported.
	add(path string, job *Job, chosen bool)
	// table is what every format shows. It may be asked for many times, also between scans.
	table(filter *Filter) *tabular.Table
}

// analyses are in the order of their tables.
func (s *Summary) analyses() []analysis {
	return []analysis{&s.slowHosts, s.slower.asking(&s.slowHosts)}
}

func (s *Summary) analysisTables() []*tabular.Table {
	var tables []*tabular.Table
	for _, a := range s.analyses() {
		tables = append(tables, a.table(&s.Filter))
	}
	return tables
}

// notesFor adds what the empty ones of these tables have to say, since people are shown no empty table.
func (s *Summary) notesFor(analyses []*tabular.Table) []string {
	notes := s.Notes()
	for _, t := range analyses {
		if t.Len == 0 && t.Absent == "" {
			notes = append(append(notes, t.Title+": none."), t.Warnings...)
		}
	}
	return notes
}
