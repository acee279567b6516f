package profile

// Timing is what package waits needs of the table entries to tell waiting from transfer.
type Timing struct{}

func (t *Timing) add(r *Rank) {}

func (t *Timing) merge(other *Timing) {}
