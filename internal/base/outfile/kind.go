package outfile

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
)

// kinds has, for each flag, the usual extension of the files that it writes, and how they begin.
var kinds = map[string]struct {
	extension string
	start     *regexp.Regexp
}{
	"--coverprofile": {".out", regexp.MustCompile(`^mode: \w+\r?\n`)},
	"--html":         {".html", regexp.MustCompile(`(?s)^<!doctype html>.* · sluice \w+</title>`)},
	"--junit":        {".xml", regexp.MustCompile(`^(<\?xml[^>]*>\s*)?<testsuite`)},
	"--results":      {".jsonl", regexp.MustCompile(`^\{.*"deliveries":\d+,"duplicates":\d+`)},
}

const startSize = 16 << 10

// isOfKind reports whether a file's name or content is of the kind that a flag writes. A flag
// whose value is left out takes the next argument, such as a template, and must not replace that.
func isOfKind(flag, path string) (bool, error) {
	kind, known := kinds[flag]
	if !known || filepath.Ext(path) == kind.extension {
		return known, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, startSize))
	return kind.start.Match(start), err
}
