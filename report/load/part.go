package load

import (
	"errors"
	"slices"
	"time"

	"goipm/report/analysis"
	"goipm/report/profile"
	"goipm/report/replay"
	"goipm/report/replay/trace"
)

// rankPart is what a rank's intervals say of a part.
type rankPart struct {
	profile.Interval
	ran profile.Seconds
}

// cutter makes the report of a part from that of the whole run.
type cutter struct {
	options Options
	whole   *analysis.Report
	part    *profile.Part
	ranks   map[int]rankPart
}

func cut(whole *analysis.Report, spool *spool, options Options) (*analysis.Report, error) {
	part, err := options.Part.in(whole)
	if err != nil {
		return nil, err
	}
	part.HasFile, part.Doubt = whole.POP.FileIO.Known, whole.Summary.Intervals.Doubt(part.Span)
	c := &cutter{options: options, whole: whole, part: part, ranks: map[int]rankPart{}}
	take := func(s *profile.Series) {
		did, ran := s.Over(part.Span)
		c.ranks[s.Rank] = rankPart{did, ran}
	}
	if err := spool.each(take); err != nil {
		return nil, err
	}
	for i := range whole.Summary.Intervals.Series {
		take(&whole.Summary.Intervals.Series[i])
	}

	var report *analysis.Report
	if whole.Replay != nil {
		if report, err = c.traced(); err == nil {
			return report, nil
		}
	}
	s := c.summary()
	for i := range whole.Summary.Rows {
		s.Add(c.rank(&whole.Summary.Rows[i]))
	}
	if err != nil {
		s.Warn("the calls of the part are not known: " + err.Error())
	}
	return c.report(s, nil), nil
}

func (c *cutter) traced() (*analysis.Report, error) {
	s, traffic := c.summary(), (*profile.Traffic)(nil)
	t, err := trace.Open(c.whole.Journal, s)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	if !t.HoldsPart() || len(s.Pending) > 0 {
		return nil, errors.New("the trace does not hold all of it")
	}
	if c.options.Traffic {
		traffic = &profile.Traffic{}
	}
	for i := range c.whole.Summary.Rows {
		row := &c.whole.Summary.Rows[i]
		if row.Rank >= len(t.Ranks) {
			return nil, errors.New("the trace is of fewer ranks than the log")
		}
		rank := c.rank(row)
		if err := t.Rebuild(t.Ranks[row.Rank], rank); err != nil {
			return nil, err
		}
		if s.Add(rank); traffic != nil {
			traffic.Add(rank)
		}
		if c.options.Visit != nil {
			c.options.Visit(rank)
		}
	}
	t.OnRead(c.options.Replaying)
	replayed, err := replay.Observe(t, nil)
	if err != nil {
		return nil, err
	}
	if c.part.Traced = true; c.whole.POP.Cores <= len(s.Rows) {
		c.part.Doubt = 0 // only the times of threads would come from intervals
	}
	report := c.report(s, replayed)
	report.Traffic, report.Journal = traffic, c.whole.Journal
	return report, nil
}

// summary returns a summary without ranks, with what holds for any part of the run.
func (c *cutter) summary() *profile.Summary {
	whole := c.whole.Summary
	s := &profile.Summary{Job: whole.Job, Part: c.part, Truncated: whole.Truncated, Failed: whole.Failed, Warnings: slices.Clone(whole.Warnings)}
	s.Job.Size = whole.Size()
	for _, p := range whole.Pending {
		if row := whole.Row(p.Rank); row != nil && row.Wall-p.For < c.part.To && row.Wall > c.part.From {
			p.For = min(row.Wall, c.part.To) - max(row.Wall-p.For, c.part.From)
			s.Pending = append(s.Pending, p)
		}
	}
	return s
}

// rank returns a rank as if it had run only in the part, without its calls.
func (c *cutter) rank(row *profile.Row) *profile.Rank {
	did, job := c.ranks[row.Rank], c.whole.Summary.Job
	start := job.Start.Add(time.Duration(c.part.From * profile.Seconds(time.Second)))
	r := &profile.Rank{
		Job: job, Rank: row.Rank, Host: row.Host, Start: start, End: start.Add(time.Duration(did.ran * profile.Seconds(time.Second))),
		Wall: did.ran, MPI: did.MPI(), FileIO: did.FileIO, PeakMemory: did.Memory,
		CPUs: row.CPUs, HostCPUs: row.HostCPUs, Unseen: row.Unseen, GPU: row.GPU, Unfinished: row.Unfinished, MPIOff: row.MPIOff,
	}
	r.GPUs = &profile.GPUs{Timed: row.GPUs.Timed, Unseen: row.GPUs.Unseen, Runtime: did.GPU}
	if threads := row.Team.Threads; threads > 0 {
		r.LoggedTeam = profile.Team{
			Threads: threads, Parallel: did.Parallel, Useful: did.Useful, Wall: did.Parallel, Idle: max(did.Parallel*profile.Seconds(threads)-did.Useful, 0),
		}
	}
	return r
}

func (c *cutter) report(s *profile.Summary, replayed *profile.Replay) *analysis.Report {
	whole := c.whole.Summary
	s.Job, s.Commands, s.Places, s.Inlined, s.Intervals = whole.Job, whole.Commands, whole.Places, whole.Inlined, whole.Intervals
	s.GPUs = whole.GPUs
	return analysis.OfPart(s, replayed, c.whole)
}
