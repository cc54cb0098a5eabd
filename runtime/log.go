package runtime

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/sluice/sluice/internal/base/prose"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/runtime/internal/sandbox"
)

// maxTail is how much of an invocation's log is kept, in bytes.
const maxTail = 4096

// LogLine is one line of a function's log, without its line break.
type LogLine struct {
	Function  string
	RequestID string // "" between invocations
	Group     string // CloudWatch's name for the function's log
	Stream    string // CloudWatch's name for the log of one environment
	Text      string
	Platform  bool // Lambda's own: START, END, REPORT or INIT_REPORT
}

// logStream is the log of one environment.
type logStream struct {
	function, group, name string
	sink                  func(LogLine)

	mu        sync.Mutex // guards the fields below, and orders the lines
	requestID string
	printed   tail // by the handler
	whole     tail // with Lambda's lines; kept only if wantWhole
	wantWhole bool
	// printedSize is how many bytes the handler has printed in this invocation.
	printedSize int
}

func (l *logStream) open(v *version, o *Options) {
	id := uuid.New()
	l.function, l.group, l.sink = v.Name, v.Hosting.Logging.LogGroup, o.Log
	l.name = fmt.Sprintf("%s/[%s]%x", o.Clock.Wall().UTC().Format("2006/01/02"), v.Version, id[:])
}

// begin attributes what follows to an invocation.
func (l *logStream) begin(requestID string, wantWhole bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.requestID, l.wantWhole = requestID, wantWhole
	l.printed, l.whole, l.printedSize = l.printed[:0], l.whole[:0], 0
}

// end returns the tails of the invocation's log.
func (l *logStream) end() (printed, whole string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.requestID, l.wantWhole = "", false
	return markCut(l.printed.String(), l.printedSize), l.whole.String()
}

// markCut makes the tail of a longer log start with a whole line, and says how much is left out.
func markCut(tail string, size int) string {
	if size <= maxTail {
		return tail
	}
	mark := "…" // the last line alone is too long
	if _, lines, _ := strings.Cut(tail, "\n"); lines != "" {
		tail, mark = lines, ""
	}
	return fmt.Sprintf("(The first %s of this log are left out. sluice keeps the last 4 KB here.)\n%s%s", prose.Count(size-len(tail), "byte"), mark, tail)
}

// print takes a line from the handler.
func (l *logStream) print(text string) { l.write(text, false) }

func (l *logStream) write(text string, platform bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !platform {
		l.printed.add(text)
		l.printedSize += len(text) + 1
	}
	if l.wantWhole {
		l.whole.add(text)
	}
	if l.sink != nil {
		l.sink(LogLine{Function: l.function, RequestID: l.requestID, Group: l.group, Stream: l.name, Text: text, Platform: platform})
	}
}

// The methods below are called only by the goroutine that called begin, so they read
// its fields without the lock.

func (l *logStream) hasReader() bool { return l.sink != nil || l.wantWhole }

func (l *logStream) start(v *version) {
	if l.hasReader() {
		l.write("START RequestId: "+l.requestID+" Version: "+v.Version, true)
	}
}

func (l *logStream) initReport(phase string, failure sandbox.Result) {
	b := appendMilliseconds([]byte("INIT_REPORT "), "Init Duration", failure.Duration)
	b = append(b, "Phase: "+phase+"\t"+status(failureOf(failure.Payload).Type)...)
	l.write(string(b), true)
}

func (l *logStream) report(v *version, run *journal.Invocation, box sandbox.Sandbox) {
	if !l.hasReader() {
		return
	}
	l.write("END RequestId: "+l.requestID, true)
	b := append(append(make([]byte, 0, 256), "REPORT RequestId: "...), l.requestID...)
	b = appendMilliseconds(append(b, '\t'), "Duration", run.Duration)
	billed := max(1, (run.Duration + run.InitDuration + time.Millisecond - 1).Milliseconds())
	b = fmt.Appendf(b, "Billed Duration: %d ms\tMemory Size: %d MB\t", billed, v.MemorySize)
	if p, ok := box.(*sandbox.Process); ok {
		if used := p.MaxMemory(); used > 0 {
			b = fmt.Appendf(b, "Max Memory Used: %d MB\t", used)
		}
	}
	if run.InitDuration > 0 {
		b = appendMilliseconds(b, "Init Duration", run.InitDuration)
	}
	if run.Outcome != journal.Returned && run.Outcome != journal.Errored {
		b = append(b, status(run.ErrorType)...)
	}
	l.write(string(b), true)
}

func appendMilliseconds(b []byte, label string, d time.Duration) []byte {
	b = append(append(b, label...), ": "...)
	return append(strconv.AppendFloat(b, d.Seconds()*1000, 'f', 2, 64), " ms\t"...)
}

func status(errorType string) string {
	if errorType == sandbox.TimedOut {
		return "Status: timeout"
	}
	return "Status: error\tError Type: " + errorType
}

// tail keeps the end of a text, at a cost that does not depend on its length.
type tail []byte

func (t *tail) add(line string) {
	if len(*t) > 2*maxTail {
		*t = append((*t)[:0], t.last()...)
	}
	*t = append(append(*t, line[max(0, len(line)-maxTail):]...), '\n')
}

func (t *tail) last() []byte { return (*t)[max(0, len(*t)-maxTail):] }

// String drops what is not text, such as half a character at the cut.
func (t *tail) String() string { return strings.ToValidUTF8(string(t.last()), "") }
