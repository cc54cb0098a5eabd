package feed_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/internal/feed"
	"github.com/sluice/sluice/queue"
	"github.com/sluice/sluice/topic"
)

const savedEvent = `{"Records":[{"eventSource":"aws:sqs","body":"a","attributes":{"MessageGroupId":"g"},` +
	`"messageAttributes":{"k":{"dataType":"String","stringValue":"v"}}},{"eventSource":"aws:sqs","body":"b"}]}`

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
		"an array on many lines":  {"[\n1,\n2\n]\n", []string{"[\n1,\n2\n]"}},
		"a saved event":           {savedEvent + "\nc", []string{"a", "b", "c"}},
		"an indented event":       {strings.ReplaceAll(savedEvent, ",", ",\n"), []string{"a", "b"}},
		"another source's event":  {`{"Records":[{"eventSource":"aws:s3"}]}`, []string{`{"Records":[{"eventSource":"aws:s3"}]}`}},
	} {
		messages, err := feed.Read(strings.NewReader(test.file))
		var bodies []string
		for _, m := range messages {
			bodies = append(bodies, m.Body)
		}
		if err != nil || !slices.Equal(bodies, test.want) {
			t.Errorf("%s: got %q, %v; want %q", name, bodies, err, test.want)
		}
	}
}

func TestAnAmbiguousFileIsRefusedWithTheCause(t *testing.T) {
	for file, want := range map[string]string{
		"{\n\"a\":1\n}\n{\n\"a\":2\n}\n": "jq -c",
		"{\"a\":1}\n{\n\"a\":2\n}\n":     "jq -c",
		"\n{\n\"a\":1,\n}\n":             "line 2 opens a JSON value that breaks at line 4",
		"// note\n{\n\"a\":1\n}\n":       "after text that is not JSON at line 1",
		"fine\ncaf\xe9\n":                "line 2 is not UTF-8",
	} {
		if _, err := feed.Read(strings.NewReader(file)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %q", file, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(savedEvent)
	f.Add("{\n\"a\":1,\n}\n")
	f.Fuzz(func(t *testing.T, file string) {
		messages, _ := feed.Read(strings.NewReader(file))
		if !slices.IsSortedFunc(messages, func(a, b feed.Message) int { return a.Line - b.Line }) {
			t.Errorf("out of order: %+v", messages)
		}
	})
}

func feedTo(t *testing.T, name string) (send func(feed.Request, string) error, queued func() []queue.Peeked) {
	c := clock.NewManual(time.Unix(1000, 0))
	queues, _ := queue.New(queue.Options{Clock: c, Region: "r", Account: "a"})
	topics, _ := topic.New(topic.Options{Clock: c, Queues: queues, Region: "r", Account: "a"})
	attributes := map[bool]map[string]string{true: {"FifoQueue": "true"}}[strings.HasSuffix(name, ".fifo")]
	q, err := queues.Create(queue.ID{Name: name}, attributes, nil)
	if err != nil {
		t.Fatal(err)
	}
	send = func(r feed.Request, file string) error {
		r.Messages, _ = feed.Read(strings.NewReader(file))
		_, err := feed.Feeder{Queues: queues, Topics: topics}.Send(t.Context(), r)
		return err
	}
	return send, func() []queue.Peeked {
		found, _, _ := q.Peek(queue.PeekOptions{Max: 100})
		return found
	}
}

func TestAnOversizedMessageIsNamedByItsLineAndNothingIsSent(t *testing.T) {
	send, queued := feedTo(t, "orders")
	err := send(feed.Request{}, "fine\n\n"+strings.Repeat("x", queue.MaxMessageSize+1))
	if !strings.HasPrefix(fmt.Sprint(err), "line 3 (1048577 bytes) is refused") || len(queued()) > 0 {
		t.Errorf("got %v, with %d queued", err, len(queued()))
	}
}

func TestARefusedRecordIsNamedByItsPlaceInTheEvent(t *testing.T) {
	send, _ := feedTo(t, "orders")
	err := send(feed.Request{}, strings.Replace(savedEvent, `"body":"b"`, `"body":null`, 1))
	if want := "record 2 of the event at line 1 (0 bytes) is refused, so nothing was sent: it has no body"; fmt.Sprint(err) != want {
		t.Errorf("got %v", err)
	}
}

func TestFIFOMessagesGetAGroupAndAreNeverDuplicates(t *testing.T) {
	send, queued := feedTo(t, "orders.fifo")
	for _, r := range []feed.Request{{To: "orders"}, {Group: "given"}, {GroupBy: "c.id"}} {
		if err := send(r, "{\"c\":{\"id\":12345678901234567890}}\n{\"c\":{\"id\":\"x\"}}"); err != nil {
			t.Fatal(err)
		}
	}
	if err := send(feed.Request{}, savedEvent); err != nil {
		t.Fatal(err)
	}
	var groups []string
	for _, m := range queued() {
		groups = append(groups, m.GroupID+m.Attributes["k"].StringValue)
	}
	if want := []string{"default", "default", "given", "given", "12345678901234567890", "x", "gv", "default"}; !slices.Equal(groups, want) {
		t.Errorf("got the groups %v, want %v", groups, want)
	}
}
