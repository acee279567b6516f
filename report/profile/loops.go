package profile

import "slices"

// ModuleLoops is the module that finds a rank's loops.
const ModuleLoops = "loops"

const (
	// MaxLoops bounds the loops of a rank. The longest are kept.
	MaxLoops = 8
	// MaxLoopVariants bounds the ranks whose loops a LoopsSummary keeps.
	MaxLoopVariants = 16
)

// Loops is the main loops of one rank.
type Loops struct {
	// Unseen says why the rank's calls cannot show whether it has a loop; "" if they can.
	Unseen string     `log:"unseen"`
	List   []MainLoop `log:"loop"` // in order of time, and not overlapping
}

// MainLoop is one stay in a loop that lies within no other.
type MainLoop struct {
	From Seconds `log:"from"` // from the start of the rank's window
	To   Seconds `log:"to"`
	// Iterations is 0 if they could not be counted.
	Iterations int64 `log:"iterations"`
	// The time of one iteration; all are 0 if not measured. Typical is the median of a sample, and Spread the standard deviation.
	Least    Seconds `log:"least"`
	Typical  Seconds `log:"typical"`
	Greatest Seconds `log:"greatest"`
	Spread   Seconds `log:"spread"`
	// Doubt says why Iterations may not be the program's steps, and Other what their number would then be, or 0.
	Doubt Doubt `log:"doubt"`
	Other int64 `log:"other"`
}

// Doubt is a reason not to trust a count of iterations. Its values are in logs.
type Doubt string

// The doubts.
const (
	Certain          Doubt = ""
	DoubtNested      Doubt = "nested"      // the calls fit two loops, one within the other, as well as one
	DoubtUneven      Doubt = "uneven"      // a few iterations hold most of the time
	DoubtPaths       Doubt = "paths"       // calls without their callers
	DoubtRoom        Doubt = "room"        // sites were forgotten
	DoubtInterpreted Doubt = "interpreted" // the sites are an interpreter's
	DoubtKilled      Doubt = "killed"      // the state was read while calls were being counted
)

// LoopsSummary has, for each Row.Iterations, the loops of the lowest rank with that number.
type LoopsSummary struct {
	Variants []RankLoops // by rank; those of the highest ranks give way
	Measured int         // ranks that have the record
	// Unseen is that of the lowest rank which has one.
	Unseen     string
	UnseenRank int
}

// RankLoops is a rank's loops, of which there are some.
type RankLoops struct {
	Rank       int
	Iterations int64 // as in its Row
	List       []MainLoop
}

// Uncounted is Row.Iterations for a rank that has loops and no count for any.
const Uncounted = -1

// sound returns the rank's loops without what cannot be true, and the most iterations that one has.
func (l *Loops) sound(wall Seconds) (list []MainLoop, iterations int64) {
	if l == nil {
		return nil, 0
	}
	var end Seconds
	for _, loop := range l.List[:min(len(l.List), MaxLoops)] {
		if !within(loop.From-end, wall) || !within(loop.To, wall+slack(wall)) || min(loop.To, wall) <= loop.From || loop.Iterations < 0 || loop.Iterations > mostCalls {
			continue
		}
		loop.To = min(loop.To, wall)
		if !within(loop.Greatest, wall) || !within(loop.Typical, loop.Greatest) || !within(loop.Least, loop.Typical) || !within(loop.Spread, wall) {
			loop.Least, loop.Typical, loop.Greatest, loop.Spread = 0, 0, 0, 0
		}
		loop.Other = min(max(loop.Other, 0), mostCalls)
		list, end, iterations = append(list, loop), loop.To, max(iterations, loop.Iterations)
	}
	if len(list) > 0 && iterations == 0 {
		iterations = Uncounted
	}
	return list, iterations
}

func (s *LoopsSummary) add(r *Rank) {
	if r.Loops == nil {
		return
	}
	one := LoopsSummary{Measured: 1, Unseen: r.Loops.Unseen, UnseenRank: r.Rank}
	if list, iterations := r.Loops.sound(r.Wall); len(list) > 0 {
		one.Variants = []RankLoops{{r.Rank, iterations, list}}
	}
	s.merge(&one)
}

func (s *LoopsSummary) merge(other *LoopsSummary) {
	s.Measured += other.Measured
	if other.Unseen != "" && (s.Unseen == "" || other.UnseenRank < s.UnseenRank) {
		s.Unseen, s.UnseenRank = other.Unseen, other.UnseenRank
	}
	all := mergeByRank(s.Variants, other.Variants, func(v *RankLoops) int { return v.Rank })
	s.Variants = all[:0]
	for _, variant := range all {
		if len(s.Variants) < MaxLoopVariants && !slices.ContainsFunc(s.Variants, func(v RankLoops) bool { return v.Iterations == variant.Iterations }) {
			s.Variants = append(s.Variants, variant)
		}
	}
}
