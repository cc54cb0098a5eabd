// Package reaper kills the process groups and removes the folders that this process
// leaves behind if it is killed.
//
// macOS has no parent-death signal, and Linux's misses grandchildren. So the reaper
// is a shell that reads a pipe, which the kernel closes however this process ends.
// One shell serves the whole process, and runs only while it has something to clear up.
package reaper

import (
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"sync"
)

// script keeps a list of items, and clears them up when its input ends. The groups
// go first, so that nothing is still writing in the folders.
const script = `trap '' HUP INT TERM
items=' '
while read -r change item; do
	case $change in
	+) items="$items$item " ;;
	-) items="${items%% "$item" *} ${items#* "$item" }" ;;
	esac
done
for item in $items; do
	case $item in group:*) kill -s KILL -- "-${item#group:}" ;; esac
done
for item in $items; do
	case $item in folder:*) path=$(printf '%b.' "${item#folder:}") && command -p rm -rf -- "${path%.}" ;; esac
done`

var shell struct {
	sync.Mutex
	items int
	cmd   *exec.Cmd // nil while there are no items
	input io.WriteCloser
}

// Group has a process group killed if this process ends before forget is called.
func Group(id int) (forget func(), _ error) { return add("group:" + strconv.Itoa(id)) }

// Folder has a folder removed if this process ends before forget is called. Its path is absolute.
func Folder(path string) (forget func(), _ error) {
	// Each byte is written in octal, so that any path is one word to the shell.
	var escaped strings.Builder
	for _, b := range []byte(path) {
		fmt.Fprintf(&escaped, `\0%03o`, b)
	}
	return add("folder:" + escaped.String())
}

func add(item string) (forget func(), _ error) {
	if !hasShell {
		return func() {}, nil
	}
	shell.Lock()
	defer shell.Unlock()
	if shell.cmd == nil {
		cmd := exec.Command("/bin/sh", "-c", script, "sluice-reaper")
		cmd.Dir, cmd.Env, cmd.SysProcAttr = "/", []string{}, ownGroup()
		input, err := cmd.StdinPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			return nil, fmt.Errorf("start the shell that clears up after sluice: %w", err)
		}
		shell.cmd, shell.input = cmd, input
	}
	shell.items++
	fmt.Fprintln(shell.input, "+", item)
	return sync.OnceFunc(func() { remove(item) }), nil
}

func remove(item string) {
	shell.Lock()
	defer shell.Unlock()
	fmt.Fprintln(shell.input, "-", item)
	if shell.items--; shell.items == 0 {
		_ = shell.input.Close()
		_ = shell.cmd.Wait() // the shell has nothing to report
		shell.cmd = nil
	}
}
