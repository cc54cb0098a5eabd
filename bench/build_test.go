package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// goProject is a template with five Go functions, which link the AWS SDK as most handlers do.
type goProject struct {
	b           *testing.B
	dir, sluice string
	edits       int64
}

const (
	functionTemplate = `  Queue%[1]d: {Type: AWS::SQS::Queue, Properties: {QueueName: queue%[1]d}}
  Function%[1]d:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: function%[1]d
      CodeUri: function%[1]d
      Runtime: provided.al2023
      Handler: bootstrap
      Events: {Work: {Type: SQS, Properties: {Queue: !GetAtt Queue%[1]d.Arn}}}
`
	functionSource = `package main

import (
	"context"
	"fmt"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
)

func main() {
	settings, _ := config.LoadDefaultConfig(context.Background())
	client := sqs.NewFromConfig(settings)
	lambda.Start(func() (int64, error) {
		fmt.Printf("delivered to %%T\n", client)
		return %d, nil
	})
}
`
)

func newGoProject(b *testing.B) *goProject {
	// Go's cache must not have seen the edits before.
	p := &goProject{b: b, dir: b.TempDir(), sluice: filepath.Join(b.TempDir(), "sluice"), edits: time.Now().UnixNano()}
	p.goCommand(".", "build", "-o", p.sluice, "../cmd/sluice")
	repository, err := filepath.Abs("..")
	p.must(err)
	for _, name := range []string{"go.mod", "go.sum"} {
		content, err := os.ReadFile(filepath.Join("../functions", name))
		p.must(err)
		p.write(name, strings.Replace(string(content), "=> ..", "=> "+strconv.Quote(repository), 1))
	}
	template := "Transform: AWS::Serverless-2016-10-31\nResources:\n"
	for i := range 5 {
		template += fmt.Sprintf(functionTemplate, i)
		p.write(fmt.Sprintf("function%d/main.go", i), fmt.Sprintf(functionSource, i))
	}
	p.write("template.yaml", template)
	p.write("one.txt", "hello\n")
	return p
}

func (p *goProject) must(err error) {
	if p.b.Helper(); err != nil {
		p.b.Fatal(err)
	}
}

func (p *goProject) write(name, content string) {
	path := filepath.Join(p.dir, name)
	p.must(os.MkdirAll(filepath.Dir(path), 0o700))
	p.must(os.WriteFile(path, []byte(content), 0o600))
}

func (p *goProject) goCommand(dir string, args ...string) {
	if output, err := exec.Command("go", append([]string{"-C", dir}, args...)...).CombinedOutput(); err != nil {
		p.b.Fatalf("go %v: %v\n%s", args, err, output)
	}
}

// edit changes a main package, and returns what it now answers.
func (p *goProject) edit(folder string) string {
	p.edits++
	p.write(folder+"/main.go", fmt.Sprintf(functionSource, p.edits))
	return fmt.Sprint(p.edits)
}

// firstDelivery runs the project, and returns the time until a handler had the message.
func (p *goProject) firstDelivery() (took time.Duration) {
	cmd := exec.Command(p.sluice, "run", "template.yaml", "--send", "queue0=one.txt", "--check")
	cmd.Dir, cmd.Stderr = p.dir, os.Stderr
	stdout, err := cmd.StdoutPipe()
	p.must(err)
	start := time.Now()
	p.must(cmd.Start())
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if strings.Contains(lines.Text(), "delivered to") {
			took = time.Since(start)
		}
	}
	if p.must(cmd.Wait()); took == 0 {
		p.b.Fatal("the handler printed nothing")
	}
	return took
}

// awaitAnswer invokes the first function until it gives an answer.
func (p *goProject) awaitAnswer(s *server, want string) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		reply, err := http.Post("http://"+s.addr+"/2015-03-31/functions/function0/invocations", "application/json", strings.NewReader("{}"))
		p.must(err)
		answer, err := io.ReadAll(reply.Body)
		p.must(err)
		if p.must(reply.Body.Close()); string(answer) == want {
			return
		}
	}
	p.b.Fatal("the new code never served")
}

func reportMilliseconds(b *testing.B, total time.Duration, unit string) {
	b.ReportMetric(total.Seconds()*1000/float64(b.N), unit)
}

// BenchmarkSecondRun times sluice run on a project that has not changed since the last run.
func BenchmarkSecondRun(b *testing.B) {
	p := newGoProject(b)
	p.firstDelivery()
	var total time.Duration
	for b.Loop() {
		total += p.firstDelivery()
	}
	reportMilliseconds(b, total, "ms/first-delivery")
}

// BenchmarkReload times a saved edit until the new code answers, beside go build of such an edit.
func BenchmarkReload(b *testing.B) {
	p := newGoProject(b)
	buildAlone := func() { // an edit of a package that is no function's
		p.edit("alone")
		p.goCommand(p.dir, "build", "-o", "bootstrap", "./alone")
	}
	buildAlone()
	s, err := serve(p.sluice, "--memory", filepath.Join(p.dir, "template.yaml"))
	p.must(err)
	defer func() { p.must(s.stop()) }()
	var reloading, building time.Duration
	for b.Loop() {
		start := time.Now()
		p.awaitAnswer(s, p.edit("function0"))
		reloading += time.Since(start)

		time.Sleep(500 * time.Millisecond) // sluice lists the imports again after a reload
		start = time.Now()
		buildAlone()
		building += time.Since(start)
	}
	reportMilliseconds(b, reloading, "ms/reload")
	reportMilliseconds(b, building, "ms/go-build")
}
