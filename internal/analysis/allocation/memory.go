package allocation

import (
	"cmp"
	"slices"

	"goipm/report/profile"
)

const (
	// A host is to have its ranks' peaks times the margin, and the reserve for the launcher, the kernel and files.
	memoryMargin  = 1.5
	memoryReserve = 512 << 20
	// Memory is far above the need if it is twice that, and so much more.
	leastSurplus = 4 << 30
)

// addPeak keeps the sum for a damaged log from overflowing.
func addPeak(sum, peak int64) int64 {
	const most = 1 << 56
	return min(sum+min(peak, most), most)
}

func needOf(peaks int64) int64 {
	need := int64(memoryMargin*float64(peaks)) + memoryReserve
	if need > 4<<30 {
		return roundUp(need, 1<<30)
	}
	return roundUp(need, 256<<20)
}

// hostNeed is enough for any host of the next job.
func (u *Use) hostNeed() int64 {
	if u.uneven() {
		return needOf(u.largestPeaks(u.mostRanks()))
	}
	return needOf(u.most(func(h *host) int64 { return h.peak }))
}

// largestPeaks is the sum of so many ranks' peaks.
func (u *Use) largestPeaks(ranks int64) (sum int64) {
	peaks := make([]int64, len(u.s.Rows))
	for i := range u.s.Rows {
		peaks[i] = u.s.Rows[i].PeakMemory
	}
	slices.Sort(peaks)
	for _, peak := range peaks[int64(len(peaks))-ranks:] {
		sum = addPeak(sum, peak)
	}
	return sum
}

// cpuNeed is the least for each CPU that gives every host what it needs, or else what it had.
func (u *Use) cpuNeed(a Advice) int64 {
	var ofRank int64
	if u.uneven() { // the largest rank may get a host to itself
		ofRank = needOf(u.largestPeaks(1))
	}
	ownTasks := u.tasksAreRanks()
	return u.most(func(h *host) int64 {
		ranks := int64(len(h.rows))
		cpus := ranks * max(u.job.TaskCores, 1)
		if a.Cores > 0 {
			cpus = ranks * a.Threads
		} else if !ownTasks {
			cpus = max(cpus, h.Memory/u.job.CoreMemory)
		}
		need := max(float64(needOf(h.peak)), float64(ofRank)*float64(ranks))
		if h.Memory > 0 {
			need = min(need, float64(h.Memory))
		}
		return roundUp(int64(need/float64(max(cpus, 1))), 64<<20)
	})
}

// hasSurplus reports whether every host's memory is far above the need. Memory that merely comes with the cores, as a centre's default does, is no fault.
func (u *Use) hasSurplus(a Advice) bool {
	if u.Scheduler == profile.Flux || !u.MemoryUsed.Known {
		return false
	}
	if u.job.CoreMemory > 0 && a.Cores == 0 && u.cpuNeed(a) >= u.job.CoreMemory {
		return false
	}
	need := u.hostNeed()
	return !slices.ContainsFunc(u.hosts, func(h *host) bool {
		return (a.WholeHosts || h.CoreMemory > 0) && float64(h.Memory) <= h.fairMemory() || h.Memory < max(2*need, need+leastSurplus)
	})
}

// spreadForMemory reports whether the ranks filled half of their cores' share of the host's memory.
func (h *host) spreadForMemory() bool { return h.Installed > 0 && float64(h.peak) > h.fairMemory()/2 }

func (h *host) fairMemory() float64 {
	return h.memoryOf(float64(cmp.Or(h.HostCores, int64(len(h.rows))*max(h.TaskCores, 1))))
}

// memoryOf is the share of the host's memory that goes with so many cores.
func (h *host) memoryOf(cores float64) float64 {
	return float64(h.Installed) * min(profile.Share(cores, float64(h.rows[0].HostCPUs)), 1)
}
