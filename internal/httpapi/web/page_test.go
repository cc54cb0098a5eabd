package web_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/httpapi/web/webtest"
)

func answer(s webtest.Server, method, path string, header ...string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(method, "http://localhost"+path, nil), httptest.NewRecorder()
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	s.Handler().ServeHTTP(w, r)
	return w
}

func TestEveryViewAndAssetIsServedUnderThePolicy(t *testing.T) {
	s := webtest.Start(t, sluice.Options{Offline: true}, sluice.Stack{})
	for path, kind := range map[string]string{
		"/ui": "text/html", "/ui/": "text/html", "/ui/queues/jobs.fifo": "text/html", "/ui/trace?message=a": "text/html",
		"/ui/assets/js/main.js": "text/javascript", "/ui/assets/css/base.css": "text/css", "/api/status": "application/json",
	} {
		w := answer(s, http.MethodGet, path)
		policy := w.Header().Get("Content-Security-Policy")
		if w.Code != http.StatusOK || !strings.HasPrefix(w.Header().Get("Content-Type"), kind) ||
			!strings.Contains(policy, "default-src 'none'") || !strings.Contains(policy, "frame-ancestors 'none'") ||
			strings.Contains(policy, "unsafe") {
			t.Errorf("%s: %d %v", path, w.Code, w.Header())
		}
	}
	equal(t, "a missing asset", answer(s, http.MethodGet, "/ui/assets/js/missing.js").Code, http.StatusNotFound)
}

func TestOnlyAPersonIsSentFromTheRootToTheDashboard(t *testing.T) {
	s := webtest.Start(t, sluice.Options{Offline: true}, webtest.Queues("jobs"))
	equal(t, "a browser", answer(s, http.MethodGet, "/", "Accept", "text/html,*/*").Header().Get("Location"), "/ui/")
	equal(t, "a program", answer(s, http.MethodGet, "/").Header().Get("Location"), "")
	if body := answer(s, http.MethodGet, "/?Action=ListQueues", "Accept", "text/html").Body.String(); !strings.Contains(body, "/jobs<") {
		t.Errorf("a Query call got %s", body)
	}
}

func TestAnotherOriginIsRefused(t *testing.T) {
	s := webtest.Start(t, sluice.Options{Offline: true}, webtest.Queues("jobs"))
	for _, request := range []string{"GET /api/status", "GET /api/stream", "DELETE /api/queues/jobs/messages", "POST /api/drain", "GET /ui/"} {
		method, path, _ := strings.Cut(request, " ")
		equal(t, request, answer(s, method, path, "Origin", "http://localhost:3000").Code, http.StatusForbidden)
	}
}
