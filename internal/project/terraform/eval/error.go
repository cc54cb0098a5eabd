package eval

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// Position is a line of a file. Line is 0 for the file as a whole.
type Position struct {
	File string
	Line int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

func position(r hcl.Range) Position { return Position{r.Filename, r.Start.Line} }

// Error is a fault in a configuration, or a value that cannot be known from it.
// It never holds a sensitive value.
type Error struct {
	Position
	Message string
	// Parameter is set if the configuration may be right, but a value is unknown.
	// It is the key of [Options.Parameters] that supplies the value.
	Parameter string
	// Module is the source of the module that `terraform get` has to install.
	Module string

	fatal bool // try and can do not catch it
}

func (e *Error) Error() string { return fmt.Sprint(e.Position, ": ", e.Message) }

func errorf(at Position, format string, args ...any) *Error {
	return &Error{Position: at, Message: fmt.Sprintf(format, args...)}
}

func failure(err *Error) *Value { return &Value{kind: kindInvalid, at: err.Position, err: err} }

// invalid returns the value of an expression that cannot be evaluated.
func invalid(at Position, format string, args ...any) *Value {
	return failure(errorf(at, format, args...))
}

// fatal is like invalid, for a fault that try and can do not catch.
func fatal(at Position, format string, args ...any) *Value {
	v := invalid(at, format, args...)
	v.err.fatal = true
	return v
}

// syntaxError converts a parser's first complaint. Its detail can quote the
// file, so it is left out for a file that may hold secrets.
func syntaxError(file string, diagnostics hcl.Diagnostics, secret bool) *Error {
	d := diagnostics[0]
	err := &Error{Position: Position{File: file}, Message: d.Summary, fatal: true}
	if d.Subject != nil {
		err.Line = d.Subject.Start.Line
	}
	if !secret && d.Detail != "" {
		err.Message += ": " + strings.Join(strings.Fields(d.Detail), " ")
	}
	return err
}
