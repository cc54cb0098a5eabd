// Package workertest shows, against any SQS endpoint, that sluice workers can
// share a queue and that killing one loses nothing.
package workertest

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

const (
	messages = 20
	patience = time.Minute
)

func buildHandler(t *testing.T) string {
	handler := filepath.Join(t.TempDir(), "worker")
	const source = "github.com/sluice/sluice/internal/remote/workertest/testdata/worker"
	build := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-o", handler, source)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", build, err, output)
	}
	return handler
}

// KillOneOfTwo runs two workers of the sluice that is on PATH, on a new queue at
// an endpoint, and kills the first in the middle of its batches.
func KillOneOfTwo(t *testing.T, endpoint string) {
	handler := buildHandler(t)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	client := sqs.New(sqs.Options{BaseEndpoint: &endpoint, Region: "us-east-1", Credentials: credentials.NewStaticCredentialsProvider("test", "test", "")})
	queue, err := client.CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: new("shared"), Attributes: map[string]string{"VisibilityTimeout": "2"}})
	if err != nil {
		t.Fatal(err)
	}
	for i := range messages {
		if _, err := client.SendMessage(ctx, &sqs.SendMessageInput{QueueUrl: queue.QueueUrl, MessageBody: new(fmt.Sprint("order-", i))}); err != nil {
			t.Fatal(err)
		}
	}
	serve := []string{
		"serve", handler, "--consume", *queue.QueueUrl, "--addr=127.0.0.1:0", "--region=us-east-1",
		"--timeout=60", "--batch-size=3", "--max-concurrency=2",
	}

	victim := start(ctx, t, append(serve, "--env=STUCK=1"))
	held, _ := victim.next("holding")
	survivor := start(ctx, t, serve)
	finished := map[string]int{} // with the highest receive count
	for len(finished) < messages {
		body, receives := survivor.next("finished")
		finished[body] = max(finished[body], receives)
		if len(finished) == 1 {
			_ = victim.Process.Kill() // both have been at work; a second kill does nothing
		}
	}
	if finished[held] < 2 {
		t.Errorf("%s was taken over at receive %d, not after the killed worker's", held, finished[held])
	}

	for left := ""; left != "0 0"; time.Sleep(20 * time.Millisecond) { // the last deletes are on their way
		out, err := client.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{QueueUrl: queue.QueueUrl, AttributeNames: []types.QueueAttributeName{"All"}})
		if err != nil {
			t.Fatalf("visible and in flight: %s: %v", left, err)
		}
		left = out.Attributes["ApproximateNumberOfMessages"] + " " + out.Attributes["ApproximateNumberOfMessagesNotVisible"]
	}
	if err := survivor.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := survivor.Wait(); err != nil {
		t.Errorf("the survivor did not stop cleanly: %v", err)
	}
}

type worker struct {
	*exec.Cmd
	t     *testing.T
	lines *bufio.Scanner
}

func start(ctx context.Context, t *testing.T, args []string) *worker {
	cmd := exec.CommandContext(ctx, "sluice", args...)
	cmd.Dir = t.TempDir()
	output, err := cmd.StdoutPipe()
	if err == nil {
		cmd.Stderr = cmd.Stdout
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // ctx has ended, which kills it
	return &worker{cmd, t, bufio.NewScanner(output)}
}

// next waits until the worker's handler logs verb for a message.
func (w *worker) next(verb string) (body string, receives int) {
	for w.lines.Scan() {
		w.t.Log(w.lines.Text())
		if _, said, ok := strings.Cut(w.lines.Text(), "worker: "+verb); ok {
			if _, err := fmt.Sscan(said, &body, &receives); err != nil {
				w.t.Fatal(err)
			}
			return body, receives
		}
	}
	w.t.Fatalf("the worker ended before it said %q", verb)
	return "", 0
}
