// Package junit writes the JUnit XML reports that CI servers read.
package junit

import (
	"encoding/xml"
	"io"
	"strconv"
	"time"
)

// Suite is a named group of test cases.
type Suite struct {
	Name  string
	Time  time.Duration
	Cases []Case
}

// Case is one test. It has passed unless Failure, Error or Skipped is set, and at
// most one of them should be.
type Case struct {
	Name string `xml:"name,attr"`
	// Class groups cases in a CI server's view. It is the suite's name by default.
	Class string `xml:"classname,attr"`
	// File and Line say where the cause of a failure is, if that is known.
	File string `xml:"file,attr,omitempty"`
	Line int    `xml:"line,attr,omitempty"`

	Failure *Detail `xml:"failure"` // the test ran, and its result was wrong
	Error   *Detail `xml:"error"`   // the test could not run to its end
	Skipped *Detail `xml:"skipped"`
	Output  string  `xml:"system-out,omitempty"`
}

// Detail says why a case did not pass: in one line, and then at any length.
type Detail struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

type counts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

func (n *counts) add(c Case) {
	n.Tests++
	switch {
	case c.Error != nil:
		n.Errors++
	case c.Failure != nil:
		n.Failures++
	case c.Skipped != nil:
		n.Skipped++
	}
}

type suiteElement struct {
	Name string `xml:"name,attr"`
	counts
	Seconds string `xml:"time,attr"`
	Cases   []Case `xml:"testcase"`
}

type reportElement struct {
	XMLName xml.Name `xml:"testsuites"`
	counts
	Suites []suiteElement `xml:"testsuite"`
}

// Write writes a report of the suites. Any text may be given: a character that XML
// cannot hold is written as U+FFFD.
func Write(w io.Writer, suites ...Suite) error {
	var report reportElement
	for _, s := range suites {
		element := suiteElement{Name: s.Name, Seconds: strconv.FormatFloat(s.Time.Seconds(), 'f', 3, 64)}
		for _, c := range s.Cases {
			if c.Class == "" {
				c.Class = s.Name
			}
			element.Cases = append(element.Cases, c)
			element.add(c)
			report.add(c)
		}
		report.Suites = append(report.Suites, element)
	}
	text, err := xml.MarshalIndent(report, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	return err
}
