package main

import (
	"context"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/journal"
)

func TestAStoppedReaderHoldsUpNothingAndIsToldWhatItMissed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w := io.Pipe()
		c, line := newConsole(w, func() {}), strings.Repeat("x", 1<<20)
		for range 20 {
			c.printf("%s", line)
		}
		interrupted, interrupt := context.WithCancel(t.Context())
		if interrupt(); c.close(interrupted) {
			t.Error("close says that all was read")
		}
		go func() { <-c.done; _ = w.Close() }()
		text, _ := io.ReadAll(r)
		if lines, rest := strings.Count(string(text), line), strings.Trim(string(text), "x\n"); lines != 16 || !strings.HasPrefix(rest, "… 4 lines not") {
			t.Errorf("got %d lines and %.100q", lines, rest)
		}
	})
}

func TestRunClearsUpWhenItsReaderHasGone(t *testing.T) {
	handler, _ := exec.LookPath("handler")
	r, w, _ := os.Pipe()
	_ = r.Close()
	defer w.Close()
	temporary, cmd := t.TempDir(), exec.Command("sluice", "run", handler, "--send", "-")
	cmd.Stdin, cmd.Stdout, cmd.Env = strings.NewReader("fine"), w, append(os.Environ(), "TMPDIR="+temporary)
	_ = cmd.Run()
	if left, _ := os.ReadDir(temporary); len(left) > 0 || cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("it ended with %s, and left %v", cmd.ProcessState, left)
	}
}

func TestRunTellsEveryEventAndServeSaysAtOnceThatItDoesNot(t *testing.T) {
	for perSecond, want := range map[int][2]int{0: {1000, 0}, eventsPerSecond: {eventsPerSecond, 1}} {
		var out strings.Builder
		c := newConsole(&out, func() {})
		a := newAccount(c, time.Time.String, false)
		a.perSecond = perSecond
		for range 1000 {
			a.observe(journal.Event{Kind: journal.Sent, Time: time.Unix(1, 0)})
		}
		c.close(t.Context())
		if got := [2]int{strings.Count(out.String(), " sent "), strings.Count(out.String(), "too much to show")}; got != want {
			t.Errorf("with a limit of %d, got %v events and notices, want %v", perSecond, got, want)
		}
	}
}
