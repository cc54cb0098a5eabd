package sluicetest

import (
	"cmp"
	"context"
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/sluicetest/internal/awsenv"
)

// AWSConfig returns a configuration for the AWS SDK whose calls reach this server
// in process, with no socket:
//
//	client := sqs.NewFromConfig(s.AWSConfig())
//
// A handler's call belongs to its invocation, and fails once that has timed out. The
// server recognizes such a call by the handler's context, or because it comes from the
// handler's goroutine or from one that the handler started directly.
func (s *Server) AWSConfig() aws.Config {
	return aws.Config{
		Region:       s.options.Region,
		BaseEndpoint: aws.String(s.URL()),
		HTTPClient:   inProcess{s.Sluice},
		Credentials: aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: s.callers.accessKey(ctx), SecretAccessKey: awsenv.DummyKey}, nil
		}),
	}
}

// inProcess is an HTTP client that calls a server's handler.
type inProcess struct{ server *sluice.Server }

func (c inProcess) Do(r *http.Request) (*http.Response, error) {
	// Service clients older than SDK core v1.22 ignore aws.Config.BaseEndpoint, and name AWS's host.
	if handler := c.server.HandlerFor(r.URL.Hostname(), ""); handler != nil {
		r = r.Clone(r.Context())
		r.URL.Scheme, r.Host, _ = strings.Cut(c.server.URL(), "://") // so that a queue's URL is the test's
		return serveInProcess(handler, r)
	}
	return serveInProcess(c.server.Handler(), r)
}

// serveInProcess gives a client's request to a handler, as a server would.
func serveInProcess(handler http.Handler, r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		defer r.Body.Close()
	}
	caller := r.Context()
	if err := caller.Err(); err != nil {
		return nil, err
	}
	// As over a socket, the server learns when the caller hangs up, and knows it
	// only by its access key.
	ctx, hangUp := context.WithCancel(context.Background())
	defer hangUp()
	defer context.AfterFunc(caller, hangUp)()
	served := r.Clone(ctx)
	served.Host, served.RemoteAddr, served.RequestURI = cmp.Or(r.Host, r.URL.Host), "127.0.0.1:0", r.URL.RequestURI()
	if r.URL.Scheme == "https" {
		served.TLS = new(tls.ConnectionState)
	}
	if served.Body == nil {
		served.Body = http.NoBody
	}

	w := httptest.NewRecorder()
	if err := serveOrAbort(handler, w, served); err != nil {
		return nil, err
	}
	if err := caller.Err(); err != nil {
		return nil, err
	}
	response := w.Result()
	response.Request = r
	return response, nil
}

// serveOrAbort calls a handler. If that aborts its reply, the error is the one that a
// client gets when a server closes the connection.
func serveOrAbort(handler http.Handler, w http.ResponseWriter, r *http.Request) (err error) {
	defer func() {
		switch cause := recover(); cause {
		case nil:
		case http.ErrAbortHandler:
			err = io.EOF
		default:
			panic(cause)
		}
	}()
	handler.ServeHTTP(w, r)
	return nil
}

// Guard is the strict form of the guard that importing this package sets up. It
// also removes a loopback endpoint and every other AWS_ variable but the region, and
// it ignores SLUICE_GUARD.
//
//	func TestMain(m *testing.M) { sluicetest.Guard(); m.Run() }
func Guard() (restore func()) { return awsenv.Strict() }
