package fold

import (
	"cmp"
	"slices"

	"goipm/report/profile"
)

// gpuParts are the lists of a rank's GPUs that grow with what it does.
func gpuParts(r *profile.Rank, paths *part) []*part {
	list := func(fold func(*profile.Rank, int), length func(*profile.GPUs) int, alone func(*profile.Rank) *profile.Rank) *part {
		n := length(r.GPUs)
		return &part{most: n, ample: n, shares: 1, shield: paths, fold: fold, alone: alone, length: func(r *profile.Rank) int { return length(r.GPUs) }}
	}
	return []*part{
		list(foldKernels, func(g *profile.GPUs) int { return len(g.Kernels) },
			func(r *profile.Rank) *profile.Rank {
				return &profile.Rank{GPUs: &profile.GPUs{Kernels: r.GPUs.Kernels}}
			}),
		list(foldGPUCalls, func(g *profile.GPUs) int { return len(g.Calls) },
			func(r *profile.Rank) *profile.Rank {
				alone := &profile.Rank{GPUs: &profile.GPUs{Calls: r.GPUs.Calls}, Sites: r.Sites, Callers: r.Callers}
				dropUnusedSites(alone)
				return alone
			}),
		list(foldBusy, longestBusy, func(r *profile.Rank) *profile.Rank {
			return &profile.Rank{GPUs: &profile.GPUs{Devices: r.GPUs.Devices}}
		}),
	}
}

func longestBusy(g *profile.GPUs) (most int) {
	for i := range g.Devices {
		most = max(most, len(g.Devices[i].Busy))
	}
	return most
}

// changeGPUs gives r a record of its own to change, if it has one.
func changeGPUs(r *profile.Rank, change func(*profile.GPUs)) {
	if r.GPUs != nil {
		gpus := *r.GPUs
		change(&gpus)
		r.GPUs = &gpus
	}
}

func changeGPUCalls(r *profile.Rank, change func(*profile.GPUCall)) {
	changeGPUs(r, func(g *profile.GPUs) { g.Calls = changed(g.Calls, change) })
}

// withRestMerged keeps the items that took longest, and merges so many of the rest that no more than most remain, if it can.
func withRestMerged[T any, K comparable](items []T, most int, time func(*T) profile.Seconds, change func(*T) K, add func(sum, item *T)) []T {
	items = slices.Clone(items)
	slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(time(&b), time(&a)) })
	kept := max(most-len(merged(items, change, add)), 0)
	return append(items[:kept], merged(items[kept:], change, add)...)
}

func foldKernels(r *profile.Rank, most int) {
	changeGPUs(r, func(g *profile.GPUs) {
		g.Kernels = withRestMerged(g.Kernels, most, func(k *profile.Kernel) profile.Seconds { return k.Time },
			func(k *profile.Kernel) profile.Kernel {
				k.Name = profile.OtherKernels
				return profile.Kernel{Kind: k.Kind, Device: k.Device}
			},
			func(sum, k *profile.Kernel) {
				sum.Count, sum.Time, sum.Max = sum.Count+k.Count, sum.Time+k.Time, max(sum.Max, k.Max)
			})
	})
	Warn(r, Kernels)
}

func foldGPUCalls(r *profile.Rank, most int) {
	changeGPUs(r, func(g *profile.GPUs) {
		g.Calls = withRestMerged(g.Calls, most, func(c *profile.GPUCall) profile.Seconds { return c.Time },
			func(c *profile.GPUCall) profile.GPUFunction {
				c.Site, c.Path = 0, 0
				return profile.GPUFunction{Name: c.Name, Kind: c.Kind}
			},
			func(sum, c *profile.GPUCall) {
				sum.Count, sum.Bytes, sum.Time = sum.Count+c.Count, profile.AddBytes(sum.Bytes, c.Bytes), sum.Time+c.Time
				sum.IdleBefore += c.IdleBefore
			})
	})
	Warn(r, GPUSites)
}

// foldBusy needs no warning: the figures that it blurs say that they are estimates.
func foldBusy(r *profile.Rank, most int) {
	changeGPUs(r, func(g *profile.GPUs) {
		g.Devices = changed(g.Devices, func(d *profile.Device) { d.Busy = d.Busy.Coarsened(most) })
	})
}
