package awsapi

import (
	"context"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/sluice/sluice/journal"
)

// A service describes a handler's call with the functions in this file, on the
// request's goroutine. For any other caller, and outside a [Mux], they do nothing.

// recordOf returns the record of the handler's call that ctx belongs to, or nil.
func recordOf(ctx context.Context) *record {
	if call, ok := ctx.Value(callKey{}).(*Call); ok {
		return call.record
	}
	return nil
}

// Noting reports whether the call is a handler's, and so is being recorded.
func Noting(ctx context.Context) bool { return recordOf(ctx) != nil }

// NoteAction names a call to a REST service, such as CopyObject.
func NoteAction(ctx context.Context, action string) {
	if r := recordOf(ctx); r != nil && action != "" {
		r.setAction(action)
	}
}

// NoteCall says that the call uses the resource with an ARN, for which it needs an
// IAM action such as sqs:SendMessage. The action's verb says whether it writes.
func NoteCall(ctx context.Context, permission, resource string) {
	NoteKey(ctx, permission, resource, "")
}

// NoteKey is [NoteCall] for one item of a table or one object of a bucket. The key
// goes into the journal, so it must not be a value or a token.
func NoteKey(ctx context.Context, permission, resource, key string) {
	r := recordOf(ctx)
	if r == nil {
		return
	}
	resource, key = clip(resource), clip(key)
	_, action, _ := strings.Cut(permission, ":")
	r.addAccess(resource, key, writes(action))

	u, object := use{r.actor.Function, permission, resource}, ""
	if strings.HasPrefix(permission, "s3:") && key != "" { // a policy can name objects, but not items
		resource, object = resource+"/"+key, path.Dir(key)+"/*"+path.Ext(key)
	}
	if r.mux.uses.add(u, object) {
		r.mux.options.Journal.Record(journal.Event{Kind: journal.Called, Time: r.start, Actor: r.actor, Detail: permission, Target: resource})
	}
}

// NoteUnsupported says that sluice refuses the call although AWS might accept it, so
// that the handler's failure is not blamed on its message.
func NoteUnsupported(ctx context.Context) {
	if r := recordOf(ctx); r != nil {
		r.lacksAction = r.call.Route == journal.BuiltIn
		r.call.Route = journal.Refused
	}
}

// NoteForwarded says that the call goes to another emulator.
func NoteForwarded(ctx context.Context) {
	if r := recordOf(ctx); r != nil {
		r.call.Route = journal.Forwarded
	}
}

// noteError says how a call failed, so that its reply need not be searched for that.
func noteError(ctx context.Context, f failure) {
	if r := recordOf(ctx); r != nil {
		r.call.Error = string(f.code)
	}
}

// maxName is the longest key that S3 allows, and is more than any ARN needs.
const maxName = 1024

// clip makes a caller's text fit to store.
func clip(s string) string { return strings.ToValidUTF8(s[:min(len(s), maxName)], "\uFFFD") }

// readVerbs start the names of the actions and HTTP methods that change nothing.
var readVerbs = []string{
	"Get", "List", "Describe", "Head", "Query", "Scan", "BatchGet", "TransactGet", "ConditionCheck",
	"Filter", "Lookup", "Search", "Select", "Test", "AssumeRole", "Decrypt", "Encrypt", "GenerateDataKey",
	"GET", "HEAD", "OPTIONS",
}

// writes reports whether an action may change something. One that is not known may.
func writes(action string) bool {
	return !slices.ContainsFunc(readVerbs, func(verb string) bool { return strings.HasPrefix(action, verb) })
}

// use is a function's use of an IAM action on a resource.
type use struct{ function, permission, resource string }

const (
	// maxUses bounds the memory of a handler that makes up resources. Past it, the
	// set is cleared, and a use may be recorded twice.
	maxUses = 10_000
	// maxObjectGroups bounds the groups of objects that are recorded for one use of a bucket.
	maxObjectGroups = 100
)

// uses are those that have been recorded as [journal.Called]. A bucket's objects are too
// many for that, so one is recorded for each group with the same folder and extension.
type uses struct {
	mu     sync.Mutex
	groups map[use][]string
}

// add reports whether u is new, or has a new group of objects.
func (s *uses) add(u use, group string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	groups := s.groups[u]
	if len(groups) == maxObjectGroups || slices.Contains(groups, group) {
		return false
	}
	if s.groups == nil || len(s.groups) == maxUses {
		s.groups = map[use][]string{}
	}
	s.groups[u] = append(groups, group)
	return true
}
