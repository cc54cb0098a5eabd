package eventbridge_test

import (
	"cmp"
	"testing"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/base/catalog"
	eb "github.com/sluice/sluice/internal/services/eventbridge"
	st "github.com/sluice/sluice/internal/services/servicetest"
	"github.com/sluice/sluice/journal"
)

const fromShop = `{"source":["shop"]}`

var order = eb.Event{
	Source: "shop", DetailType: "Ordered", Detail: `{"id": 12345678901234567890, "who": "a<b", "quote": "\"", "items": [{"n": 1}, {"n": 2}]}`,
}

func start(w *st.World, store catalog.Store) *eb.Service {
	return st.Must(eb.New(eb.Options{Clock: w.Clock, Store: store, Notifier: w.Notifier, Region: st.Region, Account: st.Account}))
}

func rule(bus, name string, targets ...eb.Target) eb.RuleDefinition {
	return eb.RuleDefinition{Bus: bus, Name: name, Pattern: fromShop, Targets: targets}
}

func template(text string) eb.Target {
	return eb.Target{InputTransformer: eb.InputTransformer{InputTemplate: text, InputPathsMap: map[string]string{
		"who": "$.detail.who", "id": "$.detail.id", "first": "$.detail.items[0]", "none": "$.detail.none", "quote": "$.detail.quote",
	}}}
}

func TestATargetGetsItsInput(t *testing.T) {
	for want, target := range map[string]eb.Target{
		`{"fixed":1}`:                       {Input: `{"fixed":1}`},
		`{"n":2}`:                           {InputPath: "$.detail.items[1]"},
		`[1,2]`:                             {InputPath: "$.detail.items[*].n"},
		`"Ordered"`:                         {InputPath: "$.detail-type"},
		`["a<b",12345678901234567890,"\""]`: template(`[<who>,<id>,<quote>]`),
		`"\"a<b\" has {n:1} by r"`:          template(`"\"<who>\" has <first> by <aws.events.rule-name>"`),
		`{"a":null,"b":""}`:                 template(`{"a":<none>,"b":"<none>"}`),
		"\"one\"\n\"a<b\"":                  template("\"one\"\n\"<who>\""),
	} {
		w := st.New(t)
		s, q := start(w, nil), w.Queue("q", st.OpenPolicy)
		target.ID, target.ARN = "1", q.ARN()
		st.OK(s.Put(rule("", "r", target)))
		st.Must(s.Emit(t.Context(), order))
		st.Same(t, []string{want}, w.Bodies(q))
	}
}

func TestAnEventReachesTheTargetsOfTheRulesThatItMatches(t *testing.T) {
	w := st.New(t)
	s, fifo, other := start(w, nil), w.Queue("q.fifo", st.OpenPolicy), w.Queue("other", st.OpenPolicy)
	st.OK(s.Put(rule("", "r",
		eb.Target{ID: "1", ARN: fifo.ARN(), SQSParameters: eb.SQSParameters{MessageGroupID: "g"}},
		eb.Target{ID: "2", ARN: st.FunctionARN},
		eb.Target{ID: "3", ARN: "arn:aws:logs:us-east-1:123456789012:log-group:g"})))
	never := []eb.Target{{ID: "1", ARN: other.ARN()}}
	st.OK(s.Put(eb.RuleDefinition{Name: "disabled", Pattern: fromShop, State: eb.Disabled, Targets: never}))
	st.OK(s.Put(eb.RuleDefinition{Name: "scheduled", Schedule: "rate(1 minute)", Targets: never}))
	st.OK(s.Put(eb.RuleDefinition{Name: "unmatched", Pattern: `{"source":["bank"]}`, Targets: never}))

	receipt := st.Must(s.Emit(t.Context(), eb.Event{Source: "shop", DetailType: "Ordered", Detail: `{"a": 1}`, TraceHeader: "Root=1"}))
	want := `{"version":"0","id":"` + receipt.ID + `","detail-type":"Ordered","source":"shop","account":"123456789012",` +
		`"time":"2030-01-02T03:04:05Z","region":"us-east-1","resources":[],"detail":{"a":1}}`
	m := w.Take(fifo)[0]
	st.Same(t, []string{want, "g", "Root=1"}, []string{m.Body, m.GroupID, m.TraceHeader})
	st.Same(t, []string{want, "Root=1"}, append([]string{string(w.Invoked[0].Payload)}, w.Invoked[0].TraceHeaders...))
	st.Same(t, []int{1, 0, 0}, []int{receipt.Rules, len(w.Take(other)), len(w.Denied)})
}

func TestWhatATargetRefusesGoesToItsDeadLetterQueue(t *testing.T) {
	for code, target := range map[string]eb.Target{
		"NO_PERMISSIONS": {ARN: "arn:aws:sqs:us-east-1:123456789012:closed"},
		"NO_RESOURCE":    {ARN: st.FunctionARN + "2"},
		"INVALID_JSON":   {ARN: st.FunctionARN, InputTransformer: template(`"<quote>"`).InputTransformer},
	} {
		w := st.New(t)
		s, dlq := start(w, nil), w.Queue("dlq", st.OpenPolicy)
		w.Queue("closed", "")
		target.ID, target.DeadLetterConfig.ARN = "1", dlq.ARN()
		st.OK(s.Put(rule("", "r", target)))
		st.Must(s.Emit(journal.WithActor(t.Context(), journal.Actor{Function: "sender"}), order))
		m, e := w.Take(dlq)[0], w.Denied[0]
		st.Same(t, []string{code, target.ARN}, []string{m.Attributes["ERROR_CODE"].StringValue, m.Attributes["TARGET_ARN"].StringValue})
		st.Same(t, []string{m.ID, m.Body, "sender", s.RuleARN("", "r")}, []string{e.Messages[0].NewID, e.Messages[0].Body, e.Function, e.Target})
	}
}

func TestATargetWithARoleNeedsNoPolicyOnItsQueue(t *testing.T) {
	w := st.New(t)
	s, q := start(w, nil), w.Queue("closed", "")
	st.OK(s.Put(rule("", "r", eb.Target{ID: "1", ARN: q.ARN(), RoleARN: "arn:aws:iam::123456789012:role/r"})))
	st.Must(s.Emit(t.Context(), order))
	st.Same(t, 1, len(w.Take(q)))
}

func TestAnEventCrossesToOneMoreBusAndNoFurther(t *testing.T) {
	w := st.New(t)
	s, q := start(w, nil), w.Queue("q", st.OpenPolicy)
	st.OK(s.PutBus(eb.BusDefinition{Name: "second"}))
	st.OK(s.Put(rule("", "out", eb.Target{ID: "1", ARN: s.BusARN("second")})))
	st.OK(s.Put(rule("second", "back", eb.Target{ID: "1", ARN: s.BusARN("")}, eb.Target{ID: "2", ARN: q.ARN()})))
	st.Must(s.Emit(t.Context(), order))
	st.Same(t, []int{1, 1}, []int{len(w.Take(q)), len(w.Denied)})
}

func TestEachEntryOfPutEventsIsJudgedAlone(t *testing.T) {
	receipts, failed, err := start(st.New(t), nil).PutEvents(t.Context(), []eb.Event{
		{Bus: "missing", Source: "a", DetailType: "b", Detail: "{}"},
		{Source: "a", DetailType: "b", Detail: "[]"},
		{Source: "a", Detail: "{}"},
		{Source: "aws.s3", DetailType: "b", Detail: "{}"},
	})
	st.OK(err)
	for i, want := range []awserr.Code{"", eb.MalformedDetail, eb.InvalidArgument, eb.NotAuthorizedForSource} {
		st.Same(t, want, awserr.CodeOf(failed[i]))
		st.Same(t, want == "", receipts[i].ID != "")
	}
}

func TestABadTargetIsRefused(t *testing.T) {
	for _, target := range []eb.Target{
		{ARN: "nothing"}, {ARN: "arn:aws:sqs:us-east-1:123456789012:q.fifo"}, {Input: "text"}, {InputPath: "detail"},
		{Input: "1", InputPath: "$"}, template(`<unknown>`), template(`text <who>`),
	} {
		target.ID, target.ARN = "1", cmp.Or(target.ARN, st.FunctionARN)
		st.Same(t, awserr.Validation, awserr.CodeOf(rule("", "r", target).Check()))
	}
}

func TestPutKeepsWhatTheAPIChanged(t *testing.T) {
	w, db := st.New(t), st.OpenStore(t, t.TempDir(), nil)
	s, target := start(w, db), func(id string) eb.Target { return eb.Target{ID: id, ARN: st.FunctionARN} }
	targets := func() []eb.Target { return st.Must(s.Rule("", "r")).Targets }
	st.OK(s.Put(rule("", "r", target("declared"))))
	st.OK(s.PutTargets("", "r", []eb.Target{target("added")}))
	st.OK(s.SetState("", "r", eb.Disabled))

	s = start(w, db)
	st.OK(s.Put(rule("", "r", target("declared"))))
	st.Same(t, 0, st.Must(s.Emit(t.Context(), order)).Rules)
	st.OK(s.Put(rule("", "r", target("edited"))))
	st.Same(t, []eb.Target{target("added"), target("edited")}, targets())
}
