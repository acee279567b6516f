package mpi

import (
	"math/bits"
	"slices"

	"goipm/record/event"
)

// origin is where a request was posted.
type origin struct {
	site         uint64
	call, region uint16
}

func (r *row) origin() origin { return origin{r.Site, r.Call, r.Region} }

// settle gives the calls that posted receives the bytes and peers that came
// with their completion, and takes cancelled sends out of the traffic. It
// returns rows of the roles Call and Part only, and the numbers of receives
// whose completion was never seen.
//
// The table does not link a message to the very call that posted it, so the
// time of a site's postings is shared evenly among them.
func settle(rows []row) (settled []row, unseen map[origin]int64) {
	var completions []row
	unseen = map[origin]int64{}
	settled = rows[:0]
	for _, r := range rows {
		switch {
		case r.Role == event.Settles || r.Role == event.Cancels:
			completions = append(completions, r)
		case r.Flow == event.Posts:
			unseen[r.origin()] += int64(r.Count)
			if r.Role == event.Call {
				settled = append(settled, r)
			}
		default:
			settled = append(settled, r)
		}
	}
	postings, sends := map[origin][]int{}, map[origin][]int{}
	for place, r := range settled {
		switch o := r.origin(); r.Flow {
		case event.Posts:
			postings[o] = append(postings[o], place)
		case event.Sends:
			sends[o] = append(sends[o], place)
		}
	}
	for _, done := range completions {
		o := done.origin()
		switch {
		case done.Role == event.Settles:
			unseen[o] -= int64(done.Count)
			settled = deliver(settled, postings[o], done)
		case done.Flow == event.Sends:
			settled = unsend(settled, sends[o], done)
		case done.Flow == event.Posts:
			unseen[o] -= int64(done.Count)
		}
	}
	for i := range settled {
		if settled[i].Flow == event.Posts {
			settled[i].Flow, settled[i].Peer = event.NoFlow, event.NoPeer
		}
	}
	return slices.DeleteFunc(settled, func(r row) bool { return r.Count == 0 }), unseen
}

// deliver turns postings into calls that carry the messages of done.
func deliver(rows []row, postings []int, done row) []row {
	for _, sameThread := range []bool{true, false} {
		for _, place := range postings {
			posting := &rows[place]
			n := min(posting.Count, done.Count)
			if n == 0 || sameThread != (posting.thread == done.thread) {
				continue
			}
			calls := posting.take(n)
			calls.Signature, calls.Bytes = done.Signature, done.take(n).Bytes
			calls.Role = event.Call
			rows = append(rows, calls)
		}
	}
	if done.Count != 0 { // posted by a call that has an entry of its own, such as MPI_Startall
		done.Role = event.Part
		rows = append(rows, done)
	}
	return rows
}

// unsend turns sends into calls that moved nothing.
func unsend(rows []row, sends []int, cancelled row) []row {
	for _, sameSize := range []bool{true, false} {
		for _, place := range sends {
			send := &rows[place]
			n := min(send.Count, cancelled.Count)
			if n == 0 || send.Peer != cancelled.Peer || sameSize != (send.Size == cancelled.Size) {
				continue
			}
			left := send.Bytes - min(send.Bytes, cancelled.take(n).Bytes)
			calls := send.take(n)
			send.Bytes = left
			if calls.Role == event.Call {
				calls.Flow, calls.Peer, calls.Size, calls.Bytes = event.NoFlow, event.NoPeer, 0, 0
				rows = append(rows, calls)
			}
		}
	}
	return rows
}

// take moves n of the row's calls, with their share of every sum, to a row of their own.
func (r *row) take(n uint64) row {
	share := func(sum *uint64) uint64 {
		high, low := bits.Mul64(*sum, n)
		part, _ := bits.Div64(high, low, r.Count)
		*sum -= part
		return part
	}
	part := *r
	part.Total, part.Bytes, part.Before = share(&r.Total), share(&r.Bytes), share(&r.Before)
	part.BeforeSquares = r.BeforeSquares * float64(n) / float64(r.Count)
	r.BeforeSquares -= part.BeforeSquares
	part.Count = n
	r.Count -= n
	return part
}
