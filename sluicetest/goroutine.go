package sluicetest

import (
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// goroutine is one entry of a stack dump, which is the only place where Go shows a
// goroutine's identity, its bubble and what it waits for.
type goroutine struct {
	id, creator string
	state       string // such as "running", "IO wait" or "select (durable)"
	bubble      string // "" outside any bubble
	stack       string
}

var (
	goroutineHeader  = regexp.MustCompile(`^goroutine (\d+)[^[]*\[([^,\]]*)(?:.*?synctest bubble (\d+))?`)
	goroutineCreator = regexp.MustCompile(`\ncreated by .* in goroutine (\d+)`)
)

func parseGoroutine(stack string) goroutine {
	g := goroutine{stack: stack}
	if header := goroutineHeader.FindStringSubmatch(stack); header != nil {
		g.id, g.state, g.bubble = header[1], header[2], header[3]
	}
	if creator := goroutineCreator.FindStringSubmatch(stack); creator != nil {
		g.creator = creator[1]
	}
	return g
}

// currentGoroutine reads only the start of the stack, so it leaves out the creator.
func currentGoroutine() goroutine {
	var start [128]byte
	return parseGoroutine(string(start[:runtime.Stack(start[:], false)]))
}

// usualStackSize is enough bytes for the text of most stacks. A dump that does not fit is made again.
const usualStackSize = 4 << 10

// goroutinesIn returns the goroutines of a bubble. It stops the world to do so.
func goroutinesIn(bubble string) (all []goroutine) {
	for dump := make([]byte, usualStackSize*runtime.NumGoroutine()); ; dump = make([]byte, 4*len(dump)) {
		n := runtime.Stack(dump, true)
		if n == len(dump) {
			continue
		}
		for stack := range strings.SplitSeq(string(dump[:n]), "\n\n") {
			if g := parseGoroutine(stack); g.bubble == bubble {
				all = append(all, g)
			}
		}
		return all
	}
}

// durable reports whether g waits for something in its bubble, and so lets time move.
func (g goroutine) durable() bool { return strings.Contains(g.state, "(durable)") }

// busy reports whether g is working, or would be if it had a core.
func (g goroutine) busy() bool {
	return slices.Contains([]string{"running", "runnable", "preempted", "syscall"}, g.state) || strings.HasPrefix(g.state, "GC ")
}

func (g goroutine) onSocket() bool { return g.state == "IO wait" }

// onOutsideChannel reports whether g waits on a channel that its bubble did not make.
func (g goroutine) onOutsideChannel() bool {
	return slices.Contains([]string{"select", "chan receive", "chan send"}, g.state)
}

func (g goroutine) calls(function string) bool { return strings.Contains(g.stack, "\n"+function) }
