//go:build browser

package browser_test

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// bidi is a connection that speaks WebDriver BiDi, https://www.w3.org/TR/webdriver-bidi/.
type bidi struct {
	conn    *websocket.Conn
	lastID  atomic.Int64
	waiting sync.Map // a command's id to the chan bidiMessage for its answer

	closed chan struct{}
	err    error // why it closed
}

// object is a JSON object in a command.
type object = map[string]any

// bidiMessage is an event, or the answer to a command.
type bidiMessage struct {
	ID             int64
	Type           string
	Error, Message string
	Result, Params json.RawMessage
}

// dialBiDi connects to a browser, and calls onEvent with the parameters of each event.
func dialBiDi(ctx context.Context, url string, onEvent func(json.RawMessage)) (*bidi, error) {
	conn, _, err := websocket.Dial(ctx, url, nil) //nolint:bodyclose // the connection owns the body
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(-1)
	c := &bidi{conn: conn, closed: make(chan struct{})}
	go func() {
		defer close(c.closed)
		for {
			var m bidiMessage
			if c.err = wsjson.Read(context.WithoutCancel(ctx), conn, &m); c.err != nil {
				return
			}
			if m.Type == "event" {
				onEvent(m.Params)
			} else if answer, ok := c.waiting.Load(m.ID); ok {
				answer.(chan bidiMessage) <- m
			}
		}
	}()
	return c, nil
}

// call sends a command, and decodes its answer into result unless that is nil.
func (c *bidi) call(ctx context.Context, method string, params object, result any) error {
	id, answer := c.lastID.Add(1), make(chan bidiMessage, 1)
	c.waiting.Store(id, answer)
	defer c.waiting.Delete(id)
	// A write that is cancelled would close the connection for every later test.
	if err := wsjson.Write(context.WithoutCancel(ctx), c.conn, object{"id": id, "method": method, "params": params}); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-c.closed:
		return c.err
	case m := <-answer:
		if m.Type == "error" {
			return fmt.Errorf("%s: %s: %s", method, m.Error, m.Message)
		}
		if result == nil {
			return nil
		}
		return json.Unmarshal(m.Result, result)
	}
}

// remoteValue is a JavaScript value as BiDi describes it.
type remoteValue struct {
	Type     string
	Value    json.RawMessage
	SharedID string // names a node
}

// plain returns the value as JSON. It must be a string, number or boolean, or an array of such.
func (v remoteValue) plain() (json.RawMessage, error) {
	switch v.Type {
	case "string", "number", "boolean":
		return v.Value, nil
	case "array":
		var elements []remoteValue
		err := json.Unmarshal(v.Value, &elements)
		values := make([]json.RawMessage, len(elements))
		for i := 0; i < len(elements) && err == nil; i++ {
			values[i], err = elements[i].plain()
		}
		if err != nil {
			return nil, err
		}
		return json.Marshal(values)
	}
	return nil, fmt.Errorf("the value is of type %s", v.Type)
}
