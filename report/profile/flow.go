package profile

import "slices"

// ModuleFlow is the module that IPM_FLOW switches on.
const ModuleFlow = "flow"

// MaxFlowSteps bounds the steps of a rank's flow graph, and so its nodes.
const MaxFlowSteps = 1 << 15

// FlowOutside stands for the window's start as a step's From, and for its end as a To.
const FlowOutside = -1

// EventFlow is a rank's event flow graph, and each thread's way through it. Nodes and
// steps are columns of one length, which take a fraction of the log that an element for each would.
type EventFlow struct {
	Functions []string     `log:"function"`
	Regions   []string     `log:"region"` // the first is ""
	Nodes     FlowNodes    `log:"nodes"`
	Steps     FlowSteps    `log:"steps"`
	Threads   []FlowThread `log:"thread"` // by rising number; none if the sequence was refused
	// Missed counts the calls that are in no step, since the graph was full.
	Missed int64 `log:"missed"`
	// Grain says what the nodes still tell apart.
	Grain FlowGrain `log:"grain"`
	// Refused names the cause and the remedy if the sequence was not kept.
	Refused string `log:"refused"`
}

// FlowGrain is the detail of a flow graph's nodes.
type FlowGrain uint8

// A graph gives up detail in this order to fit a log.
const (
	FlowByPath FlowGrain = iota
	FlowBySite
	FlowByFunction
)

// FlowNodes are the functions that were called along one path in one region. A node's count is that of the steps to it.
type FlowNodes struct {
	Function []int   `log:"function"` // index into EventFlow.Functions
	Region   []int   `log:"region"`   // index into EventFlow.Regions
	Site     []int   `log:"site"`     // as in Entry
	Path     []int   `log:"path"`     // as in Entry
	Nanos    []int64 `log:"ns"`
	Bytes    []int64 `log:"bytes"` // that the calls themselves moved
}

// FlowSteps are the edges: how often one node followed another on a thread, and the time between them.
type FlowSteps struct {
	From  []int   `log:"from"`
	To    []int   `log:"to"`
	Count []int64 `log:"count"`
	Nanos []int64 `log:"ns"`
}

// FlowThread is one thread's sequence of calls.
type FlowThread struct {
	Thread int      `log:"id"` // as in Entry
	Calls  int64    `log:"calls"`
	Nodes  []int    `log:"nodes"` // the node for each number that Code uses
	Code   []string `log:"code"`  // see internal/callseq
}

// Refuse gives up the sequence, unless that has been done for another reason.
func (f *EventFlow) Refuse(reason string) {
	if f.Threads = nil; f.Refused == "" {
		f.Refused = reason
	}
}

// Sound reports whether the columns agree, and every index and figure is possible. A log's record must pass it before any use.
func (f *EventFlow) Sound(r *Rank) bool {
	n, s := &f.Nodes, &f.Steps
	nodes, steps := len(n.Function), len(s.From)
	const most = 1 << 62
	if f.Refused == "" && len(f.Threads) == 0 && nodes > 0 {
		return false
	}
	return nodes <= 2*MaxFlowSteps && steps <= 2*MaxFlowSteps && f.Missed >= 0 && f.Missed < most && f.Grain <= FlowByFunction &&
		column(n.Function, nodes, 0, len(f.Functions)) && column(n.Region, nodes, 0, len(f.Regions)) &&
		column(n.Site, nodes, 0, max(len(r.Sites), 1)) && column(n.Path, nodes, NoCaller, max(len(r.Callers), 1)) &&
		column(n.Nanos, nodes, 0, most) && column(n.Bytes, nodes, 0, most) &&
		column(s.From, steps, FlowOutside, nodes) && column(s.To, steps, FlowOutside, nodes) &&
		column(s.Count, steps, 1, mostCalls) && column(s.Nanos, steps, 0, most) &&
		!slices.ContainsFunc(f.Threads, func(t FlowThread) bool { return t.Calls < 0 || !column(t.Nodes, len(t.Nodes), 0, nodes) })
}

func column[T int | int64](values []T, length int, least, limit T) bool {
	return len(values) == length && !slices.ContainsFunc(values, func(v T) bool { return v < least || v >= limit })
}

// FlowNode is what tells a node from the others.
type FlowNode struct {
	Function, Region string
	Site, Path       int
}

// Node returns one of the nodes.
func (f *EventFlow) Node(i int) FlowNode {
	n := &f.Nodes
	return FlowNode{f.Functions[n.Function[i]], f.Regions[n.Region[i]], n.Site[i], n.Path[i]}
}

// FlowBuilder makes the graph of an EventFlow. Its zero value is ready.
type FlowBuilder struct {
	EventFlow
	functions, regions map[string]int
	nodes              map[FlowNode]int
	steps              map[[2]int]int
}

// Add adds time and bytes to a node, which it makes if need be, and returns its index.
func (b *FlowBuilder) Add(node FlowNode, nanos, bytes int64) int {
	if b.nodes == nil {
		b.functions, b.regions, b.nodes, b.Regions = map[string]int{}, map[string]int{"": 0}, map[FlowNode]int{}, []string{""}
	}
	n := &b.Nodes
	i, known := b.nodes[node]
	if !known {
		i = len(n.Function)
		b.nodes[node] = i
		n.Function, n.Region = append(n.Function, listed(b.functions, &b.Functions, node.Function)), append(n.Region, listed(b.regions, &b.Regions, node.Region))
		n.Site, n.Path, n.Nanos, n.Bytes = append(n.Site, node.Site), append(n.Path, node.Path), append(n.Nanos, 0), append(n.Bytes, 0)
	}
	n.Nanos[i] += nanos
	n.Bytes[i] += bytes
	return i
}

// Step adds to the step between two nodes.
func (b *FlowBuilder) Step(from, to int, count, nanos int64) {
	if b.steps == nil {
		b.steps = map[[2]int]int{}
	}
	s := &b.Steps
	i, known := b.steps[[2]int{from, to}]
	if !known {
		i = len(s.From)
		b.steps[[2]int{from, to}] = i
		s.From, s.To, s.Count, s.Nanos = append(s.From, from), append(s.To, to), append(s.Count, 0), append(s.Nanos, 0)
	}
	s.Count[i] += count
	s.Nanos[i] += nanos
}

// Finish returns the record, which keeps nothing of the builder alive.
func (b *FlowBuilder) Finish() *EventFlow {
	flow := b.EventFlow
	return &flow
}

func listed(indices map[string]int, list *[]string, name string) int {
	i, known := indices[name]
	if !known {
		i = len(*list)
		indices[name], *list = i, append(*list, name)
	}
	return i
}
