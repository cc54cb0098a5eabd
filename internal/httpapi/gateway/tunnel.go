package gateway

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"

	"github.com/sluice/sluice/internal/base/plain"
	"github.com/sluice/sluice/journal"
)

const established = "HTTP/1.1 200 Connection established\r\n\r\n"

// connect serves a CONNECT request.
func (p *proxy) connect(w http.ResponseWriter, r *http.Request, from caller) {
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	// The request's own context would end if the client closed only its sending side.
	ctx := journal.WithActor(p.intercepted.running, from.actor)
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	client := &bufferedConn{conn, buffered.Reader}

	if handler := p.handlerFor(from, r.URL); handler != nil {
		if !p.intercept(ctx, &tunnel{client, handler}, canonical(r.URL.Hostname())) {
			_ = client.Close()
		}
		return
	}
	defer client.Close()
	host, err := from.route.connect(ctx, r.URL.Host)
	if err != nil {
		// Clients show the status line, and not the body.
		_, _ = fmt.Fprintf(client, "HTTP/1.1 502 %s\r\nContent-Length: 0\r\n\r\n", plain.Line(err.Error(), 500))
		return
	}
	defer host.Close()
	defer context.AfterFunc(ctx, func() { _ = host.Close() })()
	if _, err := io.WriteString(client, established); err == nil {
		var sending sync.WaitGroup
		sending.Go(func() { copyStream(host, client) })
		copyStream(client, host)
		sending.Wait()
	}
}

// copyStream passes on one direction of a tunnel, and then its end.
func copyStream(to, from net.Conn) {
	if _, err := io.Copy(to, from); err != nil || closeWrite(to) != nil {
		_, _ = to.Close(), from.Close()
	}
}

func closeWrite(c net.Conn) error {
	if half, ok := c.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return c.Close()
}

// intercept answers a tunnel in place of its host. It reports whether the proxy's server
// has taken the connection.
func (p *proxy) intercept(ctx context.Context, t *tunnel, host string) bool {
	if _, err := io.WriteString(t, established); err != nil {
		return false
	}
	const tlsHandshake = 0x16 // the first byte of TLS, which no HTTP request starts with
	if first, err := t.reader.Peek(1); err != nil || first[0] != tlsHandshake {
		return err == nil && p.intercepted.give(t)
	}
	secure := tls.Server(t, &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		certificate, err := p.authority.issue(host)
		return &certificate, err
	}})
	if err := secure.HandshakeContext(ctx); err != nil {
		if ctx.Err() == nil {
			p.gateway.options.Logger.Warn("a handler broke off a call that sluice would have answered; its client may not trust the file in SSL_CERT_FILE",
				"function", journal.ActorOf(ctx).Function, "host", host, "error", err)
		}
		return false
	}
	return p.intercepted.give(secure)
}

// tunnel is a handler's connection to a host that sluice answers for.
type tunnel struct {
	*bufferedConn
	handler http.Handler
}

type tunnelKey struct{}

// withTunnel lets the requests on a connection find the tunnel that it is, if any.
func withTunnel(ctx context.Context, c net.Conn) context.Context {
	if secure, ok := c.(*tls.Conn); ok {
		c = secure.NetConn()
	}
	if t, ok := c.(*tunnel); ok {
		return context.WithValue(ctx, tunnelKey{}, t)
	}
	return ctx
}

// bufferedConn is a connection from which a reader may have read ahead.
type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c *bufferedConn) Read(b []byte) (int, error) { return c.reader.Read(b) }
func (c *bufferedConn) CloseWrite() error          { return closeWrite(c.Conn) }

// handover is a listener whose connections are given to it. It is closed when its context ends.
type handover struct {
	running context.Context
	addr    net.Addr
	conns   chan net.Conn
}

func newHandover(running context.Context, addr net.Addr) *handover {
	return &handover{running, addr, make(chan net.Conn)}
}

func (h *handover) give(c net.Conn) bool {
	select {
	case h.conns <- c:
		return true
	case <-h.running.Done():
		return false
	}
}

func (h *handover) Accept() (net.Conn, error) {
	select {
	case c := <-h.conns:
		return c, nil
	case <-h.running.Done():
		return nil, net.ErrClosed
	}
}

func (h *handover) Addr() net.Addr { return h.addr }
func (h *handover) Close() error   { return nil }
