package gpu

// What an entry of the table counts.
const (
	ofKernel = 1 + iota
	ofCopy
	ofCall
	ofRegion
)

type key struct {
	site   uint64 // of a call
	what   uint8  // 0 while the entry is free
	kind   uint8  // of the records; for a region, Wait or 0
	device uint8  // of a kernel
	size   uint8  // of a copy: the bits of its limit
	name   uint16 // of a kernel or a call; for a region, its number
	slot   uint16 // of a region
}

type entry struct {
	key
	count, ticks, bytes uint64
	longest             uint64
	// The main thread's computing since its last call, and the ticks within that for which devices were busy.
	before, busy uint64
}

const (
	tableBits = 13
	tableSize = 1 << tableBits
	// A table with so many entries takes no more with their details; and then only those that have nothing but their kind.
	detailed, plain = tableSize / 4 * 3, tableSize / 8 * 7
)

// table sums the records in bounded space.
type table struct {
	used    uint64
	entries [tableSize]entry
	spare   entry // takes the records of a damaged table
}

// find returns a key's place. It makes the entry unless the table has most already.
func (t *table) find(k key, most uint64) (place int, ok bool) {
	const mix = 0x9e3779b97f4a7c15
	rest := uint64(k.what) | uint64(k.kind)<<8 | uint64(k.device)<<16 | uint64(k.size)<<24 | uint64(k.name)<<32 | uint64(k.slot)<<48
	place = int((k.site*mix ^ rest) * mix >> (64 - tableBits))
	for range tableSize {
		switch e := &t.entries[place]; {
		case e.key == k:
			return place, true
		case e.what != 0:
			place = (place + 1) % tableSize
		case t.used >= most:
			return 0, false
		default:
			e.key = k
			t.used++
			return place, true
		}
	}
	return 0, false
}

// place returns where a key is counted: under itself or, in a full table, without its site or region, and then without its name.
func (t *table) place(k key) int {
	place, ok := t.find(k, detailed)
	if !ok {
		if k.site = 0; k.what == ofRegion {
			k.name = 0
		}
		place, ok = t.find(k, plain)
	}
	if !ok {
		k.name = 0
		place, ok = t.find(k, tableSize-1)
	}
	if !ok {
		return tableSize
	}
	return place
}

func (t *table) at(place int) *entry {
	if uint(place) >= tableSize {
		return &t.spare
	}
	return &t.entries[place]
}
