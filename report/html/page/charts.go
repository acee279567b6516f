package page

import (
	"encoding/json"
	"iter"
	"math"
	"strconv"
)

// Unit says how a chart writes its numbers.
type Unit string

// The units.
const (
	Plain          Unit = ""
	Whole          Unit = "whole"    // ranks and counts
	Seconds        Unit = "seconds"  // written as ns, µs, ms or s
	Bytes          Unit = "bytes"    // written as B, KiB, MiB...
	BytesPerSecond Unit = "bytes/s"  // written as B/s, KiB/s...
	Fraction       Unit = "fraction" // written as a percentage
)

// Colour is a colour of Okabe and Ito's palette, which colour-blind readers can tell apart.
type Colour string

// The colours. A series without one takes the next that is in turn.
const (
	Blue      Colour = "#0072b2"
	Orange    Colour = "#e69f00"
	Green     Colour = "#009e73"
	Vermilion Colour = "#d55e00"
	Sky       Colour = "#56b4e9"
	Purple    Colour = "#cc79a7"
	Yellow    Colour = "#f0e442"
	Black     Colour = "#222222"
	Grey      Colour = "#9aa3ad"
)

// These kinds of time have the same colour in every chart.
const (
	ComputeColour = Blue
	MPIColour     = Orange
	WaitColour    = Vermilion
	IOColour      = Green
	IdleColour    = Purple
)

// Axis is one dimension of a chart.
type Axis struct {
	Name string
	Unit Unit
	Log  bool    // logarithmic: values of 0 and less are left out
	Max  float64 // 0 to fit the data
}

// Series is one value for each category. NaN leaves a gap.
type Series struct {
	Name   string
	Colour Colour
	Values Numbers
}

// Bars is a bar chart.
type Bars struct {
	Title, Caption string
	Category       string // the name of the categories' axis
	Categories     []string
	Value          Axis
	Series         []Series
	Lines          []Series // drawn over the bars
	Stacked        bool
	Horizontal     bool // for a few categories with long names
}

// Plot is a line or scatter chart over two numeric axes.
type Plot struct {
	Title, Caption string
	X, Y           Axis
	Curves         []Curve
}

// Curve is the points of one series of a Plot.
type Curve struct {
	Name   string
	Colour Colour
	Style  Style
	X, Y   Numbers
	Labels []string // of the points, shown on hover; may be nil
}

// Style says how a curve is drawn.
type Style string

// The styles.
const (
	Joined Style = ""       // points on a line
	Dots   Style = "dots"   // points alone
	Dashed Style = "dashed" // a line alone, for a model or an ideal
)

// HeatMap colours the cells of a grid. Row 0 is at the top.
type HeatMap struct {
	Title, Caption      string
	ColumnName, RowName string
	Columns, Rows       []string
	// Measures name the values of a cell. The first gives the colour; all are shown on hover.
	Measures []Axis
	// Cells are column, row, and a value for each measure. Those left out stay blank.
	Cells []Numbers
	// Pairs, if not nil, are the cells of a finer grid of Size by Size, numbered from 0, that Cells are sums of.
	// A click zooms in on them if the page has room for them all, and else on Cells.
	Pairs iter.Seq[Numbers] `json:"-"`
	Size  int
}

// Flame is a flame graph, with the root at the top. A click on a frame zooms in.
type Flame struct {
	Title, Caption string
	Value          Axis
	Root           *Frame
}

// Frame is a function in a call tree. Its value includes its children's.
// Frames too narrow to see are left out of the page.
type Frame struct {
	Name     string
	Value    float64
	Children []*Frame
}

// Timeline shows spans of time in lanes, and can be zoomed.
// It is drawn as a Trace, which also has room for spans that were merged.
type Timeline struct {
	Title, Caption string
	Lanes          []string
	States         []State
	Spans          []Span
}

// State is a kind of span, with an entry in the legend.
type State struct {
	Name   string
	Colour Colour
}

// Span is a stretch of one lane. Lane and State are indices; times are seconds.
type Span struct {
	Lane, State int
	Start, End  float64
	Label       string // shown on hover; may be ""
}

// MarshalJSON writes the span as a short array.
func (s Span) MarshalJSON() ([]byte, error) {
	return json.Marshal([]any{s.Lane, s.State, s.Start, s.End, short(s.Label)})
}

// Numbers are a chart's values.
type Numbers []float64

// MarshalJSON writes no more digits than a chart can show, and null for what is no number.
func (n Numbers) MarshalJSON() ([]byte, error) {
	out := []byte{'['}
	for i, x := range n {
		if i > 0 {
			out = append(out, ',')
		}
		switch {
		case math.IsNaN(x) || math.IsInf(x, 0):
			out = append(out, "null"...)
		case x == math.Trunc(x) && math.Abs(x) < 1e15:
			out = strconv.AppendInt(out, int64(x), 10)
		default:
			out = strconv.AppendFloat(out, x, 'g', 6, 64)
		}
	}
	return append(out, ']'), nil
}

// chartView is a chart as assets/charts.js takes it.
type chartView struct {
	Kind, Title, Caption string
	Height               int // pixels
	Data                 any
	Packed               string
}

const chartHeight = 300

func (b Bars) view() (string, any) {
	height := chartHeight
	if b.Horizontal {
		height = 90 + 26*len(b.Categories)
	}
	return "chart", chartView{"bars", b.Title, b.Caption, height, b, ""}
}

func (b Plot) view() (string, any) {
	return "chart", chartView{"plot", b.Title, b.Caption, chartHeight + 20, b, ""}
}

func (b HeatMap) view() (string, any) {
	v := chartView{"heatmap", b.Title, b.Caption, min(200+40*len(b.Rows), 520), b, ""}
	if b.Pairs != nil {
		if packed, _, whole := pack(b.Pairs); whole {
			v.Packed = packed
		}
	}
	return "chart", v
}

func (b Flame) view() (string, any) {
	const narrowest, deepest, rowHeight = 0.001, 64, 20
	type box struct {
		Depth        int
		Start, Value float64
		Name         string
	}
	var boxes []box
	depths := 0
	var walk func(frame *Frame, depth int, start float64)
	walk = func(frame *Frame, depth int, start float64) {
		if frame.Value < narrowest*b.Root.Value || depth == deepest {
			return
		}
		boxes, depths = append(boxes, box{depth, start, frame.Value, short(frame.Name)}), max(depths, depth+1)
		for _, child := range frame.Children {
			walk(child, depth+1, start)
			start += child.Value
		}
	}
	if b.Root == nil || b.Root.Value <= 0 {
		return Paragraph("").view()
	}
	walk(b.Root, 0, 0)
	data := map[string]any{"Value": b.Value, "Boxes": boxes, "Depths": depths}
	return "chart", chartView{"flame", b.Title, b.Caption, 8 + rowHeight*depths, data, ""}
}
