//go:build !linux

package perfevent

import "errors"

var errNotLinux = errors.New("counters need Linux; run this where the job runs")

// Catalogue returns the events that have a name.
func Catalogue(CPU) []Event { return nil }

// Check finds out whether counters work here.
func Check() Status { return Status{Software: errNotLinux, Hardware: errNotLinux} }

// Try finds out whether an event can be counted here.
func Try(Event) (userOnly bool, err error) { return false, errNotLinux }
