// Package awsapi is what AWS's services share on the wire. [Router] works out
// which service a request is for and who sent it, and an [API] serves one
// service's actions in the JSON, Query and CBOR protocols.
//
// Signatures are read, never verified: any secret key will do.
package awsapi

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/httpapi/guard"
	"github.com/sluice/sluice/journal"
)

// Options configure a Router. Region and Account are required.
type Options struct {
	// Services are keyed by signing name: sqs, sns, lambda, monitoring, logs, sts.
	Services map[string]http.Handler
	// Fallback gets the requests for any other service. If it is nil, they get
	// an error that names the service.
	Fallback http.Handler

	// Region and Account are those of a caller that names none.
	Region, Account string
	// Strict makes an unsigned caller anonymous, and not the account's owner.
	Strict bool
	// Actor tells whether an access key is a handler's. An error refuses the call.
	Actor func(accessKey string) (journal.Actor, bool, error)
	// Sockets, if not nil, returns the access key of the handler that holds each socket, by inode.
	Sockets func() map[string]string

	// Journal, if not nil, gets each call that a handler makes, stamped by Clock.
	Journal *journal.Journal
	Clock   *clock.Clock
	// Intercept, if not nil, decides what becomes of each of those calls.
	Intercept Interceptor
}

// Mux passes each request to its service, with a [Call] and the caller's
// [journal.Actor] in its context. An actor that is already there is kept.
type Mux struct {
	options Options
	uses    uses
}

// Router returns a Mux.
func Router(options Options) *Mux { return &Mux{options: options} }

func (m *Mux) ServeHTTP(w http.ResponseWriter, r *http.Request) { m.ServeProxied(w, r, "") }

// ServeProxied serves a request from the handler that has an access key, however the
// request is signed. If the key is "", the signature or the socket says who is calling.
func (m *Mux) ServeProxied(w http.ResponseWriter, r *http.Request, accessKey string) {
	call := m.identify(r)
	service := m.options.Services[call.Service]
	if service == nil {
		service = m.options.Fallback
	}
	if service == nil {
		service = http.HandlerFunc(unsupported)
	}
	if accessKey == "" {
		accessKey = m.handlerKey(r, call)
	}
	m.serve(w, r, call, accessKey, service, journal.BuiltIn)
}

// handlerKey returns the access key of the handler that sent a request, or "". Code that
// was written for an emulator often has keys of its own, and is known only by its socket.
func (m *Mux) handlerKey(r *http.Request, call *Call) string {
	// The key in a presigned URL is its signer's, who may have given it to anyone.
	if m.options.Actor != nil && call.AccessKey != "" && r.Header.Get("Authorization") != "" {
		if _, known, err := m.options.Actor(call.AccessKey); known || err != nil {
			return call.AccessKey
		}
	}
	if m.options.Sockets == nil {
		return ""
	}
	return guard.Owner(r.Context(), m.options.Sockets)
}

// ServeStub passes a request for a host outside AWS to the stub that answers for it.
func (m *Mux) ServeStub(w http.ResponseWriter, r *http.Request, accessKey string, stub http.Handler) {
	call := &Call{Service: (&url.URL{Host: r.Host}).Hostname(), Request: r}
	m.serve(w, r, call, accessKey, stub, journal.Stubbed)
}

func (m *Mux) serve(w http.ResponseWriter, r *http.Request, call *Call, accessKey string, service http.Handler, route journal.Route) {
	ctx, actor, err := m.withActor(r.Context(), accessKey)
	if err != nil {
		service = refusing(awserr.New(awserr.AccessDenied, "%v", err))
	}
	if actor.Function != "" { // Lambda names the role's session after the function
		call.SenderID, call.Anonymous = roleID+":"+actor.Function, false
	}
	r = r.WithContext(context.WithValue(ctx, callKey{}, call))
	if actor.Function == "" || m.options.Journal == nil {
		service.ServeHTTP(w, r)
		return
	}
	call.record = m.newRecord(r, actor, route)
	call.record.serve(w, r, service)
}

func (m *Mux) identify(r *http.Request) *Call {
	key, region, service := credential(r)
	if service == "" {
		to := DestinationOf(r.Context())
		region, service = to.Region, to.Service
	}
	call := &Call{
		Service: service, Region: m.options.Region, Account: m.options.Account, AccessKey: key,
		Anonymous: key == "" && m.options.Strict, Request: r,
	}
	if arn.ValidRegion(region) {
		call.Region = region
	}
	if arn.ValidAccount(key) {
		call.Account = key
	}
	call.SenderID = call.Account
	if call.Anonymous {
		call.SenderID = call.SourceIP()
	}
	if service == "" {
		call.Service = m.guessService(r)
	}
	return call
}

// roleID stands for the id of a function's role, which sluice does not have.
const roleID = "AROASLUICEFUNCTION000"

// withActor returns a context that says whose call it is.
func (m *Mux) withActor(ctx context.Context, accessKey string) (context.Context, journal.Actor, error) {
	actor := journal.ActorOf(ctx)
	if actor != (journal.Actor{}) || m.options.Actor == nil || accessKey == "" {
		return ctx, actor, nil
	}
	found, ok, err := m.options.Actor(accessKey)
	if !ok {
		return ctx, actor, err
	}
	return journal.WithActor(ctx, found), found, err
}

// credential reads a signature's KEY/DATE/REGION/SERVICE/aws4_request.
func credential(r *http.Request) (key, region, service string) {
	_, scope, signed := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	if !signed && r.URL.RawQuery != "" {
		scope = r.URL.Query().Get("X-Amz-Credential") // a presigned URL
	}
	key, scope, _ = strings.Cut(scope, "/")
	_, scope, _ = strings.Cut(scope, "/")
	region, scope, _ = strings.Cut(scope, "/")
	service, _, _ = strings.Cut(scope, "/")
	return key, region, service
}

var (
	servicesByTarget = map[string]string{
		"AmazonSQS": "sqs", "GraniteServiceVersion20100801": "monitoring", "Logs_20140328": "logs",
		"DynamoDB_20120810": "dynamodb", "DynamoDBStreams_20120810": "dynamodb",
		"AmazonSSM": "ssm", "AWSEvents": "events", // Secrets Manager's target is already its signing name
	}
	servicesByVersion = map[string]string{
		"2012-11-05": "sqs", "2010-03-31": "sns", "2010-08-01": "monitoring", "2011-06-15": "sts",
	}
	lambdaPath = regexp.MustCompile(`^/20\d\d-\d\d-\d\d/`)
)

// guessService finds the service of an unsigned request, such as curl's.
func (m *Mux) guessService(r *http.Request) string {
	if _, target, _ := rpcTarget(r); target != "" {
		return cmp.Or(servicesByTarget[target], target)
	}
	switch {
	case AddressedToS3(r): // even if its key starts with a date
		return "s3"
	case lambdaPath.MatchString(r.URL.Path):
		return "lambda"
	case looksLikeS3(r):
		return "s3"
	}
	form := peekForm(r)
	if version := form.Get("Version"); version != "" {
		return cmp.Or(servicesByVersion[version], "with API version "+version)
	}
	for _, service := range []string{"sqs", "sns", "monitoring", "sts"} {
		if api, ok := m.options.Services[service].(*API); ok && api.actions[form.Get("Action")] != nil {
			return service
		}
	}
	return "sqs" // the only paths left are those of queue URLs
}

// peekForm returns a request's Query parameters, and leaves its body to be read again.
func peekForm(r *http.Request) url.Values {
	form, _ := parseForm(r, PeekBody(r))
	return form
}

// PeekBody returns a request's body, or nil if it is very large, and leaves it to be
// read again. A read error is left for that later reader to find.
func PeekBody(r *http.Request) []byte {
	if r.Body == nil || r.ContentLength > defaultMaxBody {
		return nil
	}
	start, _ := io.ReadAll(io.LimitReader(r.Body, defaultMaxBody))
	r.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), r.Body), r.Body}
	return start
}
