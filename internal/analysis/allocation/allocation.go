// Package allocation sets what a scheduler gave a job beside what one run used, and corrects the request.
// A log shows only its own run, so the request is judged only where nothing suggests that the job did more.
package allocation

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"goipm/internal/number"
	"goipm/report/profile"
)

// Use is an allocation beside one run's use of it.
type Use struct {
	Scheduler string // as in profile.Allocation
	// Job is the same for all runs within one allocation. A scheduler may use it again later.
	Job string
	// From and To are when the run held the allocation, start-up included.
	From, To time.Time
	// Began is when the allocation did; the zero time if that is not known.
	Began time.Time
	// Step says why the run is not taken for all that the job did; "" if it is.
	Step string

	// These are of the whole allocation, also for a step.
	Hosts, Cores, GPUs, TimeLimit profile.Value
	// Memory and MemoryUsed are the bytes of the fullest host. MemoryUsed is the sum of its ranks' peaks.
	Memory, MemoryUsed profile.Value
	// CoresUsed is the ranks' CPU time over the runtime.
	HostsUsed, CoresUsed, GPUsUsed profile.Value

	s     *profile.Summary
	job   profile.Allocation // what all hosts saw, merged
	hosts []*host            // in order of their first rank
}

// host is the job's part of one host, and the run's ranks there.
type host struct {
	profile.Allocation
	rows []*profile.Row
	cpu  profile.Seconds
	peak int64
}

const untold = "neither the scheduler's variables nor the cgroup tell it"

// Of returns nil for a run outside a scheduler, and for a log that does not say.
func Of(s *profile.Summary) *Use {
	if len(s.Allocations) == 0 || len(s.Rows) == 0 {
		return nil
	}
	u := &Use{s: s, Job: s.Job.ID}
	u.gatherHosts()
	if Title(u.job.Scheduler) == "" {
		return nil
	}
	if u.Scheduler = u.job.Scheduler; u.job.Element > 0 {
		u.Job += "[" + strconv.FormatInt(u.job.Element, 10) + "]"
	}
	if u.job.Began > 0 {
		u.Began = time.Unix(u.job.Began, 0)
	}
	startup := s.Stat(func(row *profile.Row) float64 { return float64(row.Startup) }).Max
	u.From = s.Job.Start.Add(-time.Duration(startup * float64(time.Second)))
	u.To = s.Job.Start.Add(time.Duration(float64(s.Wall()) * float64(time.Second)))
	u.Hosts, u.HostsUsed = positive(u.job.Hosts, untold), profile.Measured(float64(s.Hosts()))
	u.TimeLimit = positive(u.job.TimeLimit, "the scheduler's variables do not tell it")
	u.countCores()
	u.countMemory()
	u.Step = u.step()
	u.countGPUs()
	return u
}

// Seconds is how long the run held the allocation.
func (u *Use) Seconds() float64 { return u.To.Sub(u.From).Seconds() }

// CoreHours is all of the allocation's cores for the length of this run. The runs of one Job may overlap, so theirs do not add up.
func (u *Use) CoreHours() profile.Value {
	hours := u.Cores
	hours.Number *= u.Seconds() / 3600
	return hours
}

func (u *Use) gatherHosts() {
	byName := map[string]*host{}
	for i := range u.s.Rows {
		row := &u.s.Rows[i]
		h := byName[row.Host]
		if h == nil {
			h = &host{Allocation: u.s.Allocations[row.Host]}
			byName[row.Host], u.hosts = h, append(u.hosts, h)
			u.job.Merge(h.Allocation)
		}
		h.rows, h.cpu, h.peak = append(h.rows, row), h.cpu+row.User+row.System, addPeak(h.peak, row.PeakMemory)
	}
}

// sum adds up a figure of each host. It is 0 unless it is known for all of the job's.
func (u *Use) sum(figure func(*host) int64) (sum int64) {
	if u.job.Hosts != int64(len(u.hosts)) {
		return 0
	}
	for _, h := range u.hosts {
		if figure(h) <= 0 {
			return 0
		}
		sum += figure(h)
	}
	return sum
}

func (u *Use) countCores() {
	var cpu profile.Seconds
	for _, h := range u.hosts {
		if cpu += h.cpu; h.HostCores == 0 && u.Scheduler == profile.Flux {
			h.HostCores, u.job.AtLeast = h.boundCPUs(), true
		}
	}
	// What each host saw in its cgroup is better than a lower bound for them all.
	cores, ofHosts := u.job.Cores, u.sum(func(h *host) int64 { return h.HostCores })
	if cores <= 0 || u.job.AtLeast {
		cores = max(cores, ofHosts)
	}
	u.Cores = positive(cores, untold)
	u.Cores.Estimate = u.Cores.Known && u.job.AtLeast
	u.CoresUsed = positive(profile.Share(cpu, u.s.Wall()), "the log does not hold the CPU time")
	if !u.s.Complete() {
		u.CoresUsed = profile.NotMeasured(incomplete)
	}
}

// boundCPUs counts the CPUs that the host's ranks were bound to, as Flux binds them to the job's. It is 0 if they were not bound.
func (h *host) boundCPUs() int64 {
	lists := make([]string, len(h.rows))
	for i, row := range h.rows {
		lists[i] = row.CPUs
	}
	if bound := profile.CountCPUs(lists...); bound < h.rows[0].HostCPUs {
		return int64(bound)
	}
	return 0
}

func (u *Use) countMemory() {
	fullest := slices.MaxFunc(u.hosts, func(a, b *host) int {
		return cmp.Or(cmp.Compare(profile.Share(float64(a.peak), float64(a.Memory)), profile.Share(float64(b.peak), float64(b.Memory))), cmp.Compare(a.peak, b.peak))
	})
	u.Memory, u.MemoryUsed = positive(fullest.Memory, untold), profile.Measured(float64(fullest.peak))
	if _, known := u.s.Memory(); !known {
		u.MemoryUsed = profile.NotMeasured("the log does not hold every rank's peak")
	} else if !u.s.Complete() {
		u.MemoryUsed = profile.NotMeasured(incomplete)
	}
}

func (u *Use) countGPUs() {
	var allocated, used int64
	unknown := u.s.Failure(profile.ModuleGPU) != "" || len(u.s.GPUs.Devices) == 0
	for _, d := range u.s.GPUs.Devices {
		if d.Allocated {
			allocated++
		}
		if d.Used() {
			used++
		} else if d.UseUnknown {
			unknown = true
		}
	}
	if u.job.Hosts > int64(len(u.hosts)) {
		allocated = 0
	}
	u.GPUs = positive(cmp.Or(u.sum(func(h *host) int64 { return h.GPUs }), allocated), untold)
	u.GPUs.Estimate = u.GPUs.Known && u.Step != "" // a step may see only its own
	if u.GPUsUsed = profile.Measured(float64(used)); unknown {
		u.GPUsUsed = profile.NotMeasured("not every device was watched")
	}
}

// HasGPUs reports whether there is any sign of a GPU, given or used.
func (u *Use) HasGPUs() bool {
	return u.job.GPUs > 0 || len(u.s.GPUs.OfJob()) > 0 || u.s.GPUUnseen() != ""
}

// A run is taken for a step if it has less than these shares.
const (
	ofTimeSoFar = 0.8  // of the job's time up to the run's end, and of its CPU time on a host
	ofTimeLimit = 0.05 // more steps may well follow
	ofCores     = 0.9  // busy, where its ranks did not ask for them all
)

// prologue is what a job may take to reach its first program.
const prologue = 60

func (u *Use) step() string {
	job, seconds := &u.job, u.Seconds()
	switch {
	case job.Interactive:
		return "the allocation is interactive"
	case job.Nested:
		return "the run has a part of a larger allocation"
	case job.Hosts > int64(u.s.Hosts()) && len(u.s.Missing()) == 0:
		return fmt.Sprintf("the run used %s of the job's %s hosts", number.Count(u.s.Hosts()), number.Count(job.Hosts))
	case job.Step > 1:
		return "the job had started " + number.Plural(job.Step-1, "other step")
	case job.Began > 0 && seconds < ofTimeSoFar*(u.To.Sub(u.Began).Seconds()-prologue):
		return "the job had run for " + number.Seconds(u.From.Sub(u.Began).Seconds()) + " before this run"
	case slices.ContainsFunc(u.hosts, (*host).didMore):
		return "the job did other work before or beside this run"
	case u.Cores.Known && float64(u.asked()) < u.Cores.Number && u.CoresUsed.Number < ofCores*u.Cores.Number:
		return fmt.Sprintf("the run's ranks account for %s of the job's %s cores, so it may be one of several, or the hosts are given whole",
			number.Count(u.asked()), number.Whole(u.Cores.Number))
	case u.s.Size() == 1 && job.Step == 0 && job.JobTime == 0:
		return "the script may run many such processes at once"
	case seconds < ofTimeLimit*float64(job.TimeLimit):
		return "the run took under " + number.WholePercent(ofTimeLimit) + " of the time limit, so more may follow"
	}
	return ""
}

// didMore reports whether the job's cgroup used more CPU time than the run explains.
func (h *host) didMore() bool {
	own := h.cpu + 1 // the script and the launcher
	for _, row := range h.rows {
		own += row.Startup
	}
	return own < ofTimeSoFar*h.JobTime
}

// asked is the cores that the run's ranks account for.
func (u *Use) asked() (cores int64) {
	if u.job.Tasks == int64(u.s.Size()) {
		return int64(u.Cores.Number)
	}
	each := max(u.job.TaskCores, 1)
	if u.job.WholeCores {
		each *= u.coreThreads()
	}
	for _, h := range u.hosts {
		cores += roundUp(int64(len(h.rows))*each, u.coreThreads())
	}
	return cores + int64(u.s.Size()-len(u.s.Rows))*each
}

func (u *Use) coreThreads() int64 { return max(u.job.CoreThreads, 1) }

func roundUp(n, unit int64) int64 { return (n + unit - 1) / unit * unit }

func positive[T ~int64 | ~float64](x T, reason string) profile.Value {
	if x > 0 {
		return profile.Measured(float64(x))
	}
	return profile.NotMeasured(reason)
}
