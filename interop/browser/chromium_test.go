//go:build browser

package browser_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
)

// chromiumTab is the one tab of a headless Chromium.
type chromiumTab struct{}

// openChromium starts a Chromium for one test. The tab's methods need the context that it returns.
func openChromium(t *testing.T, logged func(string)) (context.Context, tab) {
	t.Helper()
	// The defaults find Chromium on the PATH, turn off its background networking,
	// and turn off its sandbox only for root, as whom it would not start.
	allocator, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.WindowSize(windowWidth, windowHeight))...)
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
			if err == nil {
				logged(fmt.Sprintf("%s (%s:%d)", m.Text, m.URL, m.Line+1))
			}
		}
	})
	return ctx, chromiumTab{}
}

func perform[T any](ctx context.Context, action chromedp.Action[T]) error {
	_, err := chromedp.Run(ctx, action)
	return err
}

func (chromiumTab) navigate(ctx context.Context, url string) error {
	return perform(ctx, chromedp.Navigate(url))
}

func (chromiumTab) evaluate(ctx context.Context, expression string) (json.RawMessage, error) {
	return chromedp.Run(ctx, chromedp.Evaluate[json.RawMessage](expression, chromedp.EvalAwaitPromise))
}

func (chromiumTab) typeText(ctx context.Context, text string) error {
	return perform(ctx, chromedp.KeyEvent(strings.ReplaceAll(text, "\n", "\r")))
}

func (chromiumTab) click(ctx context.Context, x, y float64) error {
	return perform(ctx, chromedp.MouseClickXY(x, y))
}

func (chromiumTab) clickAgain(ctx context.Context, x, y float64) error {
	return perform(ctx, chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
}

func (chromiumTab) resize(ctx context.Context, width, height int64) error {
	return perform(ctx, chromedp.EmulateViewport(width, height))
}

func (chromiumTab) chooseFile(ctx context.Context, selector, file string) error {
	return perform(ctx, chromedp.SetUploadFiles(chromedp.CSS(selector), []string{file}))
}
