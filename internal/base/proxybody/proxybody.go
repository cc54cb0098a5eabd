// Package proxybody keeps a reverse proxy from cutting a reply short.
package proxybody

import (
	"io"
	"net/http"
)

// Bound makes a proxy's outgoing request end at its Content-Length, with no further read of
// the incoming one.
//
// A transport reads once more after a body's last byte. If the reply has begun by then, the
// server has closed that body. The read fails, and the transport drops the connection.
func Bound(out *http.Request) {
	if out.ContentLength > 0 {
		out.Body = struct {
			io.Reader
			io.Closer
		}{io.LimitReader(out.Body, out.ContentLength), out.Body}
	}
}
