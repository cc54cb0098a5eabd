package feed_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/sluice/sluice/internal/httpapi/intake"
	"github.com/sluice/sluice/internal/project/feed"
	"github.com/sluice/sluice/queue"
)

func parse(t *testing.T, saved string) feed.File {
	t.Helper()
	file, err := feed.Parse(saved)
	if err != nil {
		t.Fatalf("%q: %v", saved, err)
	}
	return file
}

func TestAFileGivesItsMessagesHoweverItWasSaved(t *testing.T) {
	const clean = "{\"id\":\"é\"}\n plain text\n"
	both := []string{`{"id":"é"}`, " plain text"}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, test := range map[string]struct {
		file string
		want []string
	}{
		"clean":                   {clean, both},
		"CRLF":                    {strings.ReplaceAll(clean, "\n", "\r\n"), both},
		"CR":                      {strings.ReplaceAll(clean, "\n", "\r"), both},
		"byte order mark":         {"\uFEFF" + clean, both},
		"UTF-16":                  {utf16, both},
		"no final newline":        {strings.TrimSuffix(clean, "\n"), both},
		"blank lines and spaces":  {"\n \t\n  {\"id\":\"é\"} \n\n plain text\n\n", both},
		"one value on many lines": {"{\r\n  \"id\": 1\r\n}\r\n", []string{"{\n  \"id\": 1\n}"}},
		"broken JSON on purpose":  {"{\"id\":1}\n{\"id\":\n{\n", []string{`{"id":1}`, `{"id":`, "{"}},
		"an array on one line":    {"[1, 2]\n", []string{"[1, 2]"}},
		"an array on many lines":  {"[\n1,\n2\n]\n", []string{"1", "2"}},
		"an array of any values":  {"[\"a\\nb\",\n{\"n\": 1.10, \"n\": 12345678901234567890},\n[1, 2]]", []string{"a\nb", `{"n":1.10,"n":12345678901234567890}`, "[1,2]"}},
		"an array of events":      {"[\n" + savedEvent + ",\n" + savedEvent + "]", []string{"a", "b", "a", "b"}},
		"several values":          {"{\"a\":1}{\"a\":2}\n{\n\"a\":3\n}\n", []string{`{"a":1}`, `{"a":2}`, "{\n\"a\":3\n}"}},
		"numbers":                 {"1\n2 3\n", []string{"1", "2 3"}},
		"log lines":               {"[INFO] a {b}\n  [WARN] c\n", []string{"[INFO] a {b}", "[WARN] c"}},
		"a hand-written event":    {`{"Records":[{"messageId":"1","body":"a"},{"body":{"id": 2}}]}`, []string{"a", `{"id":2}`}},
		"an event from .NET":      {`{"Records":[{"MessageId":"1","Body":"a"}]}`, []string{"a"}},
		"a saved event":           {savedEvent + "\nc", []string{"a", "b", "c"}},
		"an indented event":       {strings.ReplaceAll(savedEvent, ",", ",\n"), []string{"a", "b"}},
	} {
		var bodies []string
		for _, m := range parse(t, test.file).Messages {
			bodies = append(bodies, m.Body)
		}
		if !slices.Equal(bodies, test.want) {
			t.Errorf("%s: got %q, want %q", name, bodies, test.want)
		}
	}
}

// One message with all that it can carry, as each tool writes it.
const (
	record = `{"messageId":"1","receiptHandle":"h","body":"a","eventSource":"aws:sqs","md5OfMessageAttributes":null,` +
		`"attributes":{"ApproximateReceiveCount":"2","AWSTraceHeader":"Root=1","MessageGroupId":"g","MessageDeduplicationId":"d"},"messageAttributes":{` +
		`"s":{"stringValue":"v","stringListValues":[],"dataType":"String"},"b":{"binaryValue":"AAE=","dataType":"Binary"}}}`
	cliAttributes = `"MessageAttributes":{"s":{"StringValue":"v","DataType":"String"},"b":{"BinaryValue":"AAE=","DataType":"Binary"}}`
	entry         = `{"Id":"1","MessageBody":"a","MessageGroupId":"g","MessageDeduplicationId":"d","DelaySeconds":5,` +
		`"MessageSystemAttributes":{"AWSTraceHeader":{"StringValue":"Root=1","DataType":"String"}},` + cliAttributes + `}`
	received = `{"MessageId":"1","ReceiptHandle":"h","Body":"a",` +
		`"Attributes":{"AWSTraceHeader":"Root=1","MessageGroupId":"g","MessageDeduplicationId":"d"},` + cliAttributes + `}`
	peeked = `{"id":"1","state":"visible","receive_count":0,"body":"a","group":"g","trace_header":"Root=1","sent_at":"2027-01-01T00:00:00Z",` +
		`"attributes":{"s":{"data_type":"String","string_value":"v"},"b":{"data_type":"Binary","binary_value":"AAE="}}}`
)

func TestASavedMessageKeepsAllThatItCarries(t *testing.T) {
	attributes := queue.Attributes{"s": {DataType: "String", StringValue: "v"}, "b": {DataType: "Binary", BinaryValue: []byte{0, 1}}}
	copied := intake.Message{Body: "a", Group: "g", DeduplicationID: "d", Attributes: attributes, TraceHeader: "Root=1", Copied: true}
	for _, test := range []struct {
		format, wrapper, item string
		want                  intake.Message
	}{
		{"the records of an SQS event", `{"Records":%s}`, record, copied},
		{"receive-message output", `{"Messages":%s}`, received, copied},
		{"peek --json output", `{"now":"","messages":%s}`, peeked, intake.Message{Body: "a", Group: "g", Attributes: attributes, TraceHeader: "Root=1", Copied: true}},
		{"send-message-batch entries", `{"QueueUrl":"u","Entries":%s}`, entry, intake.Message{
			Body: "a", Group: "g", DeduplicationID: "d", Attributes: attributes, DelaySeconds: new(5), TraceHeader: "Root=1",
		}},
	} {
		other, want := strings.Replace(test.item, `"1"`, `"2"`, 1), []intake.Message{test.want, test.want}
		if test.want.Copied {
			want[0].ID, want[1].ID = "1", "2"
		}
		list, one, two := "["+test.item+","+other+"]", fmt.Sprintf(test.wrapper, "["+test.item+"]"), fmt.Sprintf(test.wrapper, "["+other+"]")
		for _, compact := range []string{fmt.Sprintf(test.wrapper, list), list, one + "\n" + two, one + two, test.item + "\n" + other} {
			for _, saved := range []string{compact, strings.ReplaceAll(compact, ",", ",\n  ")} {
				file, places := parse(t, saved), cmpopts.IgnoreFields(intake.Message{}, "Line", "Record")
				if diff := cmp.Diff(want, file.Messages, places); diff != "" {
					t.Errorf("%s (-want +got):\n%s", saved, diff)
				}
				if !strings.HasPrefix(file.String(), "2 messages, read as "+test.format) {
					t.Errorf("%s is described as %q", saved, file)
				}
			}
		}
	}
}

func TestADelayMayBeWrittenAsAScriptWritesIt(t *testing.T) {
	for _, delay := range []string{`5`, `5.0`, `"5"`} {
		if m := parse(t, `[{"MessageBody":"a","DelaySeconds":`+delay+`}]`).Messages[0]; *m.DelaySeconds != 5 {
			t.Errorf("%s gives %d", delay, *m.DelaySeconds)
		}
	}
}

func TestAWholeFileKeepsItsLineEnds(t *testing.T) {
	var in feed.Input
	if err := in.Open("-", strings.NewReader("\uFEFFa\r\n\nb\r"), true); err != nil {
		t.Fatal(err)
	}
	if r, err := in.Part(0); err != nil || len(r.Messages) != 1 || r.Messages[0].Body != "a\r\n\nb\r" {
		t.Errorf("got %+v, %v", r.Messages, err)
	}
}

func TestARepeatIsLeftOutButNoOtherMessageIs(t *testing.T) {
	var got []string
	file := parse(t, `{"Records":[{"messageId":"1","body":"a"},{"messageId":"1","body":"a"},{"messageId":"1","body":"b"},`+
		`{"messageId":"1","body":"a","attributes":{"MessageGroupId":"g"}},{"messageId":"a/b","body":"c"},{"body":"d"},{"body":"d"}]}`)
	for _, m := range file.Messages {
		got = append(got, fmt.Sprint(m.Record, ":", m.ID, ":", m.Body))
	}
	if want := []string{"1:1:a", "3::b", "4::a", "5::c", "6::d", "7::d"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	const want = "6 messages, read as the records of an SQS event; left out 1 repeat of an earlier message; " +
		"a new id for 2 messages with the id of a different one; a new id for 1 message whose own is not"
	if !strings.HasPrefix(file.String(), want) {
		t.Errorf("it is described as %q", file)
	}
}

func TestALargeFileGivesEveryMessageWithItsLine(t *testing.T) {
	const count = 6001 // more than fits in memory, or in a whole number of parts
	padding := strings.Repeat("x", 999)
	for lines, format := range map[int]string{2: "{\"n\":\"%d%s\"}\r\n\r\n", 3: "{\r\n\"n\":\"%d%s\"\r\n}\r\n"} {
		var saved strings.Builder
		for i := range count {
			fmt.Fprintf(&saved, format, i, padding)
		}
		file, err := feed.Parse(saved.String())
		if err != nil || len(file.Messages) != count {
			t.Fatalf("got %d messages, %v", len(file.Messages), err)
		}
		for i, m := range file.Messages {
			if m.Line != 1+i*lines || !strings.Contains(m.Body, fmt.Sprintf(`"%d%s"`, i, padding)) {
				t.Fatalf("message %d is %.20q, at line %d", i, m.Body, m.Line)
			}
		}
	}
}

func TestAMessageThatOnlyLooksLikeAListStaysOne(t *testing.T) {
	for _, body := range []string{
		`{"Records":[{"eventSource":"aws:s3","s3":{"object":{"key":"a.txt"}}}]}`,
		`{"Records":[{"EventSource":"aws:sns","Sns":{"MessageId":"1","Message":"a"}}]}`,
		`{"Type":"Notification","MessageId":"1","Message":"{\"Records\":[{\"body\":\"a\"}]}"}`,
		`{"Records":[{"title":"a","body":"b"}]}`,
		`{"Entries":[{"Source":"shop","Detail":"{}"}]}`,
		`{"messages":[{"id":"1","body":"hello"}]}`,
		`{"Messages":[{"To":"ann","Body":"hello"}],"MessageId":"1"}`,
		`{"messageId":"1","body":"hello"}`,
		`{"Id":"1","MessageBody":"hello","From":"ann"}`,
		`{"requestPayload":` + savedEvent + `}`,
		`{}`,
	} {
		for _, saved := range []string{body, strings.Replace(body, "{", "{\n", 1)} {
			if got := parse(t, saved).Messages; len(got) != 1 || got[0].Body != saved {
				t.Errorf("%s gives %+v", saved, got)
			}
		}
	}
}

func TestAFileSaysHowItWasRead(t *testing.T) {
	output := `{"Messages":[` + received + "]}\n"
	for saved, want := range map[string]string{
		"a\nb":              "2 messages, read as one a line",
		"{\n}":              "1 message, read as one for each JSON value",
		"[\n1,2]":           "2 messages, read as the elements of a JSON array",
		"[1,2]":             "1 message, read as one a line; it is an array on one line, whose elements jq -c '.[]' would send apart",
		"# note\n{}":        "2 messages, read as one a line; line 1 is not a JSON object or array",
		"{}\n{},\n{},":      "3 messages, read as one a line; 2 lines are not a JSON object or array, first line 2",
		savedEvent + "\n{}": "3 messages, read as the records of an SQS event (2) and one a line (1)",
		output + output:     "1 message, read as receive-message output; left out 1 repeat of an earlier message",
		`{"Messages":[{"MessageId":"1","Body":"a"}]}`: "1 message, read as receive-message output; " +
			"it has no attributes or groups, which --attribute-names All --message-attribute-names All would save",
		"{\n}\n" + output + "{\n  \"Messages\": []\n}\n": "1 message, read as receive-message output",
		`{"messages":[` + peeked + `],"next":7}`:         "1 message, read as peek --json output; peek stopped at its --limit, so the queue may have had more",
	} {
		if got := parse(t, saved).String(); got != want {
			t.Errorf("%q: got %q, want %q", saved, got, want)
		}
	}
}

func TestAFileThatCannotBeReadIsRefusedWithTheCause(t *testing.T) {
	for saved, want := range map[string]string{
		"\n{\n\"a\":1,\n}\n":                                         "breaks at line 4",
		"[{\"a\":1},\n{\"a\":2},]\n":                                 "breaks at line 2",
		"{\"a\":1}\n{\n\"a\":2,\n}\n":                                "breaks at line 4",
		"{\"Records\": [\n  {\"body\": \"a\"},\n":                    "breaks at line 2",
		"// note\n{\n\"a\":1\n}\n":                                   "after text that is not JSON at line 1",
		"event = {\n  \"a\":1\n}\n":                                  "--whole",
		"fine\ncaf\xe9\n":                                            "line 2 is not UTF-8",
		"MESSAGES\ttea\t7239ea2b\t0d0c6a89\tAAAA\r\n":                "--output json",
		"Messages:\r\n- Body: tea\r\n":                               "--output json",
		"- Messages:\n  - Body: tea\n":                               "--output json",
		"------\n|  ReceiveMessage  |\n":                             "--output json",
		`{"Messages": []}`:                                           "its list of messages is empty",
		`{"now": "", "messages": []}`:                                "its list of messages is empty",
		"MESSAGE  STATE  RECEIVES  AGE  BODY\n1  visible  0  1s  a…": "save sluice peek --json",
		`[` + entry + `,{"MessageBody":"a","Delay":1}]`:              `message 2 of the JSON at line 1: read as send-message-batch entries, it has "Delay"`,
		`[` + entry + `,"a"]`:                                        "it is not an object",
		`[{"MessageBody":"a","DelaySeconds":5.5}]`:                   `its "DelaySeconds" is not a whole number`,
		strings.Replace(record, "AAE=", "!", 1):                      `its "messageAttributes.b.binaryValue" is not base64`,
		`{"Records":[{"body":"a","attributes":1}]}`:                  `its "attributes" is not an object`,
	} {
		if _, err := feed.Parse(saved); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %q", saved, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{savedEvent, record, entry, received, peeked, "[\n1,\n\"a\"]", "{\n\"a\":1,\n}\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, _ := feed.Parse(text)
		if !slices.IsSortedFunc(file.Messages, func(a, b intake.Message) int { return a.Line - b.Line }) {
			t.Errorf("out of order: %+v", file.Messages)
		}
	})
}

func BenchmarkParseLines(b *testing.B) {
	text := strings.Repeat(`{"id":"order-1","customer":{"id":"c-7"},"items":[{"sku":"kettle","count":2}]}`+"\n", 100_000)
	for b.Loop() {
		if _, err := feed.Parse(text); err != nil {
			b.Fatal(err)
		}
	}
}
