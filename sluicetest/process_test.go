package sluicetest_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sluice/sluice/sluicetest"
)

// worker is the package in testdata. With no queue for its receipts, it cannot start.
func worker(receipts *sluicetest.Queue) sluicetest.Process {
	process := sluicetest.Process{Path: "testdata/worker"}
	if receipts != nil {
		process.Env = map[string]string{"RECEIPTS_URL": receipts.URL()}
	}
	return process
}

func writeFile(t *testing.T, dir, name, content string) (path string) {
	t.Helper()
	path = filepath.Join(dir, name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestAProcessHasItsProjectsCodeSettingsAndEnvironment(t *testing.T) {
	t.Parallel()
	realTime.Run(t, func(t *testing.T, s *sluicetest.Server) {
		s.Load("testdata")
		s.Handle("Worker", sluicetest.Process{Env: map[string]string{"PREFIX": "paid: "}})
		id := s.Queue("Orders").Send("a kettle")
		s.Drain()
		s.WantFate(id, sluicetest.Succeeded)
		equal(t, "receipts", s.Queue("Receipts").Bodies(), []string{"paid: a kettle"})
		equal(t, "the project's own PREFIX", s.Env("Worker")["PREFIX"], "")
	})
}

func TestAProcessAndItsProjectAreInTheTestsRegion(t *testing.T) {
	t.Parallel()
	sluicetest.Options{RealTime: true, Region: "eu-west-1"}.Run(t, func(t *testing.T, s *sluicetest.Server) {
		s.Load("testdata")
		s.Handle("Worker", sluicetest.Process{})
		s.Queue("Orders").Send("a kettle")
		s.Drain()
		equal(t, "receipts", s.Queue("Receipts").Bodies(), []string{"a kettle"})
		equal(t, "the event's region", s.Invocations()[0].Records[0].AWSRegion, "eu-west-1")
		equal(t, "the SDK's region", s.AWSConfig().Region, "eu-west-1")
	})
}

func TestAProcessSeesTheWaitsThatAreSkipped(t *testing.T) {
	t.Parallel()
	realTime.Run(t, func(_ *testing.T, s *sluicetest.Server) {
		s.Load("testdata")
		s.Handle("Worker", sluicetest.Process{})
		id := s.Queue("Orders").Send("later") // it is refused for 15 minutes, and delivered every 10
		s.Drain()
		s.WantFate(id, sluicetest.Succeeded)
		s.WantDeliveries(id, 3)
	})
}

func TestAProcessThatDiesFailsOnlyItsInvocation(t *testing.T) {
	for body, want := range map[string]struct {
		outcome sluicetest.Outcome
		log     string
	}{"fatal": {sluicetest.Crashed, "cannot go on"}, "panic": {sluicetest.Errored, "out of stock"}} {
		t.Run(body, func(t *testing.T) {
			t.Parallel()
			realTime.Run(t, func(t *testing.T, s *sluicetest.Server) {
				receipts := s.NewQueue("receipts", nil, defaults)
				orders := s.NewQueue("orders.fifo", worker(receipts), sluicetest.Config{BatchSize: 1, MaxReceiveCount: 3})
				bad, good := orders.Send(body), orders.Send("a kettle")
				s.Drain()
				s.WantFate(bad, sluicetest.DeadLettered)
				s.WantDeliveries(bad, 3)
				s.WantFate(good, sluicetest.Succeeded)
				s.WantDeliveries(good, 1)
				if first := s.Invocations()[0]; first.Outcome != want.outcome || !strings.Contains(first.Log, want.log) {
					t.Errorf("the first invocation is %+v, want %+v", first, want)
				}
			})
		})
	}
}

func TestTestsShareABuildButNoProcess(t *testing.T) {
	t.Parallel()
	executables := map[string]bool{}
	for range 2 {
		var log string
		realTime.Run(t, func(t *testing.T, s *sluicetest.Server) {
			s.NewQueue("orders", worker(s.NewQueue("receipts", nil, defaults)), defaults).Send("a")
			s.Drain()
			f, err := s.Sluice.Functions().Get("orders")
			must(t, err)
			executables[f.Code.Executable], log = true, s.Invocations()[0].Log
		})
		pid, err := strconv.Atoi(regexp.MustCompile(`process (\d+)`).FindStringSubmatch(log)[1])
		must(t, err)
		if process, err := os.FindProcess(pid); err == nil && process.Signal(syscall.Signal(0)) == nil {
			t.Errorf("process %d has outlived its test", pid)
		}
	}
	equal(t, "builds", len(executables), 1)
}

func TestABuildIsRemovedWhenTheTestBinaryEnds(t *testing.T) {
	t.Parallel()
	temp := t.TempDir()
	child := exec.Command(os.Args[0], "-test.run=^TestAProcessSeesTheWaitsThatAreSkipped$")
	child.Env = append(os.Environ(), "TMPDIR="+temp, "GORACE=atexit_sleep_ms=0")
	if output, err := child.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	// A shell removes it, which this process cannot wait for.
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		left, err := os.ReadDir(temp)
		if must(t, err); len(left) == 0 {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("the test binary has left %v", left)
		}
	}
}

func TestAProcessMayBeAScript(t *testing.T) {
	const template = `
Transform: AWS::Serverless-2016-10-31
Resources:
  Orders: {Type: AWS::SQS::Queue}
  Worker:
    Type: AWS::Serverless::Function
    Properties:
      Runtime: %s
      Handler: app.handler
      CodeUri: .
      Environment: {Variables: {SHOP: north}}
      Events: {Orders: {Type: SQS, Properties: {Queue: !GetAtt Orders.Arn}}}
`
	for interpreter, script := range map[string]struct{ runtime, file, code string }{
		"python3": {"python3.13", "app.py", "import os\ndef handler(event, context): return os.environ['SHOP']"},
		"node":    {"nodejs22.x", "app.js", "exports.handler = async () => process.env.SHOP"},
	} {
		t.Run(interpreter, func(t *testing.T) {
			if _, err := exec.LookPath(interpreter); err != nil {
				t.Skip(err)
			}
			t.Parallel()
			dir := t.TempDir()
			writeFile(t, dir, script.file, script.code)
			realTime.Run(t, func(t *testing.T, s *sluicetest.Server) {
				s.Load(writeFile(t, dir, "template.yaml", fmt.Sprintf(template, script.runtime)))
				s.Handle("Worker", sluicetest.Process{})
				s.Queue("Orders").Send("a kettle")
				s.Drain()
				equal(t, "response", s.Invocations()[0].Response, `"north"`)
			})
		})
	}
}
