//go:build interop

// Package interop_test runs real AWS clients against the built binary. Install
// them with install.sh, or use make interop.
package interop_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

var (
	repository = must(filepath.Abs(".."))
	tools      = filepath.Join(repository, ".tools", "interop")
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// TestMain puts sluice and the clients on PATH.
func TestMain(m *testing.M) {
	if _, err := os.Stat(filepath.Join(tools, "installed")); err != nil {
		log.Fatal("the clients are not installed; run interop/install.sh")
	}
	bin := must(os.MkdirTemp("", "sluice-interop"))
	defer os.RemoveAll(bin)
	build("cmd/sluice", filepath.Join(bin, "sluice"))
	os.Setenv("PATH", strings.Join([]string{bin, filepath.Join(tools, "bin"), os.Getenv("PATH")}, string(os.PathListSeparator)))
	m.Run()
}

// build compiles one of the repository's programs, and returns to.
func build(program, to string) string {
	if output, err := exec.Command("go", "build", "-o", to, filepath.Join(repository, program)).CombinedOutput(); err != nil {
		log.Panicf("build %s: %v\n%s", program, err, output)
	}
	return to
}

// server is a running sluice serve.
type server struct {
	t        *testing.T
	url, dir string
	// env is all that its clients get, so none can find real credentials.
	env []string
}

var ready = regexp.MustCompile(`ready at (http://\S+)`)

func serve(t *testing.T, args ...string) *server {
	s := &server{t: t, dir: t.TempDir()}
	s.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "LANG=C.UTF-8", "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_REGION=us-east-1", "AWS_DEFAULT_REGION=us-east-1",
	}
	cmd := exec.CommandContext(t.Context(), "sluice", append([]string{"serve", "--addr", "127.0.0.1:0"}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = s.dir, s.env, t.Output()
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 10*time.Second
	s.url = start(t, cmd, must(cmd.StdoutPipe()), ready)
	s.env = append(s.env, "AWS_ENDPOINT_URL="+s.url)
	return s
}

// start runs a server until the test ends, and returns the URL that announcement
// finds in its output.
func start(t *testing.T, cmd *exec.Cmd, output io.Reader, announcement *regexp.Regexp) string {
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // its error is the cancellation
	for lines := bufio.NewScanner(output); lines.Scan(); t.Log(lines.Text()) {
		if found := announcement.FindStringSubmatch(lines.Text()); found != nil {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return found[1]
		}
	}
	t.Fatalf("%s ended before it was ready", cmd)
	return ""
}

// try runs one of the installed clients, and returns what it printed. It never
// takes one from PATH: an old client ignores AWS_ENDPOINT_URL and calls AWS.
func (s *server) try(name string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(s.t.Context(), filepath.Join(tools, "bin", name), args...)
	cmd.Dir, cmd.Env, cmd.Stderr = s.dir, s.env, &stderr
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", cmd, err, output, &stderr)
	}
	return strings.TrimSpace(string(output)), err
}

func (s *server) run(name string, args ...string) string {
	s.t.Helper()
	output, err := s.try(name, args...)
	if err != nil {
		s.t.Fatal(err)
	}
	return output
}

// aws runs the AWS CLI with the words of command, and then args as they are.
func (s *server) aws(command string, args ...string) string {
	s.t.Helper()
	return s.run("aws", append(s.awsArgs(command), args...)...)
}

func (s *server) awsArgs(command string) []string {
	return strings.Fields("--output text --endpoint-url " + s.url + " " + command)
}

// eventually runs a command of the AWS CLI until it prints want.
func (s *server) eventually(want, command string) {
	s.t.Helper()
	for range 30 { // each run takes a good part of a second
		if got, _ := s.try("aws", s.awsArgs(command)...); strings.Contains(got, want) {
			return
		}
	}
	s.t.Fatalf("aws %s printed %q, want %q", command, s.aws(command), want)
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
