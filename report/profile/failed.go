package profile

import (
	"maps"
	"reflect"
	"slices"
	"strings"
)

// The modules, by the names that IPM_MODULES and Rank.Failed have for them.
const (
	ModuleMPI      = "mpi"
	ModuleOpenMP   = "openmp"
	ModuleIO       = "posixio"
	ModuleCounters = "counters"
	ModuleSampler  = "sampler"
	ModuleTrace    = "trace"
	ModuleSelf     = "self"
)

// maxFailed bounds the names in Rank.Failed and Summary.Failed. It is far more than there are modules.
const maxFailed = 64

// DropFailed takes out of the rank what its Failed modules had put there, since
// a part of a figure would pass for the whole. It changes no memory that the
// rank shares with a copy of itself.
func (r *Rank) DropFailed() {
	if len(r.Failed) == 0 {
		return
	}
	r.Failed = slices.Compact(slices.Sorted(slices.Values(r.Failed)))
	r.Failed = r.Failed[:min(len(r.Failed), maxFailed)]
	for field, value := range reflect.ValueOf(r).Elem().Fields() {
		if module, ok := field.Tag.Lookup("module"); ok && slices.Contains(r.Failed, module) {
			value.SetZero()
		}
	}
	if slices.Contains(r.Failed, ModuleIO) {
		r.FileIO = 0
	}
	if slices.Contains(r.Failed, ModuleMPI) && !r.Job.NoMPI {
		r.MPIOff, r.MPI, r.FileIO, r.Regions = true, 0, 0, slices.Clone(r.Regions)
		for i := range r.Regions {
			r.Regions[i].MPI, r.Regions[i].Calls = min(r.Regions[i].MPI, 0), nil // Unknown stays
		}
	}
}

// warnedFailures returns the failed modules of a rank that release 0.1.0 wrote, which said so only in a warning.
func warnedFailures(warnings []string) (modules []string) {
	for _, text := range warnings {
		before, _, failed := strings.Cut(text, " module failed, and its figures ")
		if module, ok := strings.CutPrefix(before, "the "); ok && failed && !strings.Contains(module, " ") {
			modules = append(modules, module)
		}
	}
	return modules
}

func (s *Summary) addFailed(module string, ranks RankSet) {
	known, ok := s.Failed[module]
	switch {
	case module == ModuleMPI && s.Job.NoMPI, !ok && len(s.Failed) >= maxFailed:
		return
	case s.Failed == nil:
		s.Failed = map[string]RankSet{}
	}
	if n := len(known); len(ranks) == 1 && n > 0 && ranks[0].First >= known[n-1].First {
		s.Failed[module] = known.extend(ranks[0]) // the usual order, and no copy
	} else {
		s.Failed[module] = known.Union(ranks)
	}
}

// Failure says which of the modules failed, and on which ranks; "" if none did.
// A total that lacks some ranks is no total, so one rank's failure is the job's.
func (s *Summary) Failure(modules ...string) string {
	for _, module := range modules {
		if ranks := s.Failed[module]; len(ranks) > 0 {
			return "the " + module + " module failed on " + ranks.Phrase()
		}
	}
	return ""
}

// FailureOn is Failure for the figures of one rank.
func (s *Summary) FailureOn(rank int, modules ...string) string {
	for _, module := range modules {
		if s.Failed[module].Has(rank) {
			return "the " + module + " module failed on this rank"
		}
	}
	return ""
}

const mpiSwitchedOff = "IPM_MODULES switched the mpi module off"

// MPIAbsent says why the job's calls of MPI and its time in them were not measured; "" if they were.
func (s *Summary) MPIAbsent() string {
	if reason := s.Failure(ModuleMPI); reason != "" || !s.MPIOff() {
		return reason
	}
	return mpiSwitchedOff
}

// MPIAbsentOn is MPIAbsent for one rank.
func (s *Summary) MPIAbsentOn(row *Row) string {
	if reason := s.FailureOn(row.Rank, ModuleMPI); reason != "" || !row.MPIOff {
		return reason
	}
	return mpiSwitchedOff
}

// TraceFailure says why a run's trace is lost or cannot be trusted; "" if it can, or if none was made.
// A trace is made of the mpi module's events. folder is where it was found, or "".
func (s *Summary) TraceFailure(folder string) string {
	if folder == "" {
		return s.Failure(ModuleTrace)
	}
	return s.Failure(ModuleTrace, ModuleMPI)
}

func (s *Summary) failureNotes() (notes []string) {
	for _, module := range slices.Sorted(maps.Keys(s.Failed)) {
		notes = append(notes, s.Failure(module)+", so its figures are not measured")
	}
	return notes
}
