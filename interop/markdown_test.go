//go:build interop

package interop_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// reader does what a page of the docs says, in a Git repository of its own.
type reader struct {
	t   *testing.T
	dir string
	env []string
}

// newReader makes a Go module from a copy of one of the repository's folders.
func newReader(t *testing.T, project string) *reader {
	r := &reader{t: t, dir: t.TempDir()}
	if err := os.CopyFS(r.dir, os.DirFS(filepath.Join(repository, project))); err != nil {
		t.Fatal(err)
	}
	// Go needs the environment for its caches, but no client may find real credentials in it.
	r.env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "AWS_") })
	r.env = append(r.env, "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_REGION=us-east-1",
		"AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull, "AWS_EC2_METADATA_DISABLED=true")
	r.want(0, "git init && go mod init shop && go mod tidy")
	return r
}

var codeBlock = regexp.MustCompile("(?ms)^```(\\w*) ?(\\S*)\n(.*?)^```")

// follow acts on a page's code blocks in order, and returns the diffs among them. It runs
// a console block, applies a diff, and saves a block that has a path after its language.
func (r *reader) follow(page string) (patches []string) {
	sessions := 0
	for _, block := range codeBlock.FindAllStringSubmatch(string(must(os.ReadFile(filepath.Join(repository, page)))), -1) {
		switch language, path, text := block[1], block[2], block[3]; {
		case language == "console":
			r.replay(text)
			sessions++
		case language == "diff":
			r.apply(text)
			patches = append(patches, text)
		case path != "":
			r.save(path, text)
		}
	}
	if sessions == 0 {
		r.t.Fatalf("%s has no console block", page)
	}
	return patches
}

// A command may continue after a backslash. Its exit status is 0 unless echo $? shows another.
var (
	prompt           = regexp.MustCompile(`(?m)^\$ `)
	commandAndOutput = regexp.MustCompile(`(?s)^(.*?[^\\])\n(.*)`)
)

// replay runs a console block's commands, and checks that each prints the lines shown
// under it, in that order. It may print others too.
func (r *reader) replay(session string) {
	entries := prompt.Split(session, -1)[1:]
	for i := 0; i < len(entries); i++ {
		parts, status := commandAndOutput.FindStringSubmatch(entries[i]), 0
		if i+1 < len(entries) {
			if shown, ok := strings.CutPrefix(entries[i+1], "echo $?\n"); ok {
				status = must(strconv.Atoi(strings.TrimSpace(shown)))
				i++
			}
		}
		output := r.want(status, parts[1])
		rest := stableLines(output)
		for _, line := range stableLines(parts[2]) {
			if line == "..." || line == "" {
				continue
			}
			at := slices.Index(rest, line)
			if at < 0 {
				r.t.Fatalf("%s\ndid not print, in the page's order:\n%s\nIt printed:\n%s", parts[1], line, output)
			}
			rest = rest[at+1:]
		}
	}
}

// varying matches what differs between runs: a short id, and a time that was measured.
var varying = regexp.MustCompile(`\b[0-9a-f]{8}\b|(?m:^ *[\d.]+s )|\bin <?[\d.]+m?s\b|[\d.]+s of waiting`)

func stableLines(text string) (lines []string) {
	for line := range strings.Lines(varying.ReplaceAllString(text, "* ")) {
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return lines
}

func (r *reader) save(path, text string) {
	path = filepath.Join(r.dir, path)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		r.t.Fatal(err)
	}
}

func (r *reader) apply(patch string, flags ...string) {
	r.save("edit.patch", patch)
	r.want(0, "git apply --unidiff-zero "+strings.Join(flags, " ")+" edit.patch")
}

// want runs a script, checks its exit status, and returns what it printed. In the
// script, aws is the installed client with a local endpoint, and ../sluice is this repository.
func (r *reader) want(status int, script string) string {
	r.t.Helper()
	const aws = `aws() { "$TOOLS/bin/aws" --endpoint-url "${AWS_ENDPOINT_URL:?}" "$@"; }` + "\n"
	cmd := exec.CommandContext(r.t.Context(), "bash", "-e", "-c", aws+strings.ReplaceAll(script, "../sluice", `"$REPOSITORY"`))
	cmd.Dir, cmd.Env = r.dir, append(slices.Clip(r.env), "TOOLS="+tools, "REPOSITORY="+repository)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		r.t.Fatalf("%s\nended with the error %v, want the exit status %d. It printed:\n%s", script, err, status, output)
	}
	return string(output)
}
