package view

import (
	"cmp"
	"fmt"
	"strings"

	"goipm/internal/number"
	tab "goipm/internal/tabular"
	"goipm/report/profile"
)

func communicatorTables(v *View) []*tab.Table { return []*tab.Table{v.Communicators()} }

// Communicators has the calls on the communicators of each name and size.
func (v *View) Communicators() *tab.Table {
	type key = profile.CommunicatorKey
	all := &v.s.Communicators
	name := func(k key) string {
		if k.Size == 0 {
			return "(others)"
		}
		return cmp.Or(k.Name, "(unnamed)")
	}
	size := func(k key) string {
		if k.Remote > 0 {
			return fmt.Sprintf("%d + %d", k.Size, k.Remote)
		}
		return fmt.Sprint(k.Size)
	}
	t := tab.Of("communicators", "Calls by communicator", all.ByTime())
	t.Caption = "Communicators of one name and size are summed, over all ranks; MPI_Comm_set_name gives a name. A wait counts for the communicator of its request."
	t.Caption = strings.TrimSpace(t.Caption + " " + v.s.UntimedPolls())
	t.Named(func(k key) string {
		if k.Size == 0 {
			return name(k)
		}
		return name(k) + " of size " + size(k)
	})
	t.Label("name", "Communicator", tab.Code, func(k key) tab.Cell {
		if k.Name == "" {
			return tab.Cell{}.Showing(name(k))
		}
		return tab.Text(k.Name)
	})
	t.Add("size", "Size", tab.Count, func(k key) tab.Cell { return tab.Int(k.Size).Showing(size(k)).If(k.Size > 0) })
	t.Add("remote_size", "", tab.Count, func(k key) tab.Cell { return tab.Int(k.Remote).If(k.Remote > 0) })
	t.Add("seconds", "Time", tab.Seconds, func(k key) tab.Cell { return tab.Float(all.Totals[k].Time.Sum) })
	t.Add("share", "Of the run", tab.Share, func(k key) tab.Cell { return v.ofRun(all.Totals[k].Time.Sum, all.Ranks) })
	t.Add("count", "Calls", tab.Count, func(k key) tab.Cell { return tab.Int(all.Totals[k].Count) })
	t.Add("bytes", "Data", tab.Bytes, func(k key) tab.Cell { return moved(all.Totals[k].Bytes) })
	if all.Partial {
		t.Warnings = append(t.Warnings, "The calls on some communicators are missing, so these figures are lower bounds.")
	}
	if all.Ranks > 0 && all.Ranks < len(v.s.Rows) {
		t.Warnings = append(t.Warnings, "This covers only "+number.Plural(all.Ranks, "rank")+".")
	}
	if all.Ranks == 0 {
		return t.IfAsked(false, cmp.Or(v.mpiAbsent, unless(!v.s.Job.NoMPI, noMPI), notInLog))
	}
	v.withoutPending(t.Table)
	return t.Unless(v.callsAbsent())
}
