package replay

// request is what a nonblocking call has begun.
type request struct {
	call     int64 // counts the calls of the thread that posted it
	posted   moment
	returned float64  // the end of that call
	parts    [2]await // MPI_Isendrecv has two
	wildcard bool     // a receive that is matched when it completes
	large    bool     // a collective that counts in process.underWay
	reason   string
	earlier  *request // an open one with the same number
}

// process is what the threads of a rank share.
type process struct {
	requests map[uint32]request
	underWay int // large transfers that all sides have posted and that this rank has not completed
	windows  map[uint32]*window
	back     comeback
	taken    moment // the latest receive of a message that this rank had already sent
}

// open adds a request, or a second part to the one that the same call has made.
//
// A call gets its request's number when it ends, and the sweep posts it when it starts. In between,
// another thread may complete a request that had this number. So for a while both have it.
func (l *cursor) open(number uint32, r request) {
	r.call, r.posted, r.returned = l.calls, l.now, l.call.End
	switch old, known := l.requests[number]; {
	case !known:
	case old.posted.cursor == l && old.call == l.calls && old.parts[1].role == none:
		r.parts[1], r.earlier, r.wildcard = old.parts[0], old.earlier, r.wildcard || old.wildcard
		if r.reason == "" {
			r.reason = old.reason
		}
	case len(l.rank.Threads) > 1:
		r.earlier = new(old)
		last := r.earlier
		for range len(l.rank.Threads) { // any more have been lost sight of
			if last.earlier != nil {
				last = last.earlier
			}
		}
		last.earlier = nil
	}
	l.requests[number] = r
}

// take removes the request that the thread means by a number: its own newest, or else the oldest that exists by now.
func (l *cursor) take(number uint32) (r request, known bool) {
	if r, known = l.requests[number]; r.earlier == nil {
		delete(l.requests, number)
	} else {
		r = l.takeOneOf(number, new(r))
	}
	if r.large {
		r.large = false
		l.underWay--
	}
	return r, known
}

func (l *cursor) takeOneOf(number uint32, newest *request) request {
	meant := &newest
	for link := &newest; *link != nil; link = &(*link).earlier {
		if (*link).posted.cursor == l {
			meant = link
			break
		}
		if (*link).returned <= l.now.real {
			meant = link
		}
	}
	r := **meant
	*meant, r.earlier = r.earlier, nil
	l.requests[number] = *newest
	return r
}

// keep puts back a request that was only looked at.
func (l *cursor) keep(number uint32, r request) {
	if old, known := l.requests[number]; known {
		r.earlier = new(old)
	}
	l.requests[number] = r
}
