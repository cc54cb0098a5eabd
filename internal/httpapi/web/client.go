package web

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"github.com/sluice/sluice/internal/base/plain"
	"github.com/sluice/sluice/internal/httpapi/intake"
)

// Client calls the API of a running server.
type Client struct {
	Endpoint string // such as http://127.0.0.1:4566
}

// Get reads /api/ and path, which may have a query, into out.
func (c Client) Get(ctx context.Context, path string, out any) error {
	return c.Call(ctx, http.MethodGet, path, nil, out)
}

// Post sends in to /api/ and path, and reads the answer into out.
func (c Client) Post(ctx context.Context, path string, in, out any) error {
	return c.Call(ctx, http.MethodPost, path, in, out)
}

// Send sends messages or an upload.
func (c Client) Send(ctx context.Context, request intake.Request) (sent intake.Sent, err error) {
	err = c.Post(ctx, "send", request, &sent)
	return sent, err
}

// Call is Get or Post for any method. A refusal is an [*Error].
func (c Client) Call(ctx context.Context, method, path string, in, out any) error {
	var body bytes.Buffer
	if in != nil {
		if err := json.NewEncoder(&body).Encode(in); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.Endpoint, "/")+"/api/"+path, &body)
	if err != nil {
		return fmt.Errorf("the endpoint %q is not a URL such as http://127.0.0.1:4566", c.Endpoint)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return fmt.Errorf("no sluice answers at %s; start one with sluice serve, or give its --endpoint", c.Endpoint)
	} else if err != nil {
		return err
	}
	defer response.Body.Close()

	text, err := io.ReadAll(response.Body)
	if err != nil {
		return fmt.Errorf("read the answer of %s: %w", c.Endpoint, err)
	}
	refusal := &Error{Status: response.StatusCode}
	switch {
	case response.StatusCode == http.StatusOK && json.Unmarshal(text, out) == nil:
		return nil
	case response.StatusCode != http.StatusOK && json.Unmarshal(text, refusal) == nil && refusal.Message != "":
		return refusal
	case response.StatusCode == http.StatusForbidden: // as for a host name that sluice has not been told to allow
		return fmt.Errorf("%s answers %s: %s", c.Endpoint, response.Status, plain.Line(string(text), 400))
	}
	return fmt.Errorf("%s answers %s, but not as sluice does; check --endpoint", c.Endpoint, response.Status)
}
