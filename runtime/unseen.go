package runtime

import (
	"goipm/modules"
	"goipm/modules/openmp"
)

// noteUnseen has nothing to add to the census that cshim/openmp takes when the window closes.
func (r *Runtime) noteUnseen(usage) {}

// unseen returns why threads may have computed unseen, or "". The modules have collected.
func unseen(c *modules.Collection) string { return openmp.Unseen(c) }
