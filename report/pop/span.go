package pop

import (
	"cmp"

	"goipm/report/profile"
)

// doubtful is the share of a span that may lie in the wrong part of an interval before its figures are estimates.
const doubtful = 0.04

// OfSpan returns the efficiencies of a part of a run, from its intervals. Transfer and Serialisation are not measured.
// All are estimates if the span is short beside the intervals that it cuts, and not measured if it is a scrap of them. In a job of more than profile.MaxSeries ranks,
// LoadBalance and Communication can be estimates with a range.
func OfSpan(s *profile.Summary, span profile.Span) Efficiencies {
	job, total := newSpans(s), s.Intervals.Over(span)
	return job.of(total, job.gpus.over(total.Span))
}

// OfIntervals returns the efficiencies of each of the totals, which are those of s.Intervals.Totals.
func OfIntervals(s *profile.Summary, totals []profile.IntervalTotal) []Efficiencies {
	job, all := newSpans(s), make([]Efficiencies, len(totals))
	times := make([]profile.Span, len(totals))
	for i := range totals {
		times[i] = totals[i].Span
	}
	devices := job.gpus.overEach(times)
	for i, total := range totals {
		all[i] = job.of(profile.SpanTotal{Span: total.Span, IntervalSums: total.IntervalSums, Busiest: profile.Measured(total.Spread.Max)}, devices[i])
		if e := &all[i]; total.Spread.Max == 0 && e.Multiplicative[Communication].Known {
			e.Multiplicative[LoadBalance] = e.Additive[LoadBalance] // no rank worked, so none waited for a busier one
		}
	}
	return all
}

// spans holds what is the same for every span of a job.
type spans struct {
	s              *profile.Summary
	unseen, absent string
	threads        int
	inFiles        profile.Value
	gpus           gpus
}

func newSpans(s *profile.Summary) spans {
	job := spans{s: s, unseen: Unseen(s), absent: cmp.Or(s.IntervalsAbsent(), stoppedAtOnce(s)), inFiles: fileShare(s), gpus: gpusOf(s)}
	job.threads = average(s, job.unseen != "").threads
	return job
}

func (job spans) of(total profile.SpanTotal, devices busy) Efficiencies {
	e := job.formulas(total, total.Busiest.Number, devices)
	if total.Busiest.Estimate {
		_, most := total.Busiest.Range()
		other := job.formulas(total, most, devices)
		for _, key := range []Key{LoadBalance, Communication} {
			e.Additive[key], e.Multiplicative[key] = towards(e.Additive[key], other.Additive[key]), towards(e.Multiplicative[key], other.Multiplicative[key])
		}
	}
	e.doubtEdges(total.Doubt, false)
	if e.FileIO = job.inFiles; e.FileIO.Known {
		e.FileIO.Number = unit(profile.Share(total.Sum.FileIO, total.Wall))
	}
	e.withholdThreads(job.s, job.unseen)
	if job.absent != "" {
		e.withholdAll(job.absent)
		e.FileIO = profile.NotMeasured(job.absent)
	}
	e.qualify(job.s)
	return e
}

func (job spans) formulas(total profile.SpanTotal, busiest float64, devices busy) Efficiencies {
	n := float64(max(job.threads, 1))
	a := averages{threads: job.threads, maxWork: busiest, work: float64(total.Work) / n, gpu: float64(total.Sum.GPU) / n}
	a.serial, a.useful = a.work-a.gpu, a.work-a.gpu
	if job.unseen == "" {
		a.work, a.parallel, a.usefulParallel = float64(total.ThreadWork)/n, float64(total.ThreadParallel)/n, float64(total.Sum.Useful)/n
		a.gpu = float64(total.ThreadGPU) / n
		a.serial, a.useful = a.work-a.gpu-a.parallel, float64(total.Work-total.Sum.GPU-total.Sum.Parallel+total.Sum.Useful)/n
	}
	e := efficiencies(a, float64(total.Length()), profile.NotMeasured(profile.PartNeedsTrace))
	job.gpus.add(&e, a, devices)
	return e
}

// towards makes a value an estimate whose range reaches another.
func towards(value, other profile.Value) profile.Value {
	if !value.Known || !other.Known {
		return value
	}
	return profile.Estimated(value.Number).Between(value.Number, other.Number)
}

// tooShort is why a span has no efficiencies: those of the intervals that it cuts are mostly of what came before or after it.
const tooShort = "the time is too short for the intervals of the profile over time"

// doubtEdges makes the efficiencies of a span estimates, if much of it lies in intervals that it cuts, and withholds them
// if all of it may be wrong. See profile.SpanTotal.Doubt. traced says that only the threads' times come from intervals.
func (e *Efficiencies) doubtEdges(doubt profile.Seconds, traced bool) {
	const all = 0.99 // but for rounding
	switch {
	case doubt <= doubtful*e.Runtime:
		return
	case doubt < all*e.Runtime:
	case traced:
		if e.withhold(tooShort, Parallel, Thread, OpenMPRegion, SerialRegion); e.Additive[Offload].Known {
			e.withhold(tooShort, Offload)
		}
	default:
		e.withholdAll(tooShort)
	}
	for _, scheme := range []Scheme{e.Additive, e.Multiplicative} {
		for key, value := range scheme {
			value.Estimate = value.Known
			scheme[key] = value
		}
	}
}
