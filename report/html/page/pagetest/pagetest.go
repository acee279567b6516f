// Package pagetest opens pages in headless Chromium, for tests.
package pagetest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

// Hostile is text that does harm wherever it is taken for markup, a script or a chart's format string.
const Hostile = `</script><img src=x onerror="window.harmed=1">'&amp;{a}{b|c}<!--`

// Width and Height are the window's, those of a small laptop.
const Width, Height = 1280, 800

// patience is the limit for one action. A click waits for its element to show, which it may never do.
const patience = 2 * time.Minute

// Browser is one tab of Chromium. The test fails if a page in it asks for
// anything but itself, or writes to the console, as an uncaught error does.
type Browser struct {
	t   testing.TB
	ctx context.Context
}

// Start starts Chromium, and ends it with the test.
func Start(t testing.TB) *Browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(find(t)), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.WSURLReadTimeout(patience))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // Chromium will not start as root with it
	}
	ctx, cancel := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(cancel)
	return openTab(ctx, t)
}

// Tab opens another tab, for a subtest. The size, medium and theme of a tab outlast its page, so subtests share none.
func (b *Browser) Tab(t testing.TB) *Browser {
	t.Helper()
	return openTab(b.ctx, t)
}

func openTab(parent context.Context, t testing.TB) *Browser {
	t.Helper()
	ctx, cancel := chromedp.NewContext(parent)
	var watchers sync.WaitGroup
	t.Cleanup(func() {
		cancel()
		watchers.Wait()
	})
	// The tab lives as long as the context of its first action, which therefore has no time limit.
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	b := &Browser{t, ctx}
	Run(b, chromedp.EmulateViewport(Width, Height))

	messages, requests := chromedp.Console(ctx), chromedp.Events(ctx, network.RequestWillBeSent)
	watchers.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			t.Errorf("on the page's console: %v", message)
		}
	})
	watchers.Go(func() {
		for event, err := range requests {
			if err != nil {
				return
			}
			if url := event.Request.URL; !strings.HasPrefix(url, "data:") && (url != event.DocumentURL || !strings.HasPrefix(url, "file:")) {
				t.Errorf("the page requested %s", url)
			}
		}
	})
	return b
}

func find(t testing.TB) string {
	t.Helper()
	for _, name := range []string{os.Getenv("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatal("this test needs Chromium: install it, or name its program in CHROMIUM")
	return ""
}

// Open shows a page, waits until every chart in view is drawn, and checks that Hostile did no harm.
func (b *Browser) Open(html []byte) {
	b.t.Helper()
	path := filepath.Join(b.t.TempDir(), "page.html")
	if err := os.WriteFile(path, html, 0o600); err != nil {
		b.t.Fatal(err)
	}
	Run(b, chromedp.Navigate("file://"+path))
	b.Wait(`[...document.querySelectorAll(".canvas")].every(c => !c.checkVisibility() || c.querySelector("svg, canvas"))`)
	b.Unharmed()
}

// Unharmed checks that Hostile has not become an element of the page.
func (b *Browser) Unharmed() {
	b.t.Helper()
	if Eval[bool](b, `Boolean(window.harmed || document.querySelector("img"))`) {
		b.t.Error("text was taken for markup")
	}
}

// Wait returns once a JavaScript expression is true.
func (b *Browser) Wait(condition string) {
	b.t.Helper()
	Run(b, chromedp.Poll[chromedp.Void](condition, chromedp.WithPollingInterval(50*time.Millisecond), chromedp.WithPollingTimeout(patience)))
}

// Texts returns the text of each visible element that a CSS selector matches.
func (b *Browser) Texts(selector string) []string {
	b.t.Helper()
	return Eval[[]string](b, "[...document.querySelectorAll(`"+selector+"`)].filter(e => e.checkVisibility() && !e.closest('.away')).map(e => e.textContent.trim())")
}

// Eval returns the value of a JavaScript expression, or of the promise that it gives.
func Eval[T any](b *Browser, expression string) T {
	b.t.Helper()
	return Run(b, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Run does something in the browser, and ends the test if that fails.
func Run[T any](b *Browser, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

// For returns the same tab, for a subtest to use.
//
// Deprecated: Use Tab, so that no subtest depends on what another has left.
func (b *Browser) For(t testing.TB) *Browser { return &Browser{t, b.ctx} }
