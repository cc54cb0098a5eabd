// Package forward passes the calls of a service to another emulator.
package forward

import (
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"time"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/base/proxybody"
	"github.com/sluice/sluice/internal/httpapi/awsapi"
)

const failed awserr.Code = "ForwardingFailed"

// Proxy is a service, or the Fallback, of an [awsapi.Router].
type Proxy struct {
	target    *url.URL
	via       string // marks the requests that have been through this proxy
	transport *http.Transport
	reverse   *httputil.ReverseProxy
}

// Handler returns a proxy to the emulator at a URL.
func Handler(target string) (*Proxy, error) {
	u, err := parseTarget(target)
	if err != nil {
		return nil, err
	}
	p := &Proxy{
		target:    u,
		via:       "1.1 sluice-" + awsapi.NewRequestID(),
		transport: &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute},
	}
	p.reverse = &httputil.ReverseProxy{Transport: p.transport, Rewrite: p.rewrite, ErrorHandler: p.fail}
	return p, nil
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	awsapi.NoteForwarded(r.Context())
	if slices.Contains(r.Header.Values("Via"), p.via) {
		awsapi.NoteUnsupported(r.Context())
		awsapi.Refuse(w, r, awserr.New(failed, "--forward %s leads back to this sluice; give another emulator's URL", p.target))
		return
	}
	if awsapi.Noting(r.Context()) {
		note(r)
	}
	p.reverse.ServeHTTP(w, r)
}

// rewrite leaves the host and the query as they came, since both are signed,
// and S3 may have a bucket's name in the host.
func (p *Proxy) rewrite(r *httputil.ProxyRequest) {
	r.Out.URL.RawQuery = r.In.URL.RawQuery
	r.SetURL(p.target)
	r.Out.Host = r.In.Host
	r.Out.Header.Add("Via", p.via)
	proxybody.Bound(r.Out)
}

func (p *Proxy) fail(w http.ResponseWriter, r *http.Request, err error) {
	if r.Context().Err() == nil { // otherwise the caller hung up, and the emulator is not at fault
		awsapi.NoteUnsupported(r.Context())
	}
	awsapi.Refuse(w, r, awserr.New(failed, "sluice could not forward this call to %s; is that emulator running? %v", p.target, err))
}

// DisableKeepAlives gives each call a connection of its own. Call it before the proxy is used.
func (p *Proxy) DisableKeepAlives() { p.transport.DisableKeepAlives = true }

// Close lets go of idle connections.
func (p *Proxy) Close() { p.transport.CloseIdleConnections() }
