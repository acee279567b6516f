package findings

import (
	"strings"

	"goipm/report/profile"
)

// Cause is the code that a finding's time was lost in.
type Cause struct {
	// Source is the routine, with its line that lost the most. It is empty where the samples do not name one.
	profile.Source
	// Frames are the routine and its callers, innermost first. Without a routine they
	// are the path of the MPI call that the computing leads up to, if that is known.
	Frames  []profile.Source
	Call    string          // that MPI call
	Seconds profile.Seconds // of one rank: what it spent here beyond what the others did
	Reason  string          // why no routine is named
	Text    string          // all this in sentences
}

// Named reports whether there is a cause, and it is a routine.
func (c *Cause) Named() bool { return c != nil && c.Function != "" }

// Chain is the cause with its nearest callers, as in "main -> step -> refine".
func (c *Cause) Chain() string {
	const most = 5
	names := make([]string, min(len(c.Frames), most))
	for i := range names {
		names[len(names)-1-i] = c.Frames[i].Function
	}
	return strings.Join(names, " -> ")
}
