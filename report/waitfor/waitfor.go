// Package waitfor works out, from the calls that ranks are in, who waits for
// whom and whether that is a deadlock. It takes a rank that it was not shown to be running.
package waitfor

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"goipm/record/mpicall"
	"goipm/report/profile"
)

// Patience is how long ranks must have waited, all at once, before a message
// that is on its way no longer explains it.
const Patience = 2 * time.Second

const shownLinks = 6

// Graph is the ranks of a job that are waiting in MPI. The zero value is empty.
type Graph struct {
	size     int
	waiting  map[int]*waiter
	earliest time.Time // the first moment at which a rank was looked at
}

type waiter struct {
	call   mpicall.Info // of its first thread that waits
	peers  []int
	anyone bool // a rank that is not among peers may release it
	since  time.Time
}

// Add takes in one rank. It counts as waiting only if every thread that has used MPI is.
func (g *Graph) Add(r *profile.Rank) {
	g.size = max(g.size, r.Job.Size)
	var w *waiter
	inMPI := map[int]bool{}
	for _, p := range r.Pending {
		call := mpicall.Lookup(p.Call)
		if call.Mode != mpicall.Blocking {
			return
		}
		if w == nil {
			w = &waiter{call: call}
		}
		inMPI[p.Thread] = true
		w.peers = append(w.peers, p.Peers...)
		w.anyone = w.anyone || len(p.Peers) == 0 || call.Kind == mpicall.Exchange
		if since := r.End.Add(-time.Duration(float64(p.For) * float64(time.Second))); since.After(w.since) {
			w.since = since
		}
	}
	if !inMPI[0] || r.Unfinished && slices.ContainsFunc(r.Entries, func(e profile.Entry) bool { return !inMPI[e.Thread] }) {
		return
	}
	if !r.Unfinished {
		w.since = time.Time{} // it has reached MPI_Finalize, and will never send again
	} else if g.earliest.IsZero() || r.End.Before(g.earliest) {
		g.earliest = r.End
	}
	if g.waiting == nil {
		g.waiting = map[int]*waiter{}
	}
	g.waiting[r.Rank] = w
}

// Cycle is ranks of which each waits for the next, and the last for the first.
type Cycle struct {
	Ranks []int
	Calls []string
	Long  bool // all have waited for Patience
}

// Cycle returns a cycle among the ranks that no running rank can release, or nil.
// With brief, it also looks among ranks that are not known to have waited for
// long, as those of a killed job never are.
func (g *Graph) Cycle(brief bool) *Cycle {
	cycle := g.cycleAmong(g.stuck(func(w *waiter) bool { return g.earliest.Sub(w.since) >= Patience }))
	if cycle != nil {
		cycle.Long = true
	} else if brief {
		cycle = g.cycleAmong(g.stuck(func(*waiter) bool { return true }))
	}
	return cycle
}

// stuck returns the ranks from which every chain of waiting leads only to ranks
// that wait. A mere cycle would not do: MPI_Waitall may have its answer from the
// next rank in the cycle, and be waiting for a rank outside it.
func (g *Graph) stuck(counts func(*waiter) bool) map[int]*waiter {
	stuck := maps.Clone(g.waiting)
	maps.DeleteFunc(stuck, func(_ int, w *waiter) bool { return !counts(w) })
	if len(stuck) >= g.size {
		return stuck
	}
	var released []int
	waitersOf := map[int][]int{}
	for rank, w := range stuck {
		if w.anyone || slices.ContainsFunc(w.peers, func(peer int) bool { return stuck[peer] == nil }) {
			released = append(released, rank)
		}
		for _, peer := range w.peers {
			waitersOf[peer] = append(waitersOf[peer], rank)
		}
	}
	for len(released) > 0 {
		rank := released[len(released)-1]
		released = append(released[:len(released)-1], waitersOf[rank]...)
		delete(waitersOf, rank)
		delete(stuck, rank)
	}
	return stuck
}

// IsJoint reports whether a call waits for the other members of a communicator to make the same call.
func IsJoint(call string) bool {
	info := mpicall.Lookup(call)
	return info.Mode == mpicall.Blocking && (info.Kind.Collective() || info.Kind == mpicall.Create) ||
		call == "MPI_Finalize" || call == "MPI_Win_fence"
}

func (g *Graph) cycleAmong(stuck map[int]*waiter) *Cycle {
	ranks := slices.Sorted(maps.Keys(stuck))
	elsewhere := map[string]int{} // for each call, the first rank that is in another, or -1
	next := func(rank int) int {
		switch w := stuck[rank]; {
		case len(w.peers) > 0:
			return w.peers[0]
		case IsJoint(w.call.Name):
			i, known := elsewhere[w.call.Name]
			if !known {
				i = slices.IndexFunc(ranks, func(other int) bool { return stuck[other].call.Name != w.call.Name })
				elsewhere[w.call.Name] = i
			}
			if i >= 0 {
				return ranks[i]
			}
		case listens(w.call.Name): // to any source
			i, _ := slices.BinarySearch(ranks, rank)
			return ranks[(i+1)%len(ranks)]
		}
		return -1
	}
	seen := map[int]bool{}
	for _, rank := range ranks {
		var path []int
		for ; stuck[rank] != nil && !seen[rank]; rank = next(rank) {
			seen[rank], path = true, append(path, rank)
		}
		if start := slices.Index(path, rank); start >= 0 {
			cycle := &Cycle{Ranks: path[start:]}
			for _, member := range cycle.Ranks {
				cycle.Calls = append(cycle.Calls, stuck[member].call.Name)
			}
			return cycle
		}
	}
	return nil
}

func listens(call string) bool {
	kind := mpicall.Lookup(call).Kind
	return kind == mpicall.Receive || kind == mpicall.Probe
}

// idle reports whether the calls cannot be moving data between one another.
func (c *Cycle) idle() bool {
	all := func(test func(string) bool) bool {
		return !slices.ContainsFunc(c.Calls, func(call string) bool {
			return !test(call) && call != "MPI_Barrier" && call != "MPI_Finalize"
		})
	}
	return all(listens) || all(func(call string) bool { return mpicall.Lookup(call).Kind == mpicall.Send })
}

// String says in one line what the cycle is, and how sure the deadlock.
func (c *Cycle) String() string {
	var links []string
	for i, rank := range c.Ranks[:min(len(c.Ranks), shownLinks)] {
		links = append(links, fmt.Sprintf("rank %d waits in %s for rank %d", rank, c.Calls[i], c.Ranks[(i+1)%len(c.Ranks)]))
	}
	if len(c.Ranks) > shownLinks {
		links = append(links, fmt.Sprintf("and so on round %d ranks", len(c.Ranks)))
	}
	verdict := "deadlock"
	if !c.Long {
		verdict += ", unless a message was on its way when the job stopped"
	} else if !c.idle() {
		verdict += ", unless these calls are moving a great deal of data"
	}
	return verdict + ": " + strings.Join(links, ", ")
}
