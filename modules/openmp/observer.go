package openmp

import (
	"goipm/modules"
	"goipm/record/statefile"
)

// LastTick implements modules.Observer.
func (*Module) LastTick(state *statefile.State) uint64 { return LastTick(state) }

// Observe implements modules.Observer.
func (*Module) Observe(c *modules.Collection) { c.Rank.Unseen = Unseen(c) }
