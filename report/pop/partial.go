package pop

import (
	"fmt"
	"maps"

	"goipm/internal/number"
	"goipm/report/profile"
)

// Instant is the runtime below which a job has stopped at once. Its figures tell nothing of the program.
const Instant profile.Seconds = 0.1

// Part names the ranks that the figures cover, such as "2 of 4 ranks"; "" if they cover the job.
func Part(s *profile.Summary) string {
	if len(s.Rows) == s.Size() {
		return ""
	}
	return fmt.Sprintf("%s of %s", number.Count(len(s.Rows)), number.Plural(s.Size(), "rank"))
}

// OfSomeRanks turns an efficiency of the ranks in s into what may be said of the job. Those of several are a guess
// at it. One rank is always in balance with itself, and says nothing.
func OfSomeRanks(s *profile.Summary, value profile.Value) profile.Value {
	switch part := Part(s); {
	case part == "" || !value.Known:
		return value
	case len(s.Rows) == 1:
		return profile.NotMeasured(lacking(part))
	}
	return profile.Estimated(value.Number)
}

func lacking(part string) string { return "the profile covers only " + part }

// qualify keeps the figures of some ranks from passing for the job's.
func (e *Efficiencies) qualify(s *profile.Summary) {
	if e.Part = Part(s); e.Part == "" {
		return
	}
	present := *e
	e.Present, e.Additive, e.Multiplicative = &present, maps.Clone(e.Additive), maps.Clone(e.Multiplicative)
	e.GPU = maps.Clone(e.GPU)
	for _, scheme := range []Scheme{e.Additive, e.Multiplicative, e.GPU} {
		for key, value := range scheme {
			scheme[key] = OfSomeRanks(s, value)
		}
	}
	if e.SplitMethod != "" { // from a trace that has more ranks than the log
		e.withhold(lacking(e.Part), Transfer, Serialisation)
		e.SplitMethod = ""
	}
}

// OfPresentRanks returns the efficiencies as if the ranks that were recorded were the whole job.
func (e *Efficiencies) OfPresentRanks() *Efficiencies {
	if e.Present != nil {
		return e.Present
	}
	return e
}

// OfWholeJob returns efficiencies that may be set beside another job's: none, if ranks are missing.
func (e *Efficiencies) OfWholeJob() Efficiencies {
	whole := *e
	if e.Part != "" {
		whole.Additive, whole.Multiplicative = maps.Clone(e.Additive), maps.Clone(e.Multiplicative)
		if e.GPU != nil {
			whole.GPU = withoutDevices(lacking(e.Part))
		}
		whole.withholdAll(lacking(e.Part))
	}
	return whole
}

// stoppedAtOnce says why a job that did not finish has no efficiencies; "" if it has. Its window ends at its last sign of life.
func stoppedAtOnce(s *profile.Summary) string {
	switch {
	case s.Wall() >= Instant || s.Part != nil && s.Intervals.End >= Instant || len(s.Ranks(func(row *profile.Row) bool { return row.Unfinished })) == 0:
		return ""
	case s.Wall() == 0 && len(s.Pending) > 0 && s.Pending[0].Call == "MPI_Init":
		return "MPI_Init had not returned"
	}
	return "only " + number.Seconds(s.Wall()) + " of the run were recorded"
}
