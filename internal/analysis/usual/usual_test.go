package usual_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"goipm/internal/analysis/usual"
	"goipm/report/analysis"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

// plan is a run of 8 ranks on 4 hosts. Each rank computes, and then all meet in MPI_Allreduce.
type plan struct {
	computing        [8]profile.Seconds
	transfer, output profile.Seconds // rank 0 writes the output
	steps, written   int64
	edit             func(*profile.Rank)
}

func (p *plan) scale(factor profile.Seconds, ranks ...int) {
	for rank := range p.computing {
		if len(ranks) == 0 || slices.Contains(ranks, rank) {
			p.computing[rank] *= factor
		}
	}
}

func usualComputing() [8]profile.Seconds {
	return [8]profile.Seconds{140, 100, 100, 100, 100, 100, 100, 100}
}

// runOn makes the run of a day. Unchanged, it takes 140 s on its overloaded rank 0, 5 for output, 10 for transfer and 0.25 to start.
func runOn(day int, changes ...func(*plan)) *usual.Run {
	p := plan{computing: usualComputing(), transfer: 10, output: 5, steps: 1000, written: 1 << 30, edit: func(*profile.Rank) {}}
	p.scale(1 + 0.005*profile.Seconds(day%3-1))
	for _, change := range changes {
		change(&p)
	}
	work := p.computing
	work[0] += p.output
	wall := slices.Max(work[:]) + p.transfer
	var ranks []*profile.Rank
	for rank := range work {
		r := profiletest.Rank(rank, len(work), wall)
		r.Host, r.Job.Hosts, r.Job.Start = fmt.Sprint("node", rank/2), 4, r.Job.Start.Add(time.Duration(day)*24*time.Hour)
		r.Start = r.Job.Start
		profiletest.Record(r, profile.Entry{
			Call: "MPI_Allreduce", Site: profiletest.Site(r, "step", 42), Peer: profile.NoPeer, Flow: profile.Contributes, Size: 1 << 20, Count: p.steps, Time: wall - work[rank], Before: work[rank],
		})
		if rank == 0 {
			profiletest.Record(r, profile.Entry{Call: "MPI_File_write", Site: profiletest.Site(r, "save", 50), Peer: profile.NoPeer, Flow: profile.WritesFile, Size: p.written, Count: 1, Time: p.output})
		}
		p.edit(r)
		ranks = append(ranks, r)
	}
	report := analysis.Analyse(profiletest.Summarise(ranks...), nil)
	return usual.Of(report.Summary, &report.POP, &report.Split)
}

func archiveOf(runs ...*usual.Run) *usual.Archive {
	var archive usual.Archive
	for i, run := range runs {
		archive.Add(usual.Entry{Run: run, Log: fmt.Sprintf("log%02d", i), Chosen: true})
	}
	return &archive
}

func days(n int, changes ...func(*plan)) (runs []*usual.Run) {
	for day := range n {
		runs = append(runs, runOn(day, changes...))
	}
	return runs
}

func editing(edit func(*profile.Rank)) func(*plan) { return func(p *plan) { p.edit = edit } }

func twiceAsLong(p *plan) { p.scale(2) }

func terse(r *profile.Rank) { r.Entries = nil }

func TestCausesAreNamed(t *testing.T) {
	archive := archiveOf(days(9)...)
	for _, c := range []struct {
		kind   usual.Kind
		words  string
		change func(*plan)
	}{
		{usual.AllRanks, "all ranks", twiceAsLong},
		{usual.Host, "host node2", func(p *plan) { p.scale(2, 4, 5) }},
		{usual.Host, "host node0", func(p *plan) { p.scale(1.3, 0, 1) }},
		{usual.Ranks, "rank 5 on node2", func(p *plan) { p.scale(2, 5) }},
		{usual.Ranks, "rank 1 on node0", func(p *plan) { p.scale(2, 1) }},
		{usual.Ranks, "rank 0 on node0", func(p *plan) { p.scale(1.5, 0) }},
		{usual.MoreWork, "16,000 MPI calls, where 8,000 are usual", func(p *plan) { p.scale(2); p.steps, p.transfer = 2000, 20 }},
		{usual.FileSystem, "60.0 s, where 5.00 s is usual", func(p *plan) { p.output = 60 }},
		{usual.MoreIO, "bytes read and written", func(p *plan) { p.output, p.written = 60, 12<<30 }},
		{usual.Network, "a slow network", func(p *plan) { p.transfer = 60 }},
		{usual.InMPI, "cannot tell", func(p *plan) { p.transfer, p.edit = 60, terse }},
		{usual.Startup, "50.0 s", editing(func(r *profile.Rank) { r.Startup = 50 })},
		{usual.Binary, "a different binary", func(p *plan) { p.scale(2); p.edit = func(r *profile.Rank) { r.Objects[0].BuildID = "abcd" } }},
		{usual.Binary, "a different MPI library", func(p *plan) { p.transfer, p.edit = 60, func(r *profile.Rank) { r.Job.MPILibrary = "MPICH 4" } }},
		{usual.AllRanks, "all ranks", func(p *plan) { p.scale(2); p.edit = func(r *profile.Rank) { r.Job.Executable = "/copy/app" } }},
		{usual.SharedCPUs, "Rank 3, on node1", func(p *plan) {
			p.scale(2, 3)
			p.edit = func(r *profile.Rank) {
				if r.Rank == 3 {
					r.Queued = 100
				}
			}
		}},
		{usual.Host, "host node2", func(p *plan) { // those who wait poll more, which is no work
			p.scale(2, 4, 5)
			p.edit = func(r *profile.Rank) {
				profiletest.Record(r, profile.Entry{Call: "MPI_Iprobe", Peer: profile.AnyPeer, Flow: profile.FindsNothing, Count: 1e6, Time: 0.01})
			}
		}},
		{usual.Several, "no single cause", func(p *plan) { p.scale(1.15); p.transfer, p.edit = 30, func(r *profile.Rank) { r.Startup = 20 } }},
	} {
		j, _ := archive.Judge(runOn(10, c.change))
		if j.Outcome != usual.Slower || j.Cause.Kind != c.kind || !strings.Contains(j.Cause.Title+" "+j.Cause.Evidence, c.words) {
			t.Errorf("got %s for %+v, want %s with %q", j.Outcome, j.Cause, c.kind, c.words)
		}
		sum := 0.0
		for _, part := range j.Parts() {
			sum += part.Difference().Number
		}
		if math.Abs(sum-j.Difference()) > 1e-3 {
			t.Errorf("%s: the parts add up to %v, and the difference is %v", c.kind, sum, j.Difference())
		}
	}
}

func TestPartsAreThoseOfTheAverageRank(t *testing.T) {
	// Two ranks compute 100 s longer, which ends the run 55 s later. The average rank computes 25 s of that, and waits for the rest.
	slowHost := func(p *plan) { p.scale(2, 4, 5) }
	for name, c := range map[string]struct {
		edit func(*profile.Rank)
		want map[string]float64
	}{
		"full":  {func(*profile.Rank) {}, map[string]float64{"computing": 25, "waiting": 30, "transfer": 0, "file_io": 0, "startup": 0}},
		"terse": {terse, map[string]float64{"computing": 25, usual.Undivided: 30, "file_io": 0, "startup": 0}},
		"bare":  {func(r *profile.Rank) { r.Entries, r.Startup, r.FileIO = nil, 0, 0 }, map[string]float64{"computing": 25, usual.Undivided: 30}},
	} {
		j, _ := archiveOf(days(9, editing(c.edit))...).Judge(runOn(10, editing(c.edit), slowHost))
		for i, part := range j.Parts() {
			got, estimate := part.Difference(), part.Key == "waiting" || part.Key == "transfer"
			if want, known := c.want[part.Key]; got.Known != known || math.Abs(got.Number-want) > 1 || got.Estimate != (known && estimate) || part.Key != usual.PartKeys()[i] {
				t.Errorf("%s: %s is %+v, want %v", name, part.Key, got, want)
			}
		}
	}
}

func listed(runs ...*usual.Run) (logs []string) {
	for _, run := range archiveOf(runs...).Survey().Slower {
		logs = append(logs, run.Log)
	}
	slices.Sort(logs)
	return logs
}

func TestWhichRunsAreListed(t *testing.T) {
	killed := editing(func(r *profile.Rank) { r.Unfinished = true })
	slow := func(day int, changes ...func(*plan)) *usual.Run { return runOn(day, append(changes, twiceAsLong)...) }
	command := func(line string) func(*plan) { return editing(func(r *profile.Rank) { r.Job.Command = line }) }
	for name, c := range map[string]struct {
		runs []*usual.Run
		want string
	}{
		"five earlier runs are enough":  {append(days(5), slow(9)), "log05"},
		"four are not":                  {append(days(4), slow(9)), ""},
		"nor are copies":                {slices.Concat(days(3), days(3), []*usual.Run{slow(9)}), ""},
		"nor killed runs":               {append(days(8, killed), slow(9)), ""},
		"nor later runs":                {append(days(8), slow(-1)), ""},
		"a killed run is not judged":    {append(days(8), slow(9, killed)), ""},
		"a copy is listed once":         {append(days(8), slow(9), slow(9)), "log08"},
		"other arguments":               {append(days(8), slow(9, command("./app -n 200"))), ""},
		"another path to the program":   {append(days(8), slow(9, command("/home/user/app -n 100"))), "log08"},
		"a false start hides nothing":   {append(days(8), runOn(9, func(p *plan) { p.scale(0.001) }), slow(10)), "log09"},
		"a habit is listed twice":       {append(days(8), slow(9), slow(10), slow(11), slow(12)), "log08 log09"},
		"and hides no other cause":      {append(days(8), slow(9), slow(10), runOn(11, func(p *plan) { p.output = 150 })), "log08 log09 log10"},
		"nor a run that is much slower": {append(days(8), slow(9), slow(10), slow(11, twiceAsLong, twiceAsLong)), "log08 log09 log10"},
	} {
		if got := strings.Join(listed(c.runs...), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestOtherUsersRunsServeOnlyWithTheSameExecutableAndAfterOnesOwn(t *testing.T) {
	by := func(user, executable string) func(*plan) {
		return editing(func(r *profile.Rank) { r.Job.User, r.Job.Executable = user, executable })
	}
	al, bo := by("al", "/apps/app"), by("bo", "/apps/app")
	var bosLargerInput []*usual.Run
	for day := range 5 {
		bosLargerInput = append(bosLargerInput, runOn(day-9, bo, twiceAsLong))
	}
	for name, c := range map[string]struct {
		earlier []*usual.Run
		run     *usual.Run
		count   int
		slower  bool
	}{
		"another's program of that name": {days(8, al), runOn(50, by("bo", "/home/bo/app"), twiceAsLong), 0, false},
		"one installed program":          {days(8, al), runOn(50, bo, twiceAsLong), 8, true},
		"one's own build elsewhere":      {days(8, al), runOn(50, by("al", "/tmp/app"), twiceAsLong), 8, true},
		"one's own input":                {slices.Concat(bosLargerInput, days(usual.Window, al)), runOn(50, bo, twiceAsLong), 5, false},
	} {
		j, earlier := archiveOf(c.earlier...).Judge(c.run)
		slower, inSurvey := j != nil && j.Outcome == usual.Slower, len(listed(append(c.earlier, c.run)...)) == 1
		if len(earlier) != c.count || slower != c.slower || inSurvey != c.slower {
			t.Errorf("%s: by %d runs it is slower: %t, and listed: %t; want %d and %t", name, len(earlier), slower, inSurvey, c.count, c.slower)
		}
	}
}

func TestMoreStepsStandOutOnANoisyMachine(t *testing.T) {
	var runs []*usual.Run
	for day := range 8 {
		runs = append(runs, runOn(day, func(p *plan) { p.scale(0.85 + 0.3*profile.Seconds(day%2)) }))
	}
	longer := func(p *plan) { p.scale(1.5) }
	if got := listed(append(runs, runOn(9, longer))...); len(got) != 0 {
		t.Errorf("within the noise: got %v", got)
	}
	if got := listed(append(runs, runOn(9, longer, func(p *plan) { p.steps = 1500 }))...); len(got) != 1 {
		t.Errorf("with more steps: got %v", got)
	}
}
