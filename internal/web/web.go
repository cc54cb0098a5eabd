// Package web is sluice's own HTTP interface: the dashboard under /ui/, the
// inspection API under /api/, which the command line uses too, and a [Client] for it.
package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/eventsource"
	"github.com/sluice/sluice/internal/diagnose"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/queue"
	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/topic"
)

// Server is what the API shows and acts on.
type Server struct {
	Clock     *clock.Clock
	Journal   *journal.Journal
	Queues    *queue.Service
	Topics    *topic.Service
	Functions *runtime.Service
	Mappings  *eventsource.Service
	Doctor    *diagnose.Follower

	Region, Account string
	// Resolve turns a logical id into a name, and leaves a name as it is.
	Resolve func(name string) string
	// Advance and Drain return how much time they skipped.
	Advance func(ctx context.Context, d time.Duration, force bool) (time.Duration, error)
	Drain   func(ctx context.Context, maxDeliveries int, force bool) (time.Duration, error)
	// Settings returns what the doctor examines beside the journal.
	Settings func() diagnose.Settings

	recent *recent
}

// Routes adds the dashboard and the API to r. Charts and lists of invocations
// begin at this moment.
func Routes(r chi.Router, s Server) {
	s.recent = &recent{clock: s.Clock}
	s.Journal.Subscribe(s.recent.observe) // for as long as the journal lives
	r.Route("/ui", pageRoutes)
	r.Route("/api", func(r chi.Router) {
		r.Use(confine)
		r.Get("/status", handle(s.status))
		r.Get("/stream", s.stream)
		r.Get("/charts", handle(s.charts))
		r.Get("/events", handle(s.events))
		r.Get("/findings", handle(s.findings))
		r.Get("/policy", handle(s.policy))
		r.Get("/trace", handle(s.trace))
		r.Get("/timeline", handle(s.timeline))
		r.Post("/send", handle(s.send))
		r.Post("/advance", handle(s.advance))
		r.Post("/drain", handle(s.drain))
		r.Patch("/queues/{queue}", handle(s.changeQueue))
		r.Get("/queues/{queue}/messages", handle(s.peek))
		r.Delete("/queues/{queue}/messages", handle(s.purge))
		r.Delete("/queues/{queue}/messages/{message}", handle(s.discard))
		r.Post("/queues/{queue}/redrive", handle(s.redrive))
		r.Get("/queues/{queue}/redrive", handle(s.redriveProgress))
		r.Delete("/queues/{queue}/redrive", handle(s.cancelRedrive))
		r.Patch("/functions/{function}", handle(s.changeFunction))
		r.Post("/functions/{function}/invoke", handle(s.invoke))
		r.Get("/functions/{function}/invocations", handle(s.invocations))
		r.Get("/functions/{function}/invocations/{request}", handle(s.invocation))
		r.Patch("/mappings/{mapping}", handle(s.changeMapping))
		unknown := handle(func(r *http.Request, _ json.RawMessage) (none, error) {
			return none{}, awserr.New(awserr.ResourceNotFound, "the API has no %s %s", r.Method, r.URL.Path)
		})
		r.NotFound(unknown)
		r.MethodNotAllowed(unknown)
	})
}

// none is the body of a call that has none.
type none struct{}

// Error is the body of every answer but 200.
type Error struct {
	Message string `json:"error"`
	Status  int    `json:"-"`
}

func (e *Error) Error() string { return e.Message }

// maxBody leaves room for a file of messages.
const maxBody = 256 << 20

// handle serves a function from a JSON body, which may be empty, to a JSON answer.
func handle[In, Out any](serve func(*http.Request, In) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var in In
		var answer any
		decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBody))
		decoder.DisallowUnknownFields()
		err := decoder.Decode(&in)
		if err == nil || errors.Is(err, io.EOF) {
			answer, err = serve(r, in)
		} else {
			err = invalid("the request's body is not the JSON that %s takes: %v", r.URL.Path, err)
		}
		w.Header().Set("Content-Type", "application/json")
		if err != nil {
			w.WriteHeader(statusOf(err))
			answer = Error{Message: err.Error()}
		}
		_ = json.NewEncoder(w).Encode(answer) // fails only if the client has gone
	}
}

func statusOf(err error) int {
	switch awserr.CodeOf(err) {
	case "":
		return http.StatusConflict // the server cannot do it as things stand
	case awserr.ResourceNotFound, queue.QueueDoesNotExist:
		return http.StatusNotFound
	case awserr.TooManyRequests:
		return http.StatusTooManyRequests
	}
	return http.StatusBadRequest
}

func invalid(format string, args ...any) error {
	return awserr.New(awserr.InvalidParameterValue, format, args...)
}

// name returns the name or ARN in a part of the path.
func (s Server) name(r *http.Request, part string) string {
	name, _ := url.PathUnescape(chi.URLParam(r, part)) // net/http has checked the escapes
	return s.Resolve(name)
}

// number returns a query parameter, or fallback if it is absent.
func number(r *http.Request, parameter string, fallback uint64) (uint64, error) {
	text := r.URL.Query().Get(parameter)
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.ParseUint(text, 10, 63)
	if err != nil {
		return 0, invalid("%s is %q; give a whole number, 0 or more", parameter, text)
	}
	return n, nil
}

// flag returns a query parameter that is true or false, and false if it is absent.
func flag(r *http.Request, parameter string) (bool, error) {
	text := r.URL.Query().Get(parameter)
	on, err := strconv.ParseBool(cmp.Or(text, "false"))
	if err != nil {
		return false, invalid("%s is %q; give true or false", parameter, text)
	}
	return on, nil
}
