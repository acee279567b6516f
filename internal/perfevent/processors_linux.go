package perfevent

import (
	"slices"

	"golang.org/x/sys/unix"
)

// The kernel gives each of perf's generic names the nearest event that a processor has, which may be another cache's.
// This file names such events for what they count, and adds those that perf has no name for. The codes are those of
// the kernel's tables in arch/x86/events and drivers/perf/arm_pmuv3.c, and of libpfm4.

// catalogue is a list of events that is being fitted to a processor.
type catalogue []Event

func (c *catalogue) fit(cpu CPU) {
	const unknown = "goipm knows no such event on this processor; give a raw code or libpfm4's name"
	for _, event := range []Event{
		{Name: "L1-dcache-accesses", Aliases: []string{"PAPI_L1_DCA"}, Help: "loads and stores that reached the first-level data cache"},
		{Name: "L2-dcache-accesses", Aliases: []string{"PAPI_L2_DCA"}, Help: "requests for data that reached the second-level cache"},
		{Name: "L2-dcache-misses", Aliases: []string{"PAPI_L2_DCM"}, Help: "requests for data that missed the second-level cache"},
	} {
		event.Absent = unknown
		*c = append(*c, event)
	}
	switch {
	case cpu.isZen(0x17, 0x19, 0x1a):
		c.fitZen(cpu)
	case cpu.isAarch64():
		c.fitArm(cpu)
	case cpu.isHaswell(), cpu.isBroadwell(), cpu.isSkylake(), cpu.isIceLake(), cpu.isRapids():
		c.count("L1-dcache-accesses", slices.Concat(c.find("L1-dcache-loads").Terms, c.find("L1-dcache-stores").Terms)...)
		c.count("L2-dcache-accesses", raw(0xe124), raw(0xe224)) // L2_RQSTS: reads on demand, and reads for ownership
		c.count("L2-dcache-misses", raw(0x2124), raw(0x2224))
	case cpu.Vendor != Intel, cpu.isXeonPhi():
		c.refuse("perf's events may count another level of cache on this processor; use cache-misses, a raw code or libpfm4's name", levelThree()...)
	}
}

func levelThree() []string {
	return []string{"PAPI_L3_TCA", "PAPI_L3_TCM", "PAPI_L3_DCR", "PAPI_L3_LDM"}
}

func (c *catalogue) fitZen(cpu CPU) {
	c.refuse("Zen counts its L3 cache for a group of cores, and not for a thread; use L2-misses or the set memory",
		append(levelThree(), "LLC-loads", "LLC-load-misses", "LLC-stores", "LLC-store-misses", "LLC-prefetches", "LLC-prefetch-misses")...)
	c.rename("cache-references", "L2-references", "requests that reached the second-level cache, prefetches included", "PAPI_L2_TCA")
	c.rename("cache-misses", "L2-misses", "requests for code or data that missed the second-level cache, without its own prefetches", "PAPI_L2_TCM")
	c.count("L2-dcache-accesses", raw(0xf864))
	c.count("L2-dcache-misses", raw(0x0864))

	c.joinLoadsAndStores()
	c.addLoadsAndStores(raw(0x0529), raw(0x0629)) // LS_DISPATCH; one that does both counts in each
	c.rename("dTLB-loads", "L2-dTLB-accesses", "loads and stores that missed the first-level data TLB")
	c.rename("dTLB-load-misses", "L2-dTLB-misses", "loads and stores that missed both levels of the data TLB")
	c.rename("iTLB-loads", "L2-iTLB-hits", "fetches that missed the first-level instruction TLB and hit the second")

	// For these, some kernels use codes that are wrong on Zen, or that only the first Zen has.
	c.refuse("Zen has no right count of the accesses to its instruction cache", "L1-icache-loads")
	c.count("L1-icache-load-misses", raw(0x1060))
	if !cpu.isFirstZen() {
		c.count("stalled-cycles-frontend", raw(0xa9))
		c.refuse("from Zen 2 on, no event counts these cycles", "stalled-cycles-backend")
		c.add("memory-fills", "cache lines that loads and stores had to fetch from memory, without prefetches", raw(0x4843))
	}
}

func (c *catalogue) fitArm(cpu CPU) {
	c.refuse("Arm's cores have no event that is sure to count an L3 cache; use L2-misses or LLC-load-misses", levelThree()...)
	// On every core these two are L1D_CACHE and L1D_CACHE_REFILL.
	accesses, misses := c.find("cache-references").Terms, c.find("cache-misses").Terms
	if cpu.hasOwnCacheEvents() {
		c.add("L1-dcache-misses", "loads and stores that missed the first-level data cache")
	} else {
		c.joinLoadsAndStores()
		c.rename("dTLB-loads", "L1-dTLB-accesses", "loads and stores that reached the first-level data TLB")
		c.rename("dTLB-load-misses", "L1-dTLB-misses", "loads and stores that missed the first-level data TLB")
	}
	c.merge("cache-references", "L1-dcache-accesses")
	c.merge("cache-misses", "L1-dcache-misses")
	c.count("L1-dcache-accesses", accesses...)
	c.count("L1-dcache-misses", misses...)
	c.alias("L1-dcache-misses", "PAPI_L1_DCM")

	// A raw code that a core lacks counts 0, so these are given only to cores that are known to have them.
	if cpu.isNeoverse() || cpu.isA64FX() {
		c.addLoadsAndStores(raw(0x70), raw(0x71)) // LD_SPEC, ST_SPEC
	}
	if cpu.isNeoverse() { // A64FX counts more refills than it has misses
		c.rename("L2-dcache-accesses", "L2-references", "requests that reached the second-level cache", "PAPI_L2_TCA")
		c.rename("L2-dcache-misses", "L2-misses", "requests that missed the second-level cache", "PAPI_L2_TCM")
		c.count("L2-references", raw(0x16))
		c.count("L2-misses", raw(0x17))
	}
}

// joinLoadsAndStores is for processors on which perf's loads of the first-level cache include the stores.
func (c *catalogue) joinLoadsAndStores() {
	c.refuse("this processor's event includes the stores; use L1-dcache-accesses and L1-dcache-misses", "PAPI_LD_INS", "PAPI_L1_DCR", "PAPI_L1_LDM")
	c.count("L1-dcache-accesses", c.find("L1-dcache-loads").Terms...)
	c.merge("L1-dcache-loads", "L1-dcache-accesses")
	c.rename("L1-dcache-load-misses", "L1-dcache-misses", "loads and stores that missed the first-level data cache")
}

func (c *catalogue) addLoadsAndStores(loads, stores Term) {
	c.add("loads", "loads that were started, speculative ones included", loads)
	c.add("stores", "stores that were started, speculative ones included", stores)
	c.alias("loads", "PAPI_LD_INS")
	c.alias("stores", "PAPI_SR_INS")
}

func raw(config uint64) Term { return Term{Code{Type: unix.PERF_TYPE_RAW, Config: config}, 1} }

// find returns nil if no event has that name of its own.
func (c *catalogue) find(name string) *Event {
	if i := slices.IndexFunc(*c, func(event Event) bool { return event.Name == name }); i >= 0 {
		return &(*c)[i]
	}
	return nil
}

// forget frees a name, be it an event's own or an alias.
func (c *catalogue) forget(name string) {
	*c = slices.DeleteFunc(*c, func(event Event) bool { return event.Name == name })
	for i := range *c {
		(*c)[i].Aliases = slices.DeleteFunc((*c)[i].Aliases, func(alias string) bool { return alias == name })
	}
}

func (c *catalogue) add(name, help string, terms ...Term) {
	*c = append(*c, Event{Name: name, Help: help, Terms: terms})
}

func (c *catalogue) count(name string, terms ...Term) {
	event := c.find(name)
	event.Terms, event.Absent = terms, ""
}

func (c *catalogue) alias(name string, aliases ...string) {
	for _, alias := range aliases {
		c.forget(alias)
	}
	event := c.find(name)
	event.Aliases = append(event.Aliases, aliases...)
}

// rename keeps the old name as an alias.
func (c *catalogue) rename(old, name, help string, aliases ...string) {
	event := c.find(old)
	event.Name, event.Help = name, help
	c.alias(name, append([]string{old}, aliases...)...)
}

// merge makes all the names of an event aliases of another.
func (c *catalogue) merge(old, name string) {
	c.alias(name, append([]string{old}, c.find(old).Aliases...)...)
}

// refuse makes events absent. An alias becomes an absent event of its own.
func (c *catalogue) refuse(reason string, names ...string) {
	for _, name := range names {
		if c.find(name) == nil {
			c.forget(name)
			c.add(name, "a preset of PAPI")
		}
		event := c.find(name)
		event.Terms, event.Absent = nil, reason
	}
}
