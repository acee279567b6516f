package profile

// Traffic is the point-to-point and one-sided data between world ranks, each
// message once. It grows with the number of pairs, so it is no part of a
// Summary and is built only when a log is read.
type Traffic struct{}

// Link is what one rank sent to another.
type Link struct {
	From, To        int
	Messages, Bytes int64
}

// Add takes in one rank's messages.
func (t *Traffic) Add(r *Rank) {}

// Links returns the pairs that exchanged messages, sorted by From and To.
func (t *Traffic) Links() []Link { return nil }
