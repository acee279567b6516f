package view

import (
	"strconv"
	"strings"

	"goipm/internal/number"
	tab "goipm/internal/tabular"
	"goipm/report/profile"
)

func trafficTables(v *View) []*tab.Table { return []*tab.Table{v.TrafficTotal(), v.Traffic()} }

func (v *View) ofTraffic(t *tab.Table) *tab.Table {
	t = v.fromEntries(t)
	return t.Unless(unless(t.Absent != "" || v.r.Traffic != nil, "it is built only when a log is read"))
}

// Traffic has the point-to-point and one-sided data of each pair of ranks. There may be millions.
func (v *View) Traffic() *tab.Table {
	type link = profile.Link
	t := tab.Of("traffic", "Pairs that moved the most data", v.r.Traffic.Links())
	t.WorstFirst = "bytes"
	t.Named(func(l link) string { return strconv.Itoa(l.From) + " to " + strconv.Itoa(l.To) })
	t.Label("from", "From rank", tab.ID, func(l link) tab.Cell { return tab.Int(l.From) })
	t.Label("to", "To rank", tab.ID, func(l link) tab.Cell { return tab.Int(l.To) })
	t.Add("messages", "Messages", tab.Count, func(l link) tab.Cell { return tab.Int(l.Messages) })
	t.Add("bytes", "Data", tab.Bytes, func(l link) tab.Cell { return bytes(l.Bytes) })
	t.Add("", "Mean size", tab.Bytes, func(l link) tab.Cell { return tab.Ratio(l.Bytes, l.Messages) })
	return v.ofTraffic(t.Table)
}

// TrafficTotal sums the pairs.
func (v *View) TrafficTotal() *tab.Table {
	var messages, data, placed, remote float64
	links, senders, unplaced := v.r.Traffic.Links(), 0, int64(0)
	for i, link := range links {
		messages, data = messages+float64(link.Messages), data+float64(link.Bytes)
		if i == 0 || link.From != links[i-1].From {
			senders++
		}
		if from, to := v.s.Row(link.From), v.s.Row(link.To); from != nil && to != nil {
			placed += float64(link.Bytes)
			if from.Host != to.Host {
				remote += float64(link.Bytes)
			}
		}
	}
	if v.r.Traffic != nil {
		unplaced = v.r.Traffic.Unplaced
	}
	t := tab.Record("traffic_total", "The communication matrix", "all pairs")
	if v.s.Job.ByIPM() {
		t.Caption = "IPM rounds message sizes down, so the amounts of data are lower bounds."
	}
	t.Set("bytes", "Data", tab.Bytes, tab.Float(data))
	t.Set("messages", "Messages", tab.Count, tab.Float(messages))
	t.Set("mean_size", "Mean size", tab.Bytes, tab.Ratio(data, messages))
	t.Set("mean_peers", "Peers of a sender, mean", tab.Number, tab.Ratio(len(links), senders))
	t.Set("between_hosts", "Data between hosts", tab.Percent, tab.Ratio(remote, data).Unless(unless(placed == data, "the hosts of some peers are not in the log")).If(v.s.Hosts() > 1))
	var reordered tab.Cell
	if plan := v.r.Order; plan != nil {
		reordered, t.Caption = tab.Ratio(plan.After, data), strings.TrimSpace(plan.Advice()+" "+t.Caption)
	}
	t.Set("between_hosts_reordered", "Data between hosts in a better order", tab.Percent, reordered)
	t.Set("unplaced", "", tab.Count, tab.Int(unplaced))
	if v.ofTraffic(t).Absent == "" && unplaced > 0 {
		t.Warnings = append(t.Warnings, "Left out, because the log names no rank of this job as their peer: "+number.Plural(unplaced, "message")+".")
	}
	return t
}
