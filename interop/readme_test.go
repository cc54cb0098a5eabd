//go:build interop

package interop_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var wholeGoFile = regexp.MustCompile("(?ms)^```go\r?\n(package .*?)^```")

func TestTheREADMEsTestPassesInAFreshModuleWithoutCgo(t *testing.T) {
	blocks := wholeGoFile.FindAllSubmatch(must(os.ReadFile(filepath.Join(repository, "README.md"))), -1)
	if len(blocks) != 1 {
		t.Fatalf("the README has %d whole Go files, want 1", len(blocks))
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "orders_test.go"), blocks[0][1], 0o600); err != nil {
		t.Fatal(err)
	}
	goTool := func(args ...string) string {
		t.Helper()
		command := exec.Command("go", args...)
		command.Dir, command.Env = dir, append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off")
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("go %v: %v\n%s", args, err, output)
		}
		return string(output)
	}
	goTool("mod", "init", "example.com/orders")
	const module = "github.com/sluice/sluice"
	goTool("mod", "edit", "-require", module+"@v0.0.0", "-replace", module+"="+repository)
	goTool("get", "-t", ".")
	if output := goTool("test", "-v"); !strings.Contains(output, "--- PASS: Test") {
		t.Errorf("no test ran:\n%s", output)
	}
}
