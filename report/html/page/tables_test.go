package page_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"

	"goipm/internal/tabular"
	"goipm/report/html/page"
	"goipm/report/html/page/pagetest"
	"goipm/report/table"
)

// reader uses a page as a person does.
type reader struct {
	*pagetest.Browser
	t *testing.T
}

func (r reader) click(selector string) {
	r.t.Helper()
	pagetest.Run(r.Browser, chromedp.Click(chromedp.CSS(selector)))
	r.Settle()
}

func (r reader) filter(query, status string) {
	r.t.Helper()
	r.is(fmt.Sprintf(`{ const input = document.querySelector(".filter"); input.value = %q; input.dispatchEvent(new Event("input")) }`, query))
	r.Wait(fmt.Sprintf(`document.querySelector(".fold span").textContent.trim() === %q`, status))
}

func (r reader) is(condition string) {
	r.t.Helper()
	if !pagetest.Eval[bool](r.Browser, condition) {
		r.t.Errorf("this is not so: %s", condition)
	}
}

func (r reader) equal(got []string, want ...string) {
	r.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		r.t.Errorf("(-want +got):\n%s", diff)
	}
}

// names returns the first cells of the rows that take up room.
func (r reader) names() []string {
	return pagetest.Eval[[]string](r.Browser, `[...document.querySelectorAll("tbody td:first-child")].filter(cell => cell.offsetHeight > 1).map(cell => cell.textContent)`)
}

// onTop is a condition: the element is in the window, and nothing covers it.
func onTop(element string) string {
	return `{ const e = ` + element + `, r = e.getBoundingClientRect(); e.contains(document.elementFromPoint(r.x + 5, r.y + r.height / 2)) }`
}

func times(n int) page.Table {
	t := table.Table{Columns: []string{"Name", "Time"}}
	t.Add(table.Text("absent"), table.NotMeasured("no clock"))
	for i := range n {
		t.Add(table.Text(fmt.Sprint("row", i)), table.Seconds(0.1*float64(i))) // "900 ms" must sort before "1.00 s"
	}
	return page.Table(t)
}

// ranksTable has 64 ranks on each host, and times that do not compress.
func ranksTable(n int) *tabular.Table {
	ranks := make([]int, n)
	for i := range ranks {
		ranks[i] = i
	}
	t := tabular.Of("ranks", "Ranks", ranks)
	t.Label("rank", "Rank", tabular.ID, tabular.Int)
	t.Add("host", "Host", tabular.Code, func(rank int) tabular.Cell { return tabular.Text(fmt.Sprintf("node%04d", rank/64)) })
	for column := range 7 {
		t.Add(fmt.Sprint(column), "Time", tabular.Seconds, func(rank int) tabular.Cell {
			return tabular.Float(1 + 8*rand.New(rand.NewPCG(uint64(rank), uint64(column))).Float64())
		})
	}
	t.Lookup, t.WorstFirst = true, "0"
	return t.Table
}

func TestTablesInBrowser(t *testing.T) {
	browser := pagetest.Start(t)
	// Room to scroll above and below the table.
	text := slices.Repeat(page.Stack{page.Paragraph("text")}, 40)
	wide := times(200)
	wide.Columns[0] = strings.Repeat("W", 150)
	headingsStay := func(r reader) {
		r.click(".fold button")
		r.is(`document.querySelector("tbody tr:nth-child(150)").scrollIntoView({block: "center"}), true`)
		r.is(onTop(`document.querySelector("tbody tr:nth-child(150) td")`))
		r.is(onTop(`document.querySelector("th")`))
	}
	for _, c := range []struct {
		name  string
		block page.Block
		use   func(reader)
	}{
		{"sorting", times(20), func(r reader) {
			r.click("th:nth-child(2) button")
			r.equal(r.names(), "row19", "row18", "row17", "row16", "row15", "row14", "row13", "row12", "row11", "row10", "row9", "row8")
			r.click("th:nth-child(2) button")
			r.click(".fold button")
			r.equal(slices.Delete(r.names(), 2, 19), "row0", "row1", "row19", "absent")
			r.click("th:nth-child(1) button")
			r.equal(r.names()[:4], "absent", "row0", "row1", "row2")
		}},
		{"filtering", times(200), func(r reader) {
			r.filter("ROW17 17.5", "1 matching row.")
			r.equal(r.names(), "row175")
			r.filter("row19", "11 matching rows.")
			r.click("th:nth-child(2) button")
			r.equal(r.names()[:3], "row19", "row199", "row198")
			r.filter("nothing", "0 matching rows.")
			r.filter("", "12 of 201 rows.")
		}},
		{"Find reaches a folded row", times(200), func(r reader) {
			// No test can press Find's keys. A link to an element reveals it by the same steps.
			r.is(`document.querySelector("tbody tr:nth-child(152) [hidden=until-found]").id = "match", location.hash = "match", true`)
			r.Wait(`!document.querySelector(".folded")`)
			r.Settle()
			r.is(onTop(`document.querySelector("#match")`))
			r.equal(r.Texts("#match"), "row150")
		}},
		{"headings stay in view", times(200), headingsStay},
		{"headings stay in view where the table scrolls sideways", wide, headingsStay},
		{"Show fewer keeps the reader's place", times(200), func(r reader) {
			const toggle = `document.querySelector(".fold button")`
			r.click(".fold button")
			r.is(`document.querySelector("tbody tr:nth-child(150)").scrollIntoView(), true`)
			r.is(onTop(toggle))
			before := pagetest.Eval[float64](r.Browser, toggle+".getBoundingClientRect().top")
			r.is(toggle + ".click(), true")
			r.Settle()
			if after := pagetest.Eval[float64](r.Browser, toggle+".getBoundingClientRect().top"); math.Abs(after-before) > 2 || len(r.names()) != 12 {
				r.t.Errorf("the button moved from %v to %v px, under %d rows", before, after, len(r.names()))
			}
		}},
		{"any rank and any host's ranks can be looked up", page.TableOf(ranksTable(65536)), func(r reader) {
			r.equal(r.Texts(".note:last-child"), "Rows that only the filter shows: 65,036.")
			r.filter("65535", "1 matching row.")
			r.equal(r.Texts("tbody td")[:2], "65535", "node1023")
			r.filter("node0002", "12 of 64 matching rows.")
			r.click("th:nth-child(1) button")
			r.equal(r.names()[:2], "191", "190")
			// 4711, 14711 to 64711, and 47110 to 47119.
			r.filter("4711", "12 of 17 matching rows.")
			r.equal(r.names()[:1], "4711")
		}},
		{"exact values on hover", page.Stack{
			page.Facts{{Value: table.Seconds(0.00123456)}},
			page.Table{Columns: []string{"a", "b"}, Rows: [][]table.Cell{{table.Bytes(int64(1572865)), table.NotMeasured("no clock")}}},
		}, func(r reader) {
			r.equal(pagetest.Eval[[]string](r.Browser, `[...document.querySelectorAll("dd, td")].map(e => e.title)`), "0.00123456 s", "1,572,865 B", "no clock")
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := reader{browser.Tab(t), t}
			r.Open(written(t, "tables", text, c.block, text))
			c.use(r)
		})
	}
}

func TestLongTableSaysWhatItLeavesOut(t *testing.T) {
	computed := ranksTable(page.MaxRows + 7)
	computed.Lookup = false
	for _, block := range []page.Block{times(page.MaxRows + 6), page.TableOf(computed)} {
		html := string(written(t, "long", block))
		if rows := strings.Count(html, "<tr><td"); rows != page.MaxRows || !strings.Contains(html, "left out of this page: 7.") {
			t.Errorf("the page has %d rows, or does not say that it left out 7", rows)
		}
	}
}

func TestTableOfSaysWhatTheReaderMustKnow(t *testing.T) {
	warned, record := ranksTable(1), tabular.Record("job", "Job", "")
	warned.Warnings = []string{"Only rank 0 is covered."}
	record.Set("ranks", "Ranks", tabular.Count, tabular.Int(1024))
	for want, table := range map[string]*tabular.Table{
		`<p class="warning">Only rank 0 is covered.</p>`:    warned,
		"Ranks: not measured.</b> <span>it was off.</span>": ranksTable(1).Unless("it was off"),
		"<dt>Ranks</dt><dd>1,024</dd>":                      record,
	} {
		if !strings.Contains(string(written(t, "table", page.TableOf(table))), want) {
			t.Errorf("the page lacks %s", want)
		}
	}
	if block := page.TableOf(ranksTable(0)); block != nil {
		t.Errorf("a table without rows is %#v", block)
	}
}
