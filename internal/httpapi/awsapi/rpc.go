package awsapi

import (
	"math"
	"strconv"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluice/sluice/awserr"
)

// jsonProtocol is AWS JSON 1.0 or 1.1, which differ only in name.
type jsonProtocol struct{ contentType []string }

var (
	json10 = &jsonProtocol{[]string{"application/x-amz-json-1.0"}}
	json11 = &jsonProtocol{[]string{"application/x-amz-json-1.1"}}

	// Not looking for repeated names is faster, and AWS takes the last too.
	jsonIn = jsontext.AllowDuplicateNames(true)
	// A log line, or an error that quotes its input, need not be valid UTF-8.
	jsonOut = json.JoinOptions(jsonIn, jsontext.AllowInvalidUTF8(true))
)

func (*jsonProtocol) decode(body []byte, input any) error {
	return malformed(body, json.Unmarshal(body, input, jsonIn))
}

// malformed wraps a decoder's error. An empty body is not an error: it is an empty input.
func malformed(body []byte, err error) error {
	if err != nil && len(body) > 0 {
		return awserr.New(serialization, "The request's body is malformed: %v", err)
	}
	return nil
}

func (p *jsonProtocol) encode(r *reply, output any) error {
	r.header["Content-Type"] = p.contentType
	return json.MarshalWrite(r.Buffer, output, jsonOut)
}

func (p *jsonProtocol) encodeError(r *reply, f failure) { encodeRPCError(p, r, f) }

// encodeRPCError gives both names of an error: SDKs pick the exception's class
// by __type, and report the header's code.
func encodeRPCError(p protocol, r *reply, f failure) {
	if f.QueryCode != "" {
		r.header.Set("X-Amzn-Query-Error", f.QueryCode+";"+f.faultType())
	}
	var body any = struct {
		Type    string `json:"__type"`
		Message string `json:"message"`
	}{f.Prefix + string(f.code), f.message}
	if f.members != nil {
		f.members["__type"], f.members["message"] = f.Prefix+string(f.code), f.message
		body = f.members
	}
	_ = p.encode(r, body) // the body is plain data, so this cannot fail
}

// cborProtocol is Smithy's RPC v2, in which newer SDKs call CloudWatch.
type cborProtocol struct{}

const cborName = "rpc-v2-cbor"

func (cborProtocol) decode(body []byte, input any) error {
	return malformed(body, cbor.Unmarshal(body, input))
}

func (cborProtocol) encode(r *reply, output any) error {
	r.header.Set("Content-Type", "application/cbor")
	r.header.Set("Smithy-Protocol", cborName)
	return cbor.MarshalToBuffer(output, r.Buffer)
}

func (p cborProtocol) encodeError(r *reply, f failure) { encodeRPCError(p, r, f) }

// Time is a timestamp, to the millisecond: epoch seconds in JSON and CBOR, and
// ISO 8601 in Query.
type Time struct{ time.Time }

func (t Time) seconds() float64 { return float64(t.UnixMilli()) / 1000 }

// MarshalJSON writes epoch seconds.
func (t Time) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, t.seconds(), 'f', -1, 64), nil
}

// UnmarshalJSON reads epoch seconds.
func (t *Time) UnmarshalJSON(text []byte) error {
	var seconds *float64
	err := json.Unmarshal(text, &seconds)
	if seconds != nil {
		t.Time = time.UnixMilli(int64(math.Round(*seconds * 1000)))
	}
	return err
}

// MarshalCBOR writes epoch seconds with the tag that says so.
func (t Time) MarshalCBOR() ([]byte, error) {
	return cbor.Marshal(cbor.Tag{Number: 1, Content: t.seconds()})
}

// UnmarshalCBOR reads a timestamp.
func (t *Time) UnmarshalCBOR(data []byte) error {
	err := cbor.Unmarshal(data, &t.Time)
	t.Time = t.Round(time.Millisecond)
	return err
}
