package counters

import (
	"errors"
	"math"
	"slices"

	"goipm/internal/perfevent"
	"goipm/record/readings"
	"goipm/report/profile"
)

// layout is a plan with what is needed to carry it out.
type layout struct {
	plan
	groups        [][]perfevent.Code
	countSwitches bool
}

// makeLayout tries the events on the calling thread, and packs those that work into as few groups as fit.
func makeLayout(src source, events []perfevent.Event) *layout {
	l := &layout{}
	var codes []perfevent.Code
	var usable []perfevent.Event
	for _, event := range events {
		permitted, err := permit(src, event)
		if err == nil && len(codes)+len(event.Terms) > mostCodes {
			err = errTooMany
		}
		if err != nil {
			l.Absent = append(l.Absent, profile.AbsentEvent{Event: event.Name, Reason: err.Error()})
			continue
		}
		usable = append(usable, permitted)
		for _, term := range permitted.Terms {
			if !slices.Contains(codes, term.Code) {
				codes = append(codes, term.Code)
			}
		}
	}
	l.groups = pack(src, codes)
	l.place(usable)
	l.Cost = l.calibrate(src)
	return l
}

const mostCodes = 64

var errTooMany = errors.New("there are too many events for one run; count fewer at once")

func permit(src source, event perfevent.Event) (perfevent.Event, error) {
	if event.Absent != "" {
		return event, errors.New(event.Absent)
	}
	event.Terms = slices.Clone(event.Terms)
	for i := range event.Terms {
		var err error
		event.Terms[i].Code, err = perfevent.Permitted(event.Terms[i].Code, func(code perfevent.Code) error {
			g, err := src.open([]perfevent.Code{code}, 0)
			if err == nil {
				src.close(g)
			}
			return err
		})
		if err != nil {
			return event, err
		}
	}
	return event, nil
}

// pack returns as few groups as fit; where there are several of hardware events, they take turns. The software events
// get their own, since a group counts only while all of it has counters, and the application's PAPI may hold those.
func pack(src source, codes []perfevent.Code) [][]perfevent.Code {
	var groups [][]perfevent.Code
	var software []perfevent.Code
	for _, code := range codes {
		last := len(groups) - 1
		switch {
		case code.IsSoftware():
			software = append(software, code)
		case last >= 0 && fits(src, append(slices.Clip(groups[last]), code)):
			groups[last] = append(groups[last], code)
		default:
			groups = append(groups, []perfevent.Code{code})
		}
	}
	if len(software) > 0 {
		groups = slices.Insert(groups, 0, software)
	}
	return groups[:min(len(groups), readings.MaxGroups)]
}

// fits runs the group, since the kernel also accepts one that needs the counter that its watchdog holds.
func fits(src source, codes []perfevent.Code) bool {
	g, err := src.open(codes, 0)
	if err != nil {
		return false
	}
	defer src.close(g)
	words := make([]uint64, g.Words)
	return src.read(g, words) && words[runningWord] > 0
}

func (l *layout) place(events []perfevent.Event) {
	places := map[perfevent.Code]plannedTerm{}
	for _, codes := range l.groups {
		for i, code := range codes {
			places[code] = plannedTerm{Group: l.Words, Word: l.Words + firstCountWord + i}
		}
		l.Words += firstCountWord + len(codes)
	}
	l.Words++
	for _, event := range events {
		planned := plannedEvent{Name: event.Name}
		if event.Name == perfevent.ContextSwitches {
			planned.Terms, l.countSwitches = []plannedTerm{{noGroup, l.Words - 1, 1}}, true
		}
		for _, term := range event.Terms {
			if place, ok := places[term.Code]; ok {
				place.Weight = float64(term.Weight)
				planned.Terms = append(planned.Terms, place)
				planned.UserOnly = planned.UserOnly || term.UserOnly && !term.IsClock()
			}
		}
		if len(planned.Terms) < len(event.Terms) {
			l.Absent = append(l.Absent, profile.AbsentEvent{Event: event.Name, Reason: errTooMany.Error()})
		} else {
			l.Events = append(l.Events, planned)
		}
	}
}

// calibrate finds the cost of a reading as the least that lies between two. Groups
// that take turns are tried alone, and each is read as often as there are groups.
func (l *layout) calibrate(src source) []float64 {
	const rounds = 8
	cost := make([]float64, 0, l.Words)
	for _, codes := range l.groups {
		least := make([]float64, firstCountWord+len(codes))
		if g, err := src.open(codes, 0); err == nil {
			before, after := make([]uint64, g.Words), make([]uint64, g.Words)
			for i := firstCountWord; i < len(least); i++ {
				least[i] = math.MaxUint64
			}
			src.read(g, before)
			for range rounds {
				if l.countSwitches {
					src.switches()
				}
				for range l.groups {
					src.read(g, after)
				}
				for i := firstCountWord; i < len(least); i++ {
					least[i] = min(least[i], float64(after[i]-before[i]))
				}
				before, after = after, before
			}
			src.close(g)
		}
		cost = append(cost, least...)
	}
	return append(cost, 0)
}

// open starts all groups for a thread, or none.
func (l *layout) open(src source, tid int) ([]group, error) {
	var groups []group
	for _, codes := range l.groups {
		g, err := src.open(codes, tid)
		if err != nil {
			closeAll(src, groups)
			return nil, err
		}
		groups = append(groups, g)
	}
	return groups, nil
}

func closeAll(src source, groups []group) {
	for _, g := range groups {
		src.close(g)
	}
}
