package scaling

import (
	"cmp"
	"fmt"
	"slices"
)

// divide sorts the points into series, each with its own reference. Commands that differ only from size to size, as in
// weak scaling, or with the number of threads, make one series. They make several where two meet at one size and layout,
// or where each was run at several sizes.
func (s *Study) divide() {
	type size struct{ cores, ranks int }
	first, commandAt, spans, clash := map[string]int{}, map[size]string{}, map[string]bool{}, false
	commandWith, mixed := map[int]string{}, false // by threads of a rank
	for i, p := range s.Points {
		if p.Command == "" {
			continue
		}
		if _, known := first[p.Command]; !known {
			first[p.Command], s.commands = i, append(s.commands, p.Command)
		}
		spans[p.Command] = p.Totals.Cores > s.Points[first[p.Command]].Totals.Cores
		at := size{p.Totals.Cores, p.Ranks}
		clash, commandAt[at] = clash || commandAt[at] != "" && commandAt[at] != p.Command, p.Command
		threads := p.Totals.Cores / max(p.Ranks, 1)
		mixed, commandWith[threads] = mixed || commandWith[threads] != "" && commandWith[threads] != p.Command, p.Command
	}
	s.apart = clash || mixed && !slices.ContainsFunc(s.commands, func(command string) bool { return !spans[command] })
	// A command of one size has nothing to be set against, unless it is how the problem grows or no command has more sizes.
	lone := !s.Weak && slices.ContainsFunc(s.commands, func(command string) bool { return spans[command] })
	for i := range s.Points {
		if p := &s.Points[i]; s.apart && p.Command != "" && (spans[p.Command] || lone) {
			p.reference = first[p.Command]
		}
	}
}

// series is points with one reference, which is the first.
type series []*Point

func (s *Study) series() []series {
	var all []series
	index := map[int]int{}
	for i := range s.Points {
		p := &s.Points[i]
		if p.reference == i {
			index[i], all = len(all), append(all, nil)
		}
		all[index[p.reference]] = append(all[index[p.reference]], p)
	}
	return all
}

// tag names a point's command where commands are kept apart; "" otherwise.
func (s *Study) tag(p *Point) string {
	if !s.apart || p.Command == "" {
		return ""
	}
	return fmt.Sprintf("#%d", slices.Index(s.commands, p.Command)+1)
}

// fastest returns the fastest point of each size.
func (ser series) fastest() series {
	var best series
	for _, p := range ser {
		switch last := len(best) - 1; {
		case last < 0 || best[last].Totals.Cores != p.Totals.Cores:
			best = append(best, p)
		case p.Totals.Runtime.Known && (!best[last].Totals.Runtime.Known || p.Totals.Runtime.Number < best[last].Totals.Runtime.Number):
			best[last] = p
		}
	}
	return best
}

// sound returns the points that tell of the program: they ran to their end, and had their CPUs.
func (ser series) sound() series {
	return slices.DeleteFunc(slices.Clone(ser), func(p *Point) bool { return !p.Speedup.Known || p.starved != nil })
}

// leastGain is the part of what further cores should give, below which scaling has stopped.
const leastGain = 0.25

// stop returns the size beyond which no run gains leastGain, and the best of the larger ones; nil if scaling does not stop.
func (ser series) stop() (at, beyond *Point) {
	sizes := ser.sound().fastest()
	for i, p := range sizes[:max(len(sizes)-1, 0)] {
		gains := func(larger *Point) bool {
			return larger.Speedup.Number/p.Speedup.Number-1 >= leastGain*(float64(larger.Totals.Cores)/float64(p.Totals.Cores)-1)
		}
		if !slices.ContainsFunc(sizes[i+1:], gains) {
			return p, slices.MaxFunc(sizes[i+1:], func(a, b *Point) int { return cmp.Compare(a.Speedup.Number, b.Speedup.Number) })
		}
	}
	return nil, nil
}

// layouts returns the fastest point of a size, and the fastest with another number of ranks; nil if there is no such pair.
func (ser series) layouts(cores int) (best, next *Point) {
	same := slices.DeleteFunc(ser.sound(), func(p *Point) bool { return p.Totals.Cores != cores })
	slices.SortStableFunc(same, func(a, b *Point) int { return cmp.Compare(a.Totals.Runtime.Number, b.Totals.Runtime.Number) })
	if i := slices.IndexFunc(same, func(p *Point) bool { return p.Ranks != same[0].Ranks }); i >= 0 {
		return same[0], same[i]
	}
	return nil, nil
}

// mark flags the best layout of each size, and the point at which each series stops scaling.
func (s *Study) mark() {
	for _, ser := range s.series() {
		for i, first := 0, 0; i < len(ser); first = i {
			for i < len(ser) && ser[i].Totals.Cores == ser[first].Totals.Cores {
				i++
			}
			if best, _ := ser[first:i].layouts(ser[first].Totals.Cores); best != nil {
				best.bestLayout = true
			}
		}
		if at, _ := ser.stop(); at != nil {
			at.stops = true
		}
	}
}
