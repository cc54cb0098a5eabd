// These tests read tens of megabytes on one goroutine, which is slow under the race
// detector. make floor runs them.

//go:build !race

package feed_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/base/textfile"
	"github.com/sluice/sluice/internal/httpapi/intake"
	"github.com/sluice/sluice/internal/project/feed"
)

func TestALineThatNoMessageFitsIsRefusedBeforeItsEnd(t *testing.T) {
	filler := strings.Repeat("x", 24<<20)
	for _, test := range []struct {
		start string
		whole bool
		want  string
	}{
		{"fine\n\n", false, "line 3 is too long"},
		{`{"body":"`, false, "line 1 is too long"},
		{`{"Records":[{"body":"`, false, "line 1 is too long"},
		{"", true, "it is too long"},
	} {
		var in feed.Input
		r := strings.NewReader(test.start + filler)
		if err := in.Open("-", r, test.whole); err != nil || !strings.Contains(fmt.Sprint(in.Err), test.want) || r.Len() < 4<<20 {
			t.Errorf("%q: got %v and %v, with %d bytes unread", test.start, err, in.Err, r.Len())
		}
	}
}

func TestOnlyAListOfMessagesMayBeLongerThanAnyMessage(t *testing.T) {
	item := `{"body":"` + strings.Repeat("x", 900<<10) + `"}`
	items := func(separator string) string { return strings.Repeat(item+separator, 9) + item }
	for _, text := range []string{`{"Records":[` + items(",") + "]}", "{\n\"Records\":[" + items(",\n") + "]}", "[\n" + items(",\n") + "]"} {
		if f, err := feed.Parse(text); err != nil || len(f.Messages) != 10 {
			t.Errorf("%.20q: got %d messages and %v", text, len(f.Messages), err)
		}
	}
	_, err := feed.Parse("{}\n\n{\n\"posts\":[" + items(",\n") + "]}")
	if !strings.HasPrefix(fmt.Sprint(err), "the JSON at line 3 is too long") {
		t.Errorf("got %v", err)
	}
}

func TestAFileOverItsLimitIsRefusedByItsSize(t *testing.T) {
	for _, test := range []struct {
		size      int64
		forBucket bool
		want      string
	}{
		{intake.MaxUpload + 1, true, "is over 128 MiB"},
		{intake.MaxUpload + 1, false, "line 1 is too long"},
		{textfile.MaxData + 1, false, "over the limit of 1024 MiB"},
	} {
		path := filepath.Join(t.TempDir(), "sparse")
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		if err := os.Truncate(path, test.size); err != nil {
			t.Fatal(err)
		}
		var in feed.Input
		if err := in.Open("somewhere="+path, nil, false); err != nil || !in.Unread() {
			t.Fatalf("got %v, and Unread is %v", err, in.Unread())
		}
		if err := in.Prepare(test.forBucket); !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}
