package waits

import (
	"cmp"
	"slices"

	"goipm/report/pop"
	"goipm/report/profile"
)

// widestByIPM is the widest range, as a share of the runtime, within which a log of IPM is given a likely figure.
const widestByIPM = 0.1

// Estimate splits the job's MPI time.
func Estimate(s *profile.Summary) Split {
	if reason := s.MPIAbsent(); reason != "" {
		return Split{Ideal: profile.NotMeasured(reason), Sites: map[profile.SiteCall]SiteSplit{}}
	}
	if SizesMixed(s) {
		return Split{Ideal: profile.NotMeasured(cmp.Or(obstacle(s), "message sizes were merged to fit a limit")), Sites: map[profile.SiteCall]SiteSplit{}}
	}
	j := newJob(s)
	split := Split{Sites: map[profile.SiteCall]SiteSplit{}}
	causes := newCauses(s)
	details := j.divideDetails()
	for i, d := range j.divideAll(details) {
		site := &j.sites[i]
		if !Communicates(site.Key.Call) {
			continue
		}
		wait := d.waiting.Sum()
		cause := causes.of(site, d.waiting)
		split.Sites[site.Key] = SiteSplit{
			Wait: wait, Transfer: max(d.time-wait, 0), States: d.waiting, Cause: cause.ranks, Blame: cause.blame,
			LeastWait: min(d.least, wait), MostWait: max(d.most, wait),
		}
	}
	split.Deficiency = j.deficiency()
	if reason := obstacle(s); reason != "" {
		split.Ideal = profile.NotMeasured(reason)
	} else {
		split.Ideal, split.Critical = j.ideal(details)
	}
	return split
}

// divideDetails divides the sites of each rank that has details. A rank can
// have waited for no longer than the others were computing or transferring.
func (j *job) divideDetails() [][]division {
	ranks := j.summary.Timing.Details
	details, waited := make([][]division, len(ranks)), make([]profile.Seconds, len(ranks))
	active := profile.Seconds(j.summary.Stat(func(row *profile.Row) float64 { return float64(row.Wall) }).Sum)
	for k, rank := range ranks {
		details[k] = j.divide(rank.Sites, 1)
		for _, d := range details[k] {
			waited[k] += d.waiting.Sum() - d.polled
		}
		active -= waited[k]
	}
	for k, rank := range ranks {
		if others := max(active-(rank.Wall-waited[k]), 0); waited[k] > others && len(j.summary.Rows) == j.ranks {
			for i := range details[k] {
				details[k][i].waiting = details[k][i].waiting.Times(float64(others / waited[k]))
			}
		}
	}
	return details
}

// divideAll divides the sites of the whole job. Where the ranks with details
// made all of a site's calls, the sum of their own divisions is the sharper figure.
func (j *job) divideAll(details [][]division) []division {
	var sums map[profile.SiteCall]*division
	for k, rank := range j.summary.Timing.Details {
		for i, d := range details[k] {
			sum := profile.At(&sums, rank.Sites[i].Key)
			*sum = division{time: sum.time + d.time, least: sum.least + d.least, most: sum.most + d.most, waiting: sum.waiting.plus(d.waiting)}
		}
	}
	all := j.divide(j.sites, len(j.summary.Timing.Ranks))
	for i := range all {
		if sum := sums[j.sites[i].Key]; sum != nil && sum.time > 0.999*all[i].time {
			all[i].waiting, all[i].least, all[i].most = sum.waiting, sum.least, sum.most
		}
	}
	return all
}

// obstacle says why the runtime on an ideal network cannot be estimated; "" if it can.
func obstacle(s *profile.Summary) string {
	bare := s.Ranks(func(row *profile.Row) bool { return !row.HasEntries && row.MPI > 0 }).Len()
	switch {
	case s.Job.NoMPI:
		return "the program does not use MPI"
	case s.PartLacksCalls() != "":
		return s.PartLacksCalls()
	case len(s.Rows) == 0 || len(s.Rows) < s.Job.Size:
		return "the profiles of some ranks are missing"
	case bare > 0 && len(s.Timing.Ranks) == 0:
		return "the log has no table entries; IPM_LOG=full keeps them"
	case bare > 0:
		return "the log has table entries for only some of the ranks"
	case Stuck(s):
		return "the job ended while ranks were waiting in MPI"
	}
	return ""
}

// SizesMixed reports whether calls that are known only by their mean size took long enough on some
// rank to make a finding. The estimate judges a call by its size, and would take a large message for a late one.
func SizesMixed(s *profile.Summary) bool {
	limit := s.Wall() / 20
	return slices.ContainsFunc(s.Rows, func(row profile.Row) bool { return row.MixedSizes > limit })
}

// Stuck reports whether a job spent a tenth of its time or more in a call that never returned.
func Stuck(s *profile.Summary) bool {
	limit := s.Wall() / 10
	return slices.ContainsFunc(s.Pending, func(p profile.RankPending) bool { return p.Thread == 0 && p.For > limit })
}

// ideal returns Ti and the waiting behind it. The busiest rank computes for as
// long on any network. To that comes the waiting that every rank suffers: what
// some rank is spared is imbalance, or the transfer of others.
func (j *job) ideal(details [][]division) (profile.Value, map[profile.SiteCall]States) {
	runtime := j.summary.Wall()
	work := j.summary.Stat(func(row *profile.Row) float64 { return float64(pop.RankTimes(row, true).Work()) })
	common := waiting{runtime, runtime, runtime}
	var critical map[profile.SiteCall]States
	var computing, active, polled profile.Seconds
	for k, rank := range j.summary.Timing.Details {
		ended := runtime - rank.Wall
		own, sites := waiting{ended, ended, ended}, map[profile.SiteCall]States{}
		for i, d := range details[k] {
			own, sites[rank.Sites[i].Key] = own.plus(waiting{d.least, d.waiting.Sum(), d.most}), d.waiting
			polled += d.polled
		}
		if own.likely < common.likely {
			critical = sites
		}
		common = waiting{min(common.least, own.least), min(common.likely, own.likely), min(common.most, own.most)}
		computing, active = computing+rank.Wall-rank.MPI, active+runtime-own.least
	}
	common.least, common.likely = max(common.least-j.chain.relayed, 0), max(common.likely-j.chain.relayed, 0)
	if active > computing { // those who were waited for may have been transferring
		common.least *= max(computing, 0) / active
	}
	// On an ideal network some rank is always computing, or polling between pieces of work, so the sum of those is a limit too.
	ti := func(wait profile.Seconds) float64 {
		return min(work.Max+float64(wait), work.Sum+float64(polled), float64(runtime))
	}
	ideal := profile.Estimated(ti(common.likely)).Between(ti(common.least), ti(common.most))
	if j.summary.Job.ByIPM() && ideal.Most-ideal.Least > widestByIPM*float64(runtime) {
		return profile.NotMeasured("IPM's logs lack the computing time before each call, which here is needed to tell waiting from transfer"), nil
	}
	return ideal, critical
}
