package runtime

import (
	"goipm/modules"
)

// noteUnseen runs in the job, on the closing thread, when the window has closed.
func (r *Runtime) noteUnseen(usage) {}

// unseen returns why threads may have computed unseen, or "". The modules have collected.
func unseen(c *modules.Collection) string {
	rank := c.Rank
	if rank.OpenMP == nil && rank.User+rank.System > 1.1*rank.Wall+0.05 {
		return "the process used more than one core, in threads that are not OpenMP's"
	}
	return ""
}
