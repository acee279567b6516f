package workload

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"goipm/internal/number"
	"goipm/internal/tabular"
)

// Verdict says in a sentence how well the site's jobs ran, and where the most was lost.
func (s *Summary) Verdict() string {
	total := s.totalTable()
	shown := func(key string) string { return total.At(0, key).Show().Text }
	jobs := number.Plural(s.Total.Jobs, "job")
	if filter := s.Filter.String(); filter != "" {
		jobs += " (" + filter + ")"
	}
	verdict := fmt.Sprintf("%s used %s core hours", jobs, shown("core_hours"))
	if s.Total.Parallel.Value().Known {
		verdict += " at a parallel efficiency of " + shown("parallel")
		if s.mpiOnly == s.chosen-s.unmeasured {
			verdict += " (MPI only)"
		}
	}
	if len(s.Applications) > 1 && s.Total.Lost > 0 {
		worst := slices.MaxFunc(slices.Sorted(maps.Keys(s.Applications)), func(a, b string) int { return cmp.Compare(s.Applications[a].Lost, s.Applications[b].Lost) })
		share := tabular.Ratio(s.Applications[worst].Lost, s.Total.Lost).Estimated(s.Total.Parallel.estimate).In(tabular.Percent)
		verdict += fmt.Sprintf("; of the %s hours lost, %s went to %s", shown("lost_core_hours"), share.Show().Text, worst)
	}
	return verdict + "." + s.allocationVerdict()
}

// tables returns what programs get.
func (s *Summary) tables() []*tabular.Table {
	tables := []*tabular.Table{s.totalTable()}
	for _, b := range s.breakdowns() {
		tables = append(tables, s.groupTable(b))
	}
	return slices.Concat(tables, []*tabular.Table{s.callTable(), s.sizeTable(), s.wastefulTable()}, s.analysisTables(), []*tabular.Table{s.skippedTable()})
}

// WriteText writes the head of each table, for a terminal. Of months and sizes it writes the last.
func (s *Summary) WriteText(w io.Writer) error {
	const rows = 12
	analyses := s.analysisTables()
	document := tabular.Document{Verdict: s.Verdict(), Notes: s.notesFor(analyses)}
	for _, b := range s.breakdowns() {
		t := s.groupTable(b)
		if all := t.Len; b.ordered && all > rows {
			t = t.Where(func(row int) bool { return row >= all-rows })
			t.Title += fmt.Sprintf(" (%d of %d)", rows, all)
		}
		document.Tables = append(document.Tables, t)
	}
	document.Tables = append(document.Tables, s.callTable(), s.wastefulTable())
	document.Tables = append(document.Tables, analyses...)
	return document.WriteText(w, rows)
}

// WriteCSV writes every table as rows of one, whose first column says which.
func (s *Summary) WriteCSV(w io.Writer) error {
	tables, texts := s.tables(), s.Notes()
	for _, t := range tables {
		texts = append(texts, t.Warnings...)
	}
	notes := tabular.Of("note", "", texts)
	notes.Add("note", "", tabular.Words, tabular.Text)
	return tabular.WriteCSV(w, []string{
		"table", "name", "jobs", "core_hours", "lost_core_hours", "parallel", "load_balance", "communication",
		"size_limit", "calls", "bytes", "application", "user", "job_id", "start", "ranks", "cores", "note",
		"seconds", "usual_seconds", "extra_core_hours", "extra_computing", "extra_waiting", "extra_transfer", "extra_mpi_undivided", "extra_file_io", "extra_startup", "cause_kind",
		"allocated_core_hours", "used_of_allocated", "allocated_covers",
	}, append(tables, notes.Table)...)
}

// WriteJSON writes one object, with every table under its name in the CSV.
func (s *Summary) WriteJSON(w io.Writer) error {
	return tabular.Document{Verdict: s.Verdict(), Tables: s.tables(), Notes: s.Notes()}.WriteJSON(w)
}
