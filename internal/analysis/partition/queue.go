package partition

import "slices"

// A queue is a heap of vertices by gain. Of equals the latest comes first, which keeps a run of moves together.
// container/heap would allocate for each item, in the innermost loop.
type queue struct {
	items []item
	place []int32 // of each vertex in items, from 1; 0 if it is not there
	clock int32
}

type item struct {
	gain         float64
	vertex, time int32
}

func (a item) before(b item) bool { return a.gain > b.gain || a.gain == b.gain && a.time > b.time }

func (q *queue) reset(n int) {
	q.items, q.place, q.clock = q.items[:0], slices.Grow(q.place[:0], n)[:n], 0
	clear(q.place)
}

// set adds a vertex, or changes its gain.
func (q *queue) set(v int32, gain float64) {
	if q.place[v] == 0 {
		q.items = append(q.items, item{})
		q.place[v] = int32(len(q.items))
	}
	q.clock++
	q.sift(int(q.place[v])-1, item{gain, v, q.clock})
}

func (q *queue) pop() int32 {
	v, last := q.items[0].vertex, q.items[len(q.items)-1]
	if q.items = q.items[:len(q.items)-1]; len(q.items) > 0 {
		q.sift(0, last)
	}
	q.place[v] = 0
	return v
}

// sift stores an item in the hole at i, or as far above or below it as the order needs.
func (q *queue) sift(i int, it item) {
	for ; i > 0 && it.before(q.items[(i-1)/2]); i = (i - 1) / 2 {
		q.put(i, q.items[(i-1)/2])
	}
	for child := 2*i + 1; child < len(q.items); i, child = child, 2*child+1 {
		if child+1 < len(q.items) && q.items[child+1].before(q.items[child]) {
			child++
		}
		if !q.items[child].before(it) {
			break
		}
		q.put(i, q.items[child])
	}
	q.put(i, it)
}

func (q *queue) put(i int, it item) { q.items[i], q.place[it.vertex] = it, int32(i+1) }
