package compare_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"goipm/report/analysis"
	"goipm/report/compare"
	"goipm/report/html/page/pagetest"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

// rank spends all but 8 seconds of wall in an MPI_Allreduce at line 42, in the region "solve".
func rank(wall profile.Seconds) *profile.Rank {
	r := profiletest.Rank(0, 1, wall)
	profiletest.Record(r, profile.Entry{
		Call: "MPI_Allreduce", Region: profiletest.Region(r, 0, "solve", wall-1), Site: profiletest.Site(r, "solve", 42), Peer: profile.NoPeer, Count: 100, Time: wall - 8,
	})
	return r
}

func side(ranks ...*profile.Rank) []*compare.Run {
	var runs []*compare.Run
	for i, r := range ranks {
		run := compare.FromReport(analysis.Analyse(profiletest.Summarise(r), nil))
		run.Source, runs = fmt.Sprint("run", i), append(runs, run)
	}
	return runs
}

func lasting(walls ...profile.Seconds) []*compare.Run {
	var ranks []*profile.Rank
	for _, wall := range walls {
		ranks = append(ranks, rank(wall))
	}
	return side(ranks...)
}

func compared(t *testing.T, a, b []*compare.Run) *compare.Comparison {
	t.Helper()
	c, err := compare.New(a, b)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func row(t *testing.T, c *compare.Comparison, kind compare.Kind, name string) compare.Row {
	t.Helper()
	i := slices.IndexFunc(c.Rows, func(row compare.Row) bool { return row.Kind == kind && row.Name == name })
	if i < 0 {
		t.Fatalf("there is no %s %q", kind, name)
	}
	return c.Rows[i]
}

func TestChangeIsToldFromNoise(t *testing.T) {
	for _, c := range []struct {
		name      string
		a, b      []*compare.Run
		certainty compare.Certainty
		verdict   string
		fails     bool // at a limit of 5%
	}{
		{"one log a side", lasting(10), lasting(12), compare.Untested, "B took 20.0% longer than A (12.0 s against 10.0 s); with one log on a side, that cannot be told from noise.", true},
		{"one log on one side", lasting(10, 10.1, 9.9), lasting(9), compare.Untested, "10.0% less time", false},
		{"exactly the limit", lasting(10), lasting(10.5), compare.Untested, "5.0% longer", false},
		{"the same", lasting(10), lasting(10), compare.Same, "the same time", false},
		{"three tight runs", lasting(9.9, 10, 10.1), lasting(10.9, 11, 11.1), compare.Changed, "10.0% longer than A (11.0 s against 10.0 s), which is more than noise", true},
		{"three wide runs", lasting(8.5, 10, 11.5), lasting(9, 11, 13), compare.Noise, "No clear change", false},
		{"a true change under the limit", lasting(9.99, 10, 10.01), lasting(10.19, 10.2, 10.21), compare.Changed, "2.0% longer", false},
		// Two sets of five that do not overlap have p = 2 / (10 choose 5).
		{"one slow run among five", lasting(9.8, 9.9, 10, 10.1, 10.2), lasting(10.8, 10.9, 11, 11.1, 90), compare.Changed, "10.0% longer than A (11.0 s against 10.0 s), which is more than noise (p=0.008).", true},
		{"copies of one log", lasting(10, 10, 10), lasting(11, 11, 11), compare.Untested, "cannot be told from noise", true},
	} {
		got := compared(t, c.a, c.b)
		if err := got.Check(0.05); got.Rows[0].Certainty != c.certainty || !strings.Contains(got.Verdict(), c.verdict) || (err != nil) != c.fails {
			t.Errorf("%s: %s, %q, %v", c.name, got.Rows[0].Certainty, got.Verdict(), err)
		}
	}
}

func TestParallelRegionsThatWereNotWatchedHaveNotGone(t *testing.T) {
	watched, unwatched := rank(10), rank(10)
	watched.OpenMP = &profile.OpenMP{Threads: 2, Regions: []profile.Parallel{
		{Site: profiletest.Site(watched, "relax", 60), Entries: 5, Wall: 4, Threads: []profile.ThreadTimes{{Entries: 5, Useful: 4}}},
	}}
	for unseen, want := range map[string]bool{"": true, "the program uses OpenMP, and IPM_MODULES leaves out openmp": false} {
		unwatched.Unseen = unseen
		c := compared(t, side(watched), side(unwatched))
		if got := slices.ContainsFunc(c.Rows, func(row compare.Row) bool { return row.Kind == compare.OpenMPRegion }); got != want {
			t.Errorf("with %q, the region is compared: %t", unseen, got)
		}
	}
}

func TestNoiseAloneSeldomPassesForAChange(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	noisy := func(n int) []*compare.Run {
		walls := make([]profile.Seconds, n)
		for i := range walls {
			walls[i] = profile.Seconds(20 + random.NormFloat64())
		}
		return lasting(walls...)
	}
	const trials = 200
	for _, n := range []int{2, 3, 6} {
		alarms := 0
		for range trials {
			if compared(t, noisy(n), noisy(n)).Rows[0].Certainty == compare.Changed {
				alarms++
			}
		}
		if alarms > trials/10 {
			t.Errorf("with %d runs a side, %d of %d comparisons found a change; 5%% should", n, alarms, trials)
		}
	}
}

func TestChangeIsTracedToItsRegionAndSite(t *testing.T) {
	c := compared(t, lasting(9.9, 10, 10.1), lasting(11.9, 12, 12.1))
	for _, r := range []compare.Row{row(t, c, compare.Metric, "mpi"), row(t, c, compare.Region, "solve"), row(t, c, compare.Site, "solve app.c:42")} {
		if math.Abs(r.Difference()-2) > 1e-9 || r.Certainty != compare.Changed {
			t.Errorf("got %+v, want 2 seconds more", r)
		}
	}
	if r := row(t, c, compare.Metric, "outside_mpi"); r.Certainty != compare.Same {
		t.Errorf("got %+v, want no change", r)
	}
	var out strings.Builder
	if err := c.WriteText(&out); err != nil || !strings.Contains(strings.Join(strings.Fields(out.String()), " "), "MPI_Allreduce at solve app.c:42 2.00 s ±5% 4.00 s ±2% +2.00 s +100.0% worse (p<0.001) 100") {
		t.Errorf("%v\n%s", err, out.String())
	}
}

func TestSitesArePairedAfterAnEdit(t *testing.T) {
	barriers := func(lines ...int) *profile.Rank {
		r := rank(10)
		for i, line := range lines {
			profiletest.Record(r, profile.Entry{Call: "MPI_Barrier", Site: profiletest.Site(r, "step", line), Peer: profile.NoPeer, Count: 1, Time: profile.Seconds(i + 1)})
		}
		return r
	}
	// The first call has moved to the line that the second had.
	c := compared(t, side(barriers(10, 20)), side(barriers(20, 30)))
	for _, name := range []string{"step app.c:20", "step app.c:30"} {
		if r := row(t, c, compare.Site, name); r.Certainty != compare.Same {
			t.Errorf("got %+v, want no change", r)
		}
	}
	c = compared(t, side(barriers(10)), side(barriers(10, 30)))
	if r := row(t, c, compare.Site, "step app.c:30"); r.A != profile.Measured(0) || r.B != profile.Measured(2) {
		t.Errorf("a new site is %+v", r)
	}
}

func TestLostBinaryIsNoted(t *testing.T) {
	lost := rank(10)
	lost.Objects[0].BuildID, lost.Sites[1].Source = "0ld", profile.Source{}
	if notes := strings.Join(compared(t, side(lost), lasting(11)).Notes, "\n"); !strings.Contains(notes, "--symbols") {
		t.Error(notes)
	}
}

func TestRunThatDidFarLessIsNoted(t *testing.T) {
	if notes := strings.Join(compared(t, lasting(10), side(profiletest.Rank(0, 1, 1))).Notes, "\n"); !strings.Contains(notes, "ended early") {
		t.Error(notes)
	}
}

func TestWhatOneSideDidNotMeasureIsNoChange(t *testing.T) {
	terse := rank(10)
	terse.Entries, terse.PeakMemory = nil, 0
	c := compared(t, side(terse), lasting(10))
	if r := row(t, c, compare.Metric, "peak_memory"); r.Certainty != "" || slices.ContainsFunc(c.Rows, func(r compare.Row) bool { return r.Kind == compare.Site }) {
		t.Errorf("memory is %+v, or there are sites", r)
	}
}

func TestKilledJobNeverPasses(t *testing.T) {
	killed := rank(9)
	killed.Unfinished = true
	if err := compared(t, lasting(10), side(killed)).Check(0.05); err == nil || !strings.Contains(err.Error(), "incomplete") {
		t.Errorf("got %v", err)
	}
}

func TestNamesStayText(t *testing.T) {
	r := rank(12)
	r.Regions[1].Name, r.Sites[1].Source.Function = "=1+1\x1b[2J", pagetest.Hostile
	c := compared(t, lasting(10), side(r))
	var text, csv, html bytes.Buffer
	for _, err := range []error{c.WriteText(&text), c.WriteCSV(&csv), c.WriteHTML(&html)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if strings.Contains(text.String(), "\x1b") {
		t.Error("the text steers the terminal")
	}
	for _, line := range []string{
		"kind,name,call,a,b,change,verdict,p,count_a,count_b,estimate\nmetric,runtime,,10,12,0.2,untested,,,,\n",
		"\nregion,'=1+1\\x1b[2J,,0,11,,untested,,0,1,\n",
	} {
		if !strings.Contains(csv.String(), line) {
			t.Errorf("the CSV lacks %q:\n%s", line, csv.String())
		}
	}
	b := pagetest.Start(t)
	b.Open(html.Bytes())
	if got := b.Texts("#call-sites tbody td:first-child"); !slices.Contains(got, "MPI_Allreduce at "+pagetest.Hostile+" app.c:42") {
		t.Errorf("the sites are %q", got)
	}
}

func TestTimeOfUntimedPollsIsAnEstimate(t *testing.T) {
	r := rank(10)
	profiletest.Record(r, profile.Entry{
		Call: "MPI_Test", Site: profiletest.Site(r, "spin", 50), Peer: profile.NoPeer, Flow: profile.FindsNothing, Count: 100, Untimed: 90, Time: 1,
	})
	marked := map[compare.Kind]bool{}
	for _, row := range compared(t, side(r), side(r)).Rows {
		if row.Call != "" && row.A.Estimate != (row.Call == "MPI_Test") {
			t.Errorf("got %+v", row)
		}
		marked[row.Kind] = marked[row.Kind] || row.A.Estimate
	}
	if !marked[compare.Function] || !marked[compare.Site] {
		t.Errorf("got estimates in %v", marked)
	}
}
