package replay

import (
	"slices"
	"sort"

	"goipm/record/event"
	"goipm/record/mpicall"
	"goipm/report/replay/trace"
)

const (
	// loopGap is the longest pause between two empty polls that is the loop itself, and no work.
	loopGap = 1e-6
	// copyingPoll is about the least that a poll takes if it copies a piece of a large message.
	copyingPoll = 2e-6
	// mostMarks bounds what is kept of a run of polls.
	mostMarks = 1024
)

// polls is a thread's empty polls since its last other call.
//
// If they go on until one of them succeeds, they are one wait, whose length depends on the partner.
// If the program gives up and does something else, their number was set by its own work. No network
// would have spared them, so they keep their time and are no transfer.
type polls struct {
	length  float64 // the polls and the loop between them
	sites   []polled
	marks   []mark // at the first poll, and around each piece of work
	givenUp bool
	end     float64 // of the last one, once they are given up
}

type polled struct {
	site          int
	time, copying float64 // copying is a part of time
}

// mark is how long the polls had taken by some instant.
type mark struct{ real, length float64 }

func (p *polls) open() bool { return len(p.marks) > 0 }

func (p *polls) find(site int) int {
	return slices.IndexFunc(p.sites, func(s polled) bool { return s.site == site })
}

func (p *polls) add(c *trace.Call, mayCopy bool) {
	if !p.open() {
		p.marks = append(p.marks, mark{c.Start, 0})
	}
	i, time := p.find(c.Site), c.End-c.Start
	if i < 0 {
		i, p.sites = len(p.sites), append(p.sites, polled{site: c.Site})
	}
	p.length += time
	p.sites[i].time += time
	if mayCopy && time > copyingPoll {
		p.sites[i].copying += time
	}
}

// work notes a piece of work between two polls.
func (p *polls) work(start, end float64) {
	if len(p.marks) >= mostMarks {
		// Keep marks at distances that grow with their age, since it is the time after an instant that is asked for.
		const precision = 8
		kept := p.marks[:1]
		for i := 1; i < len(p.marks); i++ {
			if m := p.marks[i]; i == len(p.marks)-1 || p.marks[i+1].real-kept[len(kept)-1].real > (end-m.real)/precision {
				kept = append(kept, m)
			}
		}
		p.marks = kept
	}
	p.marks = append(p.marks, mark{start, p.length}, mark{end, p.length})
}

// since returns how much of the polls' length came after an instant. Before the first poll, all time counts.
func (p *polls) since(real float64) float64 {
	next := sort.Search(len(p.marks), func(i int) bool { return p.marks[i].real > real })
	if next == 0 {
		return p.length + p.marks[0].real - real
	}
	from := p.marks[next-1]
	if next == len(p.marks) {
		return max(p.length-from.length-(real-from.real), 0)
	}
	to := p.marks[next]
	return p.length - from.length - (to.length-from.length)*(real-from.real)/(to.real-from.real)
}

// restart forgets the polls, but not their sites: a loop may poll at several.
func (p *polls) restart() {
	for i, s := range p.sites {
		p.sites[i] = polled{site: s.site}
	}
	*p = polls{sites: p.sites, marks: p.marks[:0]}
}

func (p *polls) reset() { *p = polls{sites: p.sites[:0], marks: p.marks[:0]} }

// isEmptyPoll reports whether the thread's call is a poll that brought nothing new. A test of requests
// that are done says yes again and again, and the journals of release 0.1.0 lack the answer of some polls.
func (l *cursor) isEmptyPoll() bool {
	c, info := l.call, l.call.Info()
	if info.Mode != mpicall.Polling {
		return false
	}
	own := &c.Events[0]
	silent := len(c.Events) == 1 && own.Flow == event.NoFlow && own.Comm == 0 && own.Request == 0
	return c.FoundNothing() || silent && (info.Kind != mpicall.Complete || l.polls.open())
}

// reach takes the thread from its last call to the start of the next.
func (e *engine) reach(l *cursor) {
	c, p := l.call, &l.polls
	goesOn := p.open() && p.find(c.Site) >= 0
	if p.open() && !goesOn {
		e.giveUp(l)
		if l.empty {
			e.totals.givenUp(l, nil)
			p.restart()
		}
	}
	if gap := c.Start - l.now.real; goesOn && gap <= loopGap {
		p.length += gap
		l.now.real, l.gap = c.Start, 0
		return
	}
	if goesOn {
		p.work(l.now.real, c.Start)
	}
	e.compute(l, c.Start, c.Site)
}

// giveUp takes the thread through polls that none of their sites ended with a success.
func (e *engine) giveUp(l *cursor) {
	p := &l.polls
	var copying float64
	longest := &p.sites[0]
	for i := range p.sites {
		if copying += p.sites[i].copying; p.sites[i].time > longest.time {
			longest = &p.sites[i]
		}
	}
	l.now.sim += e.machine.local(copying) + e.machine.compute(l.Rank, p.length-copying)
	e.extend(l, step{site: int32(longest.site), length: p.length})
	p.givenUp, p.end = true, l.now.real
}
