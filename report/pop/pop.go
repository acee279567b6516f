// Package pop computes POP's efficiencies from raw times. It is the only place
// that holds their formulas, and it reads nothing but a profile.Summary.
package pop

import (
	"cmp"
	"slices"
	"strings"

	"goipm/report/profile"
)

// Key names a metric, in JSON and on the command line.
type Key string

// The metrics.
const (
	Parallel      Key = "parallel"
	Process       Key = "process"
	LoadBalance   Key = "load_balance"
	Communication Key = "communication"
	Transfer      Key = "transfer"
	Serialisation Key = "serialisation"
	Thread        Key = "thread"
	OpenMPRegion  Key = "openmp_region"
	SerialRegion  Key = "serial_region"
)

// Metric describes one node of POP's tree.
type Metric struct {
	Key, Parent Key
	Depth       int
	Title       string // such as "Load balance"
	Meaning     string // one line, for someone who has never heard of POP
}

// Tree returns the metrics, each followed by its children.
func Tree() []Metric {
	return []Metric{
		{Parallel, "", 0, "Parallel efficiency", "The share of the cores' time that went into useful work."},
		{Process, Parallel, 1, "Process efficiency", "The share of the time that ranks spent outside MPI."},
		{LoadBalance, Process, 2, "Load balance", "How evenly the work is spread: ranks with less of it wait for the busiest."},
		{Communication, Process, 2, "Communication efficiency", "The share of the time that even the busiest rank spent outside MPI."},
		{Transfer, Communication, 3, "Transfer efficiency", "Falls with the time spent moving data, which an instant network would save."},
		{Serialisation, Communication, 3, "Serialisation efficiency", "Falls when ranks take turns, and so would wait even on an instant network."},
		{Thread, Parallel, 1, "Thread efficiency", "How busy a rank's threads are while it is outside MPI."},
		{OpenMPRegion, Thread, 2, "OpenMP region efficiency", "Falls when threads wait inside parallel regions, at barriers and locks."},
		{SerialRegion, Thread, 2, "Serial region efficiency", "Falls when one thread works outside parallel regions and the others idle."},
	}
}

// Find returns the metric that a user named, in any letter case, with dashes or in American spelling.
func Find(name string) (Key, bool) {
	key := Key(strings.NewReplacer("-", "_", "ization", "isation").Replace(strings.ToLower(strings.TrimSpace(name))))
	if slices.Contains(Keys(), key) {
		return key, true
	}
	return "", false
}

// Keys returns those of every metric that a run can have, the devices' with their prefix.
func Keys() (keys []Key) {
	for _, metric := range append(Tree(), OffloadMetric()) {
		keys = append(keys, metric.Key)
	}
	for _, metric := range GPUTree() {
		keys = append(keys, GPUPrefix+metric.Key)
	}
	return keys
}

// Scheme holds every metric of one scheme.
type Scheme map[Key]profile.Value

// Efficiencies are a run's metrics in both of POP's schemes.
type Efficiencies struct {
	Additive, Multiplicative Scheme
	MPIOnly                  bool            // threads ran unseen, so Parallel equals Process
	SplitMethod              string          // "estimated", "replayed", or "" if Ti is not measured
	Runtime                  profile.Seconds // T
	Useful                   profile.Seconds // the sum of U
	Cores                    int             // threads of the job; its ranks if MPIOnly
	FileIO                   profile.Value   // the share of the ranks' time in file calls, which counts as useful
	// GPU has the metrics of GPUTree. It is nil for a job without GPUs. Where their waits were timed, the two schemes have Offload too.
	GPU Scheme
	// Where ranks are missing, Part is as the function gives it, and Present has the figures of the rest. See OfPresentRanks.
	Part    string
	Present *Efficiencies
}

// Times are one rank's raw times in POP's terms.
type Times struct {
	Threads          int             // n
	Serial, Parallel profile.Seconds // S and O
	UsefulParallel   profile.Seconds // Uo, summed over the threads
	GPU              profile.Seconds // in a GPU's runtime, which is no part of S or O
}

// Work is W, the rank's time outside MPI.
func (t Times) Work() profile.Seconds { return t.Serial + t.Parallel + t.GPU }

// Useful is U, summed over the threads.
func (t Times) Useful() profile.Seconds { return t.Serial + t.UsefulParallel }

// RankTimes returns a rank's times. With mpiOnly its threads are ignored. Each
// part is held within its whole, so that clocks' jitter cannot break an identity.
func RankTimes(row *profile.Row, mpiOnly bool) Times {
	work := max(row.Wall-row.MPI, 0)
	gpu := min(max(row.GPUs.Runtime, 0), work)
	if work -= gpu; mpiOnly || row.Team.Threads < 1 {
		return Times{Threads: 1, Serial: work, GPU: gpu}
	}
	parallel := min(max(row.Team.Parallel, 0), work)
	return Times{
		Threads: row.Team.Threads, Serial: work - parallel, Parallel: parallel, GPU: gpu,
		UsefulParallel: min(max(row.Team.Useful, 0), parallel*profile.Seconds(row.Team.Threads)),
	}
}

// Unseen says why the job's threads were not measured; "" if they were.
func Unseen(s *profile.Summary) string {
	if s.Job.ByIPM() {
		return "IPM's logs do not hold the useful time of threads"
	}
	if reason := s.Failure(profile.ModuleOpenMP); reason != "" {
		return reason
	}
	for i := range s.Rows {
		if reason := s.Rows[i].Unseen; reason != "" {
			return reason
		}
	}
	return ""
}

// averages are over all threads of the job, so a rank weighs as much as it has threads.
type averages struct {
	serial, parallel, usefulParallel, useful, work float64
	maxWork, gpu                                   float64
	threads                                        int
}

func average(s *profile.Summary, mpiOnly bool) averages {
	var a averages
	for i := range s.Rows {
		t := RankTimes(&s.Rows[i], mpiOnly)
		a.threads += t.Threads
		a.serial += float64(t.Threads) * float64(t.Serial)
		a.parallel += float64(t.Threads) * float64(t.Parallel)
		a.gpu += float64(t.Threads) * float64(t.GPU)
		a.usefulParallel += float64(t.UsefulParallel)
		a.useful += float64(t.Useful())
		a.maxWork = max(a.maxWork, float64(t.Work()))
	}
	for _, sum := range []*float64{&a.serial, &a.parallel, &a.usefulParallel, &a.useful, &a.gpu} {
		*sum /= float64(max(a.threads, 1))
	}
	a.work = a.serial + a.parallel + a.gpu
	return a
}

// Compute returns a job's efficiencies. ideal is Ti, its runtime on an ideal network.
func Compute(s *profile.Summary, ideal profile.Value) Efficiencies {
	unseen := Unseen(s)
	a := average(s, unseen != "")
	e := efficiencies(a, float64(s.Wall()), ideal)
	devices := gpusOf(s)
	devices.add(&e, a, devices.over(s.Focus()))
	if e.FileIO = fileShare(s); s.Part != nil {
		e.doubtEdges(s.Part.Doubt, s.Part.Traced)
	}
	e.withholdThreads(s, unseen)
	if reason := cmp.Or(s.MPIAbsent(), stoppedAtOnce(s)); reason != "" {
		e.withholdAll(reason)
	}
	e.qualify(s)
	return e
}

func (e *Efficiencies) withholdThreads(s *profile.Summary, unseen string) {
	if e.MPIOnly = unseen != ""; e.MPIOnly {
		e.withhold(unseen, Thread, OpenMPRegion, SerialRegion)
		if s.Job.NoMPI {
			e.withhold(unseen, Parallel) // "MPI only" would be 1.00 whatever the threads did
		}
	}
}

// efficiencies holds the formulas.
func efficiencies(a averages, runtime float64, ideal profile.Value) Efficiencies {
	e := Efficiencies{
		Additive: Scheme{}, Multiplicative: Scheme{},
		Runtime: profile.Seconds(runtime), Useful: profile.Seconds(a.useful * float64(a.threads)), Cores: a.threads,
	}
	if runtime <= 0 {
		e.withholdAll("no time was recorded")
		return e
	}
	// set enters the metric that loses the time from whole down to part.
	set := func(key Key, part, whole float64) {
		e.Additive[key], e.Multiplicative[key] = lose(part, whole, runtime)
	}
	set(Parallel, a.useful, runtime)
	set(Process, a.work, runtime)
	set(LoadBalance, a.work, a.maxWork)
	set(Communication, a.maxWork, runtime)
	set(Thread, a.useful, a.work-a.gpu)
	set(OpenMPRegion, a.usefulParallel+a.serial, a.work-a.gpu)
	set(SerialRegion, a.useful, a.usefulParallel+a.serial)
	if ideal.Known {
		// No network lets the job end before its busiest rank, and none makes it slower.
		within := func(ti float64) float64 { return min(max(ti, a.maxWork), runtime) }
		e.setSplit(Transfer, ideal, func(ti float64) (_, _ profile.Value) { return lose(within(ti), runtime, runtime) })
		e.setSplit(Serialisation, ideal, func(ti float64) (_, _ profile.Value) { return lose(a.maxWork, within(ti), runtime) })
		e.SplitMethod = "replayed"
		if ideal.Estimate {
			e.SplitMethod = "estimated"
		}
	} else {
		e.withhold(cmp.Or(ideal.Reason, "the runtime on an ideal network is not known"), Transfer, Serialisation)
	}
	return e
}

// lose returns, in both schemes, the metric that loses the time from whole down to part.
func lose(part, whole, runtime float64) (additive, multiplicative profile.Value) {
	additive = profile.Measured(unit(1 - (whole-part)/runtime))
	if whole > 0 {
		return additive, profile.Measured(unit(part / whole))
	}
	return additive, profile.NotMeasured("no time was spent outside MPI")
}

// setSplit enters a metric that follows from Ti, and so is as well known as that is.
func (e *Efficiencies) setSplit(key Key, ideal profile.Value, at func(ti float64) (additive, multiplicative profile.Value)) {
	least, most := ideal.Range()
	additive, multiplicative := at(ideal.Number)
	additiveA, multiplicativeA := at(least)
	additiveB, multiplicativeB := at(most)
	additive.Estimate, multiplicative.Estimate = ideal.Estimate, ideal.Estimate && multiplicative.Known
	e.Additive[key] = additive.Between(additiveA.Number, additiveB.Number)
	e.Multiplicative[key] = multiplicative.Between(multiplicativeA.Number, multiplicativeB.Number)
}

func (e *Efficiencies) withholdAll(reason string) {
	for _, metric := range e.Tree() {
		e.withhold(reason, metric.Key)
	}
	e.SplitMethod = ""
}

func (e *Efficiencies) withhold(reason string, keys ...Key) {
	for _, key := range keys {
		e.Additive[key], e.Multiplicative[key] = profile.NotMeasured(reason), profile.NotMeasured(reason)
	}
}

func unit(x float64) float64 { return min(max(x, 0), 1) }

func fileShare(s *profile.Summary) profile.Value {
	if reason := s.Failure(profile.ModuleIO, profile.ModuleMPI); reason != "" { // MPI-IO is the mpi module's
		return profile.NotMeasured(reason)
	}
	inFiles := s.Stat(func(row *profile.Row) float64 { return float64(row.FileIO) }).Sum
	wall := s.Stat(func(row *profile.Row) float64 { return float64(row.Wall) }).Sum
	if wall <= 0 || inFiles == 0 && s.IO.Time.N == 0 && (s.Part == nil || !s.Part.HasFile) {
		return profile.NotMeasured("no file calls were recorded")
	}
	return profile.Measured(unit(inFiles / wall))
}

// Supports reports whether the part of an estimated loss that is certain is enough to name the loss: half of it.
func Supports(certain, likely float64) bool { return certain >= likely/2 }

// LargestLoss returns the metric that explains the most lost time, and that time's
// share of the job. It looks as deep into the tree as was measured, and as an estimate's range supports.
func (e Efficiencies) LargestLoss() (metric Metric, share float64) {
	explained := map[Key]bool{}
	for _, m := range e.Tree() {
		explained[m.Parent] = explained[m.Parent] || e.Additive[m.Key].Known
	}
	larger := e.Additive[Transfer]
	if e.Additive[Serialisation].Number < larger.Number {
		larger = e.Additive[Serialisation]
	}
	if _, most := larger.Range(); !Supports(1-most, 1-larger.Number) {
		explained[Communication] = false // and it is larger than either part
	}
	for _, m := range e.Tree() {
		if value := e.Additive[m.Key]; value.Known && !explained[m.Key] && 1-value.Number > share {
			metric, share = m, 1-value.Number
		}
	}
	return metric, share
}
