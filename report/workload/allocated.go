package workload

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"goipm/internal/analysis/allocation"
	"goipm/internal/number"
	"goipm/internal/tabular"
	"goipm/report/profile"
)

// Holding is the time for which one log shows that a scheduler's allocation was held.
type Holding struct {
	Key      uint64 // equal for the runs of one allocation
	Cores    float64
	From, To float64 // Unix seconds
	Estimate bool    // the allocation may have had more cores
}

// longestLeadIn stands for an unknown time limit: an allocation is not believed to have begun earlier than that before its run.
const longestLeadIn = 30 * 24 * time.Hour

// holdingOf is nil for a log that does not tell its allocation's cores.
func holdingOf(s *profile.Summary) *Holding {
	u := allocation.Of(s)
	if u == nil || !u.Cores.Known || s.Job.Start.IsZero() || !u.To.After(u.From) {
		return nil
	}
	from := u.From
	if lead := from.Sub(u.Began).Seconds(); lead > 0 && lead <= cmp.Or(u.TimeLimit.Number, longestLeadIn.Seconds()) {
		from = u.Began
	}
	unix := func(t time.Time) float64 { return float64(t.UnixMicro()) / 1e6 }
	key := fmt.Appendln(nil, s.Job.User, s.Job.Machine, u.Scheduler, cmp.Or(u.Job, s.Job.Cookie))
	return &Holding{Key: xxhash.Sum64(key), Cores: u.Cores.Number, From: unix(from), To: unix(u.To), Estimate: u.Cores.Estimate}
}

// Allocated is what a scheduler gave those jobs of a group whose logs tell it.
type Allocated struct {
	CoreHours float64
	Used      float64 // the core hours of the same jobs
	Estimate  bool
}

func (a *Allocated) add(b Allocated) {
	a.CoreHours, a.Used, a.Estimate = a.CoreHours+b.CoreHours, a.Used+b.Used, a.Estimate || b.Estimate
}

// heldRun is kept for each log with an allocation, since any later log may be another step of it.
type heldRun struct {
	key            uint64
	from, to, used float64
	groups         *jobGroups // all nil if the filter left it out
	cores          float32
	estimate       bool
}

// hold gives the copy of a log a copy of its allocation, since its core hours count again too.
func (s *Summary) hold(job *Job, groups jobGroups, copies uint32) {
	if h := job.Held; h != nil && job.CoreHours > 0 {
		shared := profile.At(&s.heldGroups, groups)
		*shared = groups
		s.held = append(s.held, heldRun{h.Key + uint64(copies), h.From, h.To, job.CoreHours, shared, float32(h.Cores), h.Estimate})
	}
}

// allocate counts each allocation once, and divides it among its runs by the core hours that they used. Runs that
// the filter left out keep their share. Runs that do not overlap count apart, since a job may have been queued again between them.
// Steps may see different parts of an allocation; each moment counts with the cores of one step that covers it.
func (s *Summary) allocate() {
	for groups := range s.heldGroups {
		groups.each(func(g *Group) { g.Allocated = Allocated{} })
	}
	slices.SortFunc(s.held, func(a, b heldRun) int {
		return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.from, b.from), cmp.Compare(b.cores, a.cores))
	})
	for rest := s.held; len(rest) > 0; {
		first, n := rest[0], 1
		end, used, held := first.to, first.used, float64(first.cores)*(first.to-first.from)
		for ; n < len(rest) && rest[n].key == first.key && rest[n].from < end; n++ {
			held += float64(rest[n].cores) * max(rest[n].to-end, 0)
			end, used = max(end, rest[n].to), used+rest[n].used
		}
		hours := held / secondsInHour
		for _, run := range rest[:n] {
			run.groups.each(func(g *Group) { g.Allocated.add(Allocated{hours * run.used / used, run.used, run.estimate}) })
		}
		rest = rest[n:]
	}
}

// cell is a figure of the allocations.
func (a Allocated) cell(figure tabular.Cell) tabular.Cell {
	if a.CoreHours == 0 {
		return tabular.NotMeasured("no log of these jobs tells its allocation")
	}
	return figure.Estimated(a.Estimate)
}

// allocatedShare is the share of a group's core hours whose allocation is known.
func (g *Group) allocatedShare() float64 {
	// The two are summed in different orders.
	if share := profile.Share(g.Allocated.Used, g.CoreHours); share < 1-1e-9 {
		return share
	}
	return 1
}

// addAllocated gives a table of groups its columns. People see them only if some log tells its allocation.
func (s *Summary) addAllocated(t tabular.List[namedGroup]) {
	var hours, used string
	if s.Total.Allocated.CoreHours > 0 {
		hours, used = "Allocated hours", "Used"
	}
	t.Add("allocated_core_hours", hours, tabular.Hours, func(g namedGroup) tabular.Cell { return g.Allocated.cell(tabular.Float(g.Allocated.CoreHours)) })
	t.Add("used_of_allocated", used, tabular.Percent, func(g namedGroup) tabular.Cell {
		return g.Allocated.cell(tabular.Ratio(g.Allocated.Used, g.Allocated.CoreHours))
	})
	t.Add("allocated_covers", "", tabular.Percent, func(g namedGroup) tabular.Cell { return tabular.Float(g.allocatedShare()).If(g.CoreHours > 0) })
}

// allocationVerdict is a sentence, or "".
func (s *Summary) allocationVerdict() string {
	a, who := s.Total.Allocated, "They"
	if a.CoreHours == 0 {
		return ""
	} else if s.unallocated > 0 {
		who = "Those whose logs tell their allocation"
	}
	hours := a.cell(tabular.Float(a.CoreHours)).In(tabular.Hours).Show().Text
	return fmt.Sprintf(" %s were given %s core hours, and used %s of them.", who, hours, number.Percent(a.Used/a.CoreHours))
}
