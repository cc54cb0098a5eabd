package gateway

import (
	"log/slog"
	"net/http"
	"net/http/httputil"

	"github.com/sluice/sluice/journal"

	"github.com/sluice/sluice/internal/base/proxybody"
)

// relay returns a handler that passes a request on as it came, apart from what rewrite changes.
func relay(transport http.RoundTripper, log *slog.Logger, rewrite func(*httputil.ProxyRequest)) http.Handler {
	return &httputil.ReverseProxy{
		Transport: transport,
		ErrorLog:  slog.NewLogLogger(log.Handler(), slog.LevelDebug),
		Rewrite: func(r *httputil.ProxyRequest) {
			proxybody.Bound(r.Out)
			// ReverseProxy takes these out, for a server that should not trust its clients.
			r.Out.URL.RawQuery = r.In.URL.RawQuery
			for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
				if values := r.In.Header[name]; values != nil {
					r.Out.Header[name] = values
				}
			}
			rewrite(r)
		},
		// The connection is dropped, since a handler could take a 502 for the host's own answer.
		ErrorHandler: func(_ http.ResponseWriter, r *http.Request, err error) {
			if r.Context().Err() == nil {
				log.Warn("a handler's call failed", "function", journal.ActorOf(r.Context()).Function, "host", r.Host, "error", err)
			}
			panic(http.ErrAbortHandler)
		},
	}
}
