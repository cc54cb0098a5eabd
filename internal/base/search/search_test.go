package search_test

import (
	"testing"

	"github.com/sluice/sluice/internal/base/search"
)

func TestCaseAndWhiteSpaceAreIgnored(t *testing.T) {
	for _, test := range []struct {
		query, text string
		want        bool
	}{
		{"\"id\": 7,\n  \"item\"", `{"id":7,"item":"kettle"}`, true},
		{`"id":7`, "{\n  \"id\": 7\n}", true},
		{"kettle\u00a0 ", "a Kettle", true},
		{"ΟΔΟΣ", "η οδος", true},
		{"ⱥⱥⱥ", "ȺȺȺ", true},
		{"é", "\xe2\x82É\xff", true},
		{" ", "anything", true},
		{`\"id\":7`, `{"id":7}`, true},
		{`"{\n  \"note\": \"a \u003c b\"\n}",`, `{"note":"a < b"}`, true},
		{`\"id\":7`, `{"Message":"{\"id\":7}"}`, true},
		{`C:\temp`, `in C:\temp`, true},
		{`\"id\":8`, `{"id":7}`, false},
		{`"id":"a\nb"`, `{"id":7}`, false},
		{`\n`, `{"id":7}`, false},
		{"e", "é", false},
		{`"id": 8`, `{"id":7}`, false},
	} {
		q := search.New(test.query)
		if q.In(test.text) != test.want || q.InBytes([]byte(test.text)) != test.want {
			t.Errorf("%q in %q: want %v", test.query, test.text, test.want)
		}
	}
	if q := search.New(" 12AB"); !q.Starts("12ab-7") || q.Starts("012ab") {
		t.Error("Starts does not look at the start alone")
	}
}
