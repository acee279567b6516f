package html

import (
	"fmt"
	"slices"

	"goipm/internal/number"
	"goipm/report/html/page"
	"goipm/report/profile"
)

// traffic shows who sent how much to whom.
func (r report) traffic() []page.Block {
	const mostPairs = 100
	total, pairs := r.v.TrafficTotal(), r.v.Traffic()
	switch {
	case r.s.Job.NoMPI || r.s.Size() < 2 && pairs.Len == 0:
		return nil
	case total.Absent != "":
		return tables(total)
	case pairs.Len == 0:
		return append(warned(total), page.Paragraph("No point-to-point or one-sided messages between ranks were recorded. Collectives are not shown here."))
	}
	busiest := pairs.Pick(pairs.First(mostPairs))
	if busiest.Warnings = nil; pairs.Len > mostPairs { // the total has them too
		busiest.Caption = fmt.Sprintf("The first %d of %s.", mostPairs, number.Plural(pairs.Len, "pair"))
	}
	return slices.Concat(warned(total), tables(total), []page.Block{page.Columns{matrix(r.s.Size(), r.Traffic.Links()), show(busiest)}})
}

func matrix(size int, links []profile.Link) page.Block {
	for _, link := range links {
		size = max(size, link.From+1, link.To+1)
	}
	width := perBar(size)
	var labels []string
	for first := 0; first < size; first += width {
		labels = append(labels, span(first, min(first+width, size)-1))
	}
	chart := page.HeatMap{
		Title: "Communication matrix", Caption: "Point-to-point and one-sided data, on a logarithmic scale. Collectives are not shown.",
		RowName: "From rank", ColumnName: "To rank", Rows: labels, Columns: labels,
		Measures: []page.Axis{{Name: "Data", Unit: page.Bytes, Log: true}, {Name: "Messages", Unit: page.Whole}},
	}
	if width > 1 {
		chart.Caption += fmt.Sprintf(" At first a cell sums %d senders and %[1]d receivers.", width)
		chart.Size, chart.Pairs = size, func(yield func(page.Numbers) bool) {
			for _, link := range links {
				if !yield(page.Numbers{float64(link.To), float64(link.From), float64(link.Bytes), float64(link.Messages)}) {
					return
				}
			}
		}
	}
	cells := map[[2]int]page.Numbers{}
	for _, link := range links {
		at := [2]int{link.To / width, link.From / width}
		cell := cells[at]
		if cell == nil {
			cell = page.Numbers{float64(at[0]), float64(at[1]), 0, 0}
			cells[at], chart.Cells = cell, append(chart.Cells, cell)
		}
		cell[2] += float64(link.Bytes)
		cell[3] += float64(link.Messages)
	}
	return chart
}
