package main

import "testing"

func TestTraceFindsAMessageOnAServer(t *testing.T) {
	at := "--endpoint=" + poisonedServer(t).URL()
	wantOutput(t, traceCommand(), []string{at, "a&b #1"}, "dead-lettered, 2 deliveries", "no such item", "moved to dlq after 2 receives")
	wantOutput(t, traceCommand(), []string{at, "order"}, "2 messages match")
	wantOutput(t, traceCommand(), []string{at, "order 2", "--json"}, `"fate": "dead_lettered"`)
	wantOutput(t, traceCommand(), []string{at, "order 3"}, `error: no message has an id that starts with "order 3"`)
	wantOutput(t, traceCommand(), []string{at, ""}, "error: the message is empty")
}
