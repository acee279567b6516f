package flow

import (
	"cmp"
	"fmt"
	"slices"

	"goipm/internal/callseq"
	"goipm/internal/fold"
	"goipm/internal/record/batch"
	"goipm/modules"
	"goipm/record/event"
	"goipm/record/mpicall"
	"goipm/record/statefile"
	"goipm/report/profile"
)

// Collect implements modules.Module.
func (m *Module) Collect(c *modules.Collection) {
	if c.State.Header.Flags&event.FlagMPI == 0 {
		return
	}
	sections := map[int][]statefile.Section{}
	for _, section := range c.State.Sections() {
		if section.Kind >= sectionHead && section.Kind <= sectionCode {
			sections[section.Index] = append(sections[section.Index], section)
		}
	}
	g := &graph{c: c, nodes: map[place]profile.FlowNode{}, room: fold.MostBytes(c.State)}
	if c.State.Header.Dropped != 0 {
		g.Refuse("the profiler could not record some calls, for want of memory or of a thread slot, or because a fiber made them during another")
	}
	threads := c.State.Threads()
	slices.SortFunc(threads, func(a, b *event.Thread) int {
		return cmp.Compare(c.State.ThreadNumber(a.Slot), c.State.ThreadNumber(b.Slot))
	})
	for _, t := range threads {
		g.addThread(t, sections[int(t.Slot)])
	}
	c.Rank.Flow = g.Finish()
}

// graph is that of all threads.
type graph struct {
	profile.FlowBuilder
	c     *modules.Collection
	nodes map[place]profile.FlowNode
	room  int // for the text of the sequences
}

// walk is one thread's part.
type walk struct {
	mark
	places  []place // by the number that the sequence has for them
	numbers map[place]uint16
	counted uint64 // calls in its steps, which are more than the mark's if a batch was cut short
	code    [][]byte
}

func (g *graph) addThread(t *event.Thread, sections []statefile.Section) {
	w := &walk{numbers: map[place]uint16{}}
	for _, section := range sections {
		switch section.Kind {
		case sectionHead:
			if h := statefile.As[head](section.Data); h != nil {
				w.mark = h.Marks[h.Latest%2]
			}
		case sectionSteps:
			g.addSteps(w, statefile.Slice[step](section.Data))
		case sectionCode:
			length := min(len(section.Data), int(w.Code))
			w.code, w.Code = append(w.code, section.Data[:length]), w.Code-uint32(length)
		}
	}
	if w.Refused != kept {
		g.Refuse(w.Refused.String())
	} else if w.Code != 0 || w.counted < w.Calls {
		g.Refuse("a part of it is not in the state file; give IPM_STATEDIR more room")
	}
	g.Missed += int64(w.Missed)
	rest := w.Tail.Append(nil)
	if drained := t.Drains%2 == 1 && w.Drains == t.Drains; !drained {
		rest = g.addEvents(w, t.Buffered(), rest)
	}
	number := g.c.State.ThreadNumber(t.Slot)
	if last := w.last(); last != outside {
		g.add(last, outside, &step{Count: 1, Before: batch.Elapsed(w.End, g.c.End)})
	} else if number == 0 {
		g.add(outside, outside, &step{Count: 1, Before: batch.Elapsed(g.c.State.Header.Opened, g.c.End)})
	}
	if w.Calls > 0 && g.Refused == "" {
		g.addSequence(number, w, append(w.code, rest))
	}
}

func (g *graph) addSteps(w *walk, steps []step) {
	for i := range steps {
		if s := &steps[i]; s.Count != 0 {
			w.number(s.to())
			w.counted += s.Count
			g.add(s.from(), s.to(), s)
		}
	}
}

// number gives places their numbers in the order in which the recorder did.
func (w *walk) number(p place) uint16 {
	number, known := w.numbers[p]
	if !known {
		number = uint16(len(w.places))
		w.numbers[p], w.places = number, append(w.places, p)
	}
	return number
}

// addEvents adds the events that were never drained, or only in part, and appends their code.
func (g *graph) addEvents(w *walk, events []event.Event, code []byte) []byte {
	header := g.c.State.Header
	for i := range events {
		e := &events[i]
		subject := e.Call
		if !callseq.Wanted(e) || beyondWindow(header, e) {
			continue
		}
		if e.Role == event.Call {
			to := placeOf(e)
			if w.Calls >= w.counted {
				g.add(w.last(), to, &step{Count: 1, Before: batch.Elapsed(max(w.End, header.Opened), e.Start), Inside: batch.Elapsed(e.Start, e.End), Bytes: moved(e)})
			}
			subject, w.Origin, w.Region, w.End = w.number(to), to.origin, to.region, e.End
			w.Calls++
		}
		code = callseq.Of(e, subject).Append(code)
	}
	return code
}

// add takes the totals of s. The threads of a rank together have the bound that each has in the job.
func (g *graph) add(from, to place, s *step) {
	if to != outside && (len(g.Steps.From) >= mostSteps+event.Batch || len(g.Nodes.Function) >= mostSteps+event.Batch) {
		g.Missed += int64(s.Count)
		g.Refuse(graphFull.String())
		return
	}
	g.Step(g.node(from, 0, 0), g.node(to, s.Inside, s.Bytes), int64(s.Count), g.nanos(s.Before))
}

func (g *graph) nanos(ticks uint64) int64 { return int64(g.c.Seconds(ticks)*1e9 + 0.5) }

func (g *graph) node(p place, ticks, bytes uint64) int {
	if p == outside {
		return profile.FlowOutside
	}
	node, known := g.nodes[p]
	if !known {
		node.Function = mpicall.ID(p.origin).Info().Name
		node.Site, node.Path = g.c.CallPath(p.origin >> 16)
		if regions := g.c.Rank.Regions; p.region != 0 && int(p.region) < len(regions) {
			node.Region = regions[p.region].Name
		}
		g.nodes[p] = node
	}
	return g.Add(node, g.nanos(ticks), int64(bytes))
}

func (g *graph) addSequence(number int, w *walk, code [][]byte) {
	pieces, length := callseq.Pack(code, g.room)
	if pieces == nil {
		g.Refuse(fold.SequenceTooLong)
		return
	}
	thread := profile.FlowThread{Thread: number, Calls: int64(w.Calls), Code: pieces}
	for _, p := range w.places {
		thread.Nodes = append(thread.Nodes, g.node(p, 0, 0))
	}
	g.Threads, g.room = append(g.Threads, thread), g.room-length
}

func (r refusal) String() string {
	switch r {
	case graphFull:
		return fmt.Sprintf("the graph passed its bound of %d steps; run with a lower IPM_PATHS or fewer regions, or with IPM_TRACE=1", mostSteps)
	case codeFull:
		return fmt.Sprintf("its calls, sizes or peers repeat too little for the room that the log's limit gives it in the job; "+
			"run with a higher IPM_LOG_LIMIT, which gives it up to %d MB, or with IPM_TRACE=1", callseq.MaxCode>>20)
	}
	return "there was no memory for it; give the job more, or IPM_STATEDIR more room"
}
