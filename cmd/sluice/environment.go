package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/joho/godotenv"

	"github.com/sluice/sluice/internal/textfile"
)

// environment returns the variables that are given, and the names of those that
// are passed on.
func (f *settingFlags) environment() (given map[string]string, passed []string, err error) {
	given = map[string]string{}
	for _, path := range f.envFiles {
		variables, err := readEnvFile(path)
		if err != nil {
			return nil, nil, fmt.Errorf("--env-file %s: %w", path, withoutPath(err))
		}
		maps.Copy(given, variables)
	}
	for _, variable := range f.env {
		name, value, hasValue := strings.Cut(variable, "=")
		if _, set := os.LookupEnv(name); hasValue {
			given[name] = value
		} else if set {
			passed = append(passed, name)
		} else {
			return nil, nil, fmt.Errorf("--env %s: there is no such variable to pass on; give %[1]s=VALUE", cmp.Or(name, `""`))
		}
	}
	return given, passed, nil
}

func readEnvFile(path string) (map[string]string, error) {
	text, err := textfile.ReadFile(path, textfile.MaxSettings)
	if err != nil {
		return nil, err
	}
	if !utf8.ValidString(text) {
		return nil, errors.New("it is not UTF-8; save it as UTF-8")
	}
	if at := envMisread.FindStringIndex(text); at != nil {
		return nil, fmt.Errorf("line %d would not be read as a shell reads it; put its value in single quotes, and its comment on another line",
			1+strings.Count(text[:at[0]], "\n"))
	}
	// The parser replaces a name that it does not know with nothing, which cuts a
	// password short at its $. So each name starts with a value that gives it away.
	var marks strings.Builder
	for _, match := range envReference.FindAllStringSubmatch(text, -1) {
		fmt.Fprintf(&marks, "%s=unset\n", match[1])
	}
	marked, _ := godotenv.Unmarshal(marks.String() + text + "\n")
	variables, err := godotenv.Unmarshal(text + "\n")
	if err != nil {
		// It quotes the file, secrets included. Keep no more than a name.
		if strings.HasPrefix(err.Error(), "unterminated") {
			return nil, errors.New("a value opens a quote and never closes it")
		}
		return nil, fmt.Errorf("%s; give NAME=VALUE on each line", envQuotation.ReplaceAllString(err.Error(), `$1"`))
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if marked[name] != variables[name] {
			return nil, fmt.Errorf("%s has a $NAME that no earlier line sets; put the value in single quotes to keep the $", name)
		}
	}
	return variables, nil
}

var (
	// The parser gets these wrong: a value that ends in \", ${NAME:-default} or ${name},
	// a comment in place of a value, and one with a second #.
	envMisread   = regexp.MustCompile(`(?m)^[^'#\n]*(\\""[ \t]*(#.*)?$|\$\{[A-Z0-9_]*[^A-Z0-9_}])|^[\w \t]+=([ \t]+#|[^'"\n]*[ \t]#.*[ \t]#)`)
	envReference = regexp.MustCompile(`\$\{?([A-Z0-9_]+)`)
	envQuotation = regexp.MustCompile(`( near "[^=\\"]*).*`)
)
