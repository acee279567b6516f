package xmllog

import (
	"bytes"

	"goipm/report/profile"
)

// A rank has thousands of callers, so an element holds many, as lists of numbers.
const (
	callersPerElement = 64
	cutParent         = -1
)

func (w *writer) callers(r *profile.Rank) {
	for first := 1; first < len(r.Callers); first += callersPerElement {
		list := func(name string, of func(profile.Caller) int) {
			w.attribute(name)
			for i, c := range r.Callers[first:min(first+callersPerElement, len(r.Callers))] {
				if i > 0 {
					w.raw(" ")
				}
				w.integer(int64(of(c)))
			}
			w.raw(`"`)
		}
		w.open("callers").int("id", int64(first))
		list("sites", func(c profile.Caller) int { return c.Site })
		list("parents", func(c profile.Caller) int {
			if c.Cut {
				return cutParent
			}
			return c.Parent
		})
		w.empty()
	}
}

// callers keeps nothing of a damaged element, and so none after it: a path would get another's frames.
func (d *Reader) callers(r *profile.Rank) {
	if len(r.Callers) == 0 {
		push(d, &r.Callers, profile.Caller{})
	}
	first, unreadable := len(r.Callers), d.unreadable
	if !d.fits(d.intOf("id") == first) {
		return
	}
	for site := range bytes.FieldsSeq(d.get("sites")) {
		push(d, &r.Callers, profile.Caller{Site: int(d.int(site))})
	}
	next := first
	for word := range bytes.FieldsSeq(d.get("parents")) {
		if parent := int(d.int(word)); next < len(r.Callers) && parent == cutParent {
			r.Callers[next].Cut = true
		} else if next < len(r.Callers) {
			r.Callers[next].Parent = parent
		}
		next++
	}
	if d.fits(next == len(r.Callers)); d.unreadable > unreadable {
		r.Callers = r.Callers[:first]
	}
}
