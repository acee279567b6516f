package csvout

import (
	"goipm/report/pop"
	"goipm/report/profile"
)

func (t *table) openMP() {
	t.parallelRegions("openmp_regions", pop.ParallelRegions(t.s, t.r.POP))
	t.parallelRegions("openmp_regions_before_init", pop.EarlyRegions(t.s))
}

func (t *table) parallelRegions(kind string, regions []pop.ParallelRegion) {
	for _, region := range regions {
		item := t.item(kind, "", region.Name)
		seconds := func(metric string, time profile.Seconds) { item.number(metric, float64(time), true) }
		item.count("entries", region.Entries)
		item.count("threads", int64(region.Threads))
		item.count("nested", flag(region.Nested))
		item.number("wallclock", region.Wall.Sum, true)
		seconds("useful", region.Useful)
		seconds("mpi", region.MPI)
		seconds("implicit_barrier", region.ImplicitBarrier)
		seconds("explicit_barrier", region.ExplicitBarrier)
		seconds("critical", region.Critical)
		seconds("lock", region.Lock)
		seconds("taskwait", region.Taskwait)
		seconds("serial_before", region.Serial)
		item.value("efficiency", region.Efficiency)
		item.value("share_of_loss", region.Share)
		item.value("loss", region.Loss)
	}
}
