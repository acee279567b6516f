package scaling

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/scaling/sheet"
)

// column is one that a table of times may have. Its value is the name that the manual gives it.
type column string

const (
	nameColumn    column = "name"
	ranksColumn   column = "ranks"
	threadsColumn column = "threads"
	coresColumn   column = "cores"
	nodesColumn   column = "nodes"
	runtimeColumn column = "runtime"
	usefulMean    column = "useful_mean"
	usefulMax     column = "useful_max"
	mpiMean       column = "mpi_mean"
	mpiMin        column = "mpi_min"
	idealRuntime  column = "ideal_runtime"
	instructions  column = "instructions"
	cycles        column = "cycles"
)

func countColumns() []column { return []column{ranksColumn, threadsColumn, coresColumn, nodesColumn} }

func (c column) isCount() bool { return slices.Contains(countColumns(), c) }

func (c column) isTime() bool {
	return !c.isCount() && c != nameColumn && c != instructions && c != cycles
}

// heading returns the column that a heading names, or "", and the seconds in its unit.
func heading(text string) (column, float64) {
	if strings.Contains(text, "%") {
		return "", 0
	}
	synonyms := map[string]string{
		"avg": "mean", "average": "mean", "maximum": "max", "minimum": "min", "longest": "max",
		"compute": "useful", "computation": "useful", "comp": "useful", "communication": "mpi", "comm": "mpi",
		"of": "", "number": "", "num": "", "no": "", "count": "", "in": "", "time": "", "duration": "",
	}
	unit := 1.0
	var words []string
	fields := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for i, word := range fields {
		// "min" is the least of mpi_min, and minutes everywhere else.
		least := word == "min" && !slices.Contains(words, "min") && (slices.Equal(words, []string{"mpi"}) && !strings.ContainsAny(text, "([") || i == 0)
		if seconds := sheet.TimeUnit(word); seconds > 0 && !least {
			unit = seconds
		} else if same, ok := synonyms[word]; !ok {
			words = append(words, word)
		} else if same != "" {
			words = append(words, same)
		}
	}
	if len(words) == 0 && slices.ContainsFunc(fields, func(word string) bool { return word == "time" || word == "duration" || sheet.TimeUnit(word) == 1 }) {
		return runtimeColumn, unit
	}
	if slices.Equal(fields, []string{"run"}) {
		return nameColumn, unit
	}
	slices.Sort(words)
	switch strings.Join(words, " ") {
	case "name", "label":
		return nameColumn, unit
	case "ranks", "mpi ranks", "nranks", "processes", "mpi processes", "procs", "nprocs", "np", "p", "tasks", "mpi tasks", "ntasks":
		return ranksColumn, unit
	case "threads", "nthreads", "omp threads", "openmp threads", "per rank threads", "per process threads":
		return threadsColumn, unit
	case "cores", "ncores", "cpus", "ncpus", "processors":
		return coresColumn, unit
	case "nodes", "nnodes", "hosts":
		return nodesColumn, unit
	case "runtime", "run", "wall", "walltime", "wallclock", "clock wall", "elapsed", "total", "execution", "t", "runtime total", "real":
		return runtimeColumn, unit
	case "useful", "mean useful":
		return usefulMean, unit
	case "max useful":
		return usefulMax, unit
	case "mpi", "mean mpi":
		return mpiMean, unit
	case "min mpi":
		return mpiMin, unit
	case "ideal", "ideal runtime", "ideal network runtime":
		return idealRuntime, unit
	case "instructions", "instructions useful":
		return instructions, unit
	case "cycles", "cycles useful":
		return cycles, unit
	}
	return "", 0
}

func isHeader(row []sheet.Cell) bool {
	size, time := false, false
	for _, cell := range row {
		c, _ := heading(cell.Plain().Text)
		size, time = size || c.isCount(), time || c == runtimeColumn
	}
	return size && time
}

// layout says where a table has its columns.
type layout struct {
	index map[column]int
	unit  map[column]float64
	width int
	mark  sheet.Mark
}

// ReadTimes reads a table with a row for each run. mark may be sheet.Unsure. It
// also returns notes on what it left out. Errors and notes do not name the file.
func ReadTimes(r io.Reader, mark sheet.Mark) (runs []Run, notes []string, err error) {
	s, err := sheet.Read(r, isHeader)
	if errors.Is(err, sheet.ErrNoHeader) {
		return nil, nil, errors.New(`it is neither a log nor a table of times, which needs a header such as "ranks,runtime,useful_mean,useful_max"`)
	} else if err != nil {
		return nil, nil, err
	}
	l, unused, err := newLayout(s.Header)
	if err != nil {
		return nil, nil, err
	}
	if len(unused) > 0 {
		notes = append(notes, "columns not used: "+strings.Join(unused, ", "))
	}
	var rows [][]sheet.Cell
	var numbers []sheet.Cell
	for _, row := range s.Rows {
		switch {
		case strings.HasPrefix(row[0].Text, "#") && l.index[nameColumn] != 1, isHeader(row):
		case !l.hasSize(row):
			notes = append(notes, fmt.Sprintf("line %d was left out, as it has no number of ranks or cores", row[len(row)-1].Line))
		case l.cell(row, runtimeColumn).Text == "":
			notes = append(notes, fmt.Sprintf("line %d was left out, as it has no runtime", row[len(row)-1].Line))
		default:
			rows = append(rows, row)
			for c := range l.index {
				if c != nameColumn {
					numbers = append(numbers, l.cell(row, c))
				}
			}
		}
	}
	l.mark = cmp.Or(mark, s.FindMark(numbers))
	for _, row := range rows {
		run, err := l.run(row)
		if err != nil {
			return nil, nil, err
		}
		runs = append(runs, run)
	}
	if len(runs) == 0 {
		return nil, nil, errors.New("it has a header but no runs")
	}
	return runs, notes, nil
}

func newLayout(header []sheet.Cell) (l layout, unused []string, err error) {
	l = layout{index: map[column]int{}, unit: map[column]float64{}, width: len(header)}
	for i, cell := range header {
		switch c, unit := heading(cell.Plain().Text); {
		case strings.EqualFold(cell.Text, "rank"):
			return l, nil, fmt.Errorf("line %d: the table has a row for each rank; give a row for each run, with useful_mean and useful_max over its ranks", cell.Line)
		case c == "" && cell.Text != "":
			unused = append(unused, fmt.Sprintf("%q", cell.Text))
		case c == "":
		case l.index[c] > 0:
			return l, nil, fmt.Errorf("line %d: both %q and %q are the column %s; remove or rename one", cell.Line, header[l.index[c]-1].Text, cell.Text, c)
		default:
			l.index[c], l.unit[c] = i+1, unit
		}
	}
	return l, unused, nil
}

// cell returns a row's value in a column, with no text if it has none.
func (l *layout) cell(row []sheet.Cell, c column) sheet.Cell {
	blanks := []string{"-", "--", "–", "—", "?", "na", "n/a", "#n/a", "nan", "null", "none", "not measured"}
	if i := l.index[c] - 1; i >= 0 && i < len(row) && !slices.Contains(blanks, strings.ToLower(row[i].Text)) {
		if c == nameColumn {
			return row[i]
		}
		return row[i].Plain()
	}
	return sheet.Cell{Line: row[len(row)-1].Line}
}

// hasSize tells a run from a remark or a row of totals.
func (l *layout) hasSize(row []sheet.Cell) bool {
	first := strings.ToLower(strings.TrimRight(row[0].Text, ":"))
	if slices.Contains([]string{"total", "totals", "sum", "mean", "average"}, first) {
		return false
	}
	return slices.ContainsFunc(countColumns(), func(c column) bool {
		// A remark may have digits, but is one cell; a run with a slip in its size must not pass for one.
		text := l.cell(row, c).Text
		return strings.ContainsFunc(text, unicode.IsDigit) && (len(row) > 1 || !strings.ContainsFunc(text, unicode.IsLetter))
	})
}

// maxCores is far beyond any machine, and keeps ranks times threads from overflowing.
const maxCores = 1 << 30

func (l *layout) values(row []sheet.Cell) (map[column]profile.Value, error) {
	values := map[column]profile.Value{}
	for _, c := range append(countColumns(), runtimeColumn, usefulMean, usefulMax, mpiMean, mpiMin, idealRuntime, instructions, cycles) {
		cell := l.cell(row, c)
		var number float64
		var err error
		switch {
		case cell.Text == "":
			values[c] = profile.NotMeasured("the table of times has no " + string(c))
			continue
		case c.isCount():
			var n int
			n, err = l.mark.Count(cell.Text, maxCores)
			number = float64(n)
		case c.isTime():
			number, err = l.mark.Seconds(cell.Text, l.unit[c])
		default:
			number, err = l.mark.Number(cell.Text)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %s %q %w", cell.Line, c, cell.Text, err)
		}
		values[c] = profile.Measured(number)
	}
	return values, nil
}

func (l *layout) run(row []sheet.Cell) (Run, error) {
	line := row[len(row)-1].Line
	if len(row) > l.width {
		return Run{}, fmt.Errorf("line %d has %d values under %d headings; if it has decimal commas, separate the columns with semicolons", line, len(row), l.width)
	}
	v, err := l.values(row)
	if err != nil {
		return Run{}, err
	}
	runtime := v[runtimeColumn].Number
	for useful, mpi := range map[column]column{usefulMean: mpiMean, usefulMax: mpiMin} {
		if !v[useful].Known && v[mpi].Known {
			v[useful] = profile.Measured(runtime - v[mpi].Number)
		}
	}
	if err := plausible(v); err != nil {
		return Run{}, fmt.Errorf("line %d: %w", line, err)
	}
	// Where a table counts only nodes they stand for cores, as every formula takes only ratios of them.
	inNodes := v[nodesColumn].Known && !v[ranksColumn].Known && !v[coresColumn].Known
	if inNodes {
		v[ranksColumn], v[threadsColumn] = v[nodesColumn], profile.Value{}
	}
	threads := max(int(v[threadsColumn].Number), 1)
	ranks := cmp.Or(int(v[ranksColumn].Number), max(int(v[coresColumn].Number)/threads, 1))
	run := Run{Name: l.cell(row, nameColumn).Text, Ranks: ranks, InNodes: inNodes, POP: pop.OfTimes(runtime, v[usefulMean], v[usefulMax], v[idealRuntime])}
	run.Totals = pop.Totals{
		Cores: cmp.Or(int(v[coresColumn].Number), ranks*threads), Runtime: v[runtimeColumn], Parallel: run.POP.Multiplicative[pop.Parallel],
		Useful: v[usefulMean], Instructions: v[instructions], Cycles: v[cycles],
	}
	if run.Totals.Cores == ranks && !inNodes {
		run.POP.Additive[pop.Process], run.POP.Multiplicative[pop.Process] = run.Totals.Parallel, run.Totals.Parallel
	}
	run.Totals.Useful.Number *= float64(run.Totals.Cores)
	return run, nil
}

// plausible refuses times that no run can have, which mostly come of a wrong column or unit.
func plausible(v map[column]profile.Value) error {
	if v[runtimeColumn].Number <= 0 {
		return errors.New("the run has no runtime")
	}
	// Each of these is at most the next, but for the rounding of typed figures.
	const rounding = 1.005
	for _, order := range [][]column{{mpiMin, mpiMean, runtimeColumn}, {usefulMean, usefulMax, idealRuntime, runtimeColumn}} {
		order = slices.DeleteFunc(order, func(c column) bool { return !v[c].Known })
		for i := 1; i < len(order); i++ {
			if less, more := order[i-1], order[i]; v[less].Number > rounding*v[more].Number {
				return fmt.Errorf("%s (%g s) cannot be more than %s (%g s); times are of one core, not sums over cores", less, v[less].Number, more, v[more].Number)
			}
		}
	}
	return nil
}
