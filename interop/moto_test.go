//go:build interop

package interop_test

import (
	"os/exec"
	"regexp"
	"testing"

	"github.com/sluice/sluice/internal/remote/workertest"
)

var motoReady = regexp.MustCompile(`Running on (http://127\.0\.0\.1:\d+)`)

// moto starts that emulator on a free port, and returns its endpoint.
func moto(t *testing.T) string {
	cmd := exec.CommandContext(t.Context(), "moto_server", "--host", "127.0.0.1", "--port", "0")
	return start(t, cmd, must(cmd.StderrPipe()), motoReady)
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
