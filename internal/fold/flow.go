package fold

import (
	"slices"

	"goipm/record/statefile"
	"goipm/report/profile"
)

// SequenceTooLong is why a rank's sequence of calls is not in its log.
const SequenceTooLong = "it does not fit in the log's limit; run with a higher IPM_LOG_LIMIT, such as 10MB, or with IPM_TRACE=1"

// MostBytes returns a length that the state's rank cannot pass in its log.
func MostBytes(state *statefile.State) int {
	return (min(MostEntries(state), Unlimited/entryBytes-1) + 1) * entryBytes
}

// fitFlow returns r with a flow record that takes, with its sites and callers, at most half of the limit
// or what the rest leaves. At each grain the sequence goes before the graph's detail does.
func fitFlow(r *profile.Rank, limit int) *profile.Rank {
	if r.Flow == nil {
		return r
	}
	fitted := *r
	fits := func(f *profile.EventFlow) bool {
		fitted.Flow = f
		alone := &profile.Rank{Flow: f, Sites: r.Sites, Callers: r.Callers, Objects: r.Objects}
		dropUnusedSites(alone)
		if measure(alone) <= limit/2 {
			return true
		}
		whole := fitted
		whole.Entries = slices.Clone(r.Entries)
		dropUnusedSites(&whole)
		return measure(&whole) <= limit
	}
	for grain := r.Flow.Grain; grain <= profile.FlowByFunction; grain++ {
		flow := coarsened(r.Flow, grain)
		if fits(flow) {
			return &fitted
		}
		if flow.Refuse(SequenceTooLong); fits(flow) {
			return &fitted
		}
	}
	fitted.Flow = &profile.EventFlow{Refused: SequenceTooLong, Grain: profile.FlowByFunction, Missed: r.Flow.Missed}
	for i, to := range r.Flow.Steps.To {
		if to != profile.FlowOutside {
			fitted.Flow.Missed += r.Flow.Steps.Count[i]
		}
	}
	return &fitted
}

// coarsened returns a copy in which the nodes that the grain does not tell apart are one.
func coarsened(f *profile.EventFlow, grain profile.FlowGrain) *profile.EventFlow {
	b := profile.FlowBuilder{EventFlow: profile.EventFlow{Missed: f.Missed, Refused: f.Refused, Grain: grain}}
	nodes := make([]int, len(f.Nodes.Function))
	for i := range nodes {
		node := f.Node(i)
		if grain >= profile.FlowBySite {
			node.Path = 0
		}
		if grain >= profile.FlowByFunction {
			node.Site, node.Region = 0, ""
		}
		nodes[i] = b.Add(node, f.Nodes.Nanos[i], f.Nodes.Bytes[i])
	}
	renumber := func(node *int) {
		if *node != profile.FlowOutside {
			*node = nodes[*node]
		}
	}
	from, to := changed(f.Steps.From, renumber), changed(f.Steps.To, renumber)
	for i := range from {
		b.Step(from[i], to[i], f.Steps.Count[i], f.Steps.Nanos[i])
	}
	b.Threads = changed(f.Threads, func(t *profile.FlowThread) { t.Nodes = changed(t.Nodes, renumber) })
	return b.Finish()
}

// changeFlow gives r a flow record of its own, and lets change replace columns of its nodes.
func changeFlow(r *profile.Rank, change func(*profile.FlowNodes)) {
	if r.Flow != nil {
		flow := *r.Flow
		change(&flow.Nodes)
		r.Flow = &flow
	}
}
