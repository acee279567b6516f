package allocation

import (
	"slices"

	"goipm/report/profile"
)

// Advice is the correction of a request. The zero value says that the request fits.
type Advice struct {
	// Request is in the scheduler's own flags; "" if there is nothing to correct, or it cannot be told.
	Request string
	// Withheld says why the request, or only its cores, is not judged; "" if it is.
	Withheld string

	Cores   int64 // that the run needs in all; 0 unless that is far fewer than it had
	Threads int64 // of the rank with the most
	Memory  int64 // that its fullest host needs; 0 unless that is far less than it had
	// WholeHosts says that the job had every CPU of its hosts, which a centre may give and charge whole.
	WholeHosts bool
	Freed      float64       // core hours that the job would no longer hold
	Saved      profile.Value // the same, where they are sure to be saved
}

const incomplete = "the log lacks ranks, or the job did not run to its end"

const (
	leastSeconds = 0.5  // CPU time is too coarse below it
	mostCores    = 0.75 // of those given, for a correction to be worth making
)

// Advise corrects the request where the run shows what the job needs.
func (u *Use) Advise() Advice {
	a := Advice{Withheld: u.unjudged()}
	if a.Withheld != "" {
		a.Saved = profile.NotMeasured(a.Withheld)
		return a
	}
	a.WholeHosts = !slices.ContainsFunc(u.hosts, func(h *host) bool { return h.HostCores != int64(h.rows[0].HostCPUs) })
	a.Threads = int64(max(u.s.LargestTeam(), 1))
	each := float64(a.Threads) * float64(u.coreThreads())
	need := each * float64(len(u.s.Rows))
	a.Saved = profile.Measured(0)
	if !u.Cores.Known {
		a.Withheld = "the job's cores are not known"
	} else if need <= mostCores*u.Cores.Number {
		if a.Withheld = u.coresMayServe(each); a.Withheld == "" {
			a.Cores, a.Freed = int64(need), (u.Cores.Number-need)*u.Seconds()/3600
			a.Saved = profile.Estimated(a.Freed)
		}
	}
	if a.Withheld != "" {
		a.Saved = profile.NotMeasured(a.Withheld)
	} else if a.Cores > 0 && a.WholeHosts {
		a.Saved = profile.NotMeasured("the job had whole hosts, which may be charged whole")
	}
	if u.hasSurplus(a) {
		a.Memory = u.hostNeed()
	}
	if a.Cores > 0 || a.Memory > 0 {
		a.Request = u.request(a)
	}
	return a
}

// unjudged says why the run does not show what the job needs; "" if it does.
func (u *Use) unjudged() string {
	awake := u.s.Stat(func(row *profile.Row) float64 { return float64(row.User + row.System + row.Queued) })
	switch {
	case u.s.Part != nil:
		return profile.OnlyOfWholeRun
	case !u.s.Complete():
		return incomplete
	case u.Step != "":
		return u.Step
	case !u.Hosts.Known:
		return "the job's hosts are not known"
	case u.Hosts.Number < float64(len(u.hosts)) || slices.ContainsFunc(u.hosts, func(h *host) bool { return h.Scheduler != u.Scheduler }):
		return "not all ranks saw the same allocation"
	case u.uneven() && (u.Scheduler == profile.PBS || u.Scheduler == profile.Torque):
		return "the hosts have unlike numbers of ranks, and a request for like ones would start more"
	case u.s.Wall() < leastSeconds:
		return "the run was too short"
	case awake.Mean() < float64(u.s.Wall())/2:
		return "the ranks mostly slept, so other processes may have done the work"
	}
	return ""
}

// coresMayServe says what cores without a thread may have been good for; "" if nothing is known. A rank would keep so many each.
func (u *Use) coresMayServe(each float64) string {
	// Flux takes no request for memory, so the cores that are left must bring enough.
	wouldLackMemory := func(h *host) bool {
		return u.Scheduler == profile.Flux && h.Installed > 0 && memoryMargin*float64(h.peak) > h.memoryOf(each*float64(len(h.rows)))
	}
	switch {
	case u.HasGPUs():
		return "the cores may be there to feed the GPUs"
	case len(u.s.Commands.List) > 1 || u.s.Commands.Detail != profile.WholeCommands:
		return "the ranks ran different commands, whose needs may differ"
	case slices.ContainsFunc(u.s.Rows, hasOtherThreads):
		return "threads that are not OpenMP's computed, and how many at once is not measured"
	case !u.MemoryUsed.Known || slices.ContainsFunc(u.hosts, (*host).spreadForMemory) || slices.ContainsFunc(u.hosts, wouldLackMemory):
		return "the ranks may be spread out for the memory that comes with the cores"
	}
	return ""
}

func hasOtherThreads(row profile.Row) bool {
	return row.Unseen != "" || row.User+row.System > row.Wall*(profile.Seconds(max(row.Team.Threads, 1))+0.05)
}

func (u *Use) mostRanks() int64 { return u.most(func(h *host) int64 { return int64(len(h.rows)) }) }

// uneven reports whether the hosts had unlike numbers of ranks. The next job's may then be divided otherwise.
func (u *Use) uneven() bool { return u.mostRanks()*int64(len(u.hosts)) != int64(len(u.s.Rows)) }

// tasksAreRanks reports whether the ranks asked for all the cores. Otherwise the request counts its tasks in some other way.
func (u *Use) tasksAreRanks() bool { return u.Cores.Known && float64(u.asked()) >= u.Cores.Number }

func (u *Use) most(figure func(*host) int64) (most int64) {
	for _, h := range u.hosts {
		most = max(most, figure(h))
	}
	return most
}
