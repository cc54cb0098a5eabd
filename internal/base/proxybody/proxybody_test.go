package proxybody_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/sluice/sluice/internal/base/proxybody"
)

func TestARequestIsSentAlthoughItsBodyIsClosedAfterTheLastByte(t *testing.T) {
	request := func() *http.Request {
		r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", io.MultiReader(strings.NewReader("order"), iotest.ErrReader(http.ErrBodyReadAfterClose)))
		r.ContentLength = int64(len("order"))
		return r
	}
	if request().Write(io.Discard) == nil {
		t.Fatal("net/http no longer reads past the end of a body, so Bound is not needed")
	}
	r, sent := request(), new(strings.Builder)
	proxybody.Bound(r)
	if err := r.Write(sent); err != nil || !strings.HasSuffix(sent.String(), "\r\n\r\norder") {
		t.Errorf("sent %q, with the error %v", sent, err)
	}
}
