package web

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strconv"

	"github.com/go-chi/chi/v5"

	"github.com/sluice/sluice/awserr"
)

// none is the body of a call that has none.
type none struct{}

// maxBody leaves room for a file of messages.
const maxBody = 256 << 20

// handle serves a function from a JSON body, which may be empty, to a JSON answer.
func handle[In, Out any](serve func(*http.Request, In) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var in In
		var answer any
		err := decode(http.MaxBytesReader(w, r.Body, maxBody), &in)
		if err == nil {
			answer, err = serve(r, in)
		} else {
			err = awserr.Invalid("the request's body is not the JSON that %s takes: %v", r.URL.Path, err)
		}
		writeAnswer(w, answer, err)
	}
}

// writeAnswer writes err, or answer if that is nil.
func writeAnswer(w http.ResponseWriter, answer any, err error) {
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		refusal := refusalOf(err)
		w.WriteHeader(refusal.Status)
		answer = refusal
	}
	_ = json.NewEncoder(w).Encode(answer) // fails only if the client has gone
}

// decode reads a body that is one JSON value, or empty.
func decode(body io.Reader, in any) error {
	decoder := json.NewDecoder(body)
	decoder.DisallowUnknownFields()
	err := decoder.Decode(in)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s needs %s, but has a JSON %s", cmp.Or(wrong.Field, "it"), jsonTypeName(wrong.Type), wrong.Value)
	}
	if err == nil {
		if _, err = decoder.Token(); !errors.Is(err, io.EOF) {
			return errors.New("more follows its first value; make a request for each")
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// jsonTypeName names the JSON that a type takes, for callers who know no Go.
func jsonTypeName(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			return "a string of base64"
		}
		return "an array"
	case reflect.Int:
		return "a whole number of at most 18 digits"
	case reflect.Float64:
		return "a number"
	}
	return "a " + t.Kind().String()
}

// name returns the name or ARN in a part of the path.
func (s Server) name(r *http.Request, part string) string {
	name := chi.URLParam(r, part)
	if r.URL.RawPath != "" { // only then does chi leave it escaped
		name, _ = url.PathUnescape(name) // net/http has checked the escapes
	}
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
		return 0, awserr.Invalid("%s is %q; give a whole number, 0 or more", parameter, text)
	}
	return n, nil
}

// limit returns how many things a request asks for, or most if it asks for more.
func limit(r *http.Request, fallback, most uint64) (int, error) {
	n, err := number(r, "limit", fallback)
	if n == 0 || err != nil {
		return 0, awserr.Invalid("limit is %q; give a whole number, 1 or more", r.URL.Query().Get("limit"))
	}
	return int(min(n, most)), nil
}

// flag returns a query parameter that is true or false, and false if it is absent.
func flag(r *http.Request, parameter string) (bool, error) {
	text := r.URL.Query().Get(parameter)
	on, err := strconv.ParseBool(cmp.Or(text, "false"))
	if err != nil {
		return false, awserr.Invalid("%s is %q; give true or false", parameter, text)
	}
	return on, nil
}
