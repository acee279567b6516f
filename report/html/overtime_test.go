package html_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"goipm/internal/analysis/phases"
	"goipm/record/event"
	"goipm/report/analysis"
	"goipm/report/findings"
	"goipm/report/html/page/pagetest"
	"goipm/report/load"
	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/replay"
	"goipm/report/replay/trace/tracetest"
	"goipm/report/xmllog"
)

func TestTimeInBrowser(t *testing.T) {
	browser := pagetest.Start(t)
	for name, check := range map[string]func(viewer){
		"a range has the efficiencies and the command of its report":      rangeOfFew,
		"a range of a large job with threads has them too":                rangeOfMany,
		"a long trace keeps its names, and follows the range":             longTrace,
		"in print, the map does not drag the overview off the first page": printed,
		"a log without intervals has no section for them": func(v viewer) {
			v.Open(written(v.t, stencil(2, unchanged)))
			if got := v.Texts("#over-time, #phases, #intervals"); len(got) > 0 {
				v.t.Errorf("the page has %q", got)
			}
		},
	} {
		t.Run(name, func(t *testing.T) { check(viewer{browser.Tab(t), t}) })
	}
}

func printed(v viewer) {
	v.Open(written(v.t, analysis.Analyse(profiletest.WorkingJob(2, 8, func(int, profile.Seconds) float64 { return 0.5 }), nil)))
	v.Emulate("print", "light")
	if got := pagetest.Eval[string](v.Browser, `getComputedStyle(document.querySelector(".tree figcaption")).breakAfter`); got != "auto" {
		v.t.Errorf("the overview's last caption has break-after: %s", got)
	}
}

func (v viewer) press(section, keys string, options ...chromedp.KeyOption) {
	v.t.Helper()
	pagetest.Run(v.Browser, chromedp.Focus(chromedp.CSS("#"+section+" .over-time .canvas")))
	pagetest.Run(v.Browser, chromedp.KeyEvent(keys, options...))
}

// drag drags across the map, between two shares of its width.
func (v viewer) drag(from, to float64) {
	v.t.Helper()
	box := pagetest.Eval[[3]float64](v.Browser, `{ const c = document.querySelector("#over-time canvas"); c.scrollIntoView({block: "center"});
		const r = c.getBoundingClientRect(); [r.x, r.width, r.y + r.height / 2] }`)
	for _, step := range []chromedp.Action[chromedp.Void]{
		chromedp.MouseEvent("mousePressed", box[0]+from*box[1], box[2], chromedp.ButtonLeft, chromedp.ClickCount(1)),
		chromedp.MouseEvent("mouseMoved", box[0]+to*box[1], box[2], chromedp.ButtonLeft),
		chromedp.MouseEvent("mouseReleased", box[0]+to*box[1], box[2], chromedp.ButtonLeft, chromedp.ClickCount(1)),
	} {
		pagetest.Run(v.Browser, step)
	}
	v.Settle()
}

// logged writes the log of a job.
func logged(t *testing.T, size int, rank func(rank int) *profile.Rank) (path string) {
	job := profiletest.Job(size)
	log := xmllog.AppendHeader(nil, &job)
	for i := range size {
		log = xmllog.AppendRank(log, rank(i), false)
	}
	path = filepath.Join(t.TempDir(), "it's.ipm.xml")
	if err := os.WriteFile(path, xmllog.AppendFooter(log, nil), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func loaded(t *testing.T, log string, part load.Selection) *analysis.Report {
	t.Helper()
	r, err := load.Report([]string{log}, load.Options{Part: part, Traffic: true})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// agrees checks that the figures of the selected range are those of the report that the page's command makes, and returns that.
func (v viewer) agrees(log string, keys ...pop.Key) *analysis.Report {
	v.t.Helper()
	command := strings.Join(v.Texts("#over-time .range code"), "")
	flag := func(name string) profile.Seconds {
		_, after, _ := strings.Cut(command, name+" ")
		value, _, _ := strings.Cut(after, " ")
		at, err := time.ParseDuration(value)
		if err != nil {
			v.t.Fatalf("%s of %q: %v", name, command, err)
		}
		return profile.Seconds(at.Seconds())
	}
	part, err := load.Range(flag("--from"), flag("--to"))
	if err != nil {
		v.t.Fatal(err)
	}
	cut := loaded(v.t, log, part)
	want := cut.POP
	got := pagetest.Eval[[]float64](v.Browser, `[...document.querySelectorAll("#over-time .range [data-n]")].map(e => +e.dataset.n)`)
	if !slices.EqualFunc(got, keys, func(x float64, key pop.Key) bool { return math.Abs(x-want.Multiplicative[key].Number) < 1e-4 }) {
		v.t.Errorf("%q has %v for %v, want those of %v", command, got, keys, want.Multiplicative)
	}
	return cut
}

// rangeOfFew has rank 0 work alone for 4 s. Then it works for 50% of the time, and rank 1 for 80%.
func rangeOfFew(v viewer) {
	log := logged(v.t, 2, func(rank int) *profile.Rank {
		return profiletest.Working(rank, 2, 16, func(at profile.Seconds) float64 {
			if at < 4 {
				return float64(1 - rank)
			}
			return 0.5 + 0.3*float64(rank)
		})
	})
	r := loaded(v.t, log, load.Selection{})
	r.Phases = []phases.Phase{{Kind: phases.Setup, Span: profile.Span{To: 4}}, {Kind: phases.Loop, Span: profile.Span{From: 4, To: 16}, Iterations: 9}}
	r.Findings = []findings.Finding{{Title: pagetest.Hostile, When: &profile.Span{To: 4}}}
	v.Open(written(v.t, r))
	v.shows("#over-time .choices button", "Whole run", "Set-up", "Loop", pagetest.Hostile)

	pagetest.Run(v.Browser, chromedp.Click(chromedp.CSS("#over-time .choices button:nth-child(3)")))
	v.shows("#over-time .range code", `goipm parse --phase loop 'it'\''s.ipm.xml'`)
	v.mentions("#over-time .range dd", "65.0%")
	v.mentions("#over-time .range .note", "IPM_TRACE=1")

	v.drag(0.2, 0.6)
	cut := v.agrees(log, pop.Parallel, pop.LoadBalance, pop.Communication)

	// An interval is 1/16 s.
	v.press("over-time", kb.Escape+kb.End)
	v.mentions("#over-time .tip", "Computing50%")
	v.press("over-time", strings.Repeat(kb.ArrowLeft, 3), chromedp.KeyModifiers(chromedp.ModifierShift))
	v.mentions("#over-time .range code", "--from 15.75s --to 16s")
	v.mentions("#over-time .range dd", "80.0%")
	v.press("over-time", kb.Enter)
	if ticks := pagetest.Eval[string](v.Browser, `document.querySelector("#over-time canvas").ariaLabel`); !strings.Contains(ticks, "15.80 s") {
		v.t.Errorf("the zoomed axis has %s", ticks)
	}
	v.Fits()

	v.Open(written(v.t, cut))
	v.shows(`#over-time [aria-pressed="true"]`, "This report")
}

// rangeOfMany has 512 ranks of 2 threads, of which rank 301 works all the time, and the others for about half of it.
func rangeOfMany(v viewer) {
	const size, slow = 512, 301
	log := logged(v.t, size, func(rank int) *profile.Rank {
		r := profiletest.Working(rank, size, 4, func(at profile.Seconds) float64 {
			if rank == slow {
				return 1
			}
			return 0.5 + 0.1*math.Sin(float64(rank)+float64(at))
		})
		for i := range r.Intervals.List {
			r.Intervals.List[i].Parallel, r.Intervals.List[i].Useful = r.Intervals.Width/4, r.Intervals.Width/3
		}
		r.OpenMP = &profile.OpenMP{Threads: 2}
		return r
	})
	v.Open(written(v.t, loaded(v.t, log, load.Selection{})))
	v.drag(0.3, 0.7)
	v.agrees(log, pop.Parallel, pop.LoadBalance, pop.Communication, pop.Thread)
	if lanes := chart[struct{ Lanes []string }](v, "over-time").Lanes; !slices.Equal(lanes, []string{"average", fmt.Sprint("rank ", slow)}) {
		v.t.Errorf("the lanes are %q", lanes)
	}
	// Down the middle of the map, one row of the 128, of two pixels, has the shade of a rank that never waits.
	darkest := pagetest.Eval[int](v.Browser, `{ const c = document.querySelector("#over-time canvas"), pixels = c.getContext("2d").getImageData(c.width / 2, 0, 1, c.height).data;
		pixels.filter((x, i) => i % 4 === 0 && x === 4 && pixels[i + 1] === 48).length }`)
	if darkest != 2 {
		v.t.Errorf("the slow rank has %d pixels", darkest)
	}
}

// longTrace has more calls than a page keeps: every 100 µs for 8 s, both ranks are in MPI_Barrier for 20 µs, at line 7 and from 4 s on at line 9.
func longTrace(v viewer) {
	job := tracetest.New(2, 8)
	for _, rank := range job {
		for i := range 80000 {
			start := float64(i) * 1e-4
			rank.At(7+i/40000*2).Call("MPI_Barrier", start, start+2e-5, tracetest.Joins(tracetest.World, event.NoPeer, 0, 0))
		}
	}
	replayed, err := replay.Run(job.Write(v.t))
	if err != nil {
		v.t.Fatal(err)
	}
	r := analysis.Analyse(profiletest.WorkingJob(2, 8, func(int, profile.Seconds) float64 { return 0.8 }), replayed)
	late := findings.Place(r.Summary, tracetest.Site(9, "MPI_Barrier"))
	v.Open(written(v.t, r))
	v.mentions("#timeline .over-time figcaption", "merged")

	// An interval is 1/32 s.
	v.press("over-time", kb.End)
	v.press("over-time", strings.Repeat(kb.ArrowLeft, 7), chromedp.KeyModifiers(chromedp.ModifierShift))
	v.mentions("#timeline .range code", "--from 7.75s --to 8s")
	cells := v.Texts("#timeline .range td")
	if len(cells) != 4 || cells[0] != late || cells[2] != "20.0%" {
		v.t.Errorf("the calls of the range are %q", cells)
	}
	v.press("timeline", kb.End+kb.ArrowDown+kb.Enter)
	for _, want := range []string{late, "rank 1", "Start7.999"} {
		v.mentions("#timeline .tip", want)
	}
	if ticks := pagetest.Eval[string](v.Browser, `document.querySelector("#timeline canvas").ariaLabel`); !strings.Contains(ticks, "7.99990") {
		v.t.Errorf("the zoomed axis has %s", ticks)
	}
}
