package page_test

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"

	"goipm/report/html/page"
	"goipm/report/html/page/pagetest"
	"goipm/report/table"
)

func written(t *testing.T, name string, blocks ...page.Block) []byte {
	t.Helper()
	var out bytes.Buffer
	p := page.Page{Title: name, Subtitle: name, Sections: []page.Section{{Title: name, Blocks: blocks}, {Title: "Empty"}}}
	if err := p.Write(&out); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// charts has one of each kind, with name wherever a name can be. All but the last are filled with data.
func charts(name string) []page.Block {
	axis := page.Axis{Name: name, Unit: page.Bytes}
	return []page.Block{
		page.Bars{Title: name, Category: name, Categories: []string{name}, Value: axis, Stacked: true,
			Series: []page.Series{{Name: name, Values: page.Numbers{2048}}, {Name: "gap", Values: page.Numbers{math.NaN()}}}},
		page.HeatMap{Title: name, RowName: "row", ColumnName: "column", Rows: []string{name}, Columns: []string{name},
			Measures: []page.Axis{axis}, Cells: []page.Numbers{{0, 0, 2048}}},
		page.Timeline{Title: name, Lanes: []string{name}, States: []page.State{{Name: name}}, Spans: []page.Span{{End: 0.002, Label: name}}},
		page.Flame{Title: name, Value: axis, Root: &page.Frame{Name: name, Value: 2048}},
		page.Plot{Title: name, X: axis, Y: axis, Curves: []page.Curve{{Name: name, X: page.Numbers{1, 2}, Y: page.Numbers{1, math.Inf(1)}}}},
	}
}

func texts(name string) []page.Block {
	cell := table.Cell{Text: name, Hint: name}
	facts := []page.Fact{{Label: name, Value: cell}, {Value: table.Code(name)}}
	return []page.Block{
		nil, page.Paragraph(name), page.Linked{Before: name, Section: name, After: name}, page.Heading(name), page.Warning(name), page.List{name}, page.NotMeasured{What: name, Reason: name},
		page.Facts(facts), page.Properties(facts), page.Verdict{Text: name, Tags: []page.Tag{{Text: name}, {Text: name, Tone: table.Poor, Section: name}}},
		page.Columns{page.Stack{page.Card{Title: name, Badge: name, Where: facts, Evidence: name, Advice: name, Section: name}}},
		page.Tree{Title: name, Nodes: []page.Node{{Title: name, Meaning: name, Mark: name, Values: [2]table.Cell{table.Percent(0.5), table.NotMeasured(name)}}}},
		page.Details{Summary: name, Blocks: charts(name)[:1]},
		page.Table{Title: name, Caption: name, Columns: []string{name}, Rows: [][]table.Cell{{cell}}},
	}
}

func TestInBrowser(t *testing.T) {
	b := pagetest.Start(t)
	equal := func(what string, got []string, want ...string) {
		t.Helper()
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", what, diff)
		}
	}

	b.Open(written(t, pagetest.Hostile, append(charts(pagetest.Hostile), texts(pagetest.Hostile)...)...))
	equal("hostile text in a cell", b.Texts(".table td"), pagetest.Hostile)
	equal("the menu leaves out an empty section", b.Texts("nav a"), "goipm", pagetest.Hostile)
	for i, value := range []string{"2 KiB", "2 KiB", "2 ms", "2 KiB"} {
		canvas := fmt.Sprintf(`document.querySelectorAll(".canvas")[%d]`, i)
		at := pagetest.Eval[[2]float64](b, `{ const c = `+canvas+`; c.scrollIntoView({block: "center"});
			const r = c.getBoundingClientRect(); [r.x + r.width / 2, r.y + r.height / 4] }`)
		pagetest.Run(b, chromedp.MouseEvent("mouseMoved", at[0], at[1]))
		b.Wait(canvas + `.querySelector(".tip") !== null`)
		if tip := pagetest.Eval[string](b, canvas+`.querySelector(".tip").textContent`); !strings.Contains(tip, pagetest.Hostile) || !strings.Contains(tip, value) {
			t.Errorf("chart %d shows %q on hover, not its name and %s", i, tip, value)
		}
	}
	b.Unharmed()

	if pdf := pagetest.Run(b, chromedp.PrintToPDF()); !bytes.HasPrefix(pdf, []byte("%PDF")) {
		t.Error("the page does not print")
	}
	if !pagetest.Eval[bool](b, `Boolean(document.querySelector("details:not([open]) .canvas svg"))`) {
		t.Error("printing did not draw the chart in closed details, or left them open")
	}

	dense := page.HeatMap{Rows: []string{"0"}, Columns: []string{"0"}, Measures: []page.Axis{{}}, Cells: slices.Repeat([]page.Numbers{{0, 0, 1}}, 6000)}
	b.Open(written(t, "dense", dense))
	// Each change of width disposes of the chart while it is still being painted.
	equal("a dense chart on the screen and in print", pagetest.Eval[[]string](b, `(async () => {
		const frame = () => new Promise(requestAnimationFrame);
		for (const width of ["900px", "800px", "700px"]) { document.querySelector("main").style.width = width; await frame(); }
		const drawn = () => document.querySelector(".canvas :is(svg, canvas)").localName;
		const both = [drawn(), (dispatchEvent(new Event("beforeprint")), drawn())];
		await frame();
		return both })()`), "canvas", "svg")
}

func TestPageFollowsTheSystemsThemeButPrintsLight(t *testing.T) {
	r := reader{pagetest.Start(t), t}
	r.Open(written(t, "theme", append(charts("name"), texts("name")...)...))
	// WCAG's contrast of all text, that of charts too, with what lies behind it.
	const faint = `(() => {
		const light = (colour) => colour.match(/[\d.]+/g).slice(0, 3).map(c => ((c / 255 + 0.055) / 1.055) ** 2.4).reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
		const behind = (e) => { const c = getComputedStyle(e).backgroundColor; return c === "rgba(0, 0, 0, 0)" ? behind(e.parentNode) : c };
		return [...document.querySelectorAll("body *")].filter(e => e.checkVisibility() && !e.closest("[data-kind=flame] svg, :disabled") &&
			[...e.childNodes].some(node => node.nodeType === Node.TEXT_NODE && node.data.trim())).filter(e => {
			const [a, b] = [light(getComputedStyle(e)[e.closest("svg") ? "fill" : "color"]), light(behind(e))];
			return Math.max(a / b, b / a) < 4.5 }).map(e => e.outerHTML.slice(0, 200));
	})()`
	look := func(background string) {
		t.Helper()
		r.equal(append(pagetest.Eval[[]string](r.Browser, faint), pagetest.Eval[string](r.Browser, "getComputedStyle(document.body).backgroundColor")), background)
	}
	look("rgb(255, 255, 255)")
	r.Emulate("screen", "dark")
	look("rgb(20, 24, 30)")
	r.is(`dispatchEvent(new Event("beforeprint"))`)
	look("rgb(255, 255, 255)")
}

func TestHeatMapZoomsInToSinglePairs(t *testing.T) {
	// Of 1,024 ranks, 1000 sends 5 bytes to 21, and 1001 sends 7 to 22. A cell sums 4 by 4.
	matrix := page.HeatMap{RowName: "From", ColumnName: "To", Measures: []page.Axis{{Unit: page.Bytes}}, Cells: []page.Numbers{{5, 250, 12}}, Size: 1024}
	for first := 0; first < matrix.Size; first += 4 {
		matrix.Rows = append(matrix.Rows, fmt.Sprint(first, "–", first+3))
	}
	matrix.Columns = matrix.Rows
	r := reader{pagetest.Start(t), t}
	// shown zooms in on the first cell that is drawn, and returns what hovering over it then shows.
	shown := func(clicks int) string {
		const cell = `{ const r = [...document.querySelectorAll(".canvas path")].find(p => p.getAttribute("fill")?.startsWith("rgb(") && p.getBBox().width < 200).getBoundingClientRect();
			[r.x + r.width / 2, r.y + r.height / 2] }`
		r.Open(written(t, "matrix", matrix))
		for range clicks {
			at := pagetest.Eval[[2]float64](r.Browser, cell)
			r.is(`window.before = document.querySelector(".canvas svg"), true`)
			pagetest.Run(r.Browser, chromedp.MouseClickXY(at[0], at[1]))
			r.Wait(`document.querySelector(".canvas svg") !== window.before`)
			r.Settle()
		}
		at := pagetest.Eval[[2]float64](r.Browser, cell)
		pagetest.Run(r.Browser, chromedp.MouseEvent("mouseMoved", at[0], at[1]))
		r.Wait(`document.querySelector(".tip") !== null`)
		return r.Texts(".tip")[0]
	}
	r.equal([]string{shown(2)}, "From 1000–1003, to 20–2312 B")
	r.is(`!document.querySelector(".canvas").textContent.includes("512")`)
	matrix.Pairs = slices.Values([]page.Numbers{{21, 1000, 5}, {22, 1001, 7}})
	r.equal([]string{shown(3)}, "From 1000, to 215 B")
	r.click(".zoom button:last-child")
	r.Wait(`document.querySelector(".canvas").textContent.includes("512")`)
}

func TestEveryKindOfBlockFitsWhateverItsNames(t *testing.T) {
	b := pagetest.Start(t)
	name := strings.Repeat("ns::Template<int>::", 30)
	b.Open(written(t, name, append(charts(name), texts(name)...)...))
	b.Fits()
}

func TestPageIsUTF8WhateverItIsGiven(t *testing.T) {
	name := "j\xf6rg\x00" + strings.Repeat("é", 1000)
	if !utf8.Valid(written(t, name, append(charts(name), texts(name)...)...)) {
		t.Error("the page is not valid UTF-8")
	}
}
