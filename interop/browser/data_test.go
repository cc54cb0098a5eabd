//go:build browser

package browser_test

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/httpapi/intake"
	"github.com/sluice/sluice/internal/httpapi/web/webtest"
)

func TestAnItemAndAnObjectLeadToTheInvocationsThatWroteThem(t *testing.T) {
	s := webtest.StartShop(t)
	for i := range 26 {
		s.Send("orders", fmt.Sprint("order-", i))
	}
	s.Drain()
	s.Send("orders", "order-17")
	s.Drain()
	b := launch(t)
	b.open(s.URL())
	b.press("a.node", "26 items")
	b.press("a", "Next page")
	b.see(".data li:only-child", "order-")
	b.fill("contains", `"id": "ORDER-17" `+"\n")
	b.press(".data li:only-child a", "order-17")
	b.see(".detail pre", `"cents": 12345678901234567890`)
	b.see(".writes li:first-child:nth-last-child(2)", "ConditionalCheckFailed")
	b.press(".writes li:last-child a", "orders")
	b.see(".invocations .detail", `"body": "order-17"`)

	b.press("#nav a", "receipts")
	b.press(".data a", "last.txt")
	b.see(".detail pre", "order-17")
	b.press(".writes li:first-child a", "orders")
	b.see(".invocations .detail", `"body": "order-17"`)
}

func TestAFileIsUploadedAndAnEventIsPut(t *testing.T) {
	s := webtest.StartShop(t)
	file := filepath.Join(t.TempDir(), "café 1.csv")
	must(t, os.WriteFile(file, []byte("id,cents"), 0o644))
	b := launch(t)
	b.open(s.URL() + "/ui/buckets/receipts")
	b.press("button", "Upload a file")
	b.chooseFile("file", file)
	b.fill("key", "in/\n")
	b.press("body:not(:has(dialog)) .data a", "in/café 1.csv")
	b.see(".detail pre", "id,cents")

	b.press("#nav a", "billing")
	b.see("h1", "billing")
	b.fill("contains", "orderplaced\n")
	b.press(".data a[href*=contains]", "placed")
	b.see(".detail a", "audit")
	b.press("button", "Put an event")
	b.fill("type", "Other\n")
	b.see("body:not(:has(dialog)) #toast .warning", "No rule of billing matched")
	b.press("button", "Put an event")
	b.fill("detail", "[]")
	b.fill("type", "OrderPlaced\n")
	b.see("dialog form:not([aria-busy]) .refusal", "must be a JSON object")
	b.fill("detail", `{"n":12345678901234567890}`)
	b.press("dialog button", "Put")
	b.see("#toast .good", "Put an event on billing")
	if got := s.Bodies("queues/audit/messages"); len(got) != 1 || !strings.Contains(got[0], `"detail":{"n":12345678901234567890}`) {
		t.Errorf("the rule's target has %q", got)
	}

	b.press("#nav a", "Parameters")
	b.see(".data li", "/shop/currencyeuro")
	b.see(".data li", "/shop/tokenhidden")
	b.fill("contains", "hunter\n")
	b.see(".empty", "Nothing matches")
	b.press("#nav a", "Secrets")
	b.press(".data a", "signing-keyhidden")
	b.see(".detail", "never gets this value")
}

func TestStoredDataStaysTextAndIsNeverAPageOfTheDashboard(t *testing.T) {
	const script = `<script>window.ran = true</script>`
	const markup = `<img id=planted src=x onerror="window.ran = true">`
	s := webtest.StartShop(t)
	s.Send("orders", markup)
	s.Drain()
	pages := map[string]string{
		markup + ".html": markup + script, "image.svg": `<svg xmlns="http://www.w3.org/2000/svg">` + script + `</svg>`,
	}
	b := launch(t, "sandbox", "Content Security Policy", "Content-Security-Policy", "XML Parsing Error", "status of 40")
	b.open(s.URL() + "/ui/tables/ledger")
	b.press(".data a", "<img id=planted")
	b.see(".detail pre", "<img id=planted")
	equal(t, "an item came alive", eval[bool](b, `Boolean(window.ran || window.planted)`), false)

	for key, content := range pages {
		webtest.Call[intake.Sent](s, http.MethodPost, "send", intake.Request{To: "receipts", Upload: &intake.Upload{Name: key, Content: []byte(content)}})
		b.open(s.URL() + "/ui/buckets/receipts?open=" + url.QueryEscape(key))
		b.see(".cells b", key)
		b.see(".detail pre", content)
		equal(t, "an object came alive", eval[bool](b, `Boolean(window.ran || window.planted)`), false)

		// S3's API shares the dashboard's port, and serves the object with its own type.
		signed := "?X-Amz-Algorithm=AWS4-HMAC-SHA256&X-Amz-Credential=test/20270101/us-east-1/s3/aws4_request"
		for _, query := range []string{"", signed, signed + "&response-content-type=application/xhtml%2Bxml"} {
			b.open(s.URL() + "/receipts/" + url.PathEscape(key) + query)
			got := eval[string](b, `[document.querySelector("script, parsererror") !== null, window.origin, Boolean(window.ran)].join()`)
			equal(t, "shown, origin and ran, of "+key+query, got, "true,null,false")
		}
	}
}
