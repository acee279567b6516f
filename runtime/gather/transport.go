// Package gather brings the ranks together at the end of a job, for the banner and the log.
package gather

// Transport carries messages between the ranks that take part, which are
// numbered from 0 in the order of their world ranks. Messages between two
// ranks arrive in order and are never empty. Send may wait for the matching
// Receive, and must not keep data once it has returned.
type Transport interface {
	Rank() int
	Size() int
	Send(to int, data []byte) error
	Receive(from int) ([]byte, error)
	// WriteAt writes a piece of a file that exists, and that ranks on other hosts
	// write too. Only a few ranks call it, and it waits for none of the others.
	WriteAt(path string, offset int64, data []byte) error
}
