package sluice

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/httpapi/guard"
)

// endpoint is a server's port.
type endpoint struct {
	listener net.Listener // nil if the server is offline
	url      string
	local    bool                // only this machine can call
	handler  func() http.Handler // built when first needed, which in most tests is never

	server    *http.Server
	interrupt context.CancelCauseFunc // ends long polls and event streams
	serving   sync.WaitGroup
}

// Nothing listens on this port, so an offline server's handler processes fail
// to connect instead of calling AWS.
const refusingURL = "http://127.0.0.1:1"

// A connection past this many waits for another to close.
const maxConnections = 10_000

// A client that stalls keeps its connection for no longer than this.
const (
	readHeaderTimeout = 10 * time.Second
	readTimeout       = time.Minute
	writeTimeout      = time.Minute // from when there is an answer
	idleTimeout       = 2 * time.Minute
	closeTimeout      = time.Second
)

// URL returns the server's endpoint, such as http://127.0.0.1:4566.
func (s *Server) URL() string { return s.endpoint.url }

// Handler returns all that the server answers on its port.
func (s *Server) Handler() http.Handler { return s.endpoint.handler() }

func (s *Server) listen() (err error) {
	e := &s.endpoint
	e.listener, e.url, e.handler = s.options.Listener, refusingURL, sync.OnceValue(s.routes)
	switch {
	case s.options.Offline && e.listener != nil:
		return errors.New("the options have both Offline and a Listener; give one")
	case s.options.Offline:
		e.local = true
		return nil
	case e.listener == nil:
		if e.listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return fmt.Errorf("listen on loopback: %w", err)
		}
	}
	switch addr := e.listener.Addr().(type) {
	case *net.UnixAddr:
		e.local = true
	case *net.TCPAddr:
		e.url, e.local = guard.Endpoint(addr), addr.IP.IsLoopback()
	}
	return nil
}

func (s *Server) serve() {
	e := &s.endpoint
	if e.listener == nil {
		return
	}
	var requests context.Context
	requests, e.interrupt = context.WithCancelCause(context.Background())
	e.server = &http.Server{
		Handler:           s.Handler(),
		BaseContext:       func(net.Listener) context.Context { return requests },
		ConnContext:       guard.ConnContext,
		ReadHeaderTimeout: readHeaderTimeout,
		ReadTimeout:       readTimeout,
		IdleTimeout:       idleTimeout,
		ErrorLog:          slog.NewLogLogger(s.options.Logger.Handler(), slog.LevelWarn),
	}
	// The JavaScript SDK calls Kinesis, among others, only over HTTP/2.
	e.server.Protocols = new(http.Protocols)
	e.server.Protocols.SetHTTP1(true)
	e.server.Protocols.SetUnencryptedHTTP2(true)
	bounded := guard.Listener(e.listener, maxConnections, writeTimeout)
	e.serving.Go(func() { _ = e.server.Serve(bounded) }) // it returns only when closed
}

// checkCodeAllowed returns an error if the caller of a request may not run code on this machine.
func (s *Server) checkCodeAllowed(ctx context.Context) error {
	switch {
	case s.options.AllowRemoteCode:
		return nil
	case !s.endpoint.local:
		return errors.New("sluice can be reached from other machines")
	}
	return guard.CheckUser(ctx)
}

func (e *endpoint) close() error {
	switch {
	case e.listener == nil:
		return nil
	case e.server == nil:
		return e.listener.Close()
	}
	defer e.serving.Wait()
	e.interrupt(errors.New("sluice is shutting down"))
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	if e.server.Shutdown(ctx) != nil { // some client is not reading its answer
		return e.server.Close()
	}
	return nil
}
