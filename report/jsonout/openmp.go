package jsonout

import (
	"goipm/report/pop"
	"goipm/report/profile"
)

type threadTimes struct {
	Useful          profile.Seconds `json:"useful"`
	MPI             profile.Seconds `json:"mpi"`
	ImplicitBarrier profile.Seconds `json:"implicit_barrier"`
	ExplicitBarrier profile.Seconds `json:"explicit_barrier"`
	Critical        profile.Seconds `json:"critical"`
	Lock            profile.Seconds `json:"lock"`
	Taskwait        profile.Seconds `json:"taskwait"`
}

func timesOf(t profile.ThreadTimes) threadTimes {
	return threadTimes{t.Useful, t.MPI, t.ImplicitBarrier, t.ExplicitBarrier, t.Critical, t.Lock, t.Taskwait}
}

type teamMember struct {
	Entries int64 `json:"entries"`
	threadTimes
}

type parallelRegion struct {
	Site    string  `json:"site"`
	Nested  bool    `json:"nested"`
	Entries int64   `json:"entries"`
	Threads int     `json:"threads"`
	Wall    *spread `json:"wallclock"`
	threadTimes
	Serial     profile.Seconds `json:"serial_before"`
	Efficiency *float64        `json:"efficiency"`
	Share      *float64        `json:"share_of_loss"`
	Loss       *float64        `json:"loss"`
	ByThread   []teamMember    `json:"by_thread"`
}

func parallelRegions(regions []pop.ParallelRegion) []parallelRegion {
	var list []parallelRegion
	for _, region := range regions {
		members := make([]teamMember, len(region.ByThread))
		for number, thread := range region.ByThread {
			members[number] = teamMember{thread.Entries, timesOf(thread)}
		}
		list = append(list, parallelRegion{
			region.Name, region.Nested, region.Entries, region.Threads, spreadOf(region.Wall),
			timesOf(profile.SumThreads(region.ByThread)), region.Serial,
			number(region.Efficiency), number(region.Share), number(region.Loss), members,
		})
	}
	return list
}

func (d *document) openMP() {
	d.set("openmp_runtime", text(d.s.OpenMP.Runtime))
	d.set("openmp_regions", parallelRegions(pop.ParallelRegions(d.s, d.r.POP)))
	d.set("openmp_regions_before_init", parallelRegions(pop.EarlyRegions(d.s)))
}
