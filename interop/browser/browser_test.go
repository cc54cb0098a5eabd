//go:build browser

package browser_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/httpapi/web/webtest"
)

// patience is how long a page may take to show something, on a loaded machine.
const patience = 30 * time.Second

// The size of a window, until a test resizes it.
const windowWidth, windowHeight = 1280, 900

// tab is what the tests need of a browser. Chromium and Firefox each have one.
type tab interface {
	navigate(ctx context.Context, url string) error
	// evaluate returns the value of an expression, or of the promise that it makes.
	evaluate(ctx context.Context, expression string) (json.RawMessage, error)
	// typeText presses keys. A newline is Enter.
	typeText(ctx context.Context, text string) error
	click(ctx context.Context, x, y float64) error
	// clickAgain makes the second click of a double click.
	clickAgain(ctx context.Context, x, y float64) error
	resize(ctx context.Context, width, height int64) error
	chooseFile(ctx context.Context, selector, file string) error
}

// browser works a tab as a user would, and fails the test if it cannot.
type browser struct {
	t   *testing.T
	ctx context.Context
	tab tab
}

// launch opens a tab, and fails the test for anything in its console that
// has none of the expected texts.
func launch(t *testing.T, expected ...string) *browser {
	t.Helper()
	ctx, tab := openTab(t, func(line string) {
		if !slices.ContainsFunc(expected, func(text string) bool { return strings.Contains(line, text) }) {
			t.Errorf("in the console: %s", line)
		}
	})
	return &browser{t, ctx, tab}
}

func (b *browser) do(what string, action func(context.Context) error) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	if err := action(ctx); err != nil {
		ctx, cancel := context.WithTimeout(b.ctx, patience)
		defer cancel()
		text, _ := b.tab.evaluate(ctx, "document.body.innerText") // only to explain
		b.t.Fatalf("%s: %v; the page says:\n%s", what, err, strings.ReplaceAll(string(text), `\n`, "\n"))
	}
}

func (b *browser) open(url string) {
	b.t.Helper()
	b.do("open "+url, func(ctx context.Context) error { return b.tab.navigate(ctx, url) })
}

// follow has the page itself go to another site, as a link does.
func (b *browser) follow(url string) {
	b.t.Helper()
	eval[bool](b, "setTimeout(() => location = %q), true", url)
	b.do("arrive at "+url, func(ctx context.Context) error {
		for ctx.Err() == nil {
			// This fails while one page replaces the other.
			if arrived, _ := b.tab.evaluate(ctx, fmt.Sprintf("location.href === %q", url)); string(arrived) == "true" {
				return nil
			}
		}
		return ctx.Err()
	})
}

func (b *browser) resize(width int64) {
	b.t.Helper()
	b.do("resize", func(ctx context.Context) error { return b.tab.resize(ctx, width, 800) })
}

func (b *browser) typeText(text string) {
	b.t.Helper()
	b.do(fmt.Sprintf("type %q", text), func(ctx context.Context) error { return b.tab.typeText(ctx, text) })
}

// chooseFile picks a file for the field with a name.
func (b *browser) chooseFile(name, file string) {
	b.t.Helper()
	field := fmt.Sprintf("[name=%s]", name)
	b.see(field, "")
	b.do("choose "+file, func(ctx context.Context) error { return b.tab.chooseFile(ctx, field, file) })
}

// eval returns the value of an expression, or of the promise that it makes.
func eval[T any](b *browser, format string, args ...any) (value T) {
	b.t.Helper()
	expression := fmt.Sprintf(format, args...)
	b.do(expression, func(ctx context.Context) error {
		result, err := b.tab.evaluate(ctx, expression)
		if err != nil {
			return err
		}
		return json.Unmarshal(result, &value)
	})
	return value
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

// takeFocus is a statement for with. It waits while a dialog keeps the focus from the element.
const takeFocus = "e.focus(); if (document.activeElement !== e) return setTimeout(look, 20, found)"

// press works a link or a button as someone without a mouse would.
func (b *browser) press(selector, text string) {
	b.t.Helper()
	b.with(selector, text, takeFocus)
	b.typeText("\n")
}

// fill types into the field with a name, in place of what it has.
func (b *browser) fill(name, text string) {
	b.t.Helper()
	b.with(fmt.Sprintf("[name=%s]", name), "", takeFocus+"; e.select()")
	b.typeText(text)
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
	b.do("click "+text, func(ctx context.Context) error { return b.tab.click(ctx, at[0], at[1]) })
	settle()
	b.do("click "+text+" again", func(ctx context.Context) error { return b.tab.clickAgain(ctx, at[0], at[1]) })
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
