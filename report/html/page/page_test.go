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
		nil, page.Paragraph(name), page.Heading(name), page.Warning(name), page.List{name}, page.NotMeasured{What: name, Reason: name},
		page.Facts(facts), page.Properties(facts), page.Verdict{Text: name, Tags: []page.Tag{{Text: name}}},
		page.Columns{page.Stack{page.Card{Title: name, Badge: name, Where: facts, Evidence: name, Advice: name}}},
		page.Tree{Title: name, Nodes: []page.Node{{Title: name, Meaning: name, Mark: name, Values: [2]table.Cell{cell, cell}}}},
		page.Details{Summary: name, Blocks: charts(name)[:1]},
		page.Table{Title: name, Caption: name, Columns: []string{name}, Rows: [][]table.Cell{{cell}}},
	}
}

func times(n int) page.Table {
	t := table.Table{Columns: []string{"Name", "Time"}}
	t.Add(table.Text("absent"), table.NotMeasured("no clock"))
	for i := range n {
		t.Add(table.Text(fmt.Sprint("row", i)), table.Seconds(0.1*float64(i))) // "900 ms" must sort before "1.00 s"
	}
	return page.Table(t)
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

	crowded := page.HeatMap{Rows: []string{"0"}, Columns: []string{"0"}, Measures: []page.Axis{{}}, Cells: slices.Repeat([]page.Numbers{{0, 0, 1}}, 6000)}
	b.Open(written(t, "crowded", crowded))
	// Each change of width disposes of the chart while it is still being painted.
	equal("a crowded chart on the screen and in print", pagetest.Eval[[]string](b, `(async () => {
		const frame = () => new Promise(requestAnimationFrame);
		for (const width of ["900px", "800px", "700px"]) { document.querySelector("main").style.width = width; await frame(); }
		const drawn = () => document.querySelector(".canvas :is(svg, canvas)").localName;
		const both = [drawn(), (dispatchEvent(new Event("beforeprint")), drawn())];
		await frame();
		return both })()`), "canvas", "svg")

	b.Open(written(t, "sorting", times(20)))
	names := func() []string { return b.Texts("tbody td:first-child") }
	click := func(selector string) { pagetest.Run(b, chromedp.Click(chromedp.CSS(selector))) }
	click("th:nth-child(2) button")
	equal("falling, and folded", names(), "row19", "row18", "row17", "row16", "row15", "row14", "row13", "row12", "row11", "row10", "row9", "row8")
	click("th:nth-child(2) button")
	click(".note button")
	equal("rising, with what is absent last", slices.Delete(names(), 2, 19), "row0", "row1", "row19", "absent")
	click("th:nth-child(1) button")
	equal("by name", names()[:4], "absent", "row0", "row1", "row2")
}

func TestLongTableSaysWhatItLeavesOut(t *testing.T) {
	html := string(written(t, "long", times(page.MaxRows+6)))
	if rows := strings.Count(html, "<tr><td"); rows != page.MaxRows || !strings.Contains(html, "left out of this page: 7.") {
		t.Errorf("the page has %d rows, or does not say that it left out 7", rows)
	}
}

func TestPageIsUTF8WhateverItIsGiven(t *testing.T) {
	name := "j\xf6rg\x00" + strings.Repeat("é", 1000)
	if !utf8.Valid(written(t, name, append(charts(name), texts(name)...)...)) {
		t.Error("the page is not valid UTF-8")
	}
}
