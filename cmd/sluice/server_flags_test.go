package main

import (
	"net"
	"testing"
)

type listenerAt struct {
	net.Listener
	ip string
}

func (l listenerAt) Addr() net.Addr { return &net.TCPAddr{IP: net.ParseIP(l.ip), Port: 4566} }

func TestATemplatesQueueURLsAreWhereTheServerListens(t *testing.T) {
	for ip, want := range map[string]string{"::": "http://127.0.0.1:4566", "::1": "http://[::1]:4566", "127.0.0.2": "http://127.0.0.2:4566"} {
		if got := endpointOf(listenerAt{ip: ip}); got != want {
			t.Errorf("%s gives %s, want %s", ip, got, want)
		}
	}
}
