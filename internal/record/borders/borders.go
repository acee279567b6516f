// Package borders holds the Go twins of the structures in cshim/include/goipm_borders.h,
// where they are documented, and the core's side of what cshim/loader/region.c does with them.
package borders

import (
	"math/bits"
	"sort"
	"sync/atomic"
	"unsafe"
)

//go:generate sh ../../../mk/godefs.sh twins.go twins_gen.go

// Hash is how both sides know a name.
func Hash(name string) uint64 {
	mix := func(hash, word uint64) uint64 {
		high, low := bits.Mul64(hash^word, 0x9e3779b97f4a7c15)
		return high ^ low
	}
	hash := mix(0, uint64(len(name)))
	for ; len(name) >= 8; name = name[8:] {
		var word uint64
		for i := range 8 {
			word |= uint64(name[i]) << (8 * i)
		}
		hash = mix(hash, word)
	}
	var rest uint64
	for i := range len(name) {
		rest = rest<<8 | uint64(name[i])
	}
	return mix(hash, rest)
}

// Address is for the C side. The clock must not lie in Go's heap.
func (c *Clock) Address() uint64 { return uint64(uintptr(unsafe.Pointer(c))) }

// Start notes that a thread has entered.
func (c *Clock) Start(now uint64) {
	if atomic.AddUint64(&c.Inside, 1) == 1 {
		atomic.StoreUint64(&c.Since, max(now, atomic.LoadUint64(&c.Since)))
	}
}

// Stop notes that a thread has left.
func (c *Clock) Stop(now uint64) {
	atomic.AddUint64(&c.Exits, 1)
	for {
		inside := atomic.LoadUint64(&c.Inside)
		if since := atomic.LoadUint64(&c.Since); inside == 1 && now > since {
			atomic.StoreUint64(&c.Since, now)
			atomic.AddUint64(&c.Wall, now-since)
		}
		if inside == 0 || atomic.CompareAndSwapUint64(&c.Inside, inside, inside-1) {
			return
		}
	}
}

// Restart forgets all before now.
func (c *Clock) Restart(now uint64) {
	atomic.StoreUint64(&c.Since, now)
	for _, field := range []*uint64{&c.Quick, &c.Wall, &c.Exits, &c.Shared, &c.User, &c.System} {
		atomic.StoreUint64(field, 0)
	}
}

// Begin allows quick borders, in a table that will never be given more than so many regions.
func (t *Table) Begin(regions int) {
	t.Mask = uint32(min(2<<bits.Len(uint(regions-1)), MostKnown) - 1)
	atomic.StoreUint32(&t.Open, 1)
}

// Add makes a region known.
func (t *Table) Add(parent int, name string, region int, clock *Clock) {
	hash := Hash(name)
	place := uint32(hash) + uint32(parent)
	for t.Known[place&t.Mask].Clock != 0 {
		place++
	}
	known := &t.Known[place&t.Mask]
	known.Name, known.Parent = hash, uint32(parent)
	known.Set(region, clock)
}

// Set completes k.
func (k *Known) Set(region int, clock *Clock) {
	k.Region = uint32(region)
	atomic.StoreUint64(&k.Clock, clock.Address())
}

// Logged returns the moves so far. The thread may be adding more.
func (t *Thread) Logged() []Move { return t.Moves[:min(atomic.LoadUint32(&t.Used), MostMoves)] }

// MoveBefore returns the last move up to a tick, or nil.
func (t *Thread) MoveBefore(tick uint64) *Move {
	moves := t.Logged()
	if n := sort.Search(len(moves), func(i int) bool { return t.Began+uint64(moves[i].After) > tick }); n > 0 {
		return &moves[n-1]
	}
	return nil
}
