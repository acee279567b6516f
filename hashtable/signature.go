package hashtable

import "math/bits"

// Signature is what calls must share to be added up. The thread is not in it,
// since each thread has a table of its own. The comments give each field's bits.
type Signature struct {
	Site         uint64 // 48
	Call         uint16 // 10
	Flow         uint8  // 4
	Role         uint8  // 2
	Region       uint16 // 14
	Peer         int32  // 22, signed from -4
	Op, Datatype uint8  // 4 each
	Size         uint64 // exact below 512 KiB, and to 14 bits above
}

// Limits of a Signature's fields.
const (
	Regions = 1 << regionBits
	Peers   = 1<<peerBits - peerBias
	// FoldedPeer stands for all peers from FoldPeers on.
	FoldedPeer = -3
)

// Key is a packed Signature.
type Key struct {
	Context  uint64 // where the call was made
	Resource uint64 // what it used
}

const (
	siteMask   = 1<<48 - 1
	regionBits = 14
	peerBits   = 22
	peerBias   = 4
	sizeBits   = 20
	exactSizes = 1 << (sizeBits - 1)
	mantissa   = 13
)

// Context packs the first half of a Key.
func Context(site uint64, call uint16, flow, role uint8) uint64 {
	return site&siteMask | uint64(call)<<48 | uint64(flow)<<58 | uint64(role)<<62
}

// Resource packs the second half of a Key.
func Resource(region uint16, peer int32, op, datatype uint8, size uint64) uint64 {
	if size >= exactSizes {
		shift := uint64(bits.Len64(size) - 1 - mantissa)
		size = exactSizes | shift<<mantissa | size>>shift&(1<<mantissa-1)
	}
	return size | uint64(uint32(peer+peerBias))<<20 | uint64(region)<<42 | uint64(op)<<56 | uint64(datatype)<<60
}

// Key packs s.
func (s Signature) Key() Key {
	return Key{Context(s.Site, s.Call, s.Flow, s.Role), Resource(s.Region, s.Peer, s.Op, s.Datatype, s.Size)}
}

// Signature unpacks k.
func (k Key) Signature() Signature {
	size := k.Resource & (1<<sizeBits - 1)
	if size >= exactSizes {
		size = (1<<mantissa | size&(1<<mantissa-1)) << (size >> mantissa & 63)
	}
	return Signature{
		Site: k.Context & siteMask, Call: uint16(k.Context >> 48 & 1023), Flow: uint8(k.Context >> 58 & 15), Role: uint8(k.Context >> 62),
		Size: size, Peer: int32(k.Resource>>20&(1<<peerBits-1)) - peerBias, Region: uint16(k.Resource >> 42 & (Regions - 1)),
		Op: uint8(k.Resource >> 56 & 15), Datatype: uint8(k.Resource >> 60),
	}
}

// Grain says how much of a signature is kept.
type Grain int

// The grains, each coarser than the last.
const (
	Exact       Grain = iota
	BucketSizes       // sizes rounded up to a power of two, as reports class them
	FoldPeers         // and all peers as one
	FoldSites         // and no size, site, op or datatype
	FoldRegions       // and no region
)

// Coarsen returns k at the given grain.
func (k Key) Coarsen(grain Grain) Key {
	s := k.Signature()
	if grain >= BucketSizes && s.Size != 0 {
		s.Size = 1 << min(bits.Len64(s.Size-1), 63)
	}
	if grain >= FoldPeers && s.Peer >= 0 {
		s.Peer = FoldedPeer
	}
	if grain >= FoldSites {
		s.Size, s.Site, s.Op, s.Datatype = 0, 0, 0, 0
	}
	if grain >= FoldRegions {
		s.Region = 0
	}
	return s.Key()
}
