package junit_test

import (
	"bytes"
	"encoding/xml"
	"os"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/base/junit"
)

func ExampleWrite() {
	_ = junit.Write(os.Stdout, junit.Suite{Name: "orders", Time: 1500 * time.Millisecond, Cases: []junit.Case{
		{Name: "passes"},
		{Name: "fails", File: "template.yaml", Line: 7, Failure: &junit.Detail{Message: "short", Text: "long"}},
		{Name: "stops", Error: &junit.Detail{Message: "interrupted"}},
		{Name: "waits", Skipped: &junit.Detail{Message: "not run"}},
	}})
	// Output:
	// <?xml version="1.0" encoding="UTF-8"?>
	// <testsuites tests="4" failures="1" errors="1" skipped="1">
	//   <testsuite name="orders" tests="4" failures="1" errors="1" skipped="1" time="1.500">
	//     <testcase name="passes" classname="orders"></testcase>
	//     <testcase name="fails" classname="orders" file="template.yaml" line="7">
	//       <failure message="short">long</failure>
	//     </testcase>
	//     <testcase name="stops" classname="orders">
	//       <error message="interrupted"></error>
	//     </testcase>
	//     <testcase name="waits" classname="orders">
	//       <skipped message="not run"></skipped>
	//     </testcase>
	//   </testsuite>
	// </testsuites>
}

func TestTextStaysText(t *testing.T) {
	const given, want = "\"]]></failure>&\n\x1b[0m\x00\xff", "\"]]></failure>&\n\uFFFD[0m\uFFFD\uFFFD"
	var report bytes.Buffer
	if err := junit.Write(&report, junit.Suite{Cases: []junit.Case{{Name: given, Failure: &junit.Detail{Message: given, Text: given}}}}); err != nil {
		t.Fatal(err)
	}
	var read struct {
		Case junit.Case `xml:"testsuite>testcase"`
	}
	if err := xml.Unmarshal(report.Bytes(), &read); err != nil {
		t.Fatal(err)
	}
	if c := read.Case; c.Name != want || *c.Failure != (junit.Detail{Message: want, Text: want}) {
		t.Errorf("got %q and %q, want %q in each", c.Name, *c.Failure, want)
	}
}
