//go:build unix

package reaper

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestWhatIsNotForgottenIsClearedUpWhenThePipeCloses(t *testing.T) {
	must := func(forget func(), err error) func() {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(forget)
		return forget
	}
	root := t.TempDir()
	wantKept := map[string]bool{"a": true, "a b": false, "* $(x) \\c 'é\n": false, "a1": true}
	for name, kept := range wantKept {
		dir := filepath.Join(root, name)
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
		if forget := must(Folder(dir)); kept {
			forget()
		}
	}
	child := exec.Command("sleep", "60")
	child.SysProcAttr = ownGroup()
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	must(Group(child.Process.Pid))

	if err := errors.Join(shell.input.Close(), shell.cmd.Wait()); err != nil { // as if this process had ended
		t.Fatal(err)
	}
	if err := child.Wait(); err == nil {
		t.Error("the process group was not killed")
	}
	for name, kept := range wantKept {
		if _, err := os.Stat(filepath.Join(root, name)); (err == nil) != kept {
			t.Errorf("folder %q: want kept to be %v, and stat gives %v", name, kept, err)
		}
	}
}
