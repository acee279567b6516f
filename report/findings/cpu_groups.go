package findings

import (
	"maps"
	"math/big"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"goipm/report/profile"
)

// cpuGroup is ranks of one host that share CPUs, and have more threads than those.
type cpuGroup struct {
	host          string
	rows          []*profile.Row
	threads, cpus int
	spare         bool // the host has a CPU for every thread on it
}

// shortOfCPUs returns the groups of each host, in order of host.
func (r *run) shortOfCPUs() []cpuGroup {
	hosts := map[string][]*profile.Row{}
	for i := range r.Rows {
		if row := &r.Rows[i]; row.CPUs != "" {
			hosts[row.Host] = append(hosts[row.Host], row)
		}
	}
	var short []cpuGroup
	for _, host := range slices.Sorted(maps.Keys(hosts)) {
		short = append(short, shortOnHost(hosts[host])...)
	}
	return short
}

// shortOnHost groups a host's ranks whose masks overlap, and returns the groups that are short of CPUs.
func shortOnHost(rows []*profile.Row) []cpuGroup {
	type group struct {
		cpuGroup
		mask *big.Int
	}
	var groups []*group
	var both big.Int
	threads := 0
	for _, row := range rows {
		joined := &group{cpuGroup{host: row.Host, rows: []*profile.Row{row}, threads: max(row.Team.Threads, 1)}, parseCPUs(row.CPUs)}
		threads += joined.threads
		groups = append(slices.DeleteFunc(groups, func(g *group) bool {
			if both.And(g.mask, joined.mask).Sign() == 0 {
				return false
			}
			joined.mask.Or(joined.mask, g.mask)
			joined.rows, joined.threads = append(g.rows, joined.rows...), joined.threads+g.threads
			return true
		}), joined)
	}
	var short []cpuGroup
	for _, g := range groups {
		for _, word := range g.mask.Bits() {
			g.cpus += bits.OnesCount(uint(word))
		}
		if g.spare = threads <= rows[0].HostCPUs; g.cpus > 0 && g.threads > g.cpus {
			short = append(short, g.cpuGroup)
		}
	}
	return short
}

// parseCPUs reads a list such as "0-3,8". One that it cannot read is empty.
func parseCPUs(list string) *big.Int {
	const mostCPUs = 1 << 14
	mask := new(big.Int)
	for part := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, err1 := strconv.Atoi(from)
		last, err2 := strconv.Atoi(to)
		if err1 != nil || err2 != nil || last >= mostCPUs {
			return new(big.Int)
		}
		for cpu := first; cpu <= last; cpu++ {
			mask.SetBit(mask, cpu, 1)
		}
	}
	return mask
}

// strain says what a group lost. Threads that mostly sleep lose nothing by
// sharing CPUs, so it looks for signs that they wanted to run.
func (r *run) strain(c cpuGroup) (starved float64, contended, overloaded bool) {
	var demand, cpu float64
	computed := false
	for _, row := range c.rows {
		used := float64(row.User + row.System)
		demand, cpu = demand+float64(r.times(row).Useful()), cpu+used
		computed = computed || used-float64(row.MPI)*float64(max(row.Team.Threads, 1)) > 2*Threshold*r.runtime
	}
	capacity := float64(c.cpus) * r.runtime
	if cpu > 1.1*capacity {
		return 0, false, false // the mask is the main thread's alone, as under OMP_PROC_BIND
	}
	contended = computed || cpu > 0.9*capacity
	if overloaded = contended && demand > 0.9*capacity; overloaded {
		starved = min(max(demand-cpu, 0), demand*(1-float64(c.cpus)/float64(c.threads)))
	}
	return starved, contended, overloaded
}

// chargeGroups charges the groups that pass the test. It returns the first of them as an example.
func (r *run) chargeGroups(chosen func(cpuGroup) bool) (ranks profile.RankSet, example cpuGroup, charge losses) {
	var members []int
	for _, c := range r.cpuGroups {
		starved, contended, overloaded := r.strain(c)
		if !contended || !chosen(c) {
			continue
		}
		if members == nil {
			example = c
		}
		for _, row := range c.rows {
			members = append(members, row.Rank)
		}
		charge[useful] += r.share(starved)
		// A rank that is off its CPU looks like a slow network to its partners, and like a late rank.
		charge[transfer], charge[undivided] = r.left[transfer], r.left[undivided]
		if overloaded {
			charge[serialisation], charge[threadWaits] = r.left[serialisation], r.left[threadWaits]
		}
	}
	ranks = profile.RanksOf(members...)
	if charge[useful] > 0 && ranks.Len() < len(r.Rows) && ranks.Has(r.work.MaxRank) {
		charge[imbalance] = r.left[imbalance]
	}
	return ranks, example, charge
}

// sharingCPUs starts a finding about ranks that share CPUs. It has no site, since no code is at fault.
func (r *run) sharingCPUs(ranks profile.RankSet, evidence, advice string) Finding {
	f := Finding{Evidence: evidence, Advice: advice, Pervasive: true}
	r.blame(&f, ranks, func(row *profile.Row) float64 { return float64(row.Queued) })
	return f
}
