//go:build browser

package browser_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/httpapi/web/webtest"
)

// patience is how long a page may take to show something, on a loaded machine.
const patience = 30 * time.Second

// browser is a headless Chromium.
type browser struct {
	t   *testing.T
	ctx context.Context
}

// launch starts a browser, and fails the test for anything in its console that
// has none of the expected texts.
func launch(t *testing.T, expected ...string) *browser {
	t.Helper()
	// The defaults find Chromium on the PATH, turn off its background networking,
	// and turn off its sandbox only for root, as whom it would not start.
	allocator, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.WindowSize(1280, 900))...)
	ctx, closeTab := chromedp.NewContext(allocator)
	var reading sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		stop()
		reading.Wait()
	})
	must(t, chromedp.Do(ctx))
	console := chromedp.Console(ctx)
	reading.Go(func() {
		for m, err := range console {
			if err == nil && !slices.ContainsFunc(expected, func(text string) bool { return strings.Contains(m.Text, text) }) {
				t.Errorf("in the console: %s (%s:%d)", m.Text, m.URL, m.Line+1)
			}
		}
	})
	return &browser{t, ctx}
}

func run[T any](b *browser, what string, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText")) // only to explain
		b.t.Fatalf("%s: %v; the page says:\n%s", what, err, text)
	}
	return result
}

func (b *browser) open(url string) {
	b.t.Helper()
	run(b, "open "+url, chromedp.Navigate(url))
}

// eval returns the value of an expression, or of the promise that it makes.
func eval[T any](b *browser, format string, args ...any) T {
	b.t.Helper()
	expression := fmt.Sprintf(format, args...)
	return run(b, expression, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// with waits for an element that matches a selector and has some text, and
// runs a statement on it as e.
func (b *browser) with(selector, text, statement string) {
	b.t.Helper()
	eval[bool](b, `new Promise(function look(found) {
		const e = [...document.querySelectorAll(%q)].find((e) => e.textContent.includes(%q));
		if (!e) return setTimeout(look, 20, found);
		%s;
		found(true);
	})`, selector, text, statement)
}

func (b *browser) see(selector, text string) {
	b.t.Helper()
	b.with(selector, text, "")
}

// press works a link or a button as someone without a mouse would.
func (b *browser) press(selector, text string) {
	b.t.Helper()
	b.with(selector, text, "e.focus()")
	run(b, "press "+text, chromedp.KeyEvent("\r"))
}

// fill types into the field with a name, in place of what it has.
func (b *browser) fill(name, text string) {
	b.t.Helper()
	b.with(fmt.Sprintf("[name=%s]", name), "", "e.focus(); e.select()")
	run(b, "type "+name, chromedp.KeyEvent(strings.ReplaceAll(text, "\n", "\r")))
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// start runs a server with the default options.
func start(t *testing.T, stack sluice.Stack) webtest.Server {
	t.Helper()
	return webtest.Start(t, sluice.Options{}, stack)
}

// doubleClick works a link or a button with two clicks, between which settle may wait for the first to act.
func (b *browser) doubleClick(selector, text string, settle func()) {
	b.t.Helper()
	b.with(selector, text, `e.scrollIntoView({block: "center"}); window.box = e.getBoundingClientRect()`)
	at := eval[[2]float64](b, "[box.x + box.width / 2, box.y + box.height / 2]")
	run(b, "click "+text, chromedp.MouseClickXY(at[0], at[1]))
	settle()
	run(b, "click "+text+" again", chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(2)))
}

// choose picks the option with some text in the list with a name.
func (b *browser) choose(name, text string) {
	b.t.Helper()
	b.with(fmt.Sprintf("[name=%s] option", name), text, `e.selected = true; e.parentElement.dispatchEvent(new Event("change"))`)
}

// valueOf returns what the field with a name has.
func (b *browser) valueOf(name string) string {
	b.t.Helper()
	b.see(fmt.Sprintf("[name=%s]", name), "")
	return eval[string](b, `document.querySelector("[name=%s]").value`, name)
}
