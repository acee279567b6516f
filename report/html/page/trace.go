package page

import (
	"cmp"
	"math"
	"slices"
)

// Trace shows calls in lanes, and can be zoomed down to one of them. It follows the range of a TimeMap on its page.
// The page has room for some 150,000 pieces, and leaves out the rest.
type Trace struct {
	Title, Caption string `json:"-"`
	Start, End     float64
	States         []State // the first is waiting, and the last fills a lane between its pieces
	Lanes          []Lane
	// With a Command, a table lists the costliest labels in view: from Costs, or from the pieces if there are none.
	Command *Command
	Costs   []Cost `json:"-"`
	Step    float64
	Threads int // whose time the table sums
}

// Lane is one row of a Trace. Times are seconds.
type Lane struct {
	Name       string
	Start, End float64
	Pieces     []Piece `json:"-"` // in order
}

// Piece is a time in one State or, if it has Shares, a mixture of them.
type Piece struct {
	Start, End float64
	State      int
	Shares     []float64
	Label      string
}

// Cost is a label's seconds in each step of a Trace, from its Start.
type Cost struct {
	Label         string
	Time, Waiting Numbers
}

// Command is the command line that cuts a report to a range: the words before and after --from and --to.
type Command struct{ Before, After string }

// packedPieces are some neighbours in a lane, by column, which compresses best. Times are nanoseconds.
type packedPieces struct {
	Lane          int
	Gaps, Lengths []int64
	Labels        []int
	Shares        []any // a state, or the thousandths of each
}

func (b Trace) view() (string, any) {
	const perLine = 4096
	var labels []string
	numbers, lines := map[string]int{}, []any{nil}
	for lane := range b.Lanes {
		for pieces := range slices.Chunk(b.Lanes[lane].Pieces, perLine) {
			line, end := packedPieces{Lane: lane}, int64(0)
			for _, piece := range pieces {
				if _, known := numbers[piece.Label]; !known {
					numbers[piece.Label], labels = len(labels), append(labels, short(piece.Label))
				}
				start := int64(math.Round(piece.Start * 1e9))
				length := max(int64(math.Round(piece.End*1e9))-start, 1)
				line.Gaps, line.Lengths, line.Labels = append(line.Gaps, start-end), append(line.Lengths, length), append(line.Labels, numbers[piece.Label])
				line.Shares, end = append(line.Shares, piece.packedShares()), start+length
			}
			lines = append(lines, line)
		}
	}
	lines[0] = map[string]any{"Labels": labels, "Costs": b.Costs}
	packed, _, whole := pack(slices.Values(lines))
	if !whole {
		b.Caption += " The page has no room for the calls of the last lanes."
	}
	b.End = max(b.End, b.Start+1e-9)
	return "overTime", overTimeView{
		chartView{"timeline", b.Title, b.Caption, 28 + min(44*len(b.Lanes), 600), b, packed},
		"Arrows go from call to call and from lane to lane, and Enter zooms to the call. Plus and minus zoom, Page Up and Page Down pan, and 0 shows all.",
	}
}

func (p Piece) packedShares() any {
	if p.Shares == nil {
		return p.State
	}
	thousandths := make([]int, len(p.Shares))
	for i, share := range p.Shares {
		thousandths[i] = int(math.Round(1000 * min(max(share, 0), 1)))
	}
	return thousandths
}

func (b Timeline) view() (string, any) {
	trace := Trace{Title: b.Title, Caption: b.Caption, States: slices.Clone(b.States)}
	palette := []Colour{Blue, Orange, Green, Vermilion, Sky, Purple, Yellow, Grey}
	for i := range trace.States {
		trace.States[i].Colour = cmp.Or(trace.States[i].Colour, palette[i%len(palette)])
	}
	for _, name := range b.Lanes {
		trace.Lanes = append(trace.Lanes, Lane{Name: name})
	}
	for i, span := range slices.SortedStableFunc(slices.Values(b.Spans), func(a, b Span) int { return cmp.Compare(a.Start, b.Start) }) {
		if i == 0 {
			trace.Start = span.Start
		}
		if span.Lane >= 0 && span.Lane < len(trace.Lanes) {
			lane := &trace.Lanes[span.Lane]
			lane.Pieces, trace.End = append(lane.Pieces, Piece{Start: span.Start, End: span.End, State: span.State, Label: span.Label}), max(trace.End, span.End)
		}
	}
	return trace.view()
}
