package explore

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// leaving returns a run that has left some items, given as JSON with their key in id.
func leaving(items ...string) *Trial {
	t := &Trial{}
	for _, item := range items {
		v := fromText(item)
		t.facts = append(t.facts, fact{place: place{inTable, "orders"}, key: objectOf(member{"id", v.get("id")}), body: v})
	}
	return t
}

func TestOnlyWhatDiffersBetweenCleanRunsIsMasked(t *testing.T) {
	const account = `{"id": "account", "value": 10, "version": 1}`
	clean := []*Trial{
		leaving(account, `{"id": "r1", "value": "monday", "doc": "{\"at\": 1, \"n\": 5}", "seen": {"k1": true}}`),
		leaving(account, `{"id": "r2", "value": "friday", "doc": "{\"n\": 5, \"at\": 2}", "seen": {"k2": true}}`),
	}
	const receipt = `{"id": "r3", "value": "sunday", "doc": "{\"at\": 3, \"n\": 5}", "seen": {"k3": true}}`
	for name, c := range map[string]struct {
		run      *Trial
		ignore   []string
		kind     Kind
		counters []string
	}{
		"new ids and times":             {run: leaving(receipt, account)},
		"a second item with a new id":   {run: leaving(receipt, receipt, account), kind: Repeated},
		"a missing item":                {run: leaving(account), kind: Lost},
		"a value beside a timestamp":    {run: leaving(receipt, `{"id": "account", "value": 20, "version": 1}`), kind: Overwritten},
		"a field of JSON in a string":   {run: leaving(`{"id": "r3", "value": "x", "doc": "{\"at\": 3, \"n\": 4}", "seen": {"k": true}}`, account), kind: Lost},
		"only a version":                {run: leaving(receipt, `{"id": "account", "value": 10, "version": 2}`), kind: Repeated, counters: []string{"orders.version"}},
		"a version that is ignored":     {run: leaving(receipt, `{"id": "account", "value": 10, "version": 2}`), ignore: []string{"orders.version"}},
		"a prefix of a name is no path": {run: leaving(account), ignore: []string{"order"}, kind: Lost},
	} {
		differences := learnMasks(clean, &ignoreList{c.ignore, map[string]bool{}}).compare(clean[0], c.run).differences
		if kind, counters := kindOf(c.run, differences), counterPaths(differences); kind != c.kind || !slices.Equal(counters, c.counters) {
			t.Errorf("%s: got %q with the counters %v, want %q with %v: %+v", name, kind, counters, c.kind, c.counters, differences)
		}
	}
	want := []string{"orders.doc.at", "orders.id", "orders.value", "the names in orders.seen"}
	if got := learnMasks(clean, nil).paths(); !slices.Equal(got, want) {
		t.Errorf("the masked paths are %q, want %q", got, want)
	}
}

func TestALongValueIsShownWhereItDiffers(t *testing.T) {
	item := func(total int) string {
		return fmt.Sprintf(`{"id": "o-1", "lines": %q, "total": %d, "z": %[1]q}`, strings.Repeat("é", 1000), total)
	}
	d := learnMasks(nil, nil).compare(leaving(item(30)), leaving(item(60))).differences[0]
	if !strings.HasPrefix(d.Found, `{id: "o-1"`) || !strings.Contains(d.Expected, "total: 30") || !strings.Contains(d.Found, "total: 60") {
		t.Errorf("the difference is shown as\n%s\n%s", d.Expected, d.Found)
	}
}

func TestAnOrderThatWasNotTriedIsADoubtAndNotAViolation(t *testing.T) {
	run := func(messages int, history string) *Trial {
		trial := leaving(`{"id": "account", "history": ` + history + `}`)
		for i := range messages {
			m := &message{name: fmt.Sprint("m", i+1)}
			m.deliveries = []*delivery{{batch: &received{messages: []*message{m}}}}
			trial.deliveries = append(trial.deliveries, m.deliveries...)
		}
		return trial
	}
	for name, c := range map[string]struct {
		messages        int
		reversed, found string
		excused         bool
	}{
		"another order":                    {5, "[5, 4, 3, 2, 1]", "[2, 4, 1, 5, 3]", true},
		"a member twice":                   {5, "[5, 4, 3, 2, 1]", "[2, 4, 1, 5, 3, 3]", false},
		"the order has never mattered":     {5, "[1, 2, 3, 4, 5]", "[2, 4, 1, 5, 3]", false},
		"every order has been run cleanly": {4, "[5, 4, 3, 2, 1]", "[2, 4, 1, 5, 3]", false},
	} {
		base := run(c.messages, "[1, 2, 3, 4, 5]")
		s := &search{base: base, clean: []*Trial{base, run(c.messages, c.reversed)}}
		if err := s.doubt(run(c.messages, c.found)); (err != nil) != c.excused {
			t.Errorf("%s: the doubt is %v", name, err)
		}
	}
}

func TestAScheduleIsReadBackFromItsID(t *testing.T) {
	s := schedule{batched: true}.with(move{kind: failCall, at: "m1-1:0a1b2c3d-1"}).with(move{overlap, "m1-2", "m1", []string{"m1-2:0a1b2c3d-1"}})
	if got, err := parseSchedule(s.id()); err != nil || !reflect.DeepEqual(got, s) {
		t.Errorf("%s is read as %+v, %v", s.id(), got, err)
	}
}
