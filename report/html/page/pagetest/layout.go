package pagetest

import (
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// Settle returns once the page has answered a change of its size, its theme or its place.
func (b *Browser) Settle() {
	b.t.Helper()
	Eval[bool](b, `(async () => { for (let i = 0; i < 4; i++) await new Promise(requestAnimationFrame); return true })()`)
}

// Resize sets the window's width.
func (b *Browser) Resize(width int64) {
	b.t.Helper()
	Run(b, chromedp.EmulateViewport(width, Height))
	b.Settle()
}

// Emulate sets the medium, "screen" or "print", and the system's theme, "light" or "dark".
func (b *Browser) Emulate(medium, theme string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Media: medium, Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}},
	})
	if err != nil {
		b.t.Fatal(err)
	}
	b.Settle()
}

// faults lists what reaches past the window or its own column. Where scrolling is allowed, a table may do so within its box.
const faults = `((scrolling) => {
	const name = (e) => e.localName + " " + JSON.stringify(e.textContent.trim().slice(0, 60));
	const past = (inner, outer) => inner.checkVisibility() && inner.getBoundingClientRect().right > outer.getBoundingClientRect().right + 1;
	const list = [];
	if (document.documentElement.scrollWidth > innerWidth) list.push("the page is " + document.documentElement.scrollWidth + " px wide");
	for (const e of document.querySelectorAll("main :is(figure, .card, p, dl, li, .canvas)")) if (past(e, e.parentNode)) list.push(name(e) + " is wider than its place");
	for (const table of document.querySelectorAll(scrolling ? ".tree table" : "figure table")) if (past(table, table.closest("figure"))) list.push(name(table) + " is cut off");
	return list;
})`

// Fits checks the open page, with all its details open: nothing is wider than a telephone's screen but in a
// box that scrolls, and no table is cut off or lies over its neighbour in a window of 1,024 px or in print.
func (b *Browser) Fits() {
	b.t.Helper()
	check := func(where, scrolling string) {
		b.t.Helper()
		for _, fault := range Eval[[]string](b, faults+"("+scrolling+")") {
			b.t.Errorf("%s: %s", where, fault)
		}
	}
	Eval[bool](b, `document.querySelectorAll("details").forEach(d => d.open = true), true`)
	b.Resize(390)
	check("at 390 px", "true")
	b.Resize(1024)
	// Only a table that has the whole width may still be too wide, as one of very many runs is.
	check("at 1,024 px", "true")
	for _, cut := range Eval[[]string](b, `[...document.querySelectorAll(".scroll")].filter(box => box.scrollWidth > box.clientWidth + 1 &&
		box.offsetWidth < document.querySelector("header").offsetWidth).map(box => box.textContent.trim().slice(0, 60))`) {
		b.t.Errorf("at 1,024 px: the table %q is cut off in a column", cut)
	}
	Eval[bool](b, `dispatchEvent(new Event("beforeprint"))`)
	b.Emulate("print", "light")
	check("in print", "false")
	b.Emulate("screen", "light")
	Eval[bool](b, `dispatchEvent(new Event("afterprint"))`)
	b.Resize(Width)
}
