package perfevent

import (
	"errors"
	"slices"
	"strings"
)

// perfModifiers are the letters that perf takes after an event's name, in lower case.
const perfModifiers = "ukhigpsdwebr"

var errModifier = errors.New("of perf's modifiers, only :u and :k can be honoured")

// mode is what an event's modifiers ask for. The zero mode is everything.
type mode struct{ userOnly, kernelOnly bool }

// cutModifiers splits a word in lower case into a name and perf's modifiers. Any other suffix is left for libpfm4.
func cutModifiers(word string) (name, modifiers string) {
	name, modifiers, _ = strings.Cut(word, ":")
	if modifiers == "" || strings.Trim(modifiers, perfModifiers+":") != "" {
		return word, ""
	}
	return name, strings.ReplaceAll(modifiers, ":", "")
}

func modeOf(modifiers string) (mode, error) {
	if strings.Trim(modifiers, "uk") != "" {
		return mode{}, errModifier
	}
	user, kernel := strings.Contains(modifiers, "u"), strings.Contains(modifiers, "k")
	return mode{user && !kernel, kernel && !user}, nil
}

// in returns the event as it is counted in a mode. A count in the kernel alone gets a name of its own, so that no
// figure is derived from it. Events that cannot be split stay whole in a set, and are refused where they were named.
func (e Event) in(m mode, ofSet bool) Event {
	switches, clock := e.Name == ContextSwitches, len(e.Terms) > 0 && e.Terms[0].IsClock()
	switch {
	case m.userOnly && switches && !ofSet:
		e.Name, e.Absent = e.Name+":u", errNotInUserMode.Error()
	case m.kernelOnly && (switches || clock && ofSet), m.userOnly && clock:
		return e
	case m.kernelOnly:
		e.Name, e.Aliases, e.Help = e.Name+":k", nil, e.Help+", in the kernel only"
	}
	e.Terms = slices.Clone(e.Terms)
	for i := range e.Terms {
		e.Terms[i].UserOnly, e.Terms[i].KernelOnly = m.userOnly, m.kernelOnly
	}
	return e
}

var errNotInUserMode = errors.New("it happens in the kernel, which :u leaves out")

func (e Event) isUserOnly() bool { return len(e.Terms) > 0 && e.Terms[0].UserOnly }

// withoutRepeats keeps the first of equal events. One in user mode keeps its plain name unless the whole is counted too.
func withoutRepeats(events []Event) (kept []Event) {
	whole := map[string]bool{}
	for _, event := range events {
		whole[event.Name] = whole[event.Name] || !event.isUserOnly()
	}
	for _, event := range events {
		if event.isUserOnly() && whole[event.Name] {
			event.Name, event.Aliases = event.Name+":u", nil
		}
		if !slices.ContainsFunc(kept, func(known Event) bool { return known.Name == event.Name }) {
			kept = append(kept, event)
		}
	}
	return kept
}
