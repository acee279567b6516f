package statefile

import (
	"errors"
	"fmt"

	"goipm/record/event"
)

// ErrNotState is returned for a file that is no state file, or was left before its header was made.
var ErrNotState = errors.New("not a goipm state file")

// Decode returns a private copy of the state whose file has the given content.
// A section that a kill left unfinished ends it.
func Decode(content []byte) (*State, error) {
	store := &Memory{}
	headSize := SizeOf[event.Section]()
	for len(content) >= headSize {
		head := As[event.Section](content)
		if head.Magic != event.StateMagic {
			break
		}
		if head.Version > event.LatestStateVersion {
			return nil, fmt.Errorf("its format version is %d, and this goipm reads up to %d: use a newer goipm",
				head.Version, event.LatestStateVersion)
		}
		if head.Extent > uint64(len(content)) || head.Extent < uint64(headSize) || head.Extent%8 != 0 ||
			head.Size > head.Extent-uint64(headSize) {
			break
		}
		copy(store.Add(head.Kind, int(head.Index), int(head.Size)), content[headSize:])
		content = content[head.Extent:]
	}
	state, err := New(store)
	if err != nil {
		return nil, ErrNotState
	}
	return state, nil
}
