package s3_test

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/services/eventbridge"
	"github.com/sluice/sluice/internal/services/s3"
	st "github.com/sluice/sluice/internal/services/servicetest"
	"github.com/sluice/sluice/store"
)

const bucket = "files"

type fixture struct {
	*s3.Service
	*st.World
	t      *testing.T
	events *eventbridge.Service
	dir    string // empty in memory
	db     *store.DB
}

// start returns a service with one bucket, in memory if dir is empty.
func start(t *testing.T, dir string) *fixture {
	f := &fixture{World: st.New(t), t: t, dir: dir}
	f.events = st.Must(eventbridge.New(eventbridge.Options{Clock: f.Clock, Notifier: f.Notifier, Region: st.Region, Account: st.Account}))
	f.restart()
	st.OK(f.Put(s3.Definition{Name: bucket}))
	return f
}

func (f *fixture) restart() {
	options := s3.Options{Clock: f.Clock, Notifier: f.Notifier, Events: f.events, Region: st.Region, Account: st.Account}
	if f.db != nil {
		st.OK(f.db.Close())
	}
	if f.dir != "" {
		f.db = st.OpenStore(f.t, f.dir, bytes.Repeat([]byte("k"), store.MinKeyLength))
		options.Store, options.Dir = f.db, filepath.Join(f.dir, "objects")
	}
	f.Service = st.Must(s3.New(options))
}

func body(text string) s3.Body { return s3.Body{Reader: strings.NewReader(text)} }

func (f *fixture) put(key, text string) *s3.Object {
	return st.Must(f.PutObject(f.t.Context(), s3.Write{Bucket: bucket, Key: key}, body(text)))
}

func (f *fixture) remove(key string) {
	st.OK(st.Must(f.DeleteObjects(f.t.Context(), bucket, s3.Deletion{Key: key}))[0])
}

func text(c *s3.Content) string {
	defer c.Close()
	var all strings.Builder
	st.OK(c.WriteRange(&all, 0, c.Size))
	return all.String()
}

func (f *fixture) get(key string) string { return text(st.Must(f.Open(bucket, key))) }

func (f *fixture) files() []string {
	return st.Must(filepath.Glob(filepath.Join(f.dir, "objects", "*")))
}

func TestAnyRangeOfAnObjectIsReadBack(t *testing.T) {
	data := make([]byte, 200_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	for _, dir := range []string{"", t.TempDir()} {
		f := start(t, dir)
		for _, size := range []int64{0, 1, 65_535, 65_536, 65_537, 200_000} {
			f.put("k", string(data[:size]))
			c := st.Must(f.Open(bucket, "k"))
			for _, offset := range []int64{0, size / 3, size / 2, max(size-1, 0)} {
				for _, length := range []int64{size - offset, (size - offset) / 2} {
					var got bytes.Buffer
					if err := c.WriteRange(&got, offset, length); err != nil || !bytes.Equal(got.Bytes(), data[offset:offset+length]) {
						t.Errorf("%d bytes from %d of %d are wrong: %v", length, offset, size, err)
					}
				}
			}
			c.Close()
		}
	}
}

func TestObjectsOutlastARestartAndNothingIsInTheClear(t *testing.T) {
	f := start(t, t.TempDir())
	const key, content = "../../private-name", "private-content"
	f.put(key, "old")
	f.put(key, content)
	f.put("gone", "x")
	f.remove("gone")
	st.Same(t, 1, len(f.files()))
	st.OK(os.WriteFile(filepath.Join(f.dir, "objects", "CRASHED.blob"), nil, 0o600))

	f.restart()
	st.Same(t, content, f.get(key))
	st.Same(t, s3.NoSuchKey, st.Code(f.Head(bucket, "gone")))
	st.Same(t, 1, len(f.files()))
	st.OK(filepath.WalkDir(f.dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() && strings.Contains(path+string(st.Must(os.ReadFile(path))), "private-") {
			t.Errorf("%s shows the key or the content", path)
		}
		return err
	}))
}

func TestDamageToAFileIsAnError(t *testing.T) {
	f := start(t, t.TempDir())
	f.put("k", "content")
	st.OK(os.WriteFile(f.files()[0], bytes.Repeat([]byte("x"), 23), 0o600))
	if err := st.Must(f.Open(bucket, "k")).WriteRange(io.Discard, 0, 7); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("got %v", err)
	}
}

func TestAReaderKeepsWhatItOpened(t *testing.T) {
	f := start(t, t.TempDir())
	f.put("k", "first")
	c := st.Must(f.Open(bucket, "k"))
	f.remove("k")
	st.Same(t, "first", text(c))
	st.Same(t, 0, len(f.files()))
}

func TestARefusedWriteLeavesNothing(t *testing.T) {
	f := start(t, t.TempDir())
	etag := f.put("k", "old").ETag
	unread := iotest.ErrReader(io.ErrClosedPipe)
	for _, c := range []struct {
		want  awserr.Code
		write s3.Write
		body  s3.Body
	}{
		{s3.EntityTooLarge, s3.Write{Key: "k"}, s3.Body{Reader: unread, Size: s3.MaxObjectSize + 1}},
		{s3.KeyTooLong, s3.Write{Key: strings.Repeat("k", 1025)}, s3.Body{Reader: unread}},
		{s3.IncompleteBody, s3.Write{Key: "k"}, s3.Body{Reader: strings.NewReader("ab"), Size: 3}},
		{s3.IncompleteBody, s3.Write{Key: "k"}, s3.Body{Reader: iotest.ErrReader(io.ErrUnexpectedEOF)}},
		{s3.BadDigest, s3.Write{Key: "k"}, s3.Body{Reader: strings.NewReader("ab"), MD5: make([]byte, 16)}},
		{s3.BadDigest, s3.Write{Key: "k"}, s3.Body{Reader: strings.NewReader("ab"), Checksum: &s3.Checksum{Algorithm: "CRC32", Value: "AAAAAA=="}}},
		{s3.PreconditionFailed, s3.Write{Key: "k", If: s3.Condition{Absent: true}}, body("new")},
		{s3.PreconditionFailed, s3.Write{Key: "k", If: s3.Condition{ETag: "other"}}, body("new")},
		{s3.NoSuchKey, s3.Write{Key: "missing", If: s3.Condition{ETag: etag}}, body("new")},
	} {
		c.write.Bucket = bucket
		st.Same(t, c.want, st.Code(f.PutObject(t.Context(), c.write, c.body)))
	}
	st.Same(t, "old", f.get("k"))
	st.Same(t, 1, len(f.files()))
}

func TestOnlyOneOfManyConditionalWritersWins(t *testing.T) {
	f := start(t, "")
	for _, condition := range []func() s3.Condition{
		func() s3.Condition { return s3.Condition{Absent: true} },
		func() s3.Condition { return s3.Condition{ETag: f.put("k", "start").ETag} },
	} {
		w := s3.Write{Bucket: bucket, Key: "k", If: condition()}
		var winners atomic.Int32
		var writers sync.WaitGroup
		for i := range 16 {
			writers.Go(func() {
				if _, err := f.PutObject(t.Context(), w, body(fmt.Sprint(i))); err == nil {
					winners.Add(1)
				}
			})
		}
		writers.Wait()
		st.Same(t, 1, winners.Load())
	}
}

func TestPagesOfAListingAgreeWithANaiveOne(t *testing.T) {
	f, random := start(t, ""), rand.New(rand.NewPCG(1, 2))
	word := func(most int) (w string) {
		for range random.IntN(most + 1) {
			w += []string{"a", "b", "/", "é"}[random.IntN(4)]
		}
		return w
	}
	var keys []string
	for range 150 {
		keys = append(keys, f.put("a"+word(5), "").Key)
	}
	st.OK(f.Put(s3.Definition{Name: bucket + "2"}))
	st.Must(f.PutObject(t.Context(), s3.Write{Bucket: bucket + "2", Key: "a"}, body("")))
	for range 300 {
		q := s3.Query{Prefix: word(2), Delimiter: word(2), After: word(3), Limit: 1 + random.IntN(5)}
		var want, got []string
		for _, key := range keys {
			rest, ok := strings.CutPrefix(key, q.Prefix)
			if before, _, folded := strings.Cut(rest, q.Delimiter); folded && q.Delimiter != "" {
				key = q.Prefix + before + q.Delimiter
			}
			if ok && key > q.After {
				want = append(want, key)
			}
		}
		for more := true; more; more = q.After != "" {
			page := st.Must(f.List(bucket, q))
			for _, o := range page.Objects {
				got = append(got, o.Key)
			}
			got, q.After = append(got, page.Prefixes...), page.Next
		}
		st.Same(t, slices.Compact(slices.Sorted(slices.Values(want))), slices.Sorted(slices.Values(got)))
	}
}

func TestAnUploadIsCompletedAfterARestart(t *testing.T) {
	f, ctx := start(t, t.TempDir()), t.Context()
	ref := s3.UploadRef{Bucket: bucket, Key: "k"}
	ref.ID = st.Must(f.CreateUpload(ctx, s3.Upload{UploadRef: ref}))
	first := strings.Repeat("a", 5<<20)
	var parts []s3.ChosenPart
	for i, content := range []string{first, "unused", "end"} {
		parts = append(parts, s3.ChosenPart{Number: i + 1, ETag: st.Must(f.UploadPart(ctx, ref, i+1, body(content))).ETag})
	}
	f.restart()
	complete := func(parts ...s3.ChosenPart) (*s3.Object, error) {
		return f.CompleteUpload(ctx, ref, s3.Completion{Parts: parts})
	}
	st.Same(t, s3.EntityTooSmall, st.Code(complete(parts...)))
	st.Same(t, s3.InvalidPartOrder, st.Code(complete(parts[2], parts[0])))
	st.Same(t, s3.InvalidPart, st.Code(complete(s3.ChosenPart{Number: 1, ETag: "other"})))
	o := st.Must(complete(parts[0], parts[2]))
	st.Same(t, o.ETag, st.Must(complete(parts[0], parts[2])).ETag)
	st.Same(t, 2, len(f.files()))
	f.restart()
	st.Same(t, true, f.get("k") == first+"end")
	st.Same(t, 0, len(st.Must(f.Uploads(bucket))))
}

func TestARestartKeepsChangesAndAnEditedSeedReplacesThem(t *testing.T) {
	f, file := start(t, t.TempDir()), filepath.Join(t.TempDir(), "a.json")
	seed := func(content string) string {
		st.OK(os.WriteFile(file, []byte(content), 0o600))
		st.OK(f.Put(s3.Definition{Name: bucket}))
		st.OK(f.Seed(t.Context(), s3.Seed{Bucket: bucket, Key: "k", File: file}))
		return f.get("k")
	}
	st.Same(t, "1", seed("1"))
	f.put("k", "changed")
	st.OK(f.TagBucket(t.Context(), bucket, map[string]string{"a": "b"}))
	f.restart()
	st.Same(t, "changed", seed("1"))
	st.Same(t, "2", seed("2"))
	st.Same(t, "b", st.Must(f.Bucket(bucket)).Tags["a"])
	st.Same(t, 1, len(f.files()))
}

func TestASnapshotIsCompared(t *testing.T) {
	f := start(t, t.TempDir())
	for _, key := range []string{"kept", "changed", "removed"} {
		f.put(key, "old")
	}
	before := f.Snapshot()
	f.put("changed", "new")
	f.remove("removed")
	f.put("added", "new")
	after := f.Snapshot()
	var changes []string
	for c := range s3.Changes(before, after) {
		if c.Before != nil {
			changes = append(changes, "-"+c.Before.Key+" "+text(before.Open(c.Before)))
		}
		if c.After != nil {
			changes = append(changes, "+"+c.After.Key+" "+text(after.Open(c.After)))
		}
	}
	st.Same(t, []string{"-changed old", "+changed new", "-removed old", "+added new"}, changes)
}
