// Package findings names the causes of lost time, and what to try for each.
// POP's losses are the accounts: each kind of finding draws on them in turn,
// so that no second is charged twice.
package findings

import (
	"cmp"
	"slices"

	"goipm/internal/analysis/callpath"
	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/waits"
)

// Threshold is the least share of the job's core time that makes a finding.
const Threshold = 0.05

// LeastLoss is the least loss of the average rank that makes a finding. A few of the scheduler's time slices can cost as much.
const LeastLoss profile.Seconds = 0.02

// Finding is one cause of lost time.
type Finding struct {
	Kind     string          // such as "load_imbalance"
	Title    string          // such as "Load imbalance"
	Phrase   string          // the title within a sentence
	Severity float64         // the share of the job's core time lost
	Estimate bool            // Severity rests on an estimate, such as that of waiting and transfer
	Ranks    profile.RankSet // the cause, not the victims
	Site     profile.SiteKey // the zero value if no site is to blame
	Call     string
	// OfDevices says that Severity is a share of the time of the job's GPUs, and not of its cores.
	OfDevices bool
	Kernel    string // the GPU's kernel that is at fault, or ""
	// Worst is Ranks with the worst first; nil where none stands out.
	Worst profile.RankOrder
	// AtCall says what happens at Call and Site.
	AtCall Relation
	Region string // a region's path, or ""
	// RegionOfWork says that Region holds the work that is waited for, and is not the region of Call.
	RegionOfWork bool
	// When is the part of the run in which the time was lost; nil if that is the whole run.
	When *profile.Span
	// These are 0 in a finding without a When, and where they do not apply.
	Times   int             // how many stalls or spells there were
	Period  profile.Seconds // from one stall to the next
	Written int64           // bytes of files, in all of them
	Extra   profile.Seconds // what the worst rank worked in them beyond the others, or beyond the steps where all ranks did
	Full    profile.Value   // when growing memory would reach its limit, from the start of the window
	// Pervasive says that the cause slows the whole program, so that no code is named.
	Pervasive bool
	// InUseful is the part of Severity that POP counts as useful time.
	InUseful float64
	Evidence string // sentences with figures
	Advice   string
	Summary  string // one sentence for the verdict, in a finding that is OfRequest
	// Gain is how many seconds shorter the run would be if the advice worked in full.
	Gain  profile.Value
	Cause *Cause // nil where no code is at fault, or nothing is known of it
}

// Relation says how a finding's ranks and its call are related.
type Relation string

// The relations. The zero value says that the time is lost in the call or the parallel region itself.
const (
	OthersWait      Relation = "others_wait"      // the ranks' partners wait in the call
	ComputingBefore Relation = "computing_before" // the time is lost in the code that leads up to the call
)

// Culprits returns the finding's ranks, the worst first.
func (f *Finding) Culprits() profile.RankOrder {
	if f.Worst != nil {
		return f.Worst
	}
	return profile.RankOrder(f.Ranks)
}

// Who returns the ranks as a sentence lists them: in rising order, unless so many are left out that the worst might be.
func (f *Finding) Who() profile.RankOrder {
	if f.Ranks.Cut() {
		return f.Culprits()
	}
	return profile.RankOrder(f.Ranks)
}

// kind is one row of the table of findings. find says what it would charge; it
// need not check that against the Threshold.
type kind struct {
	name, title, phrase string
	find                func(*run) (Finding, losses)
	// needs is the module without whose figures the evidence would be wrong, or "". A failure that
	// leaves POP's loss unmeasured needs no mention, since there is then nothing to charge.
	needs string
	// divides says that the kind tells waiting from transfer, so that an estimate's range must support it.
	divides bool
	// excuses says that what the kind would charge is no fault of a later kind, even where it is too little for a finding.
	excuses bool
	// warns says that the kind is a finding whenever it has evidence, however little time it loses.
	warns bool
}

// kinds are in the order in which they draw on the losses: a specific cause before the general one.
func kinds() []kind {
	return []kind{
		{name: "device_crowded", title: "Ranks crowd on a GPU", phrase: "ranks that share a GPU beside idle ones", find: deviceCrowded, needs: profile.ModuleGPU, warns: true},
		{name: "device_unused", title: "Unused GPU", phrase: "GPUs that were allocated and never used", find: deviceUnused, needs: profile.ModuleGPU, warns: true},
		{name: "device_imbalance", title: "GPU imbalance", phrase: "imbalance in the work on GPUs", find: deviceImbalance, needs: profile.ModuleGPU, excuses: true},
		{name: "device_copies", title: "GPU copies", phrase: "copies that no kernel hides", find: deviceCopies},
		{name: "device_collectives", title: "GPU collectives", phrase: "NCCL's collectives that no kernel hides", find: deviceCollectives},
		{name: "device_idle_mpi", title: "GPU idle during MPI", phrase: "GPUs that idle while their ranks are in MPI", find: deviceIdleMPI, needs: profile.ModuleMPI},
		{name: "device_idle_io", title: "GPU idle during file I/O", phrase: "GPUs that idle during file I/O", find: deviceIdleIO, needs: profile.ModuleIO},
		{name: "device_idle_host", title: "GPU idle while the host computes", phrase: "GPUs that idle while the host computes", find: deviceIdleHost, needs: profile.ModuleMPI},
		{name: "tiny_kernels", title: "Many tiny kernels", phrase: "the launches of many tiny kernels", find: tinyKernels},
		{name: "device_idle_runtime", title: "GPU idle during its runtime's calls", phrase: "GPUs that idle during calls of their runtime", find: deviceIdleRuntime},
		{name: "bad_binding", title: "Bad binding", phrase: "threads bound to too few CPUs", find: badBinding, needs: profile.ModuleOpenMP},
		{name: "oversubscribed", title: "Oversubscribed CPUs", phrase: "oversubscription of the CPUs", find: oversubscribed, needs: profile.ModuleOpenMP},
		{name: "shared_cpus", title: "CPUs shared with other processes", phrase: "sharing CPUs with other processes", find: sharedCPUs, needs: profile.ModuleOpenMP},
		{name: "profiler_cost", title: "The profiler's own cost", phrase: "the profiler's own cost", find: profilerCost, needs: profile.ModuleSelf, excuses: true},
		{name: "serial_setup", title: "Serial set-up", phrase: "waiting for a serial set-up", find: serialSetup},
		{name: "recurring_stall", title: "Recurring stall", phrase: "a stall that recurs", find: recurringStall},
		{name: "growing_imbalance", title: "Growing imbalance", phrase: "load imbalance that grows", find: growingImbalance},
		{name: "slow_spell", title: "Slow spell", phrase: "a passing slow spell", find: slowSpell},
		{name: "one_rank_io", title: "File I/O on few ranks", phrase: "waiting for the file I/O of few ranks", find: oneRankIO, needs: profile.ModuleIO},
		{name: "slow_host", title: "Slow host", phrase: "a slow host", find: slowHost},
		{name: "uneven_speed", title: "Ranks slower throughout", phrase: "a slower core or more of all work", find: unevenSpeed, excuses: true},
		{name: "load_imbalance", title: "Load imbalance", phrase: "load imbalance", find: loadImbalance},
		{name: "excessive_polling", title: "Excessive polling", phrase: "excessive polling", find: excessivePolling},
		{name: "late_sender", title: "Late sender", phrase: "waiting for late senders", find: lateSender, divides: true},
		{name: "late_receiver", title: "Late receiver", phrase: "waiting for late receivers", find: lateReceiver, divides: true},
		{name: "wait_at_collective", title: "Waiting at collectives", phrase: "waiting at collectives", find: waitAtCollective, divides: true},
		{name: "many_small_messages", title: "Many small messages", phrase: "the latency of many small messages", find: manySmallMessages, divides: true},
		{name: "transfer_bound", title: "Transfer bound", phrase: "data transfer", find: transferBound, divides: true},
		{name: "communication", title: "Time in MPI", phrase: "time in MPI", find: communication},
		{name: "serial_region", title: "Serial region", phrase: "serial code between parallel regions", find: serialRegion},
		{name: "fork_join", title: "Short parallel regions", phrase: "starting and ending short parallel regions", find: forkJoin, excuses: true},
		{name: "openmp_imbalance", title: "OpenMP imbalance", phrase: "imbalance between OpenMP threads", find: openMPImbalance},
		{name: "small_io", title: "Small file operations", phrase: "small file operations", find: smallIO, needs: profile.ModuleIO},
		{name: "startup", title: "Start-up dominates", phrase: "start-up", find: startup},
		{name: "idle_cores", title: "Idle cores", phrase: "cores that were given and not used", find: idleCores, warns: true},
		{name: "unused_memory", title: "Unused memory", phrase: "memory that was given and not used", find: unusedMemory, warns: true},
		{name: "memory_growth", title: "Growing memory", phrase: "memory that grows", find: memoryGrowth, warns: true},
	}
}

// Kinds returns every value that Finding.Kind can have.
func Kinds() []string {
	var names []string
	for _, k := range kinds() {
		names = append(names, k.name)
	}
	return names
}

// Find returns the job's findings by falling severity. A healthy run has none.
func Find(s *profile.Summary, efficiencies pop.Efficiencies, split waits.Split) []Finding {
	return FindInPart(s, s, efficiencies, split)
}

// FindInPart is Find for a part of a run. The summary of the whole has the loops, the memory limits and the time without a CPU.
func FindInPart(s, whole *profile.Summary, efficiencies pop.Efficiencies, split waits.Split) []Finding {
	if efficiencies.Runtime <= 0 {
		return nil
	}
	r := newRun(s, efficiencies, split)
	r.whole, r.time = whole, timelineOf(whole, s.Focus())
	r.devices = r.devicesOf()
	r.devices.hosts, r.idle = r.gpuHosts(), r.idleness()
	r.request = r.requestOf()
	certain := r.certain(split)
	var found []Finding
	for _, k := range kinds() {
		if s.Failure(k.needs) != "" {
			continue
		}
		r.claim = claim{}
		finding, charge := k.find(r)
		charge = charge.within(r.left)
		// With a slow start the job's time is more than the window, of which POP's losses are shares.
		lost := finding.Severity
		if !finding.OfDevices {
			lost, finding.Severity = charge.sum(), charge.sum()/(1+r.lost[starting])
		}
		slight := !(finding.Severity >= Threshold) || profile.Seconds(lost*r.runtime) < LeastLoss
		if slight && (!k.warns || finding.Evidence == "") {
			if k.excuses {
				r.left = r.left.less(charge)
			}
			continue
		}
		if r.hiddenByDevices(k, &finding) {
			continue
		}
		if k.divides && !split.Replayed && !certain.supports(k, charge, r) {
			r.doubted = true
			continue
		}
		r.left = r.left.less(charge)
		finding.Kind, finding.Title, finding.Phrase = k.name, k.title, k.phrase
		finding.Gain = r.gain(&finding, charge)
		if r.boundByDevices(k, &finding) {
			finding.Gain.Number = min(finding.Gain.Number, r.runtime-r.devices.mostBusy)
		}
		r.setAside(r.claim, charge)
		finding.InUseful = charge[useful] / (1 + r.lost[starting])
		finding.Estimate = finding.Estimate || !split.Replayed && charge[serialisation]+charge[transfer] > 0
		found, r.named[k.name] = append(found, finding), true
	}
	slices.SortStableFunc(found, func(a, b Finding) int { return cmp.Compare(b.Severity, a.Severity) })
	return found
}

// Resource says what Severity is a share of.
func (f *Finding) Resource() string {
	if f.OfDevices {
		return "GPU time"
	}
	return "core time"
}

// SiteName names the finding's call site or parallel region; "" if it has none.
func (f *Finding) SiteName(s *profile.Summary) string {
	if f.Site == (profile.SiteKey{}) {
		return ""
	}
	if region := s.OpenMP.Regions[f.Site]; region != nil {
		return s.DescribeParallel(f.Site, region)
	}
	return s.Describe(f.Site)
}

// Origin returns the caller that a finding's call is best known by. It reports false if that is the site itself.
func (f *Finding) Origin(paths *callpath.Paths) (callpath.Origin, bool) {
	weight := callpath.Time
	if f.AtCall == ComputingBefore {
		weight = func(total profile.PathTotal) profile.Seconds { return total.Before }
	}
	return paths.OriginOf(profile.SiteCall{Site: f.Site, Call: f.Call}, weight)
}

// Where says in words at which call, place and region a finding lies; "" if at none.
// The place is the first caller above the program's wrappers of MPI.
func (f *Finding) Where(s *profile.Summary) string { return f.WhereAmong(s, callpath.New(s)) }

// WhereAmong is Where for a caller that has read the paths.
func (f *Finding) WhereAmong(s *profile.Summary, paths *callpath.Paths) string {
	if origin, ok := f.Origin(paths); ok {
		return f.WhereAt(origin.String())
	}
	return f.WhereAt(f.SiteName(s))
}

// WhereAt is Where with a given name for the place, which may be "".
func (f *Finding) WhereAt(place string) string {
	where := f.Call
	if place != "" {
		where = join(where, " at ", place)
	}
	if f.RegionOfWork {
		where += ", for work in region " + profile.RegionName(f.Region)
	} else if f.Region != "" {
		where = join(where, " in ", "region "+profile.RegionName(f.Region))
	}
	if f.Kernel != "" {
		return join("kernel "+BriefKernel(f.Kernel), ", waited for in ", where)
	}
	return where
}

// Place says in the same words at which site a call lies.
func Place(s *profile.Summary, key profile.SiteCall) string {
	f := Finding{Site: key.Site, Call: key.Call}
	return f.WhereAt(f.SiteName(s))
}

func join(a, between, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + between + b
}
