package build

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"
)

// The go command takes a tenth of a second to find that one program is up to date. So the
// user's cache keeps each target's last executable, with a list of its inputs and their
// digest. Whatever could change the list is itself on it, so an equal digest means an
// equal build. Files are put in place by renaming and never changed, so sluices need no lock.

const (
	maxCacheSize = 512 << 20
	maxCacheAge  = 30 * 24 * time.Hour
)

// cachedFlags are the flags in GOFLAGS that bring in no file that [Inputs] lacks.
var cachedFlags = []string{"tags", "trimpath", "mod", "modcacherw", "buildvcs", "race", "p", "v"}

// cache is a target's place in the user's cache.
type cache struct {
	dir    string
	key    string // a digest of all that decides a build, apart from files
	target target
	env    goEnv
}

// cacheRecord describes a target's last build. Its executable is named for the digest.
type cacheRecord struct {
	Inputs Inputs
	Digest string
	Size   int64
}

// openCache returns nil if there is no cache, or if the go command is set up in a way that it cannot follow.
func openCache(t target, env goEnv) *cache {
	for name, value := range parseFlags(env["GOFLAGS"]) {
		if !slices.Contains(cachedFlags, name) || name == "buildvcs" && value != "false" {
			return nil
		}
	}
	dir, err := userCache("builds")
	if err != nil || env.modFile() == "" {
		return nil
	}
	// A folder that has become a link to another is a different target.
	resolved, _ := RealPath(t.dir)
	const format = 1
	key := sha256.New()
	fmt.Fprintf(key, "%d %q %q %q %q", format, t, resolved, env, timeUnixFile)
	for _, p := range patches {
		fmt.Fprintf(key, "%q %q %q", p.pattern, p.replacement, p.addition)
	}
	return &cache{dir: dir, key: fmt.Sprintf("%x", key.Sum(nil)), target: t, env: env}
}

// provide puts the target's program at executable, from the cache or else by calling build.
// It reports whether the program is on sluice's clock. Only those that are get cached.
func (c *cache) provide(ctx context.Context, executable string, build func() (onClock bool, _ error)) (onClock bool, err error) {
	if c == nil {
		return build()
	}
	last := c.readRecord()
	inputs, digest := last.Inputs, c.digest(last.Inputs)
	if digest == last.Digest && c.restore(last, executable) {
		return true, nil
	}
	if inputs.Packages == nil {
		inputs = c.listInputs(ctx)
		digest = c.digest(inputs)
	}
	// A build is kept only if its inputs are the same after it as before. If the list was
	// out of date, the second attempt has the new one, and finds the program in Go's cache.
	for range 2 {
		listed := make(chan Inputs, 1)
		go func() { listed <- c.listInputs(ctx) }()
		onClock, err = build()
		current := <-listed
		if err != nil || !onClock || current.Incomplete || slices.ContainsFunc(current.Packages, func(p Package) bool { return p.UsesC }) {
			break
		}
		after := c.digest(current)
		if after == digest && reflect.DeepEqual(current, inputs) {
			_ = c.store(cacheRecord{Inputs: inputs, Digest: digest}, executable, last) // the next run builds again
			break
		}
		inputs, digest = current, after
	}
	return onClock, err
}

func (c *cache) listInputs(ctx context.Context) Inputs {
	return inputsOf(listPackages(ctx, c.target), c.env)
}

// digest covers each input's name, size and time, and its content if the user can edit it.
func (c *cache) digest(in Inputs) string {
	sum := sha256.New()
	fmt.Fprintln(sum, c.key)
	for _, tool := range []string{"compile", "link"} {
		hashFile(sum, filepath.Join(c.env["GOTOOLDIR"], tool), false)
	}
	for _, path := range in.Files {
		hashFile(sum, path, true)
	}
	for _, p := range in.Packages {
		entries, _ := os.ReadDir(p.Dir) // a folder that has gone has no files
		for _, entry := range entries {
			if p.hasSource(entry.Name()) {
				hashFile(sum, filepath.Join(p.Dir, entry.Name()), p.Editable)
			}
		}
		p.walkEmbedded(func(path string, _ fs.DirEntry) { hashFile(sum, path, p.Editable) })
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func hashFile(sum hash.Hash, path string, withContent bool) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return
	}
	fmt.Fprintf(sum, "%s\x00%d %d\n", path, info.Size(), info.ModTime().UnixNano())
	if withContent {
		err := copyContent(sum, path)
		fmt.Fprintln(sum, err) // a file that cannot be read differs from an empty one
	}
}

func copyContent(to io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(to, file)
	return err
}

func (c *cache) recordPath() string { return filepath.Join(c.dir, c.key+".json") }

// readRecord returns the zero record if there is none that can be read.
func (c *cache) readRecord() (r cacheRecord) {
	content, err := os.ReadFile(c.recordPath())
	if cmp.Or(err, json.Unmarshal(content, &r)) != nil {
		return cacheRecord{}
	}
	return r
}

// restore puts a record's program at executable, unless it has been removed or cut short.
func (c *cache) restore(r cacheRecord, executable string) bool {
	path := filepath.Join(c.dir, r.Digest)
	if info, err := os.Stat(path); err != nil || info.Size() != r.Size || linkOrCopy(path, executable) != nil {
		return false
	}
	now := time.Now() // a file's time is that of its last use
	_, _ = os.Chtimes(path, now, now), os.Chtimes(c.recordPath(), now, now)
	return true
}

// store puts a build in the cache in place of the target's last one.
func (c *cache) store(r cacheRecord, executable string, last cacheRecord) error {
	info, err := os.Stat(executable)
	if err != nil {
		return err
	}
	r.Size = info.Size()
	content, err := json.Marshal(r)
	if err != nil {
		return err
	}
	temporary := filepath.Join(c.dir, rand.Text()) // if sluice is killed, trim removes it in time
	defer os.Remove(temporary)
	if err := linkOrCopy(executable, temporary); err != nil {
		return err
	}
	if err := os.Rename(temporary, filepath.Join(c.dir, r.Digest)); err != nil {
		return err
	}
	if err := os.WriteFile(temporary, content, 0o600); err != nil {
		return err
	}
	if last.Digest != "" && last.Digest != r.Digest {
		_ = os.Remove(filepath.Join(c.dir, filepath.Base(last.Digest))) // another sluice may have done so
	}
	defer trim(c.dir, maxCacheSize, time.Now().Add(-maxCacheAge))
	return os.Rename(temporary, c.recordPath())
}

// linkOrCopy gives an executable a second name, which outlasts the first.
func linkOrCopy(from, to string) error {
	if os.Link(from, to) == nil {
		return nil
	}
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	return writeFile(to, file, 0o700)
}

// trim removes the files in dir that were last used before oldest, and then
// those that were used longest ago until the rest fit in maxSize bytes.
func trim(dir string, maxSize int64, oldest time.Time) {
	entries, _ := os.ReadDir(dir) // after an error, the next build tries again
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files {
		if maxSize -= file.Size(); maxSize < 0 || file.ModTime().Before(oldest) {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}

// userCache returns a folder in the user's cache, which it makes.
func userCache(name string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "sluice", name)
	return dir, os.MkdirAll(dir, 0o700)
}
