package web_test

import (
	"bufio"
	"context"
	"encoding/json"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/internal/httpapi/web"
	"github.com/sluice/sluice/internal/httpapi/web/webtest"
)

// oneConnection is a listener that accepts a pipe, which unlike a socket has no
// buffer and lets a bubble's time pass.
type oneConnection chan net.Conn

func (l oneConnection) Accept() (net.Conn, error) {
	if conn, ok := <-l; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l oneConnection) Close() error   { close(l); return nil }
func (l oneConnection) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }

// openStream returns a function that sends a message, and the stream's lines.
func openStream(t *testing.T) (send func(), lines *bufio.Scanner) {
	near, far := net.Pipe()
	listener := make(oneConnection, 1)
	listener <- far
	s := webtest.Start(t, sluice.Options{Listener: listener, Clock: clock.NewVirtual()}, webtest.Queues("jobs"))
	request, _ := http.NewRequest(http.MethodGet, "http://localhost/api/stream", nil)
	must(t, request.Write(near))
	response, err := http.ReadResponse(bufio.NewReader(near), request)
	must(t, err)
	t.Cleanup(func() {
		near.Close()
		response.Body.Close()
	})
	q, err := s.Queues().Find("jobs")
	must(t, err)
	return func() {
		_, err := q.Send(context.Background(), sluice.Message{Body: "hello"})
		must(t, err)
	}, bufio.NewScanner(response.Body)
}

func nextStatus(lines *bufio.Scanner) (status web.Status, ok bool) {
	for lines.Scan() {
		if data, isData := strings.CutPrefix(lines.Text(), "data: "); isData {
			return status, json.Unmarshal([]byte(data), &status) == nil
		}
	}
	return status, false
}

func TestStreamPushesChangesSoonButNoFasterThanItsPace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		send, lines := openStream(t)
		began := time.Now()
		want := func(at time.Duration, visible int) {
			t.Helper()
			status, ok := nextStatus(lines)
			if !ok || time.Since(began) != at || status.Queues[0].Visible != visible {
				t.Fatalf("after %v got %+v, want %d visible after %v", time.Since(began), status.Queues, visible, at)
			}
		}
		want(0, 0)
		for range 100 {
			send()
		}
		want(250*time.Millisecond, 100)
		time.Sleep(time.Second)
		send()
		want(1250*time.Millisecond, 101)
		want(3250*time.Millisecond, 101) // nothing has happened
	})
}

func TestAReaderThatStallsHoldsUpNothingAndIsDropped(t *testing.T) {
	for stall, survives := range map[time.Duration]bool{5 * time.Second: true, 6 * time.Second: false} {
		synctest.Test(t, func(t *testing.T) {
			send, lines := openStream(t)
			nextStatus(lines)
			began := time.Now()
			for range stall / (100 * time.Millisecond) {
				send()
				time.Sleep(100 * time.Millisecond)
			}
			equal(t, "time taken", time.Since(began), stall)
			_, ok := nextStatus(lines)
			equal(t, "still served after "+stall.String(), ok, survives)
		})
	}
}
