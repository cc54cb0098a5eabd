package pattern_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/base/pattern"
)

func compile(t testing.TB, patterns ...string) *pattern.Set {
	t.Helper()
	set, err := pattern.Compile(patterns...)
	if err != nil {
		t.Fatalf("Compile(%.200q): %v", patterns, err)
	}
	return set
}

func record(body string) []byte {
	quoted, _ := json.Marshal(body)
	return fmt.Appendf(nil, `{"messageId":"m","body":%s,"attributes":{"ApproximateReceiveCount":"1"},"eventSource":"aws:sqs"}`, quoted)
}

// The rules are from "Comparison operators for use in event patterns" in the
// EventBridge user guide, and from what its matcher is seen to do.
func TestOperatorsMatchAsEventBridgeDoes(t *testing.T) {
	// Each of yes and no lists values of the field; "-" leaves it out.
	for _, c := range []struct{ leaf, yes, no string }{
		{`["a",1,true,null,""]`, `"a" 1 true null "" "\u0061"`, `"A" "1" "true" false "null" - {} []`},
		{`[300]`, `300 300.0 3e2`, `"300" 301`},
		{`[0]`, `0 -0`, `false null`},
		{`[{"prefix":"a"}]`, `"a" "ab"`, `"Ab" "ba" 1 -`},
		{`[{"prefix":""}]`, `"" "x"`, `1 null -`},
		{`[{"suffix":"a"}]`, `"a" "ba"`, `"ab" "bA" -`},
		{`[{"equals-ignore-case":"éA"}]`, `"Éa" "éA"`, `"ea" "éab" -`},
		{`[{"prefix":{"equals-ignore-case":"aB"}}]`, `"Abc"`, `"cab"`},
		{`[{"suffix":{"equals-ignore-case":"aB"}}]`, `"cAb"`, `"abc"`},
		{`[{"numeric":[">=",100,"<",200]}]`, `100 199.9`, `99.9 200 "150" null -`},
		{`[{"numeric":[">",100,"<=",200]}]`, `101 200`, `100 201`},
		{`[{"numeric":["=",5]}]`, `5 5.0`, `4 6`},
		{`[{"numeric":[">",5]}]`, `6 1e999`, `5 -1e999`},
		{`[{"exists":true}]`, `1 "" null false [1]`, `- {} {"b":1} [] [{"b":1}]`},
		{`[{"exists":false}]`, `- {} {"b":1} []`, `1 null [1]`},
		{`[{"exists":false},"a"]`, `- "a"`, `"b"`},
		{`[{"anything-but":"a"}]`, `"b" 1 null ["a","b"]`, `"a" ["a"] - []`},
		{`[{"anything-but":5}]`, `6 "5"`, `5 5.0`},
		{`[{"anything-but":["a","b"]}]`, `"c"`, `"a" "b"`},
		{`[{"anything-but":{"prefix":"a"}}]`, `"ba"`, `"ab" -`},
		{`[{"anything-but":{"suffix":["a","b"]}}]`, `"ac"`, `"ca" "cb"`},
		{`[{"anything-but":{"wildcard":"a*c"}}]`, `"abd"`, `"abc"`},
		{`[{"anything-but":{"equals-ignore-case":["a","b"]}}]`, `"c"`, `"A" "B"`},
		{`[{"wildcard":"a*b"}]`, `"ab" "axxb" "abb"`, `"a" "abx" "xab" 1`},
		{`[{"wildcard":"ab*ba"}]`, `"abba"`, `"aba"`},
		{`[{"wildcard":"*a*b*"}]`, `"ab" "xaxbx"`, `"ba"`},
		{`[{"wildcard":"a\\*?"}]`, `"a*?"`, `"ab?" "a*b"`},
		{`[{"cidr":"10.0.0.0/24"}]`, `"10.0.0.255"`, `"10.0.1.0" "x" "::1"`},
		{`[{"cidr":"2001:db8::/32"}]`, `"2001:db8::1"`, `"2001:db9::1"`},
		{`["x"]`, `["y","x"] [["x"]]`, `["y"] []`},
	} {
		set := compile(t, `{"a":`+c.leaf+`}`)
		for want, values := range map[bool]string{true: c.yes, false: c.no} {
			for value := range strings.FieldsSeq(values) {
				document := `{"a":` + value + `}`
				if value == "-" {
					document = `{"other":1}`
				}
				if set.Match([]byte(document)) != want {
					t.Errorf("%s on %s: matched is %v", c.leaf, document, !want)
				}
			}
		}
	}
}

func TestStructureMatchesAsEventBridgeDoes(t *testing.T) {
	for _, c := range []struct{ rule, pattern, yes, no string }{
		{"keys are ANDed", `{"a":[1],"b":[2]}`, `{"b":2,"a":1,"c":3}`, `{"a":1} {"a":1,"b":3}`},
		{"$or takes any branch", `{"$or":[{"a":[1]},{"b":[2]}],"c":[3]}`, `{"a":1,"c":3} {"b":2,"c":3}`, `{"a":1} {"c":3}`},
		{"$or nests", `{"x":{"$or":[{"a":[1]},{"$or":[{"b":[2]},{"c":[3]}]}]}}`, `{"x":{"c":3}}`, `{"c":3}`},
		{"a missing parent has no fields", `{"a":{"b":[{"exists":false}]}}`, `{} {"a":1} {"a":{}}`, `{"a":{"b":1}}`},
		{"one element holds every field", `{"a":{"x":[1],"y":[2]}}`, `{"a":[{"x":0},{"x":1,"y":2}]}`, `{"a":[{"x":1},{"y":2}]}`},
		{"a field is absent from an array if no element has it", `{"i":{"k":[{"exists":false}]}}`,
			`{"i":[{"l":"a"},{}]} {"i":[]} {"i":[{"k":{"x":1}}]}`, `{"i":[{"k":"a"},{"l":"a"}]} {"i":[[{}],[{"k":"a"}]]}`},
		{"an earlier key confines absence to its element", `{"i":{"a":[1],"k":[{"exists":false}]}}`,
			`{"i":[{"k":1},{"a":1}]}`, `{"i":[{"a":1,"k":1},{"a":2}]}`},
		{"a later key does not", `{"i":{"k":[{"exists":false}],"z":[1]}}`, `{"i":[{},{"z":1}]}`, `{"i":[{"k":1},{"z":1}]}`},
		{"nor does a key outside the array", `{"a":[1],"i":{"k":[{"exists":false}]}}`, `{"a":1,"i":[{}]}`, `{"a":1,"i":[{"k":1},{}]}`},
		{"an inner array is searched whole", `{"i":{"a":[1],"j":{"k":[{"exists":false}]}}}`,
			`{"i":[{"j":{"k":1}},{"a":1,"j":[{}]}]}`, `{"i":[{"a":1,"j":[{},{"k":1}]}]}`},
		{"a key in an inner array confines the outer one", `{"i":{"a":{"b":[1]},"k":[{"exists":false}]}}`,
			`{"i":[{"k":1},{"a":[{},{"b":1}]}]}`, `{"i":[{"k":1,"a":[{"b":1}]},{}]}`},
		{"a key in a branch confines too", `{"i":{"$or":[{"z":[1]},{"a":[1]}],"k":[{"exists":false}]}}`,
			`{"i":[{"k":1},{"a":1,"z":1}]}`, `{"i":[{"k":1},{"z":1}]}`},
		{"absence in a branch is confined", `{"i":{"$or":[{"a":[1]},{"k":[{"exists":false}]}],"b":[1]}}`,
			`{"i":[{"k":1},{"b":1}]}`, `{"i":[{"k":1,"b":1},{}]}`},
		{"absence or a value", `{"i":{"k":[{"exists":false},1]}}`, `{"i":[{"k":2},{"k":1}]} {"i":[{}]}`, `{"i":[{"k":2},{}]}`},
		{"dots in the pattern nest", `{"a.b":[1]}`, `{"a":{"b":1}} {"a.b":1}`, `{"a":1} {"b":1}`},
		{"dots in the document nest", `{"a":{"b":[1],"c":[2]}}`, `{"a.b":1,"a.c":2} {"a.b":1,"a":{"c":2}} {"a":{"c":2},"a.b":1}`, `{"a.b":1}`},
		{"a document's repeated key keeps its last value", `{"a":[2]}`, `{"a":1,"a":2}`, `{"a":2,"a":1}`},
		{"a pattern's repeated key keeps its last value", `{"a":[1],"a":[2]}`, `{"a":2}`, `{"a":1}`},
		{"keys are unescaped and case-sensitive", `{"a":[1]}`, `{"\u0061":1}`, `{"A":1}`},
		{"JSON in a string stays a string", `{"body":{"a":[1]}}`, `{"body":{"a":1}}`, `{"body":"{\"a\":1}"}`},
		{"only one whole object matches", `{"a":[1]}`, `{"a":1}`, `{"a":1 {"a":1}x {"a":1}{} [{"a":1}] 1 {"a":1,"b":[}`},
	} {
		set := compile(t, c.pattern)
		for want, documents := range map[bool]string{true: c.yes, false: c.no} {
			for document := range strings.FieldsSeq(documents) {
				if set.Match([]byte(document)) != want {
					t.Errorf("%s: %s on %s: matched is %v", c.rule, c.pattern, document, !want)
				}
			}
		}
	}
}

// From "Using event filtering with an Amazon SQS event source".
func TestBodyAndPatternMustHaveTheSameForm(t *testing.T) {
	for _, c := range []struct {
		body, pattern string
		want          bool
	}{
		{`x`, `{"body":["x"]}`, true},
		{`y`, `{"body":["x"]}`, false},
		{`123`, `{"body":["123"]}`, true},
		{`{broken`, `{"body":[{"prefix":"{b"}]}`, true},
		{`x`, `{"body":{"kind":["x"]}}`, false},
		{`x`, `{"body":{"kind":[{"exists":false}]}}`, false},
		{`{"kind":"x"}`, `{"body":[{"prefix":"{"}]}`, false},
		{`{"kind":"x"}`, `{"body":[{"exists":false}]}`, false},
		{"\r\n {\"kind\":\"x\"}\n", `{"body":{"kind":["x"]}}`, true},
		{`[{"kind":"x"}]`, `{"body":{"kind":["x"]}}`, true},
		{`{"kind":"y"}`, `{"body":{"kind":["x"]}}`, false},
		{`{"other":1}`, `{"body":{"kind":[{"exists":false}]}}`, true},
		{`{"Message":"{\"kind\":\"x\"}"}`, `{"body":{"Message":{"kind":["x"]}}}`, false},
		{`x`, `{"eventSource":["aws:sqs"]}`, true},
		{`{}`, `{"attributes":{"ApproximateReceiveCount":["2"]}}`, false},
	} {
		if got := compile(t, c.pattern).MatchRecord(record(c.body)); got != c.want {
			t.Errorf("%s on body %s: matched is %v", c.pattern, c.body, got)
		}
	}
}

func TestAnyOneOfSeveralPatternsIsEnough(t *testing.T) {
	set := compile(t, `{"body":{"a":[1]}}`, `{"body":["text"]}`)
	for body, want := range map[string]bool{`{"a":1}`: true, `text`: true, `{"a":2}`: false} {
		if set.MatchRecord(record(body)) != want {
			t.Errorf("body %s: matched is %v", body, !want)
		}
	}
	if !compile(t).MatchRecord(record("x")) {
		t.Error("a set of no patterns filtered a record")
	}
}

func TestSetsThatShareADocumentMatchAsTheyDoAlone(t *testing.T) {
	patterns := []string{
		`{"a":[1]}`, `{"a":[2]}`, `{"b":[1]}`, `{"a":[{"exists":false}]}`, `{"a":[1],"b":[1]}`, `{"$or":[{"b":[1]},{"a":[2]}]}`,
		`{"a":{"b":[1]}}`, `{"a.b":[2]}`, `{"a":{"b":[{"exists":false}]}}`, `{"ab":[1]}`, `{"a":{"b":[1],"c":[2]}}`, `{"a":{"b":[1]},"c":[2]}`,
	}
	for _, text := range []string{`{"a":1}`, `{"a":2,"b":1}`, `{"ab":1}`, `{"a":[{"b":1,"c":2},{"b":2}]}`, `{"a":{"b":1},"c":2}`, `{}`, `[]`, `{"a":`} {
		document := pattern.NewDocument([]byte(text))
		for _, p := range patterns {
			set := compile(t, p)
			if got, want := document.Matches(set), set.Match([]byte(text)); got != want {
				t.Errorf("%s on %s: got %v, want %v", p, text, got, want)
			}
		}
	}
}

func TestInvalidPatternsAreRefused(t *testing.T) {
	invalid := []string{``, `text`, `null`, `[]`, `{"eventSource":"aws:sqs"}`, `{"a":{}}`, `{"$or":[{"a":[1]}]}`, `{"$or":[1,2]}`,
		strings.Repeat(`{"a":`, 200) + `[1]` + strings.Repeat(`}`, 200),
		`{"` + strings.Repeat("a.", 200) + `":[1]}`,
		`{"a":["` + strings.Repeat("x", 256<<10) + `"]}`,
	}
	for item := range strings.FieldsSeq(`[1] {} {"PREFIX":"a"} {"like":"a"} {"prefix":"a","suffix":"b"} {"prefix":1} {"suffix":["a"]}
		{"equals-ignore-case":["a"]} {"exists":"true"} {"numeric":[]} {"numeric":[">","1"]} {"numeric":["!=",1]}
		{"numeric":[">",0,">",0]} {"numeric":["<",9,">",0]} {"numeric":[">",5,"<",5]} {"numeric":["=",1,"<",5]}
		{"anything-but":null} {"anything-but":["a",null]} {"anything-but":[]} {"anything-but":{}} {"anything-but":{"prefix":""}}
		{"anything-but":{"suffix":[""]}} {"anything-but":{"prefix":1}} {"anything-but":{"cidr":"10.0.0.0/8"}}
		{"wildcard":"a**"} {"wildcard":"a\\b"} {"cidr":"10.0.0.0"} {"cidr":"10.0.0.0/33"}`) {
		invalid = append(invalid, `{"a":[`+item+`]}`)
	}
	var wide []string
	for i := range 1001 {
		wide = append(wide, fmt.Sprintf(`"%d":[1]`, i))
	}
	for _, text := range append(invalid, `{"a":[]}`, "{"+strings.Join(wide, ",")+"}") {
		if _, err := pattern.Compile(text); err == nil {
			t.Errorf("Compile(%.80s) succeeded", text)
		}
	}
}

// Expanding the branches, or backtracking over the stars, would never finish.
func TestExponentialPatternsAreMatchedDirectly(t *testing.T) {
	var rules, fields []string
	for i := range 80 {
		rules = append(rules, fmt.Sprintf(`"k%d":{"$or":[{"a":[1]},{"b":[1]}]}`, i))
		fields = append(fields, fmt.Sprintf(`"k%d":{"b":1}`, i))
	}
	if !compile(t, "{"+strings.Join(rules, ",")+"}").Match([]byte("{" + strings.Join(fields, ",") + "}")) {
		t.Error("80 $or lists did not match")
	}
	stars := compile(t, `{"body":[{"wildcard":"`+strings.Repeat("*a", 500)+`*b"}]}`)
	if stars.MatchRecord(record(strings.Repeat("a", 1<<16))) {
		t.Error("matched without the final b")
	}
	if compile(t, `{"body":{"a":[1]}}`).MatchRecord(record(strings.Repeat("[", 1<<16))) {
		t.Error("matched endless brackets")
	}
}

// The sums are from "Filter policy constraints" in the SNS developer guide.
func TestComplexityMultipliesListsAndAddsBranches(t *testing.T) {
	for text, want := range map[string]pattern.Complexity{
		`{"a":[1,2,3],"b":[1],"c":[1,2]}`:                       {Keys: 3, Combinations: 6},
		`{"s":[1],"$or":[{"m":[1,2]},{"t":[1],"i":[1,2,3,4]}]}`: {Keys: 3, Combinations: 6},
		`{"a":{"b":[1,2]}}`:                                     {Keys: 1, Combinations: 4, Nested: true},
		`{"a":{"b":{"c":[1,2,3,4]}},"d":{"e":[1,2,3]}}`:         {Keys: 2, Combinations: 72, Nested: true},
		`{"a.b":[1,2]}`:                                         {Keys: 1, Combinations: 2},
	} {
		if got := compile(t, text).Complexity(); got != want {
			t.Errorf("%s: got %+v, want %+v", text, got, want)
		}
	}
}

func FuzzMatch(f *testing.F) {
	f.Add(`{"a.b":[{"wildcard":"x*"},{"numeric":[">",1]}],"$or":[{"c":[null]},{"d":[{"exists":false}]}]}`, `{"a":[{"b":"xy"}]}`)
	f.Fuzz(func(t *testing.T, text, document string) {
		set, err := pattern.Compile(text)
		if err != nil {
			return
		}
		set.MatchRecord(record(document))
		if set.Match([]byte(document)) && !json.Valid([]byte(document)) {
			t.Errorf("%s matched %q, which is not JSON", text, document)
		}
	})
}

func BenchmarkMatchAnEventToRules(b *testing.B) {
	event := []byte(`{"source":"shop","detail":{"lines":[` + strings.Repeat(`{"sku":"x","count":2},`, 20) + `{}],"kind":"k7"}}`)
	for _, rules := range []int{100, 1000} {
		sets := make([]*pattern.Set, rules)
		for i := range sets {
			sets[i] = compile(b, fmt.Sprintf(`{"source":["shop"],"detail":{"kind":["k%d"]}}`, i))
		}
		b.Run(fmt.Sprint(rules), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				document := pattern.NewDocument(event)
				for _, set := range sets {
					document.Matches(set)
				}
			}
		})
	}
}

func BenchmarkMatchRecord(b *testing.B) {
	set := compile(b, `{"body":{"kind":["order"],"total":[{"numeric":[">",100]}]}}`)
	r := record(`{"id":"a1","kind":"order","total":250,"lines":[{"sku":"x","count":2},{"sku":"y","count":1}]}`)
	b.ReportAllocs()
	for b.Loop() {
		set.MatchRecord(r)
	}
}
