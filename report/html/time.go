package html

import (
	"goipm/report/html/page"
	"goipm/report/pop"
)

// time divides the run's time, with start-up apart.
func (r report) time() []page.Block {
	if len(r.s.Rows) == 0 {
		return nil
	}
	blocks, kinds := tables(r.v.Time()), r.v.TimeByKind()
	if kinds.Absent != "" {
		return append(blocks, page.NotMeasured{What: "The time in MPI", Reason: kinds.Absent})
	}
	var byKind page.Block
	if kinds.Len > 0 {
		bars := page.Bars{
			Title: kinds.Title, Series: []page.Series{{Name: "Time", Colour: page.MPIColour}}, Value: page.Axis{Name: "Time", Unit: page.Seconds}, Horizontal: true,
		}
		for row := range kinds.Len {
			bars.Categories, bars.Series[0].Values = append(bars.Categories, kinds.RowName(row)), append(bars.Series[0].Values, figure(kinds, row, "mean_seconds"))
		}
		byKind = bars
	}
	return append(blocks, page.Columns{r.averageRank(), byKind, r.averageThread()})
}

// timePart is a part of a rank's runtime. Its key is that of the view's Time and Ranks.
type timePart struct {
	key, name string
	colour    page.Colour
}

// timeParts returns the parts that this job has.
func (r report) timeParts() []timePart {
	time, parts := r.v.Time(), []timePart{{"computation", "Computation", page.ComputeColour}}
	for _, part := range []timePart{{"file_io", "File I/O", page.IOColour}, {"gpu", "GPU's runtime", gpuColour}, {"mpi", "MPI", page.MPIColour}} {
		if figure(time, 0, part.key) > 0 {
			parts = append(parts, part)
		}
	}
	return parts
}

func (r report) averageRank() page.Block {
	time, parts := r.v.Time(), r.timeParts()
	bars := page.Bars{
		Title: "The average rank", Categories: []string{"Start-up", "Run"},
		Value: page.Axis{Name: "Time", Unit: page.Seconds}, Stacked: true, Horizontal: true,
	}
	if figure(time, 0, "ended") >= noticeable {
		parts = append(parts, timePart{"ended", "Ended early", page.Sky})
	}
	for _, part := range parts {
		bars.Series = append(bars.Series, page.Series{Name: part.name, Colour: part.colour, Values: page.Numbers{0, figure(time, 0, part.key) * figure(time, 0, "runtime")}})
	}
	if startup := r.v.Totals().At(0, "startup").Stat().Mean(); startup > 0 {
		bars.Series = append(bars.Series, page.Series{Name: "Start-up", Colour: page.Grey, Values: page.Numbers{startup, 0}})
		return bars
	}
	bars.Categories = bars.Categories[1:]
	for i := range bars.Series {
		bars.Series[i].Values = bars.Series[i].Values[1:]
	}
	return bars
}

// averageThread shows the idle threads that a rank's own times hide. Its parts are POP's additive losses.
func (r report) averageThread() page.Block {
	scheme, runtime := r.POP.Additive, float64(r.POP.Runtime)
	if r.POP.Cores <= len(r.s.Rows) || !scheme[pop.Thread].Known {
		return nil
	}
	bars := page.Bars{
		Title: "The average thread", Categories: []string{"Run"}, Value: page.Axis{Name: "Time", Unit: page.Seconds}, Stacked: true, Horizontal: true,
		Series: []page.Series{{Name: "Useful", Colour: page.ComputeColour, Values: page.Numbers{scheme[pop.Parallel].Number * runtime}}},
	}
	for _, loss := range []struct {
		key    pop.Key
		name   string
		colour page.Colour
	}{
		{pop.OpenMPRegion, "Idle in regions", page.IdleColour}, {pop.SerialRegion, "Idle in serial code", page.Sky},
		{pop.Offload, "Its rank in the GPU's runtime", gpuColour}, {pop.Process, "Its rank in MPI", page.MPIColour},
	} {
		if lost := (1 - scheme[loss.key].Number) * runtime; lost > 0 && scheme[loss.key].Known {
			bars.Series = append(bars.Series, page.Series{Name: loss.name, Colour: loss.colour, Values: page.Numbers{lost}})
		}
	}
	return bars
}
