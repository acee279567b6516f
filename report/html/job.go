package html

import "goipm/report/html/page"

// job says what ran, where and when.
func (r report) job() []page.Block {
	var properties page.Properties
	for _, row := range r.v.Job().Show(1).Rows {
		properties = append(properties, page.Fact{Label: row[0].Text, Value: row[1]})
	}
	return []page.Block{properties, show(r.v.Commands())}
}

// self shows what the profiler itself cost.
func (r report) self() []page.Block {
	costs := r.v.Costs()
	if costs.Absent != "" {
		return tables(costs)
	}
	dropped := warned(r.v.Dropped())
	if dropped == nil {
		dropped = []page.Block{page.Paragraph("No call was dropped.")}
	}
	costs.Title = ""
	return append(dropped, show(costs))
}
