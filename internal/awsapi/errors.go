package awsapi

import (
	"cmp"
	"encoding/xml"
	"errors"
	"net/http"
	"strings"

	"github.com/sluice/sluice/awserr"
)

// Errors of the wire, which no service's model has.
const (
	internalFailure    awserr.Code = "InternalFailure"
	invalidAction      awserr.Code = "InvalidAction"
	malformedQuery     awserr.Code = "MalformedQueryString"
	requestTooLarge    awserr.Code = "RequestEntityTooLargeException"
	serialization      awserr.Code = "SerializationException"
	unknownOperation   awserr.Code = "UnknownOperationException"
	unsupportedService awserr.Code = "UnsupportedService"
)

// ErrorShape is how an error looks on the wire.
type ErrorShape struct {
	Status       int    // 400 if zero
	QueryCode    string // the code in the Query protocol, if it is not the error's own
	QueryMessage string // replaces the message in the Query protocol
	Prefix       string // replaces the API's ErrorPrefix
}

const frameworkPrefix = "com.amazon.coral.service#"

// commonErrors apply where an API has no shape of its own for the code.
var commonErrors = map[awserr.Code]ErrorShape{
	awserr.AccessDenied:          {Status: http.StatusForbidden, QueryCode: "AccessDenied", Prefix: frameworkPrefix},
	awserr.InvalidParameterValue: {QueryCode: "InvalidParameterValue", Prefix: frameworkPrefix},
	awserr.MissingParameter:      {QueryCode: "MissingParameter", Prefix: frameworkPrefix},
	awserr.Validation:            {QueryCode: "ValidationError", Prefix: "com.amazon.coral.validate#"},
	internalFailure:              {Status: http.StatusInternalServerError, Prefix: frameworkPrefix},
	invalidAction:                {Prefix: frameworkPrefix},
	requestTooLarge:              {Status: http.StatusRequestEntityTooLarge, Prefix: frameworkPrefix},
	serialization:                {QueryCode: "MalformedInput", Prefix: frameworkPrefix},
	unknownOperation:             {Status: http.StatusNotFound, Prefix: frameworkPrefix},
}

// InvalidAction is the error for an action that is unknown, or sent to the wrong path.
func InvalidAction(action string) error {
	return awserr.New(invalidAction, "The action %s is not valid for this endpoint.", action)
}

// QueryCode returns err's code in the Query protocol, which is also the code
// that a failed entry of a batch has in every protocol.
func (api *API) QueryCode(err error) string { return api.failureOf(err).QueryCode }

// failure is an error with its shape filled in.
type failure struct {
	ErrorShape
	code    awserr.Code
	message string
}

func (api *API) failureOf(err error) failure {
	e, ok := errors.AsType[*awserr.Error](err)
	if !ok {
		e = &awserr.Error{Code: internalFailure, Message: err.Error()}
	}
	shape, ok := api.Errors[e.Code]
	if !ok {
		shape = commonErrors[e.Code]
	}
	return failure{ErrorShape{
		Status:       cmp.Or(shape.Status, http.StatusBadRequest),
		QueryCode:    cmp.Or(shape.QueryCode, string(e.Code)),
		QueryMessage: cmp.Or(shape.QueryMessage, e.Message),
		Prefix:       cmp.Or(shape.Prefix, api.ErrorPrefix),
	}, e.Code, e.Message}
}

func (f failure) blame() string {
	if f.Status >= http.StatusInternalServerError {
		return "Receiver"
	}
	return "Sender"
}

func (r *reply) fail(p errorEncoder, f failure) {
	r.Reset()
	r.status = f.Status
	p.encodeError(r, f)
}

// refuse answers for a service that sluice may know nothing of, in the form in
// which that service's SDK will find the message.
func refuse(w http.ResponseWriter, r *http.Request, service string, err error) {
	api, reply := new(API), newReply(w)
	f := api.failureOf(err)
	var p errorEncoder
	rpc, _, _ := rpcTarget(r)
	form := strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded")
	switch {
	case rpc != nil:
		p = rpc
	case service == "s3":
		p = bareXML{}
	case service == "ec2":
		p = bareXML{open: "<Response><Errors>", close: "</Errors></Response>"}
	case service == "route53", service == "cloudfront", service != "lambda" && (form || r.URL.Query().Has("Action")):
		p = &query{api: api}
	default: // REST with JSON
		reply.header.Set("X-Amzn-Errortype", string(f.code))
		p = json11
	}
	reply.fail(p, f)
	reply.send(w)
}

// bareXML is the error of S3 and EC2, which wrap it in their own ways.
type bareXML struct {
	open, close string
}

func (b bareXML) encodeError(r *reply, f failure) {
	r.header["Content-Type"] = xmlType
	r.WriteString(xml.Header + b.open + "<Error>")
	writeElement(r.Buffer, "Code", f.QueryCode)
	writeElement(r.Buffer, "Message", f.message)
	r.WriteString("</Error>" + b.close)
}
