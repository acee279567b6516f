// Package phases finds the structure of a run: its set-up, main loops and end.
package phases

import "goipm/report/profile"

// Kind says what a phase is.
type Kind string

// The kinds. What lies between two loops is the set-up of the second.
const (
	Setup Kind = "setup"
	Loop  Kind = "loop"
	End   Kind = "end"
)

// Phase is one part of a run.
type Phase struct {
	Kind Kind
	profile.Span
	Iterations int64 // of a loop
}
