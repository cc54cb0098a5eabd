package lambdaapi

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/httpapi/awsapi"
	"github.com/sluice/sluice/runtime"
)

const (
	serviceException awserr.Code = "ServiceException"
	unknownOperation awserr.Code = "UnknownOperationException"

	maxSettings = 1 << 20
	maxUpload   = 70_167_211 // AWS's limit: the largest zip in base64, and its settings
)

// statuses holds the errors whose status is not 400.
var statuses = map[awserr.Code]int{
	awserr.AccessDenied:        http.StatusForbidden,
	awserr.ResourceConflict:    http.StatusConflict,
	awserr.ResourceNotFound:    http.StatusNotFound,
	awserr.TooManyRequests:     http.StatusTooManyRequests,
	runtime.PreconditionFailed: http.StatusPreconditionFailed,
	runtime.RequestTooLarge:    http.StatusRequestEntityTooLarge,
	runtime.ResourceNotReady:   http.StatusConflict, // AWS's 502 would be retried, and a retry cannot help
	serviceException:           http.StatusInternalServerError,
	unknownOperation:           http.StatusNotFound,
}

// request is a call to the control plane.
type request struct {
	*http.Request
	w http.ResponseWriter
}

// none is the output of a call that has none.
type none struct{}

// handle serves a call that answers with a status if it succeeds.
func handle[Out any](status int, call func(request) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if out, err := call(request{r, w}); err != nil {
			fail(w, err)
		} else {
			respond(w, status, out)
		}
	}
}

func respond(w http.ResponseWriter, status int, body any) {
	w.Header().Set("X-Amzn-Requestid", awsapi.NewRequestID())
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	if status != http.StatusNoContent {
		// It fails only if the caller has gone.
		_ = json.MarshalWrite(w, body, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	}
}

func fail(w http.ResponseWriter, err error) {
	body := struct {
		Reason string `json:",omitempty"`
		Type   string
		Lower  string `json:"message,omitempty"`
		Upper  string `json:"Message,omitempty"`
	}{Type: "User", Lower: err.Error()}
	code := serviceException
	if refusal, ok := errors.AsType[*awserr.Error](err); ok {
		code, body.Reason = refusal.Code, refusal.Reason
	}
	switch code {
	case serviceException:
		body.Type = "Service"
		fallthrough
	case awserr.ResourceNotFound, runtime.RecursiveInvocation: // the API's model spells these with a capital
		body.Upper, body.Lower = body.Lower, ""
	}
	w.Header().Set("X-Amzn-Errortype", string(code))
	respond(w, cmp.Or(statuses[code], http.StatusBadRequest), body)
}

// param returns a part of the path. chi leaves it escaped if it routed on the raw path.
func (r request) param(name string) string {
	value := chi.URLParam(r.Request, name)
	if unescaped, err := url.PathUnescape(value); err == nil && r.URL.RawPath != "" {
		return unescaped
	}
	return value
}

func (r request) query(name string) string {
	if r.URL.RawQuery == "" {
		return ""
	}
	return r.URL.Query().Get(name)
}

// function returns the function that the path names, with the Qualifier if
// there is one. Two qualifiers that disagree name nothing, and are not found.
func (r request) function() string {
	name := r.param("function")
	if qualifier := r.query("Qualifier"); qualifier != "" && !strings.HasSuffix(name, ":"+qualifier) {
		return name + ":" + qualifier
	}
	return name
}

// read returns the body, unless it is longer than limit.
func (r request) read(limit int64) (body []byte, tooLarge bool, err error) {
	buffer := bytes.NewBuffer(make([]byte, 0, min(max(0, r.ContentLength), maxSettings)+bytes.MinRead))
	if tooLarge, err = awsapi.ReadBody(buffer, r.w, r.Request, limit); err != nil {
		return nil, false, notJSON(err)
	}
	return buffer.Bytes(), tooLarge, nil
}

func notJSON(reason any) error {
	return awserr.New(runtime.InvalidRequestContent, "Could not parse request body into json: %v", reason)
}

// unknownMembers is embedded in an input to gather the members that it has no field for.
type unknownMembers struct {
	Members map[string]any `json:",embed"`
}

// unsupported returns the name of a member that asks for something, or "".
// Clients send empty ones unasked, such as "Layers": [].
func (o *unknownMembers) unsupported() string {
	for _, name := range slices.Sorted(maps.Keys(o.Members)) {
		if isSet(o.Members[name]) {
			return name
		}
	}
	return ""
}

func isSet(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), isSet)
	case []any:
		return len(value) > 0
	}
	return value != nil && value != "" && value != false
}

// unmarshal reads a body of at most limit bytes.
func (r request) unmarshal(in any, limit int64) error {
	body, tooLarge, err := r.read(limit)
	if tooLarge {
		return awserr.New(runtime.RequestTooLarge, "Request must be smaller than %d bytes for this operation", limit)
	}
	if err == nil && len(body) > 0 {
		if err := json.Unmarshal(body, in); err != nil {
			return notJSON(err)
		}
	}
	return err
}

// decode is unmarshal that also refuses unknown members, if in collects them.
// sluice would otherwise ignore a setting without saying so.
func (r request) decode(in any, limit int64) error {
	err := r.unmarshal(in, limit)
	if in, ok := in.(interface{ unsupported() string }); ok && err == nil && in.unsupported() != "" {
		return awserr.Invalid("sluice does not support %s; leave it out", in.unsupported())
	}
	return err
}

// withBody decodes the request's body for a call.
func withBody[In, Out any](call func(request, In) (Out, error)) func(request) (Out, error) {
	return func(r request) (out Out, err error) {
		var in In
		if err := r.decode(&in, maxSettings); err != nil {
			return out, err
		}
		return call(r, in)
	}
}

// page is the output of a list call: its items, and a NextMarker if there are more.
// It is a map because each call has its own name for the items.
type page map[string]any

// paginate converts the items that Marker and MaxItems ask for. A marker is the key
// of the last item seen, so a caller that deletes items while it lists skips none.
func paginate[T, Out any](r request, member string, items []T, key func(T) string, convert func(T) Out) (page, error) {
	size := 50
	if text := r.query("MaxItems"); text != "" {
		if size, _ = strconv.Atoi(text); size < 1 || size > 10_000 {
			return nil, awserr.Constraint("maxItems", text, "have value from 1 to 10000")
		}
	}
	slices.SortFunc(items, func(a, b T) int { return cmp.Compare(key(a), key(b)) })
	marker := r.query("Marker")
	items = slices.DeleteFunc(items, func(item T) bool { return key(item) <= marker })
	result := page{}
	if len(items) > size {
		items, result["NextMarker"] = items[:size], key(items[size-1])
	}
	out := make([]Out, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	result[member] = out
	return result, nil
}

// assign sets a field from a member, if the member was given.
func assign[T any](field, member *T) {
	if member != nil {
		*field = *member
	}
}

// assignInt is like assign, for a number. The API's numbers have 32 bits, so no count
// of seconds overflows a Duration.
func assignInt(field *int, member *int32) {
	if member != nil {
		*field = int(*member)
	}
}

func assignSeconds(field *time.Duration, member *int32) {
	if member != nil {
		*field = time.Duration(*member) * time.Second
	}
}

// notZero refuses a 0, which the engines would take to mean the default.
func notZero(path string, member *int32, low int) error {
	if member != nil && *member == 0 {
		return awserr.CheckRange(path, 0, low, low)
	}
	return nil
}

func required(path string) error { return awserr.Constraint(path, "null", "not be null") }

func seconds(d time.Duration) *int32 { return new(int32(d / time.Second)) }

func epoch(t time.Time) float64 { return float64(t.UnixMilli()) / 1000 }
