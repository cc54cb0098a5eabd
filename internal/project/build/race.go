package build

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/base/junit"
)

// RaceLog collects the reports of Go's race detector. Each process writes them to
// a file of its own as it finds them, so none is lost when the process is killed.
type RaceLog struct{ dir string }

// NewRaceLog returns a log that keeps its files in dir, which it makes.
func NewRaceLog(dir string) (*RaceLog, error) { return &RaceLog{dir}, os.MkdirAll(dir, 0o700) }

// options returns a function's GORACE. With these, a race does not change how or when a process ends.
func (l *RaceLog) options(function string) string {
	return `halt_on_error=0 exitcode=0 atexit_sleep_ms=0 log_path="` + filepath.Join(l.dir, function) + `"`
}

// Race is a data race in a function's process.
type Race struct {
	Function string `json:"function"`
	Report   string `json:"report"` // as the detector wrote it
}

// Case returns the race as a JUnit case that has failed.
func (r Race) Case() junit.Case {
	name := "data race in " + r.Function
	return junit.Case{Name: name, Class: r.Function, Failure: &junit.Detail{Message: name, Text: r.Report}}
}

const (
	raceSeparator = "==================\n"
	raceTitle     = "WARNING: DATA RACE\n"
)

// raceAccess matches each of a race's two accesses, and captures its stack.
var raceAccess = regexp.MustCompile(`(?m)^\S.* at 0x[0-9a-f]+ by .*:\n((?:  .*\n)+)`)

// Read returns the races that have been found. One that several processes found is returned once.
func (l *RaceLog) Read() (races []Race, _ error) {
	entries, err := os.ReadDir(l.dir)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, entry := range entries {
		log, err := os.ReadFile(filepath.Join(l.dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		function := strings.TrimSuffix(entry.Name(), filepath.Ext(entry.Name())) // the extension is the process's id
		for report := range strings.SplitSeq(string(log), raceSeparator) {
			if !strings.HasPrefix(report, raceTitle) {
				continue
			}
			if key := function + "\n" + raceStacks(report); !seen[key] {
				seen[key] = true
				races = append(races, Race{function, strings.TrimSpace(report)})
			}
		}
	}
	return races, nil
}

// raceStacks returns what identifies a race: the stacks of its accesses, whichever came first.
func raceStacks(report string) string {
	var stacks []string
	for _, access := range raceAccess.FindAllStringSubmatch(report, -1) {
		stacks = append(stacks, access[1])
	}
	slices.Sort(stacks)
	return strings.Join(stacks, "\n")
}
