package perfevent

import (
	"cmp"
	"fmt"
	"slices"

	"goipm/internal/procfile"
)

// Vendor is the maker of a processor.
type Vendor int

// The vendors whose processors are known.
const (
	OtherVendor Vendor = iota
	Intel
	AMD
	Arm
	Fujitsu
	Cavium // and Broadcom, whose design became ThunderX2
	OtherAarch64
)

// CPU is a kind of processor. On aarch64, Model is the part number.
type CPU struct {
	Vendor        Vendor
	Family, Model int
}

// ThisCPU identifies this machine's processor. It avoids /proc/cpuinfo, whose
// reading interrupts every core.
func ThisCPU() CPU {
	if midr, err := procfile.Number("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1"); err == nil {
		return armCPU(midr)
	}
	alias, _ := procfile.Text("/sys/devices/system/cpu/modalias")
	return x86CPU(alias)
}

func armCPU(midr int64) CPU {
	vendors := map[int64]Vendor{0x41: Arm, 0x42: Cavium, 0x43: Cavium, 0x46: Fujitsu}
	return CPU{Vendor: cmp.Or(vendors[midr>>24&0xff], OtherAarch64), Model: int(midr >> 4 & 0xfff)}
}

func x86CPU(alias string) CPU {
	var cpu CPU
	var vendor int
	if _, err := fmt.Sscanf(alias, "cpu:type:x86,ven%4xfam%4xmod%4x", &vendor, &cpu.Family, &cpu.Model); err != nil {
		return CPU{}
	}
	cpu.Vendor = map[int]Vendor{0: Intel, 2: AMD}[vendor]
	return cpu
}

func (c CPU) isIntel(models ...int) bool {
	return c.Vendor == Intel && c.Family == 6 && slices.Contains(models, c.Model)
}

func (c CPU) isHaswell() bool   { return c.isIntel(0x3c, 0x3f, 0x45, 0x46) }
func (c CPU) isBroadwell() bool { return c.isIntel(0x3d, 0x47, 0x4f, 0x56) }
func (c CPU) isSkylake() bool   { return c.isIntel(0x4e, 0x5e, 0x55, 0x8e, 0x9e, 0xa5, 0xa6) }
func (c CPU) isIceLake() bool   { return c.isIntel(0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7) }

// isRapids covers Sapphire, Emerald and Granite Rapids.
func (c CPU) isRapids() bool { return c.isIntel(0x8f, 0xcf, 0xad, 0xae) }

func (c CPU) isXeonPhi() bool { return c.isIntel(0x57, 0x85) }

func (c CPU) isZen(families ...int) bool {
	return c.Vendor == AMD && slices.Contains(families, c.Family)
}

func (c CPU) isFirstZen() bool { return c.isZen(0x17) && c.Model < 0x30 }

// The part numbers of Arm's cores.
const (
	cortexA57, cortexA72               = 0xd07, 0xd08
	neoverseN1, neoverseN2, neoverseN3 = 0xd0c, 0xd49, 0xd8e
	neoverseV1, neoverseV2, neoverseV3 = 0xd40, 0xd4f, 0xd84
)

func (c CPU) isAarch64() bool {
	return slices.Contains([]Vendor{Arm, Fujitsu, Cavium, OtherAarch64}, c.Vendor)
}
func (c CPU) isA64FX() bool { return c.Vendor == Fujitsu && c.Model == 1 }

func (c CPU) isNeoverse() bool {
	return c.isArm(neoverseN1, neoverseN2, neoverseN3, neoverseV1, neoverseV2, neoverseV3)
}

// hasOwnCacheEvents reports whether the kernel has a table for this aarch64 core, which keeps loads and stores apart.
func (c CPU) hasOwnCacheEvents() bool { return c.Vendor == Cavium || c.isArm(cortexA57, cortexA72) }

func (c CPU) isArm(parts ...int) bool { return c.Vendor == Arm && slices.Contains(parts, c.Model) }

// Width returns the most instructions that a core can complete in a cycle, for
// any length of time; 0 for a processor that is not known.
func (c CPU) Width() int {
	switch {
	case c.isHaswell(), c.isBroadwell(), c.isSkylake(), c.isArm(neoverseN1), c.isA64FX():
		return 4
	case c.isIceLake(), c.isZen(0x17), c.isArm(neoverseN2):
		return 5
	case c.isRapids(), c.isZen(0x19):
		return 6
	case c.isZen(0x1a), c.isArm(neoverseV1, neoverseV2):
		return 8
	}
	return 0
}
