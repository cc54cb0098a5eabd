package sandbox

import (
	"fmt"
	"io"
	"os/exec"
	"sync"
)

// reaperScript keeps a list of process groups, and kills them when its input
// ends. That happens however sluice ends, since the kernel closes the pipe.
const reaperScript = `trap '' HUP INT TERM
groups=' '
while read -r change group; do
	case $change in
	+) groups="$groups$group " ;;
	-) groups="${groups%% $group *} ${groups#* $group }" ;;
	esac
done
for group in $groups; do kill -s KILL -- "-$group"; done`

// Reaper kills the handler processes that are left if sluice is itself killed.
// macOS has no parent-death signal, and Linux's misses grandchildren, so it is a
// shell that holds a pipe. The zero Reaper starts when it is first needed.
type Reaper struct {
	mu    sync.Mutex // guards the fields below
	cmd   *exec.Cmd
	input io.WriteCloser
}

func (r *Reaper) start() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cmd != nil || errUnsupported != nil {
		return errUnsupported
	}
	cmd := exec.Command("/bin/sh", "-c", reaperScript, "sluice-reaper")
	cmd.Dir, cmd.Env, cmd.SysProcAttr = "/", []string{}, ownGroup()
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("start the shell that clears up handler processes: %w", err)
	}
	r.cmd, r.input = cmd, input
	return nil
}

func (r *Reaper) add(group int)    { r.tell("+", group) }
func (r *Reaper) remove(group int) { r.tell("-", group) }

func (r *Reaper) tell(change string, group int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cmd != nil {
		fmt.Fprintln(r.input, change, group)
	}
}

// Close kills any processes that are left, and waits for the reaper to go.
func (r *Reaper) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cmd != nil {
		_ = r.input.Close()
		_ = r.cmd.Wait() // it fails if a group had gone already
		r.cmd = nil
	}
}
