package awsapi

import (
	"bytes"
	"cmp"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/base/plain"
	"github.com/sluice/sluice/journal"
)

// An Interceptor holds a handler's call until it has decided whether to run it, and
// whether to lose its reply. A call that it does not run fails with status 501, which
// Go's SDKs do not retry.
type Interceptor func(r *http.Request, call journal.Call, run func() journal.Call) (loseReply bool)

// record gathers what is known of a handler's call.
type record struct {
	mux   *Mux
	actor journal.Actor
	start time.Time
	call  journal.Call

	named       bool // call.Action is AWS's name, and not a method
	lacksAction bool // the service is built in, and refused the call as unsupported
}

// newRecord starts the record of a request that has its [Call], with as much as the
// wire says of its action.
func (m *Mux) newRecord(r *http.Request, actor journal.Actor, route journal.Route) *record {
	service := CallOf(r.Context()).Service
	rec := &record{mux: m, actor: actor, start: m.options.Clock.Now(), call: journal.Call{
		Service: plain.Line(service, maxWord), Action: plain.Line(r.Method, maxWord), Write: writes(r.Method), Route: route,
	}}
	if route == journal.Stubbed || service == "s3" {
		return rec
	}
	_, _, action := rpcTarget(r)
	if action == "" && isQuery(r) {
		action = peekForm(r).Get("Action")
	}
	if action != "" {
		rec.setAction(action)
	}
	return rec
}

// serve is the one place through which every call of a handler passes.
func (rec *record) serve(w http.ResponseWriter, r *http.Request, service http.Handler) {
	rec.call.ReplyLost = true // until the reply is written: a proxy gives up on one by panicking
	defer rec.finish()
	if rec.mux.options.Intercept == nil {
		rec.run(w, r, service)
	} else {
		rec.intercept(w, r, service)
	}
	rec.call.ReplyLost = false
}

func (rec *record) intercept(w http.ResponseWriter, r *http.Request, service http.Handler) {
	held, ran := &heldReply{header: http.Header{}}, false
	soFar := func() journal.Call {
		call := rec.call
		call.ReplyLost = false
		return call
	}
	loseReply := rec.mux.options.Intercept(r, soFar(), func() journal.Call {
		ran = true
		rec.run(held, r, service)
		return soFar()
	})
	if !ran {
		rec.call.Route = journal.Injected
		rec.run(held, r, refusing(awserr.New(injectedFailure, "sluice failed this call on purpose, and it had no effect.")))
	}
	if loseReply {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), held.header)
	w.WriteHeader(rec.call.Status)
	_, _ = held.WriteTo(w) // fails only if the caller has gone
}

// run passes the call to a service, and reads its outcome from the reply.
func (rec *record) run(w http.ResponseWriter, r *http.Request, service http.Handler) {
	reply := &observedReply{ResponseWriter: w}
	service.ServeHTTP(reply, r)
	rec.call.Status = cmp.Or(reply.status, http.StatusOK)
	if rec.call.Status >= http.StatusBadRequest && rec.call.Error == "" && rec.call.Route != journal.Stubbed {
		rec.call.Error = reply.errorCode()
	}
	if !rec.named && len(rec.call.Accesses) == 0 {
		rec.addAccess(clip(maskPath(r.URL.Path)), "", rec.call.Write)
	}
}

func (rec *record) finish() {
	call := rec.call
	call.Duration, call.Late = rec.mux.options.Clock.Now().Sub(rec.start), rec.actor.Ended != ""
	e := journal.Event{Kind: journal.CallMade, Time: rec.start, Actor: rec.actor, Call: &call}
	e.RequestID = cmp.Or(e.RequestID, e.Ended)
	if call.Route == journal.Refused {
		e.Kind, e.Detail = journal.CallRefused, call.Service
		if rec.lacksAction {
			e.Detail += ":" + call.Action
		}
	}
	rec.mux.options.Journal.Record(e)
}

// maxWord bounds the name of a service, an action or an error, since those come from callers and emulators.
const maxWord = 100

func (rec *record) setAction(action string) {
	rec.call.Action, rec.call.Write, rec.named = plain.Line(action, maxWord), writes(action), true
}

// No valid call names more resources than a transaction, or more keys than DeleteObjects.
const maxResources, maxKeys = 100, 1000

func (rec *record) addAccess(resource, key string, write bool) {
	i := slices.IndexFunc(rec.call.Accesses, func(a journal.Access) bool { return a.Resource == resource && a.Write == write })
	if i < 0 {
		i = len(rec.call.Accesses)
		if i == maxResources {
			return
		}
		rec.call.Accesses = append(rec.call.Accesses, journal.Access{Resource: resource, Write: write})
	}
	if a := &rec.call.Accesses[i]; key != "" && len(a.Keys) < maxKeys {
		a.Keys = append(a.Keys, key)
	}
}

// plainSegment matches a version, or a few short words such as chat.postMessage.
var plainSegment = regexp.MustCompile(`^(|v\d{1,2}|20\d\d-\d\d-\d\d|[A-Z]?[a-z]{1,14}(([-_.][a-z]|[A-Z])[a-z]{2,14}){0,2})$`)

// maskPath puts * for each segment of a path that is not plain words. The URL of a
// webhook is often its only credential.
func maskPath(path string) string {
	segments := strings.Split(path[:min(len(path), maxName)], "/")
	for i, segment := range segments {
		if !plainSegment.MatchString(segment) {
			segments[i] = "*"
		}
	}
	return cmp.Or(strings.Join(segments, "/"), "/")
}

// observedReply passes a reply on, and keeps its status and the start of an error's body.
type observedReply struct {
	http.ResponseWriter
	status int
	start  []byte
}

func (o *observedReply) Unwrap() http.ResponseWriter { return o.ResponseWriter }

func (o *observedReply) WriteHeader(status int) {
	if status >= http.StatusOK {
		o.status = status
	}
	o.ResponseWriter.WriteHeader(status)
}

func (o *observedReply) Write(p []byte) (int, error) {
	const kept = 1024
	if o.status >= http.StatusBadRequest {
		o.start = append(o.start, p[:min(len(p), kept-len(o.start))]...)
	}
	return o.ResponseWriter.Write(p)
}

var codeInBody = regexp.MustCompile(`(?:"__type"\s*:\s*"(?:[^"#]*#)?|<Code>)([\w.]+)`)

// errorCode finds AWS's code in an error of any protocol but CBOR.
func (o *observedReply) errorCode() string {
	code, _, _ := strings.Cut(o.Header().Get("X-Amzn-Errortype"), ":")
	if m := codeInBody.FindSubmatch(o.start); m != nil && code == "" {
		code = string(m[1])
	}
	return plain.Line(code, maxWord)
}

// heldReply keeps a reply until an [Interceptor] has decided on it.
type heldReply struct {
	bytes.Buffer
	header http.Header
}

func (h *heldReply) Header() http.Header { return h.header }

// WriteHeader does nothing, since the record has the status.
func (h *heldReply) WriteHeader(int) {}
