package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/internal/base/reaper"
	"github.com/sluice/sluice/journal"
)

// termGrace is how long AWS gives a runtime that has asked for SIGTERM.
const termGrace = 500 * time.Millisecond

// Command says how to start a runtime.
type Command struct {
	Args        []string // the first is the program's path
	Dir         string
	Env         []string // the whole environment, except AWS_LAMBDA_RUNTIME_API and SLUICE_CLOCK_FILE
	Clock       *clock.Clock
	ClockFolder *ClockFolder
	Cores       *Cores // shared by the processes of one function
	// FollowsClock says that the program adds the offset in SLUICE_CLOCK_FILE to its time.
	FollowsClock bool
	// Print is given each line that the process writes to either stream.
	Print func(line string)
}

// Process is a runtime in a process group of its own.
type Process struct {
	api       *api
	cmd       *exec.Cmd
	output    *output
	clockFile *clockFile
	cores     *Cores
	exited    chan struct{} // closed once the group is dead and its output is passed on

	mu     sync.Mutex // prevents a signal from being sent after the group has ended
	reaped bool

	usedLittleCPU bool // in its last invocation

	memory   int // in MB, as it was at measured
	measured time.Time
}

// Start starts a runtime. Init waits for it.
func Start(c Command) (_ *Process, err error) {
	if errUnsupported != nil {
		return nil, errUnsupported
	}
	var offset *clockFile
	if c.FollowsClock {
		if offset, err = c.ClockFolder.newFile(c.Clock.Offset()); err != nil {
			return nil, err
		}
		defer func() {
			if err != nil {
				offset.remove()
			}
		}()
		c.Env = append(slices.Clip(c.Env), clockVariable+"="+offset.file.Name())
	}
	p := &Process{clockFile: offset, cores: c.Cores, exited: make(chan struct{})}
	p.mu.Lock() // no signal can be sent until there is a process
	defer p.mu.Unlock()
	a, err := listen("127.0.0.1:0", c.Clock, &freezer{signal: p.signal})
	if err != nil {
		return nil, err
	}
	r, w, err := os.Pipe()
	if err != nil {
		a.close()
		return nil, err
	}
	defer w.Close()
	c.Env = append(slices.Clip(c.Env), "AWS_LAMBDA_RUNTIME_API="+a.listener.Addr().String())
	cmd, err := c.spawn(w)
	if err != nil {
		a.close()
		return nil, errors.Join(c.startError(err), r.Close())
	}
	forget, err := reaper.Group(cmd.Process.Pid)
	if err != nil {
		signalGroup(cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait() // it reports the kill
		a.close()
		return nil, errors.Join(err, r.Close())
	}
	p.api, p.cmd, p.output = a, cmd, newOutput(r, c.Print)
	go p.wait(forget)
	return p, nil
}

// spawn gives both streams one pipe, so that their lines keep their order.
func (c Command) spawn(output *os.File) (*exec.Cmd, error) {
	for attempt := 1; ; attempt++ {
		cmd := &exec.Cmd{Path: c.Args[0], Args: c.Args, Dir: c.Dir, Env: c.Env, Stdout: output, Stderr: output, SysProcAttr: ownGroup()}
		// A program that was just unpacked is busy while any child that was forked
		// meanwhile has yet to exec (go.dev/issue/22315).
		if err := cmd.Start(); !errors.Is(err, syscall.ETXTBSY) || attempt == 100 {
			return cmd, err
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// startError says why a program did not start, where the system's error misleads.
func (c Command) startError(err error) error {
	program := c.Args[0]
	switch {
	case c.Dir != "" && !exists(c.Dir):
		return fmt.Errorf("the function's folder, %s, is missing", c.Dir)
	case !exists(program):
	case errors.Is(err, syscall.EACCES):
		return fmt.Errorf("%s is not an executable file; if it is the program, run chmod +x on it", program)
	case errors.Is(err, syscall.ENOEXEC):
		return fmt.Errorf("%s is not a program for this machine; build it with GOOS=%s GOARCH=%s, "+
			"or start a script with #! and no byte order mark", program, runtime.GOOS, runtime.GOARCH)
	case errors.Is(err, syscall.ENOENT):
		return fmt.Errorf("%s names an interpreter or a loader that this machine lacks; "+
			"check a script's #! line and save it with LF line ends, or build a binary with CGO_ENABLED=0", program)
	}
	return err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// wait waits for the process to exit, kills its children and frees its resources.
func (p *Process) wait(forgetGroup func()) {
	_ = p.cmd.Wait() // ProcessState says how it ended
	p.mu.Lock()
	signalGroup(p.cmd.Process.Pid, syscall.SIGKILL)
	p.reaped = true
	p.mu.Unlock()
	forgetGroup()
	p.output.close()
	p.api.close()
	p.clockFile.remove()
	close(p.exited)
}

func (p *Process) signal(signal syscall.Signal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cmd != nil && !p.reaped {
		signalGroup(p.cmd.Process.Pid, signal)
		if signal == syscall.SIGKILL {
			_ = p.cmd.Process.Kill() // it may have left its group
		}
	}
}

// Kill ends the process at once, and waits until it has gone. It may be called at any time.
func (p *Process) Kill() {
	p.signal(syscall.SIGKILL)
	<-p.exited
}

// Init waits until the runtime first asks for an event, for as long as in's
// timeout. The result has an Outcome only if it never does, and then the
// process is Gone.
func (p *Process) Init(ctx context.Context, in *Invocation) Result {
	expired := make(chan struct{})
	watch := startStopwatch(p.api.clock, in, &cpuUsage{pid: p.cmd.Process.Pid}, func() { close(expired) })
	defer watch.stopReporting()
	defer watch.stop()
	var r Result
	select {
	case <-p.api.started:
	case <-p.exited:
		r = p.exitError(in)
	case <-expired:
		r = in.Expire()
	case <-ctx.Done():
		r = in.Interrupt()
	}
	p.api.mu.Lock()
	if p.api.initError != nil {
		r = Result{Outcome: journal.InitFailed, Payload: p.api.initError}
	}
	p.api.mu.Unlock()
	r.Duration = watch.elapsed()
	if r.Outcome == "" {
		p.output.flush()
		return r
	}
	p.Kill()
	if r.Outcome != journal.Interrupted {
		r.Outcome = journal.InitFailed
	}
	return r
}

// Invoke implements [Sandbox].
func (p *Process) Invoke(ctx context.Context, in *Invocation) Result {
	var j *job
	usage := &cpuUsage{pid: p.cmd.Process.Pid}
	offer := func() { j = p.api.offer(in, p.clockFile.update(p.api.clock.Offset()), usage, p.expire) }
	// If the last invocation used little CPU and has just ended, this one need not wait for a core.
	if p.usedLittleCPU && !p.api.freezer.isFrozen() || !p.api.clock.IsReal() {
		offer()
	} else {
		p.cores.enter(ctx, usage.pid, in, offer)
		defer p.cores.leave(usage.pid)
	}
	if j == nil {
		p.Kill()
		return in.Interrupt()
	}
	r := p.await(ctx, j)
	j.stopwatch.stopReporting()
	p.usedLittleCPU = !usage.usedCPU.Load()
	return r
}

// await returns how a job ends.
func (p *Process) await(ctx context.Context, j *job) Result {
	select {
	case <-j.done:
	case <-p.exited:
	case <-ctx.Done():
	}
	switch r := p.api.resultOf(j); r.Outcome {
	case "":
	case journal.TimedOut:
		p.Kill()
		return r
	default:
		p.output.flush()
		return r
	}
	r := j.Interrupt()
	p.Kill()
	if ctx.Err() == nil {
		r = p.exitError(j.Invocation)
	}
	r.Duration = j.stopwatch.elapsed()
	return r
}

// expire kills a runtime that is still on a job at its deadline. An answer that
// it gave in time stands.
func (p *Process) expire(j *job) {
	p.api.mu.Lock()
	defer p.api.mu.Unlock()
	if p.api.job != j {
		return
	}
	if j.result.Outcome == "" {
		j.result = j.Expire()
	}
	p.api.closed = true // It gets no further event, even if it asks before it dies.
	p.signal(syscall.SIGKILL)
}

func (p *Process) exitError(in *Invocation) Result {
	return Fail(journal.Crashed, ExitError, in.RequestID, &Exit{p.cmd.ProcessState})
}

// State implements [Sandbox].
func (p *Process) State() State {
	p.api.mu.Lock()
	defer p.api.mu.Unlock()
	switch {
	case p.api.closed:
		return Gone
	case p.api.job != nil:
		return Busy
	}
	return Ready
}

// Stop implements [Sandbox]. Like AWS, it sends SIGTERM first only to a runtime
// that has registered an extension.
func (p *Process) Stop() {
	p.api.mu.Lock()
	wantsSIGTERM := p.api.extension
	p.api.mu.Unlock()
	if !wantsSIGTERM {
		p.Kill()
		return
	}
	p.api.freezer.disable()
	p.signal(syscall.SIGTERM)
	defer wall.AfterWall(termGrace, p.Kill)()
	<-p.exited
}

// MaxMemory returns the most memory that the process has used, in MB, or 0 if
// the system does not say. It looks at most once a second, and is not to be
// called during Invoke.
func (p *Process) MaxMemory() int {
	if now := wall.Wall(); now.Sub(p.measured) >= time.Second && p.State() != Gone {
		p.memory, p.measured = max(p.memory, peakMemory(p.cmd.Process.Pid)), now
	}
	return p.memory
}

// peakMemory reads what Linux alone provides.
func peakMemory(pid int) int {
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/status")
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kB int
	_, _ = fmt.Sscan(rest, &kB)
	return (kB + 1023) / 1024
}
