package findings

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"goipm/report/hotspots"
	"goipm/report/profile"
)

const (
	// slowestCore is the factor by which one core may be slower than its like, through its clock or a busy hardware thread.
	slowestCore = 1.75
	// leastControl is the share of a rank's computing from which its speed may be judged.
	leastControl = 0.05
)

// part is the seconds of some code on a rank or thread that is slow, and on a usual one.
type part struct{ slow, usual float64 }

func (p part) excess() float64 { return p.slow - p.usual }

func sumOf(parts []part) (sum part) {
	for _, p := range parts {
		sum.slow, sum.usual = sum.slow+p.slow, sum.usual+p.usual
	}
	return sum
}

// commonFactor returns the factor by which the slow side is slower in most of its code. More work lies in some code,
// and a slower core stretches all of it. So the part with the largest excess is the suspect, and the others are the
// controls. ok is false if there are too few of those.
func commonFactor(parts []part) (factor float64, ok bool) {
	if len(parts) < 2 {
		return 1, false
	}
	slices.SortFunc(parts, func(a, b part) int { return cmp.Or(cmp.Compare(b.excess(), a.excess()), cmp.Compare(b.slow, a.slow)) })
	controls := slices.DeleteFunc(slices.Clone(parts[1:]), func(p part) bool { return p.usual <= 0 })
	all := sumOf(controls).usual
	if all <= leastControl*sumOf(parts).usual {
		return 1, false
	}
	slices.SortFunc(controls, func(a, b part) int { return cmp.Compare(a.slow/a.usual, b.slow/b.usual) })
	var below float64
	for _, p := range controls {
		if below += p.usual; below >= all/2 {
			factor = p.slow / p.usual
			break
		}
	}
	return max(factor, 1), true
}

// pace is how the busiest ranks differ from the others.
type pace struct {
	factor   float64 // by which the busiest rank is slower throughout
	share    float64 // of the imbalance that such factors explain
	possible bool    // a slower core could make a difference of this size and kind
	judged   bool    // the run has controls
}

// paceOfRanks judges each heavy rank of which the summary has details against the mean of the light ones.
func (r *run) paceOfRanks() pace {
	heavy := func(row *profile.Row) bool { return r.workOf(row) >= (r.work.Max+r.work.Mean())/2 }
	var slow, usual []*profile.RankDetail
	var usualWork float64
	for i := range r.Timing.Details {
		switch d := &r.Timing.Details[i]; {
		case r.Row(d.Rank) == nil:
		case heavy(r.Row(d.Rank)):
			slow = append(slow, d)
		default:
			usual, usualWork = append(usual, d), usualWork+r.workOf(r.Row(d.Rank))
		}
	}
	if len(slow) == 0 || usualWork <= 0 || r.sendsMore(heavy) || r.GPUUnseen() != "" {
		return pace{}
	}
	usualWork /= float64(len(usual))
	functions := r.functionsByRank()
	p := pace{judged: true}
	var corrected float64 // the most that a heavy rank would compute on a usual core
	for _, d := range slow {
		row := r.Row(d.Rank)
		work := r.workOf(row)
		if asleep := float64(row.User+row.System+row.Queued) < work/2; asleep || work > slowestCore*usualWork {
			return pace{}
		}
		factor, ok := commonFactor(stretchParts(d, usual))
		// Where one wrapper makes all the MPI calls, only the samples tell the program's parts apart.
		if sampled, stands, known := functions.commonFactor(d.Rank, usual, part{work, usualWork}); known && (!ok || stands && sampled < factor) {
			factor, ok = sampled, true
		}
		factor = min(factor, work/usualWork)
		p.factor, p.judged, corrected = cmp.Or(p.factor, factor), p.judged && ok, max(corrected, work/factor)
	}
	p.possible, p.share = true, (r.work.Max-corrected)/(r.work.Max-usualWork)
	return p
}

// stretchParts has a part for the computing before each call site. The sites that only one side
// uses are one part, since a rank at the other edge of the domain ends the same work with another call.
func stretchParts(slow *profile.RankDetail, usual []*profile.RankDetail) []part {
	sites := map[profile.SiteCall]*part{}
	for _, site := range slow.Sites {
		profile.At(&sites, site.Key).slow += site.Before.Sum
	}
	for _, d := range usual {
		for _, site := range d.Sites {
			profile.At(&sites, site.Key).usual += site.Before.Sum / float64(len(usual))
		}
	}
	var parts, unshared []part
	for _, p := range sites {
		if p.slow > 0 && p.usual > 0 {
			parts = append(parts, *p)
		} else {
			unshared = append(unshared, *p)
		}
	}
	return append(parts, sumOf(unshared))
}

// sampled is the number of samples outside MPI, by rank and routine of the application. A library's
// functions count for their caller, since each alone may have too few to stand out.
type sampled map[int]map[string]float64

func (r *run) functionsByRank() sampled {
	counts := sampled{}
	for _, d := range r.Timing.Details {
		counts[d.Rank] = map[string]float64{}
	}
	for key, total := range r.Samples.Stacks {
		functions := counts[key.Rank]
		if functions == nil || key.Call != "" || key.Frames == "" {
			continue
		}
		if sites := r.Samples.Sites(key); !hotspots.InWrapper(r.Summary, sites) {
			frames := hotspots.Frames(r.Summary, sites)
			functions[frames[max(hotspots.Routine(frames), 0)].Function] += float64(total.Count)
		}
	}
	return counts
}

// commonFactor is the package's, for samples. They are too noisy to be compared function by function, so the controls
// are pooled. stands says that some function has more than its share of the excess. work is the two sides' computing.
func (s sampled) commonFactor(rank int, usual []*profile.RankDetail, work part) (factor float64, stands, ok bool) {
	const sure, fewest = 3, 30 // standard deviations; samples
	counts := map[string]*part{}
	var all part
	for name, n := range s[rank] {
		profile.At(&counts, name).slow += n
		all.slow += n
	}
	for _, d := range usual {
		for name, n := range s[d.Rank] {
			profile.At(&counts, name).usual += n
			all.usual += n
		}
	}
	if min(all.slow, all.usual) < fewest {
		return 1, false, false
	}
	timeOf := func(n part) part { return part{work.slow * n.slow / all.slow, work.usual * n.usual / all.usual} }
	// noise is the standard deviation of the difference between the two sides' shares.
	noise := func(n part) float64 {
		p := (n.slow + n.usual) / (all.slow + all.usual)
		return math.Sqrt(p * (1 - p) * (1/all.slow + 1/all.usual))
	}
	var suspects, largest, alone part
	for _, n := range counts {
		if n.slow/all.slow-n.usual/all.usual > sure*noise(*n) {
			suspects, stands = sumOf([]part{suspects, *n}), true
		} else if n.usual == 0 {
			alone = sumOf([]part{alone, *n})
		}
		if cmp.Or(cmp.Compare(timeOf(*n).excess(), timeOf(largest).excess()), cmp.Compare(n.slow, largest.slow)) > 0 {
			largest = *n
		}
	}
	// No core's speed explains code that only the slow side runs, over however many functions it is spread.
	if alone.slow/all.slow > sure*noise(alone) {
		suspects, stands = sumOf([]part{suspects, alone}), true
	}
	if !stands {
		suspects = largest
	}
	rest := part{all.slow - suspects.slow, all.usual - suspects.usual}
	controls := timeOf(rest)
	if rest.usual <= leastControl*all.usual {
		return 1, false, false
	}
	// That no function stands out may be for want of samples, so the controls must be slower beyond their own noise.
	return max(controls.slow/controls.usual, 1), stands, stands || controls.excess() > 2*noise(rest)*work.slow
}

// fromSpeed returns the part of the imbalance that one run cannot put down to work.
func (r *run) fromSpeed() float64 {
	speed := r.pace.share * r.left[imbalance]
	switch work := r.left[imbalance] - speed; {
	case !r.pace.judged || work >= Threshold && work > 2*speed:
		return 0
	case work < Threshold && speed > work:
		return r.left[imbalance]
	}
	return speed
}

// unevenSpeed is charged the imbalance of ranks that are slower in all of their code.
func unevenSpeed(r *run) (Finding, losses) {
	f := Finding{Pervasive: true}
	r.blameHeavy(&f, r.workOf)
	f.Evidence = fmt.Sprintf("Rank %d computed for %s and the average rank for %s. It took about %.2f times as long as the faster ranks throughout the program, and sent no more data. "+
		"Its core was slower, or it has more of everything to do; one run cannot tell which.", r.work.MaxRank, seconds(r.work.Max), seconds(r.work.Mean()), r.pace.factor)
	f.Advice = "Run again before changing the program, if possible with the ranks on other cores. If other ranks are then the slow ones, the cause is the machine: " +
		"clock speeds, shared hardware threads or a virtual machine's neighbours. Only if the same ranks stay slow do they have a larger part of the problem."
	return f, losses{imbalance: r.fromSpeed()}
}
