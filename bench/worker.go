package main

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/base/proxybody"
)

// roundTrip is how far away a worker's queue is.
const roundTrip = 20 * time.Millisecond

// throughWorker returns messages per second, while a sluice that consumes the server's
// queue from a round trip away clears a backlog. That includes its ramp from five batches.
func throughWorker(s *server, handler string) (float64, error) {
	const messages = 50_000
	queueURL, _, err := createQueue(s.addr, false)
	if err == nil {
		err = load{batch: 10}.fill(s.addr, queueURL, 0, messages)
	}
	if err != nil {
		return 0, err
	}
	proxy := httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: "http", Host: s.addr})
			proxybody.Bound(r.Out)
		},
		Transport: &http.Transport{MaxIdleConnsPerHost: 100},
		ErrorLog:  log.New(io.Discard, "", 0), // the worker's long polls are cut off when it stops
	}
	distant := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(roundTrip)
		proxy.ServeHTTP(w, r)
	}))
	defer distant.Close()

	worker, err := serve(s.cmd.Path, handler, "--consume", strings.Replace(queueURL, "http://"+s.addr, distant.URL, 1))
	if err != nil {
		return 0, err
	}
	defer worker.stop() //nolint:errcheck // it has been measured
	start := time.Now()
	err = awaitEmpty(s.addr, queueURL)
	return messages / time.Since(start).Seconds(), err
}
