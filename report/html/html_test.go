package html_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goipm/report/analysis"
	"goipm/report/html"
	"goipm/report/html/page"
	"goipm/report/html/page/pagetest"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/waitfor"
)

func report(ranks ...*profile.Rank) *analysis.Report {
	r := analysis.Analyse(profiletest.Summarise(ranks...), nil)
	r.Traffic = &profile.Traffic{}
	for _, rank := range ranks {
		r.Traffic.Add(rank)
	}
	return r
}

func stencil(size int, change func(*profile.Rank)) *analysis.Report {
	ranks := make([]*profile.Rank, size)
	for i := range ranks {
		ranks[i] = profiletest.Stencil(i, size)
		change(ranks[i])
	}
	return report(ranks...)
}

func unchanged(*profile.Rank) {}

func written(t testing.TB, r *analysis.Report) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := html.Write(&out, r); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// viewer looks at one report in the browser.
type viewer struct {
	*pagetest.Browser
	t *testing.T
}

func (v viewer) shows(selector string, want ...string) {
	v.t.Helper()
	if diff := cmp.Diff(want, v.Texts(selector)); diff != "" {
		v.t.Errorf("%s (-want +got):\n%s", selector, diff)
	}
}

func (v viewer) mentions(selector, want string) {
	v.t.Helper()
	if got := v.Texts(selector); !slices.ContainsFunc(got, func(text string) bool { return strings.Contains(text, want) }) {
		v.t.Errorf("%s does not mention %q: %q", selector, want, got)
	}
}

// chart returns the data of a section's first chart.
func chart[T any](v viewer, section string) T {
	return pagetest.Eval[T](v.Browser, `JSON.parse(document.querySelector("#`+section+` .chart script").textContent)`)
}

func TestReportInBrowser(t *testing.T) {
	browser := pagetest.Start(t)
	for _, c := range []struct {
		name   string
		report *analysis.Report
		check  func(viewer)
	}{
		{"the first screen has the verdict, the tree and the advice", imbalanced(), firstScreen},
		{"the sections have the figures of the run", stencil(4, unchanged), figures},
		{"one slow rank among thousands stays in view", oneSlowRank(), slowRankInView},
		{"a hung job shows who waits where", hung(), pendingCalls},
		{"waiting is that of the ranks that have entries", fewEntries(), waitingOfFew},
		{"idle threads are part of the time", threaded(), idleThreads},
		{"names from the log stay text", stencil(4, hostileNames), func(v viewer) {
			v.mentions("#regions td", pagetest.Hostile)
			v.mentions("#calls td", pagetest.Hostile)
			v.mentions("#balance td", pagetest.Hostile)
		}},
		{"a terse log says what it lacks", stencil(2, func(r *profile.Rank) { r.Entries, r.PeakMemory = nil, 0 }), func(v viewer) {
			for _, section := range []string{"traffic", "sizes", "calls", "memory"} {
				v.mentions("#"+section+" .unmeasured", "not measured")
			}
		}},
		{"one rank has no balance", stencil(1, unchanged), func(v viewer) {
			if slices.Contains(v.Texts("nav a"), "Balance") {
				v.t.Error("there is a section on balance")
			}
		}},
		{"a run that took no time has no efficiency", report(profiletest.Rank(0, 1, 0)), func(v viewer) {
			v.mentions(".tree tbody:nth-of-type(1)", "not measured")
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			v := viewer{browser.Tab(t), t}
			v.Open(written(t, c.report))
			c.check(v)
			if text := pagetest.Eval[string](v.Browser, "document.body.innerText"); strings.Contains(text, "NaN") || strings.Contains(text, "%!") || strings.Contains(text, "+Inf") {
				t.Errorf("the page shows what is no number:\n%s", text)
			}
			if pagetest.Eval[bool](v.Browser, "document.documentElement.scrollWidth > innerWidth") {
				t.Error("the page is wider than the window")
			}
		})
	}
}

// imbalanced has ranks that compute for 5 and for 10 seconds of 10.
func imbalanced() *analysis.Report {
	ranks := []*profile.Rank{profiletest.Rank(0, 2, 10), profiletest.Rank(1, 2, 10)}
	for i, wait := range []profile.Seconds{5, 1e-6} {
		profiletest.Record(ranks[i], profile.Entry{
			Call: "MPI_Barrier", Site: profiletest.Site(ranks[i], "step", 7), Peer: profile.NoPeer, Flow: profile.Contributes, Count: 1, Time: wait, Before: 10 - wait,
		})
	}
	return report(ranks...)
}

func firstScreen(v viewer) {
	v.mentions(".verdict p", "75%")
	v.mentions(".verdict .badge", "Complete run")
	v.shows(".tree thead th:not(:first-child)", "Additive", "Multiplicative")
	v.shows(".tree .marked th", "Load balance largest loss: 25.0%")
	v.shows("header .card .where", "Caused by rank 1 while the others wait in MPI_Barrier at step app.c:7")
	v.mentions("header a[href='#findings']", "Findings")
	if n := strings.Count(pagetest.Eval[string](v.Browser, "document.body.innerText"), "Performance Optimisation and Productivity"); n != 1 {
		v.t.Errorf("the page says %d times what POP is", n)
	}
	v.mentions("header .card .advice", "Try:")
	if meanings := v.Texts(".tree .meaning"); len(meanings) != 9 || slices.Contains(meanings, "") {
		v.t.Errorf("not each of POP's nine metrics is explained: %q", meanings)
	}
	if bottom := pagetest.Eval[float64](v.Browser, `Math.max(...[".tree table", "header .card"].map(s => document.querySelector(s).getBoundingClientRect().bottom))`); bottom > pagetest.Height {
		v.t.Errorf("the first screen ends at %v pixels, below the window", bottom)
	}
}

func figures(v viewer) {
	v.shows("#time .facts dd", "10.0 s", "250 ms", "70.0%", "not measured", "30.0%", "0.0%", "0.0111")
	v.Fits()
	v.shows("#calls .table:first-of-type tbody tr:first-child td", "MPI_Allreduce", "8.00 s", "20.0%", "400", "20.0 ms", "1.00 s", "3.00 s", "3.12 KiB")
	v.mentions("#calls .table:last-of-type tbody tr:first-child td", "solve app.c:42")
	// In "solve", of 9.5 s, ranks compute for 5.5 and 7.5.
	v.shows("#regions > .table tbody tr:first-child td", "solve", "4", "4", "9.50 s", "95.0%", "31.6%", "68.4%", "86.7%", "78.9%")
	v.shows("#traffic .facts dd", "6.25 MiB", "800", "8 KiB", "2.00")
	v.shows("#memory .facts dd", "256 MiB", "256 MiB", "1 GiB")
	sizes := chart[page.Bars](v, "sizes")
	if first, last := sizes.Categories[0], sizes.Categories[len(sizes.Categories)-1]; first != "8 B" || last != "8 KiB" || sizes.Series[0].Values[0] != 400 {
		v.t.Errorf("sizes run from %s to %s, with %v calls in the first", first, last, sizes.Series[0].Values[0])
	}
}

func oneSlowRank() *analysis.Report {
	return stencil(2048, func(r *profile.Rank) {
		if r.Rank == 1001 {
			r.MPI = 0.5
			profiletest.Record(r, profile.Entry{Call: "MPI_Send", Peer: 7, Size: 1 << 30, Flow: profile.Sends, Count: 1})
		}
	})
}

func slowRankInView(v viewer) {
	const bar = 1001 / 8
	bars := chart[page.Bars](v, "balance")
	if len(bars.Categories) != 256 || bars.Categories[bar] != "1000–1007" || bars.Lines[0].Values[bar] != 9.5 || bars.Lines[0].Values[bar+1] != 8 {
		v.t.Errorf("bar %d of %d is %s, whose busiest rank has %v s", bar, len(bars.Categories), bars.Categories[bar], bars.Lines[0].Values[bar])
	}
	if cells := chart[page.HeatMap](v, "traffic").Cells; !slices.ContainsFunc(cells, func(cell page.Numbers) bool { return slices.Equal(cell, page.Numbers{0, bar, 1 << 30, 1}) }) {
		v.t.Error("the matrix lacks the gibibyte from rank 1001 to rank 7")
	}
	v.shows("#traffic tbody tr:first-child td", "1001", "7", "1", "1 GiB", "1 GiB")
	v.shows("#balance .table tbody tr:first-child td:nth-child(-n+3)", "1001", "node0015", "9.50 s")
	// Rank 2046 is among the least busy, so the table does not list it.
	pagetest.Eval[bool](v.Browser, `{ const input = document.querySelector("#balance .filter"); input.value = "2046"; input.dispatchEvent(new Event("input")) }`)
	v.Wait(`document.querySelector("#balance tbody tr:not(.away) td").textContent === "2046"`)
	v.mentions("#balance .table tbody tr:not(.away) td", "node0031")
}

func hung() *analysis.Report {
	return stencil(4, func(r *profile.Rank) {
		r.Warnings = []string{(&waitfor.Cycle{Ranks: []int{0, 1}, Calls: []string{"MPI_Recv", "MPI_Recv"}}).String()}
		if r.Unfinished = true; r.Rank != 2 {
			r.Pending = []profile.Pending{{Call: "MPI_Recv", Site: profiletest.Site(r, "collect", 90), Peers: []int{2}, For: profile.Seconds(5 + r.Rank)}}
		}
	})
}

func pendingCalls(v viewer) {
	v.mentions(".verdict .badge", "Incomplete run")
	v.mentions("header .warning", "did not run to its end")
	v.mentions("header .card p", "Deadlock")
	v.mentions("header .card .where", "ranks 3, 0-1") // the one that waited longest first
	v.mentions("header .card a[href='#pending-calls']", "Pending calls")
	v.mentions(".verdict a[href='#warnings']", "warnings below")
	v.mentions("#pending-calls .warning", "rank 2")
	v.shows("#pending-calls .table:first-of-type td", "MPI_Recv", "collect app.c:90", "3", "3, 0-1", "2", "8.00 s", "47.5%")
	// They had waited for 5, 6 and 8 of the 4 ranks' 10 seconds.
	v.shows("header .table tbody tr:first-child td", "MPI_Recv, not returned", "3", "47.5%")
	kinds := pagetest.Eval[page.Bars](v.Browser, `JSON.parse(document.querySelectorAll("#time .chart script")[1].textContent)`)
	if kinds.Categories[0] != "Calls that had not returned" || kinds.Series[0].Values[0] != 4.75 {
		v.t.Errorf("the time in MPI is %v for %q", kinds.Series[0].Values, kinds.Categories)
	}
}

// fewEntries has table entries for 2 of 8 ranks.
func fewEntries() *analysis.Report {
	return stencil(8, func(r *profile.Rank) {
		if r.Rank >= 2 {
			r.Entries = nil
		}
	})
}

func waitingOfFew(v viewer) {
	for _, section := range []string{"#waiting", "#traffic", "#sizes", "#calls"} {
		v.mentions(section+" .warning", "only the calls of ranks 0-1")
	}
	// The two spent 3 and 1 of their 10 seconds in MPI_Allreduce.
	bars, sum := chart[page.Bars](v, "waiting"), 0.0
	for _, series := range bars.Series {
		sum += series.Values[0]
	}
	if !strings.HasPrefix(bars.Categories[0], "MPI_Allreduce") || math.Abs(sum-2) > 1e-3 {
		v.t.Errorf("the average rank spent %v s in %s", sum, bars.Categories[0])
	}
	v.shows("#calls .stack tbody tr:first-child td:nth-child(-n+4)", "solve app.c:42", "MPI_Allreduce", "4.00 s", "20.0%")
}

// threaded has two threads that work for 6 and 4 seconds in a region of 6, after 4 of serial code.
func threaded() *analysis.Report {
	s := profiletest.Summarise(profiletest.Rank(0, 1, 10))
	s.Job.NoMPI, s.Rows[0].Team = true, profile.Team{Threads: 2, Parallel: 6, Useful: 10}
	return analysis.Analyse(s, nil)
}

func idleThreads(v viewer) {
	got := pagetest.Eval[string](v.Browser, `JSON.parse(document.querySelector("#time .chart:last-of-type script").textContent).Series.map(s => s.Name + " " + s.Values).join()`)
	if want := "Useful 7,Idle in regions 1,Idle in serial code 2"; got != want {
		v.t.Errorf("the average thread is %q, want %q", got, want)
	}
}

func hostileNames(r *profile.Rank) {
	r.Job.Command, r.Job.User, r.Job.ID = pagetest.Hostile, pagetest.Hostile, pagetest.Hostile
	r.Host, r.Regions[1].Name, r.Warnings = fmt.Sprint(pagetest.Hostile, r.Rank), pagetest.Hostile, []string{pagetest.Hostile}
	for i := 1; i < len(r.Sites); i++ {
		r.Sites[i].Source.Function = pagetest.Hostile
	}
}

func TestAddressesOfOneLineAreOneCallSite(t *testing.T) {
	r := profiletest.Rank(0, 1, 10)
	first := profiletest.Site(r, "unrolled", 12)
	r.Sites = append(r.Sites, profile.Site{Address: 0x9999, Source: r.Sites[first].Source})
	profiletest.Record(r,
		profile.Entry{Call: "MPI_Barrier", Site: first, Peer: profile.NoPeer, Count: 1200, Time: 1},
		profile.Entry{Call: "MPI_Barrier", Site: first + 1, Peer: profile.NoPeer, Count: 34, Time: 2})
	_, sites, _ := strings.Cut(string(written(t, report(r))), "<h3>Call sites</h3>")
	sites, _, _ = strings.Cut(sites, "</table>")
	if strings.Count(sites, "unrolled app.c:12") != 1 || !strings.Contains(sites, ">1,234<") {
		t.Errorf("there is not one row of 1,234 calls:\n%s", sites)
	}
}

// hugeJob fills what grows with a job: 65,536 ranks, a matrix without a blank
// cell, and as many regions, call sites and pending calls as a summary holds.
func hugeJob() *analysis.Report {
	const size = 65536
	s, traffic, random := &profile.Summary{}, &profile.Traffic{}, rand.New(rand.NewPCG(1, 2))
	for rank := range size {
		r := profiletest.Stencil(rank, size)
		// What is packed must not compress better than a real job's.
		r.Job.Nested, r.Wall, r.PeakMemory = true, 10+profile.Seconds(random.Float64()), 1<<28+random.Int64N(1<<30)
		r.MPI += profile.Seconds(random.Float64())
		r.Entries[1].Bytes += random.Int64N(1 << 30)
		long := strings.Repeat("ns::Template<int>::", 30)
		site := profiletest.Site(r, long, 100+rank%profile.MaxSites)
		region := profiletest.Region(r, 0, fmt.Sprint(long, rank%profile.MaxRegions), 0.25)
		profiletest.Record(r, profile.Entry{
			Call: "MPI_Send", Site: site, Region: region, Peer: rank % 256 * 256, Size: 1 + int64(rank)*7919, Flow: profile.Sends, Count: 12345, Time: 0.01,
		})
		profiletest.OverTime(r, profiletest.WidthFor(16), func(span profile.Span) profile.Interval {
			return profile.Interval{Collective: span.Length() * profile.Seconds(random.Float64()), Memory: r.PeakMemory}
		})
		r.Unfinished, r.Pending = true, []profile.Pending{{Call: "MPI_Recv", Site: site, Peers: []int{rank ^ 1}, For: 1}}
		s.Add(r)
		traffic.Add(r)
	}
	r := analysis.Analyse(s, nil)
	r.Traffic = traffic
	return r
}

func TestPageOf65536RanksIsUnder10MB(t *testing.T) {
	if testing.Short() {
		t.Skip("minutes under the race detector; make test runs it")
	}
	size := len(written(t, hugeJob()))
	if t.Logf("%d bytes", size); size >= 10e6 {
		t.Errorf("the page has %d bytes", size)
	}
}

func BenchmarkWrite65536Ranks(b *testing.B) {
	r := hugeJob()
	for b.Loop() {
		b.ReportMetric(float64(len(written(b, r)))/1e6, "MB/page")
	}
}
