package replay

import (
	"goipm/record/event"
	"goipm/report/replay/trace"
)

// lookahead is how many calls are read ahead to learn what a wildcard receive
// matched. One that stays open for longer is matched when it completes.
const lookahead = 1024

// feed gives a thread's calls, with the wildcards of nonblocking receives filled in.
type feed struct {
	stream    *trace.Stream
	current   *trace.Call
	ahead     []*trace.Call
	spare     []*trace.Call
	wildcards map[uint32]*event.Event // by request
}

func isWildcard(e *event.Event) bool {
	return e.Flow == event.Posts && e.Role <= event.Part && (e.Peer == event.AnyPeer || e.Peer >= 0 && e.Tag < 0)
}

// next returns nil after the last call. The call before is no longer valid.
func (f *feed) next() *trace.Call {
	if f.current != nil {
		f.spare, f.current = append(f.spare, f.current), nil
	}
	if len(f.ahead) == 0 && !f.read() {
		return nil
	}
	f.current = f.ahead[0]
	for i := range f.current.Events {
		if e := &f.current.Events[i]; isWildcard(e) {
			for more := true; more && f.wildcards[e.Request] == e; {
				more = len(f.ahead) < lookahead && f.read()
			}
			if f.wildcards[e.Request] == e {
				delete(f.wildcards, e.Request)
			}
		}
	}
	if len(f.ahead) == 1 {
		f.ahead = f.ahead[:0] // which keeps its memory
	} else {
		f.ahead = f.ahead[1:]
	}
	return f.current
}

func (f *feed) read() bool {
	if len(f.spare) == 0 {
		f.spare = append(f.spare, &trace.Call{})
	}
	c := f.spare[len(f.spare)-1]
	if !f.stream.Next(c) {
		return false
	}
	f.spare, f.ahead = f.spare[:len(f.spare)-1], append(f.ahead, c)
	for i := range c.Events {
		switch e := &c.Events[i]; {
		case isWildcard(e):
			if f.wildcards == nil {
				f.wildcards = map[uint32]*event.Event{}
			}
			f.wildcards[e.Request] = e
		case e.Role > event.Part && f.wildcards[e.Request] != nil:
			posted := f.wildcards[e.Request]
			delete(f.wildcards, e.Request)
			if posted.Peer, posted.Tag = e.Peer, e.Tag; e.Role == event.Cancels {
				posted.Peer = event.NoPeer
			}
		case e.Role <= event.Part && e.Flow != event.NoFlow:
			delete(f.wildcards, e.Request) // another thread has completed it, and its number is in use again
		}
	}
	return true
}
