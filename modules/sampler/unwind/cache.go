package unwind

const blockSize = 1024 // divides a page, so a block can be read whole or not at all

// cache spares most of the twenty reads that finding a rule takes, each of which is a system call.
type cache struct {
	memory Memory
	starts [61]uint64 // a prime, since a binary search strides by powers of two
	blocks [61][blockSize]byte
}

func (c *cache) read(address uint64, into []byte) bool {
	for len(into) > 0 {
		start, slot := address&^(blockSize-1), address/blockSize%uint64(len(c.starts))
		if start == 0 {
			return false
		}
		if c.starts[slot] != start {
			if c.starts[slot] = 0; !c.memory(start, c.blocks[slot][:]) {
				return false
			}
			c.starts[slot] = start
		}
		n := copy(into, c.blocks[slot][address-start:])
		address, into = address+uint64(n), into[n:]
	}
	return true
}

func (c *cache) clear() { clear(c.starts[:]) }

// Cache reads memory in blocks, and keeps them until it is cleared.
type Cache struct{ blocks *cache }

// NewCache returns an empty Cache.
func NewCache(memory Memory) Cache { return Cache{&cache{memory: memory}} }

// Read is a Memory.
func (c Cache) Read(address uint64, into []byte) bool { return c.blocks.read(address, into) }

// Clear forgets what was read.
func (c Cache) Clear() { c.blocks.clear() }
