//go:build interop

package interop_test

import (
	"bufio"
	"io"
	"os/exec"
	"regexp"
	"testing"

	"github.com/sluice/sluice/internal/remote/workertest"
)

var motoReady = regexp.MustCompile(`Running on (http://127\.0\.0\.1:\d+)`)

// moto starts that emulator on a free port, and returns its endpoint.
func moto(t *testing.T) string {
	cmd := exec.CommandContext(t.Context(), "moto_server", "--host", "127.0.0.1", "--port", "0")
	output := must(cmd.StderrPipe())
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // its error is the cancellation
	for lines := bufio.NewScanner(output); lines.Scan(); t.Log(lines.Text()) {
		if found := motoReady.FindStringSubmatch(lines.Text()); found != nil {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return found[1]
		}
	}
	t.Fatal("moto ended before it was ready")
	return ""
}

func TestTwoWorkersShareAQueueOnMoto(t *testing.T) {
	workertest.KillOneOfTwo(t, moto(t))
}

func TestOtherServicesAreForwardedToMoto(t *testing.T) {
	s := serve(t, "--memory", "--forward", moto(t))
	s.aws("s3api create-bucket --bucket receipts")
	s.aws("sqs create-queue --queue-name orders")
	wantText(t, s.aws("s3api list-buckets --query Buckets[].Name"), "receipts")
	wantText(t, s.aws("sqs list-queues --query QueueUrls"), s.url+"/123456789012/orders")
}
