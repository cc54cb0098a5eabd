package main

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/project"
	"github.com/sluice/sluice/internal/remote/workertest"
	"github.com/sluice/sluice/queue"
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
		serve + "--retention=60s":         "--retention does not go",
		serve + "--delay=5s":              "--delay does not go",
		serve + "--max-message-size=2048": "--max-message-size does not go",
		serve + "--send=orders.jsonl":     "--send does not go",
		serve + "--consume=":              "is not a queue's URL",
		serve:                             "--consume feeds one function",
		"run . --consume=" + host.URL():   "use sluice serve",
	} {
		root := newRoot()
		root.SetArgs(strings.Fields(args))
		root.SetOut(io.Discard)
		err := root.ExecuteContext(t.Context())
		if _, usage := errors.AsType[project.UsageError](err); err == nil || !strings.Contains(err.Error(), want) || usage != strings.HasPrefix(args, "serve") {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}

func TestWorkerRunsInTheQueuesRegionAndLeavesAStalledQueueAtASecondInterrupt(t *testing.T) {
	t.Parallel()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	host, err := sluice.New(sluice.Options{Region: "eu-west-1", Account: "111122223333", Offline: true})
	check(err)
	t.Cleanup(func() { _ = host.Close() })
	orders, err := host.Queues().Create(queue.ID{Name: "orders"}, nil, nil)
	check(err)
	_, err = orders.Send(t.Context(), queue.Message{Body: "env AWS_REGION"})
	check(err)

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	deleting, stalled := context.WithCancel(ctx)
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Amz-Target") == "AmazonSQS.DeleteMessageBatch" {
			stalled()
			<-ctx.Done()
		}
		host.Handler().ServeHTTP(w, r)
	}))
	defer endpoint.Close()
	defer cancel()

	handler, err := exec.LookPath("handler")
	check(err)
	worker := exec.CommandContext(ctx, "sluice", "serve", handler, "--addr=127.0.0.1:0",
		"--consume="+endpoint.URL+"/eu-west-1.111122223333/orders")
	var output strings.Builder
	worker.Dir, worker.Stdout, worker.Stderr = t.TempDir(), &output, &output
	worker.Env = append(os.Environ(), "AWS_REGION=us-west-2")
	check(worker.Start())
	var interrupts sync.WaitGroup
	interrupts.Go(func() {
		<-deleting.Done()
		// Signals that come close together may count as one, so this goes on until the worker has gone.
		for worker.Process.Signal(os.Interrupt) == nil {
			time.Sleep(50 * time.Millisecond)
		}
	})
	_ = worker.Wait() // it fails, having been interrupted
	stalled()
	interrupts.Wait()

	for _, want := range []string{`AWS_REGION is "eu-west-1"`, "(eu-west-1, account 111122223333)", "error=" + errInterrupted.Error()} {
		if !strings.Contains(output.String(), want) {
			t.Errorf("the output lacks %s:\n%s", want, &output)
		}
	}
}
