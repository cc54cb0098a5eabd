package dynamodb

import (
	"fmt"
	"slices"
	"strings"
)

// violations are the rules of AWS's API model that a request breaks. DynamoDB
// reports them all at once, before it looks at what the request means.
type violations []string

func (v violations) err() error {
	switch len(v) {
	case 0:
		return nil
	case 1:
		return refusal("1 validation error detected: %s", v[0])
	}
	return refusal("%d validation errors detected: %s", len(v), strings.Join(v, "; "))
}

// add records a violation. subject is "Value" and, usually, the value.
func (v *violations) add(subject, path, rule string) {
	const enough = 100
	if len(*v) < enough {
		*v = append(*v, fmt.Sprintf("%s at '%s' failed to satisfy constraint: Member must %s", subject, path, rule))
	}
}

func quoted(value any) string { return fmt.Sprintf("Value '%v'", value) }

// required records a violation if a member is absent, and reports whether it is present.
func (v *violations) required(path string, present bool) bool {
	if !present {
		v.add("Value null", path, "not be null")
	}
	return present
}

// enum checks a member that may be absent.
func (v *violations) enum(path, value string, allowed ...string) {
	if value != "" && !slices.Contains(allowed, value) {
		v.add(quoted(value), path, "satisfy enum value set: ["+strings.Join(allowed, ", ")+"]")
	}
}

// length checks the length n of a member.
func (v *violations) length(path string, value any, n, low, high int) {
	if n < low {
		v.add(quoted(value), path, fmt.Sprint("have length greater than or equal to ", low))
	} else if n > high {
		v.add(quoted(value), path, fmt.Sprint("have length less than or equal to ", high))
	}
}

// between checks a number that may be absent.
func (v *violations) between(path string, value *int, low, high int) {
	switch {
	case value == nil:
	case *value < low:
		v.add(quoted(*value), path, fmt.Sprint("have value greater than or equal to ", low))
	case *value > high:
		v.add(quoted(*value), path, fmt.Sprint("have value less than or equal to ", high))
	}
}

const maxNameLength = 255

func notInName(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '.' && r != '-'
}

// name checks the name of a table or an index.
func (v *violations) name(path, name string) {
	if strings.ContainsFunc(name, notInName) {
		v.add(quoted(name), path, "satisfy regular expression pattern: [a-zA-Z0-9_.-]+")
	}
	v.length(path, name, len(name), 3, maxNameLength)
}

// table checks a member that holds a table's name or ARN.
func (v *violations) table(path string, name *string) {
	if !v.required(path, name != nil) {
		return
	}
	if id, isARN := parseARN(*name); isARN {
		v.name(path, id.Name)
	} else if *name == "" {
		v.length(path, "", 0, 1, maxNameLength)
	} else {
		v.name(path, *name)
	}
}

// checkTableName checks a request's TableName, which AWS does before all else.
func checkTableName(name *string) error {
	var v violations
	v.table("tableName", name)
	return v.err()
}

// elided stands in an error for a list of n requests, which AWS would print in full.
type elided int

func (n elided) String() string {
	if n == 0 {
		return "[]"
	}
	return fmt.Sprintf("[%d requests]", int(n))
}
