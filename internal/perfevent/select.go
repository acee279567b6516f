package perfevent

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Encoder looks up a name of libpfm4.
type Encoder func(name string) (Code, error)

// ErrUnknown is an Encoder's answer where it has nothing to add about a name.
var ErrUnknown = errors.New("there is no such event")

// Choice is what a value of IPM_HPM asks for.
type Choice struct {
	Events []Event
	// Named are those of the events that were not merely part of the default set.
	Named []string
	// Complaints has a line for each word that was left out.
	Complaints []string
}

// Choose reads a value of IPM_HPM. A list that names nothing valid gives the default set. encode may be nil.
func Choose(list string, catalogue []Event, encode Encoder) Choice {
	var choice Choice
	words := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' || r == '\t' || r == '\n' })
	if len(words) == 1 && slices.Contains([]string{"none", "off", "no", "false", "0"}, strings.ToLower(words[0])) {
		return choice
	}
	var asked []Event
	for _, word := range words {
		events, err := resolve(word, catalogue, encode)
		if errors.Is(err, errModifier) {
			choice.Complaints = append(choice.Complaints, fmt.Sprintf("%.80q is left out: %v", word, err))
		} else if err != nil {
			choice.Complaints = append(choice.Complaints, fmt.Sprintf(
				"%.80q is left out: %v; the nearest valid name is %s, and goipm events lists them all", word, err, nearest(word, catalogue)))
		}
		choice.Events = append(choice.Events, events...)
		if !strings.EqualFold(word, DefaultSet) {
			asked = append(asked, events...)
		}
	}
	if len(choice.Events) == 0 {
		choice.Events, _ = resolve(DefaultSet, catalogue, nil)
	}
	choice.Events = withoutRepeats(choice.Events)
	for _, event := range choice.Events {
		same := func(other Event) bool {
			return slices.Equal(other.Terms, event.Terms) && (other.Name == event.Name || other.Name+":u" == event.Name)
		}
		if slices.ContainsFunc(asked, same) {
			choice.Named = append(choice.Named, event.Name)
		}
	}
	return choice
}

func resolve(word string, catalogue []Event, encode Encoder) ([]Event, error) {
	name, modifiers := cutModifiers(strings.ToLower(word))
	events := named(name, catalogue)
	if digits, ok := strings.CutPrefix(name, "r"); ok && events == nil {
		if config, err := strconv.ParseUint(strings.TrimPrefix(digits, "0x"), 16, 64); err == nil {
			events = []Event{{Name: name, Help: "a raw code", Terms: []Term{{Code{Type: rawType, Config: config}, 1}}}}
		}
	}
	if events != nil {
		m, err := modeOf(modifiers)
		if err != nil {
			return nil, err
		}
		for i, event := range events {
			events[i] = event.in(m, len(events) > 1)
		}
		return events, nil
	}
	if encode == nil {
		return nil, ErrUnknown
	}
	code, err := encode(word)
	if err != nil {
		return nil, err
	}
	return []Event{{Name: word, Help: "an event of libpfm4", Terms: []Term{{code, 1}}}}, nil
}

func named(name string, catalogue []Event) []Event {
	names := []string{name}
	for _, set := range Sets(catalogue) {
		if set.Name == name {
			names = set.Events
		}
	}
	var events []Event
	for _, name := range names {
		matches := func(known string) bool { return strings.EqualFold(known, name) }
		for _, event := range catalogue {
			if matches(event.Name) || slices.ContainsFunc(event.Aliases, matches) {
				events = append(events, event)
			}
		}
	}
	return events
}

func nearest(word string, catalogue []Event) string {
	var names []string
	for _, event := range catalogue {
		names = append(append(names, event.Name), event.Aliases...)
	}
	for _, set := range Sets(catalogue) {
		names = append(names, set.Name)
	}
	word = strings.ToLower(word[:min(len(word), 80)])
	distance := func(name string) int { return levenshtein.ComputeDistance(word, strings.ToLower(name)) }
	return slices.MinFunc(names, func(a, b string) int { return distance(a) - distance(b) })
}
