package explore

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/services"
	"github.com/sluice/sluice/internal/services/dynamodb"
	"github.com/sluice/sluice/internal/services/parameters"
	"github.com/sluice/sluice/internal/services/s3"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/queue"
)

// fact is one part of the state that a run leaves: an item or an object that has changed,
// a message that was sent onward, or a call to a stub.
type fact struct {
	place
	key          value // absent for a message
	before, body value
}

// place is a resource that holds facts.
type place struct {
	kind placeKind
	name string // how the paths of its fields start
}

type placeKind string

const (
	inTable     placeKind = "table"
	inBucket    placeKind = "bucket"
	inParameter placeKind = "parameter"
	inSecret    placeKind = "secret"
	inQueue     placeKind = "queue"
	inTopic     placeKind = "topic"
	inBus       placeKind = "bus"
	inStub      placeKind = "calls to"
)

func (p place) String() string { return string(p.kind) + " " + p.name }

// holdsMessages reports whether a repeat here is within what AWS itself may do.
func (p place) holdsMessages() bool { return p.kind == inQueue || p.kind == inTopic || p.kind == inBus }

// snapshot is the data of a server's services at one instant.
type snapshot struct {
	tables     *dynamodb.Snapshot
	buckets    s3.Snapshot
	parameters parameters.Snapshot
}

func takeSnapshot(set services.Set) (snapshot, error) {
	tables, err := set.Tables.Snapshot()
	return snapshot{tables, set.Buckets.Snapshot(), set.Parameters.Snapshot()}, err
}

// changes returns what differs in a later snapshot.
func (s snapshot) changes(after snapshot) (facts []fact) {
	for c := range dynamodb.Changes(s.tables, after.tables) {
		facts = append(facts, fact{place{inTable, c.Table.Name}, fromItem(c.Key), fromItem(c.Before), fromItem(c.After)})
	}
	for c := range s3.Changes(s.buckets, after.buckets) {
		o := cmp.Or(c.After, c.Before)
		key := objectOf(member{"key", fromText(o.Key)})
		facts = append(facts, fact{place{inBucket, o.Bucket}, key, s.object(c.Before), after.object(c.After)})
	}
	for c := range parameters.Changes(s.parameters, after.parameters) {
		key := objectOf(member{"name", fromText(cmp.Or(c.After, c.Before).Name)})
		facts = append(facts, fact{place{inParameter, "ssm"}, key, fromParameter(c.Before), fromParameter(c.After)})
	}
	for c := range parameters.SecretChanges(s.parameters, after.parameters) {
		key := objectOf(member{"name", fromText(cmp.Or(c.After, c.Before).Name)})
		facts = append(facts, fact{place{inSecret, "secretsmanager"}, key, fromSecret(c.Before), fromSecret(c.After)})
	}
	return slices.DeleteFunc(facts, func(f fact) bool { return f.before.String() == f.body.String() })
}

// maxContent is the size above which an object is compared by its ETag alone.
const maxContent = 1 << 20

func (s snapshot) object(o *s3.Object) value {
	if o == nil {
		return value{}
	}
	content := fromText(o.ETag)
	if o.Size <= maxContent {
		var text strings.Builder
		opened := s.buckets.Open(o)
		defer opened.Close()
		if opened.WriteRange(&text, 0, o.Size) == nil {
			content = fromText(text.String())
		}
	}
	return objectOf(member{"content", content}, member{"metadata", fromMap(o.Metadata, fromText)}, member{"tags", fromMap(o.Tags, fromText)})
}

func fromParameter(p *parameters.Parameter) value {
	if p == nil {
		return value{}
	}
	return objectOf(member{"value", fromText(p.Latest().Value)})
}

// fromSecret gives only a digest of the value, since a report prints what differs.
func fromSecret(s *parameters.Secret) value {
	if s != nil && s.Deleted.IsZero() {
		for _, v := range s.Versions {
			if slices.Contains(v.Stages, "AWSCURRENT") {
				return objectOf(member{"digest", fromText(digest(v.String, string(v.Binary)))})
			}
		}
	}
	return value{}
}

// peekAll returns every message of a queue.
func peekAll(q *queue.Queue) (all []queue.Peeked, _ error) {
	for options := (queue.PeekOptions{Max: 1000}); ; {
		page, next, err := q.Peek(options)
		all, options.After = append(all, page...), next
		if next == 0 || err != nil {
			return all, err
		}
	}
}

// outbound gathers the effects of calls that leave no trace on the server.
type outbound struct {
	facts  []fact
	merged map[string]int // an index into facts, by what makes two calls to a stub one effect
	reused [][2]fact      // calls that had one idempotency key
}

// add notes a call that has succeeded.
func (o *outbound) add(call journal.Call, r *http.Request, body []byte) {
	switch {
	case call.Route == journal.Stubbed && call.Write:
		o.addStubCall(call, r, body)
	case call.Service == "sns" && strings.HasPrefix(call.Action, "Publish"):
		o.addPublished(r, body)
	case call.Service == "events" && call.Action == "PutEvents":
		o.addEvents(body)
	}
}

func (o *outbound) addStubCall(call journal.Call, r *http.Request, body []byte) {
	content := value{}
	if form, err := url.ParseQuery(string(body)); err == nil && isForm(r) && !json.Valid(body) {
		content = fromForm(form)
	} else if len(body) > 0 {
		content = fromText(string(body))
	}
	// The path and the query may hold a credential, so a report has only the journal's form of them.
	target := r.Method + " " + resourceOf(call)
	if full := r.URL.RequestURI(); full != resourceOf(call) {
		target += " #" + digest(full)
	}
	f := fact{place: place{inStub, call.Service}, key: objectOf(member{"request", fromText(target)}), body: objectOf(member{"body", content})}

	var identity string
	key := cmp.Or(r.Header.Get("Idempotency-Key"), r.Header.Get("X-Idempotency-Key"))
	if key != "" {
		identity = call.Service + " key " + key
	} else if r.Method == http.MethodPut || r.Method == http.MethodDelete {
		identity = call.Service + " URL " + r.URL.RequestURI()
	}
	switch i, repeated := o.merged[identity]; {
	case identity == "" || !repeated:
		o.merged[identity], o.facts = len(o.facts), append(o.facts, f)
	case key != "":
		o.reused = append(o.reused, [2]fact{o.facts[i], f})
	default: // The last PUT or DELETE decides what is at a URL.
		o.facts[i] = f
	}
}

func isForm(r *http.Request) bool {
	return strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded")
}

func resourceOf(call journal.Call) string {
	if len(call.Accesses) == 0 {
		return ""
	}
	return call.Accesses[0].Resource
}

func (o *outbound) addPublished(r *http.Request, body []byte) {
	form, _ := url.ParseQuery(r.URL.RawQuery + "&" + string(body)) // SNS has accepted it
	to := place{inTopic, arn.Name(cmp.Or(form.Get("TopicArn"), form.Get("TargetArn")))}
	for _, name := range slices.Sorted(maps.Keys(form)) {
		if name == "Message" || strings.HasSuffix(name, ".Message") {
			o.facts = append(o.facts, fact{place: to, body: fromText(form.Get(name))})
		}
	}
}

func (o *outbound) addEvents(body []byte) {
	var request struct {
		Entries []struct{ EventBusName, Source, DetailType, Detail string }
	}
	_ = json.Unmarshal(body, &request) // EventBridge has accepted it
	for _, e := range request.Entries {
		bus := cmp.Or(e.EventBusName[strings.LastIndexByte(e.EventBusName, '/')+1:], "default")
		o.facts = append(o.facts, fact{place: place{inBus, bus}, body: objectOf(
			member{"source", fromText(e.Source)}, member{"detail-type", fromText(e.DetailType)}, member{"detail", fromText(e.Detail)},
		)})
	}
}

// describe writes a fact for a report.
func (f fact) describe() string {
	switch {
	case f.kind == inStub:
		return strings.TrimSuffix(fmt.Sprint(strings.Trim(f.key.get("request").text, `"`), " ", f.body.get("body")), " nothing")
	case f.body.shape == absent:
		return f.key.String() + " deleted"
	case f.key.shape == absent, f.kind == inTable:
		return f.body.String()
	}
	return f.key.String() + " " + f.body.String()
}
