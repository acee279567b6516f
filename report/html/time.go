package html

import (
	"slices"

	"goipm/record/mpicall"
	"goipm/report/analysis"
	"goipm/report/html/page"
	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/table"
)

// timeSection divides the run's time, with start-up apart.
func timeSection(r *analysis.Report) []page.Block {
	s := r.Summary
	if len(s.Rows) == 0 {
		return nil
	}
	wall, startup := s.Stat(wallOf).Sum, s.Stat(startupOf)
	startupCell, window := table.Seconds(startup.Max), "The runtime runs from the end of MPI_Init to the start of MPI_Finalize. Start-up comes before it, and counts in no efficiency."
	if startup.Max <= 0 {
		startupCell = table.NotMeasured("the log does not hold it")
	}
	switch {
	case s.Job.ByIPM():
		window = "IPM wrote this log, so the runtime includes start-up."
	case s.Job.NoMPI:
		window = "The runtime runs from the start of the program to its exit."
	case s.MPIOff():
		return []page.Block{page.Facts{{Label: "Runtime", Value: table.Seconds(r.POP.Runtime)}, {Label: "Start-up", Value: startupCell}}, mpiOff("The time in MPI")}
	}
	hours := profile.Value{Number: pop.CoreHours(r.POP.Runtime, r.POP.CoresOfJob(s)), Known: true, Estimate: len(s.Rows) < s.Size()}
	facts := page.Facts{
		{Label: "Runtime", Value: table.Seconds(r.POP.Runtime)},
		{Label: "Start-up", Value: startupCell},
		{Label: "Computation", Value: table.Percent(s.Stat(computeOf).Sum / wall)},
		{Label: "MPI", Value: table.Percent(s.Stat(mpiOf).Sum / wall)},
		{Label: "File I/O", Value: table.Value(r.POP.FileIO, table.Percent)},
		{Label: "Core hours", Value: table.Value(hours, table.Number)},
	}
	if s.Job.NoMPI {
		facts = slices.DeleteFunc(facts, func(f page.Fact) bool { return f.Label == "Start-up" || f.Label == "MPI" })
	}
	window += " The efficiencies count file I/O as useful work."
	if r.POP.Cores > len(s.Rows) {
		window += " A rank's times are those of its main thread."
	}
	return []page.Block{facts, page.Paragraph(window), page.Columns{averageRank(s), timeByKind(s), averageThread(r)}}
}

// averageThread shows the idle threads that a rank's own times hide. Its parts are POP's additive losses.
func averageThread(r *analysis.Report) page.Block {
	scheme, runtime := r.POP.Additive, float64(r.POP.Runtime)
	if r.POP.Cores <= len(r.Summary.Rows) || !scheme[pop.Thread].Known {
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
	}{{pop.OpenMPRegion, "Idle in regions", page.IdleColour}, {pop.SerialRegion, "Idle in serial code", page.Sky}, {pop.Process, "Its rank in MPI", page.MPIColour}} {
		if lost := (1 - scheme[loss.key].Number) * runtime; lost > 0 {
			bars.Series = append(bars.Series, page.Series{Name: loss.name, Colour: loss.colour, Values: page.Numbers{lost}})
		}
	}
	return bars
}

func mpiOff(what string) page.Block {
	return page.NotMeasured{What: what, Reason: "IPM_MODULES switched the mpi module off"}
}

func averageRank(s *profile.Summary) page.Block {
	bars := page.Bars{
		Title: "The average rank", Categories: []string{"Start-up", "Run"},
		Value: page.Axis{Name: "Time", Unit: page.Seconds}, Stacked: true, Horizontal: true,
	}
	for _, part := range timeParts(s) {
		bars.Series = append(bars.Series, page.Series{Name: part.name, Colour: part.colour, Values: page.Numbers{0, s.Stat(part.of).Mean()}})
	}
	if startup := s.Stat(startupOf).Mean(); startup > 0 {
		bars.Series = append(bars.Series, page.Series{Name: "Start-up", Colour: page.Grey, Values: page.Numbers{startup, 0}})
		return bars
	}
	bars.Categories = bars.Categories[1:]
	for i := range bars.Series {
		bars.Series[i].Values = bars.Series[i].Values[1:]
	}
	return bars
}

type timePart struct {
	name   string
	colour page.Colour
	of     quantity
}

// timeParts returns the parts of a rank's runtime that this job has.
func timeParts(s *profile.Summary) []timePart {
	parts := []timePart{{"Computation", page.ComputeColour, computeOf}}
	for _, part := range []timePart{{"File I/O", page.IOColour, fileIOOf}, {"MPI", page.MPIColour, mpiOf}} {
		if s.Stat(part.of).Max > 0 {
			parts = append(parts, part)
		}
	}
	return parts
}

func timeByKind(s *profile.Summary) page.Block {
	kinds := map[string]*profile.CallTotal{}
	for name, total := range s.Calls {
		if inWindow(name) && total.Time.Sum > 0 {
			profile.At(&kinds, kindName(mpicall.Lookup(name))).Merge(total)
		}
	}
	if len(kinds) == 0 {
		return nil
	}
	series := page.Series{Name: "Time", Colour: page.MPIColour}
	names := profile.ByTime(kinds)
	for _, name := range names {
		series.Values = append(series.Values, kinds[name].Time.Sum/float64(len(s.Rows)))
	}
	return page.Bars{
		Title: "Its time in MPI, by kind of call", Categories: names, Series: []page.Series{series},
		Value: page.Axis{Name: "Time", Unit: page.Seconds}, Horizontal: true,
	}
}

func kindName(call mpicall.Info) string {
	switch kind := call.Kind; {
	case call.Mode == mpicall.Polling:
		return "Polling"
	case kind.Collective():
		return "Collectives"
	case kind >= mpicall.Send && kind <= mpicall.Start:
		return "Sends and receives"
	case kind == mpicall.Complete:
		return "Waits for requests"
	case kind == mpicall.OneSided || kind == mpicall.WindowSync:
		return "One-sided"
	case kind == mpicall.File:
		return "MPI-IO"
	case kind == mpicall.Create:
		return "Communicators, windows"
	}
	return "Other"
}
