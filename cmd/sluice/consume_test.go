package main

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/remote/workertest"
)

func queueHost(t *testing.T) *sluice.Server {
	host, err := sluice.New(sluice.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = host.Close() })
	return host
}

func TestTwoWorkersShareAQueueOnAThirdSluice(t *testing.T) {
	t.Parallel()
	workertest.KillOneOfTwo(t, queueHost(t).URL())
}

func TestConsumeRefusesWhatWouldHarmRealMessages(t *testing.T) {
	host := queueHost(t)
	if err := host.Apply(sluice.Stack{Queues: []sluice.Queue{{Name: "orders"}}}); err != nil {
		t.Fatal(err)
	}
	serve := "serve --addr=127.0.0.1:0 --region=us-east-1 --consume=" + host.URL() + "/123456789012/orders "
	for args, want := range map[string]string{
		serve + `--filter={"body":["a"]}`: "--filter does not go with --consume",
		serve + "--fault=all":             "--fault does not go",
		serve + "--visibility=5":          "--visibility does not go",
		serve + "--max-receive=1":         "--max-receive does not go",
		serve + "--fifo":                  "--fifo does not go",
		serve + "--send=orders.jsonl":     "--send does not go",
		serve + "--consume=":              "is not a queue's URL",
		serve:                             "--consume feeds one function",
		"run . --consume=" + host.URL():   "use sluice serve",
	} {
		root := newRoot()
		root.SetArgs(strings.Fields(args))
		root.SetOut(io.Discard)
		err := root.ExecuteContext(t.Context())
		if _, usage := errors.AsType[usageError](err); err == nil || !strings.Contains(err.Error(), want) || usage != strings.HasPrefix(args, "serve") {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}
