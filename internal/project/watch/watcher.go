package watch

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"

	"github.com/fsnotify/fsnotify"
)

// Watcher serves any number of sources and sets of files from one of the system's
// watchers, since Linux allows a user only 128 of those by default. It holds that one
// only while something is watched. The zero Watcher is ready, and it is safe for
// concurrent use.
type Watcher struct {
	// Warn is told of a folder that cannot be watched, and what to do about it. It is
	// called once for each cause. The other folders are still watched. It may be nil.
	Warn func(error)

	// changing guards the fields below. It is apart from mu because the system's
	// watcher may not finish a call until its events have been read.
	changing sync.Mutex
	system   *fsnotify.Watcher
	running  sync.WaitGroup
	warned   map[string]bool // by advice

	mu        sync.Mutex                   // guards listeners, and each subscription's events
	listeners map[string]map[listener]bool // by the real path of a folder
}

// listener is a subscription to a folder, with the path by which it knows the folder.
// The system reports a folder under one path, however many links lead to it.
type listener struct {
	*subscription
	dir string
}

// subscription is one user's share of a Watcher. Its events wait until it takes
// them, so a long build delays nobody else.
type subscription struct {
	watcher *Watcher
	ready   chan struct{} // has a notice when there may be events to take

	events map[string]fsnotify.Op // by path
	lost   bool                   // the system has dropped some events
}

func (w *Watcher) subscribe() *subscription {
	return &subscription{watcher: w, ready: make(chan struct{}, 1), events: map[string]fsnotify.Op{}}
}

// add watches a folder, or warns that it cannot. One that does not exist is skipped.
func (s *subscription) add(dir string) {
	if err := s.tryAdd(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.watcher.warn(dir, err)
	}
}

func (s *subscription) tryAdd(dir string) error {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return err
	}
	w := s.watcher
	w.changing.Lock()
	defer w.changing.Unlock()
	if w.system == nil {
		system, err := fsnotify.NewWatcher()
		if err != nil {
			return err
		}
		w.system = system
		w.running.Go(func() { w.dispatch(system) })
	}
	w.listen(resolved, listener{s, dir})
	return w.system.Add(resolved) // even if it has listeners, since it may have been made again
}

func (w *Watcher) listen(resolved string, l listener) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.listeners == nil {
		w.listeners = map[string]map[listener]bool{}
	}
	if w.listeners[resolved] == nil {
		w.listeners[resolved] = map[listener]bool{}
	}
	w.listeners[resolved][l] = true
}

// folders returns the folders that have been added.
func (s *subscription) folders() (dirs []string) {
	s.watcher.mu.Lock()
	defer s.watcher.mu.Unlock()
	for _, listeners := range s.watcher.listeners {
		for l := range listeners {
			if l.subscription == s {
				dirs = append(dirs, l.dir)
			}
		}
	}
	return dirs
}

// take returns the events since the last call, one for each path, and whether any were lost.
func (s *subscription) take() (events []fsnotify.Event, lost bool) {
	s.watcher.mu.Lock()
	defer s.watcher.mu.Unlock()
	for path, op := range s.events {
		events = append(events, fsnotify.Event{Name: path, Op: op})
	}
	clear(s.events)
	lost, s.lost = s.lost, false
	return events, lost
}

// close gives up the folders that nobody else needs, and with the last of them the system's watcher.
func (s *subscription) close() {
	w := s.watcher
	w.changing.Lock()
	defer w.changing.Unlock()
	unused, idle := w.forget(s)
	for _, dir := range unused {
		_ = w.system.Remove(dir) // it fails only for a folder that is no longer watched
	}
	if idle && w.system != nil {
		_ = w.system.Close() // it has nothing to flush
		w.running.Wait()
		w.system = nil
	}
}

// forget removes a subscription's listeners. It returns the folders that are left
// with none, and whether that is all of them.
func (w *Watcher) forget(s *subscription) (unused []string, idle bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for dir, listeners := range w.listeners {
		maps.DeleteFunc(listeners, func(l listener, _ bool) bool { return l.subscription == s })
		if len(listeners) == 0 {
			unused = append(unused, dir)
			delete(w.listeners, dir)
		}
	}
	return unused, len(w.listeners) == 0
}

func (w *Watcher) dispatch(system *fsnotify.Watcher) {
	for {
		select {
		case e, open := <-system.Events:
			if !open {
				return
			}
			w.deliver(e)
		case _, open := <-system.Errors:
			if !open {
				return
			}
			w.reportLoss() // whatever the error was, events may have been lost
		}
	}
}

// deliver gives an event to those who watch its folder, and those who watch the path itself.
func (w *Watcher) deliver(e fsnotify.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for l := range w.listeners[filepath.Dir(e.Name)] {
		l.events[filepath.Join(l.dir, filepath.Base(e.Name))] |= e.Op
		notify(l.ready)
	}
	for l := range w.listeners[e.Name] {
		l.events[l.dir] |= e.Op
		notify(l.ready)
	}
}

func (w *Watcher) reportLoss() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, listeners := range w.listeners {
		for l := range listeners {
			l.lost = true
			notify(l.ready)
		}
	}
}

// notify leaves a notice in a channel, unless one is waiting there.
func notify(notices chan<- struct{}) {
	select {
	case notices <- struct{}{}:
	default:
	}
}

func (w *Watcher) warn(dir string, err error) {
	advice := adviceFor(dir, err)
	w.changing.Lock()
	repeated := w.warned[advice]
	if w.warned == nil {
		w.warned = map[string]bool{}
	}
	w.warned[advice] = true
	w.changing.Unlock()
	if !repeated && w.Warn != nil {
		w.Warn(fmt.Errorf("cannot watch %s (%w), so some edits will not be reloaded; %s, then restart sluice", dir, err, advice))
	}
}

// adviceFor names the limit behind an error. Linux reports its limits on watching as
// a full disk and as too many open files.
func adviceFor(dir string, err error) string {
	switch linux := runtime.GOOS == "linux"; {
	case linux && errors.Is(err, syscall.ENOSPC):
		return "raise fs.inotify.max_user_watches with sysctl"
	case linux && errors.Is(err, syscall.EMFILE):
		return "raise fs.inotify.max_user_instances with sysctl, or the limit on open files with ulimit -n"
	case errors.Is(err, syscall.EMFILE):
		return "raise the limit on open files with ulimit -n"
	}
	return "make sure that " + dir + " can be read"
}
