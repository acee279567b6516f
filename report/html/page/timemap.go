package page

import "slices"

// TimeMap shows rows, lanes and curves over one axis of time, in columns of equal width. The reader may select
// a range of columns, or a mark, to see its figures. All Numbers have a value for each column; NaN leaves a gap.
// The page has room for 128 rows of 256 columns.
type TimeMap struct {
	Title, Caption string
	Columns        int
	Step, End      float64 // seconds; the last column may be short

	Whole            Mark
	Phases, Findings []Mark // phases share a line, and each finding has its own
	Selected         *Mark  // at first; may be nil

	// Rows are shaded by one of their Measures, which are fractions. There may be none.
	RowsTitle string
	Measures  []string
	Rows      []MapRow
	// Lanes stack the shares of Parts. Notes are shown on hover.
	LanesTitle string
	Parts      []State
	Notes      []Axis
	Lanes      []MapLane
	Panels     []Panel

	// The figures of a range are Ratios of Sums. Of a sum with several lists, the largest counts.
	Sums    map[string][]Numbers
	Ratios  []Ratio
	Command Command
	Follows string // says what follows a range
}

// Mark is a named range of a TimeMap.
type Mark struct {
	Name, Detail string
	From, To     float64
	Main         bool
	Figures      []Figure
	Command      string // "" for that of any range
}

// Figure is a fraction. Its Value is nil if it was not measured.
type Figure struct {
	Name     string
	Value    *float64
	Estimate bool
}

// Ratio is a figure of a range. Part and Whole name Sums.
type Ratio struct {
	Name, Part, Whole string
	Estimate          bool
}

// MapRow is a thin row of a TimeMap. Only some rows show their Label.
type MapRow struct {
	Name, Label string
	Values      []Numbers `json:"-"` // by measure
}

// MapLane is a tall row of a TimeMap.
type MapLane struct {
	Name          string `json:"-"`
	Shares, Notes []Numbers
}

// Panel is some curves of a TimeMap. The first is the one to read.
type Panel struct {
	Axis   Axis
	Height int // pixels
	Curves []Series
}

// overTimeView is a chart of assets/timeaxis.js. Keys says how the keyboard works it.
type overTimeView struct {
	chartView
	Keys string
}

func (b TimeMap) view() (string, any) {
	values := struct {
		Rows, Panels [][]Numbers
		Lanes        []MapLane
		Sums         map[string][]Numbers
	}{Lanes: b.Lanes, Sums: b.Sums}
	shown := struct {
		TimeMap
		Lanes []string
	}{TimeMap: b}
	shown.Sums, shown.Panels = nil, nil
	for _, row := range b.Rows {
		values.Rows = append(values.Rows, row.Values)
	}
	for _, lane := range b.Lanes {
		shown.Lanes = append(shown.Lanes, lane.Name)
	}
	for _, panel := range b.Panels {
		var curves []Numbers
		panel.Curves = slices.Clone(panel.Curves)
		for i := range panel.Curves {
			curves, panel.Curves[i].Values = append(curves, panel.Curves[i].Values), nil
		}
		values.Panels, shown.Panels = append(values.Panels, curves), append(shown.Panels, panel)
	}
	packed, _, _ := pack(slices.Values([]any{values})) // a single item is always taken
	return "overTime", overTimeView{
		chartView{"timemap", b.Title, b.Caption, chartHeight, shown, packed},
		"Arrows move, Shift with an arrow selects, Enter zooms to the range and Escape clears it. Plus and minus zoom, Page Up and Page Down pan, and 0 shows all.",
	}
}
