package outfile

import (
	"io"
	"os"
	"regexp"
)

// starts has, for each flag, how the files that it writes begin.
var starts = map[string]*regexp.Regexp{
	"--coverprofile": regexp.MustCompile(`^mode: \w+\r?\n`),
	"--html":         regexp.MustCompile(`(?s)^<!doctype html>.* · sluice \w+</title>`),
	"--junit":        regexp.MustCompile(`^(<\?xml[^>]*>\s*)?<testsuite`),
	"--results":      regexp.MustCompile(`^\{.*"deliveries":\d+,"duplicates":\d+`),
}

const startSize = 16 << 10

// isEarlierOutput reports whether a file is of the kind that a flag writes. No list of a
// command's inputs is complete, since templates, seed files and handlers name more
// files, and the command may fail before it reads them. So it replaces no other kind.
func isEarlierOutput(flag, path string) (bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, startSize))
	return starts[flag] != nil && starts[flag].Match(start), err
}
