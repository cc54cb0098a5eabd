package watch

import (
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fsnotify/fsnotify"
)

// Files tells when one of a set of files, such as templates, has been saved.
type Files struct {
	// Changed holds at most one notice, however many changes there have been.
	Changed chan struct{}

	events  *subscription
	closed  chan struct{}
	files   atomic.Pointer[map[string]bool]
	running sync.WaitGroup
}

// Files returns a set that has no files yet. The caller closes it.
func (w *Watcher) Files() *Files {
	files := &Files{Changed: make(chan struct{}, 1), events: w.subscribe(), closed: make(chan struct{})}
	files.files.Store(&map[string]bool{})
	files.running.Go(files.run)
	return files
}

// Set replaces the files that are watched. It is their folders that are watched,
// since editors save a file by replacing it. A file that is new to the watcher
// counts as changed if it has been saved since the caller read it. A file
// named *.extension stands for all of its folder's with that extension.
func (w *Files) Set(files []string, read time.Time) (err error) {
	watched := map[string]bool{}
	for _, file := range files {
		if target, err := filepath.EvalSymlinks(file); err == nil {
			file = target
		}
		if file, err = filepath.Abs(file); err != nil {
			return err
		}
		watched[file] = true
	}
	before := w.files.Swap(&watched)
	for file := range watched {
		// Tools such as sam build remove their output's folder and make it again.
		_ = w.events.tryAdd(filepath.Dir(filepath.Dir(file))) // without this, only that is missed
		w.events.add(filepath.Dir(file))
		if info, err := os.Stat(file); err == nil && info.ModTime().After(read) && !(*before)[file] {
			notify(w.Changed)
		}
	}
	return nil
}

func (w *Files) run() {
	var quietFor <-chan time.Time
	for {
		select {
		case <-w.events.ready:
			if w.takeChanges() {
				quietFor = time.After(quiet)
			}
		case <-quietFor:
			notify(w.Changed)
		case <-w.closed:
			return
		}
	}
}

// takeChanges reports whether one of the files may have changed.
func (w *Files) takeChanges() bool {
	events, changed := w.events.take()
	for _, e := range events {
		if e.Has(fsnotify.Create) && w.resume(e.Name) || e.Op != fsnotify.Chmod && w.watches(e.Name) {
			changed = true
		}
	}
	return changed
}

func (w *Files) watches(file string) bool {
	watched := *w.files.Load()
	return watched[file] || watched[filepath.Join(filepath.Dir(file), "*"+filepath.Ext(file))]
}

// resume watches a new folder if it is that of a file. It reports whether the file is already there.
func (w *Files) resume(dir string) (exists bool) {
	for file := range *w.files.Load() {
		if filepath.Dir(file) == dir {
			w.events.add(dir)
			_, err := os.Stat(file)
			exists = exists || err == nil
		}
	}
	return exists
}

// Close stops watching the files.
func (w *Files) Close() {
	close(w.closed)
	w.running.Wait()
	w.events.close()
}
