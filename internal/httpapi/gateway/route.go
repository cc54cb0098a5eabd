package gateway

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"syscall"
	"time"

	"golang.org/x/net/http/httpproxy"
	socks "golang.org/x/net/proxy"
)

// routeSettings are a function's settings for the calls that sluice does not answer.
type routeSettings struct {
	userProxy  httpproxy.Config
	reachesAWS bool // AWS's endpoints are ordinary hosts
}

// route takes calls to the hosts that they name.
type route struct {
	routeSettings
	dial      DialFunc
	proxyFor  func(*url.URL) (*url.URL, error)
	transport *http.Transport // for the requests that come outside a tunnel
}

func newRoute(g *Gateway, settings routeSettings) *route {
	r := &route{routeSettings: settings, dial: g.dial, proxyFor: settings.userProxy.ProxyFunc()}
	if g.options.Dial != nil {
		r.dial, r.proxyFor = g.options.Dial, new(httpproxy.Config).ProxyFunc()
	}
	r.transport = &http.Transport{
		Proxy:       func(request *http.Request) (*url.URL, error) { return r.nextHop(request.URL) },
		DialContext: r.dial, DisableCompression: true, MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute,
	}
	return r
}

// nextHop returns the user's proxy for a URL, or nil if the host is dialled.
func (r *route) nextHop(to *url.URL) (*url.URL, error) {
	if err := refuseMetadata(to.Hostname()); err != nil {
		return nil, err
	}
	return r.proxyFor(to)
}

// connect returns a connection to a host:port.
func (r *route) connect(ctx context.Context, address string) (net.Conn, error) {
	via, err := r.nextHop(&url.URL{Scheme: "https", Host: address})
	switch {
	case err != nil:
		return nil, err
	case via == nil:
		return r.dial(ctx, "tcp", address)
	case via.Scheme == "http", via.Scheme == "https":
		return r.connectThrough(ctx, via, address)
	}
	dialer, err := socks.FromURL(via, contextDialer{ctx, r.dial})
	if err != nil {
		return nil, err
	}
	return dialer.(socks.ContextDialer).DialContext(ctx, "tcp", address)
}

// connectThrough asks an HTTP proxy for a tunnel.
func (r *route) connectThrough(ctx context.Context, via *url.URL, address string) (net.Conn, error) {
	conn, err := r.dial(ctx, "tcp", net.JoinHostPort(via.Hostname(), cmp.Or(via.Port(), via.Scheme)))
	if err != nil {
		return nil, fmt.Errorf("reach your proxy: %w", err)
	}
	if via.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: via.Hostname()})
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if via.User != nil {
		password, _ := via.User.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(via.User.Username()+":"+password)))
	}
	reader := bufio.NewReader(conn)
	var response *http.Response
	if err = request.Write(conn); err == nil {
		response, err = http.ReadResponse(reader, request) //nolint:bodyclose // the body is the tunnel
	}
	if err == nil && response.StatusCode != http.StatusOK {
		err = errors.New(response.Status)
	}
	if err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("connect to %s through your proxy at %s: %w", address, via.Host, err)
	}
	return &bufferedConn{conn, reader}, nil
}

// contextDialer is a DialFunc in the form that the SOCKS client takes.
type contextDialer struct {
	ctx  context.Context
	dial DialFunc
}

func (d contextDialer) Dial(network, address string) (net.Conn, error) {
	return d.dial(d.ctx, network, address)
}

// dialNetwork checks the address that a name resolves to, since any name may stand for the metadata service.
func dialNetwork(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: 30 * time.Second, Control: func(_, resolved string, _ syscall.RawConn) error {
		host, _, _ := net.SplitHostPort(resolved)
		return refuseMetadata(host)
	}}
	return dialer.DialContext(ctx, network, address)
}

// metadataNetworks hold the services that give out the credentials of an EC2 instance,
// an ECS task or an EKS pod.
var metadataNetworks = []netip.Prefix{
	netip.MustParsePrefix("169.254.169.0/24"), netip.MustParsePrefix("169.254.170.0/24"), netip.MustParsePrefix("fd00:ec2::/32"),
}

func refuseMetadata(host string) error {
	addr, _ := netip.ParseAddr(host) // a name is in no network
	for _, network := range metadataNetworks {
		if network.Contains(addr.Unmap().WithZone("")) {
			return fmt.Errorf("sluice keeps handlers from the metadata service at %s, which Lambda does not have", host)
		}
	}
	return nil
}
