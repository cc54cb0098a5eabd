//go:build unix

package runtime_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/journal"
	"github.com/sluice/sluice/runtime"
)

// zipOf packs names and contents. A content of "-> target" is a link.
func zipOf(files ...string) []byte {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for i := 0; i < len(files); i += 2 {
		header := &zip.FileHeader{Name: files[i]}
		content, isLink := strings.CutPrefix(files[i+1], "-> ")
		if isLink {
			header.SetMode(fs.ModeSymlink)
		}
		file, _ := w.CreateHeader(header)
		_, _ = file.Write([]byte(content))
	}
	_ = w.Close()
	return archive.Bytes()
}

// uploaded returns a function whose package starts this binary through a link.
func uploaded(note string) runtime.Config {
	c := role("f", "no-op")
	c.Code = runtime.Code{Zip: zipOf("bin/start", fmt.Sprintf("#!/bin/sh\necho %s\nexec '%s'", note, c.Code.Executable), "bootstrap", "-> bin/start")}
	return c
}

func packagesIn(dir string) int {
	entries, _ := os.ReadDir(dir)
	return len(entries)
}

func TestCreatedFunctionIsBackAfterARestartAndADeclaredOneIsNot(t *testing.T) {
	o := stopped()
	t.Chdir(t.TempDir())
	o.Store, o.Dir = newDocuments(), "code"
	h := start(t, o)
	c := uploaded("first")
	c.ReservedConcurrency = new(7)
	_, err := h.Create(c)
	h.ok(err)
	_, err = h.Publish("f", "", "")
	h.ok(err)
	_, err = h.CreateAlias("f", runtime.Alias{Name: "live", Version: "1"})
	h.ok(err)
	for _, note := range []string{"second", "third"} {
		h.ok(h.Update("f", func(c *runtime.Config) { c.Code = uploaded(note).Code }))
	}
	equal(t, "packages kept", packagesIn(o.Dir), 2)
	h.register("declared", fail)
	h.register("f", fail) // hides the stored one, which loses neither its code nor its place
	h.ok(h.Delete("f"))
	h.ok(h.Shutdown(t.Context()))

	const moved = "moved"
	h.ok(os.Rename(o.Dir, moved))
	o.Dir = moved
	h = start(t, o)
	equal(t, "functions", len(h.List()), 1)
	equal(t, "unreserved", h.Unreserved(), 993)
	contains(t, h.invoke("f", "").Log, "third")
	contains(t, h.invoke("f:live", "").Log, "first", "Version: 1")
	h.ok(h.Delete("f"))
	equal(t, "packages left", packagesIn(moved), 0)
	equal(t, "functions after another restart", len(start(t, o).List()), 0)
}

func TestUploadedFunctionCannotBeGivenARuntimeThatSluiceLacks(t *testing.T) {
	h := start(t, stopped())
	h.put(uploaded("hello"))
	refused(t, h.Update("f", func(c *runtime.Config) { c.Runtime = "java21" }), awserr.InvalidParameterValue, "sluice runs provided")
}

func TestPackageGoesWithItsLastUser(t *testing.T) {
	dir := t.TempDir()
	h := start(t, runtime.Options{Dir: dir})
	h.put(uploaded("first"))
	_, err := h.Publish("f", "", "")
	h.ok(err)
	h.put(uploaded("second"))
	equal(t, "with a version", packagesIn(dir), 2)
	h.ok(h.Delete("f:1"))
	equal(t, "without it", packagesIn(dir), 1)

	c := uploaded("third")
	c.Code.Debug = "nowhere"
	refused(t, h.Put(c), awserr.InvalidParameterValue)
	equal(t, "after a refusal", packagesIn(dir), 1)
}

func TestTemporaryCodeIsRemovedAtShutdown(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	h := start(t, stopped())
	equal(t, "before it is needed", packagesIn(temp), 0)
	h.put(uploaded("hello"))
	equal(t, "in use", packagesIn(temp), 1)
	h.ok(h.Shutdown(t.Context()))
	equal(t, "afterwards", packagesIn(temp), 0)
}

func TestBadZipIsRefusedAndLeavesNothing(t *testing.T) {
	var huge bytes.Buffer
	w := zip.NewWriter(&huge)
	_, _ = w.CreateRaw(&zip.FileHeader{Name: "bootstrap", UncompressedSize64: runtime.MaxUnzipped + 1})
	_ = w.Close()
	parent := t.TempDir()
	h := start(t, runtime.Options{Dir: filepath.Join(parent, "code")})
	for _, tc := range []struct {
		archive []byte
		want    string
	}{
		{[]byte("not a zip"), "Could not unzip uploaded file."},
		{zipOf(), "non-empty zip"},
		{huge.Bytes(), "Unzipped size must be smaller than 262144000 bytes"},
		{zipOf("good", "", "../../outside", ""), "../../outside"},
		{zipOf(filepath.Join(parent, "outside"), ""), "outside"},
		{zipOf("link", "-> ../..", "link/outside", ""), "leads out of the package"},
		{zipOf("here", "-> .", "here/up", "-> ..", "up/outside", ""), "up/outside"},
	} {
		_, err := h.Create(runtime.Config{Name: "f", Code: runtime.Code{Zip: tc.archive}})
		refused(t, err, awserr.InvalidParameterValue, tc.want)
	}
	equal(t, "left behind", fmt.Sprint(len(h.List()), packagesIn(parent), packagesIn(filepath.Join(parent, "code"))), "0 1 0")
}

const pythonSource = `
import logging, os
logging.getLogger().setLevel(logging.INFO)
def handler(event, context):
    if event == "raise":
        raise ValueError("no")
    if event == "set":
        return {1}
    logging.info("hello")
    print("printed", end="")
    return [event, context.aws_request_id, context.function_name, context.get_remaining_time_in_millis() > 0]
`

const nodeSource = `
exports.handler = async (event, context) => {
  if (event === "raise") throw new RangeError("no");
  if (event === "stray") return new Promise(() => setTimeout(() => { throw new TypeError("stray"); }));
  console.log("hello");
  process.stdout.write("printed");
  return [event, context.awsRequestId, context.functionName, context.getRemainingTimeInMillis() > 0];
};
exports.old = (event, context, callback) => { if (event) setTimeout(callback, 1, null, event); };
exports.early = (waits, context, callback) => {
  context.callbackWaitsForEmptyEventLoop = waits;
  const result = { late: false };
  setTimeout(() => { result.late = true; });
  callback(null, result);
};
`

func TestPythonAndNodeHandlersRun(t *testing.T) {
	type call struct{ handler, event, want string }
	for _, tc := range []struct {
		interpreter, runtime string
		files                []string
		calls                []call
	}{
		{"python3", "python3.13", []string{"src/app.py", pythonSource, "bad.py", "def ("}, []call{
			{"src/app.handler", `"raise"`, `"errorMessage": "no", "errorType": "ValueError"`},
			{"src/app.handler", `"set"`, "Runtime.MarshalError"},
			{"src.app.other", "", "Runtime.HandlerNotFound"},
			{"bad.handler", "", "Runtime.UserCodeSyntaxError"},
			{"missing.handler", "", "Runtime.ImportModuleError"},
		}},
		{"node", "nodejs22.x", []string{"src/app.js", nodeSource, "module.mjs", "export const handler = async () => await 'esm'"}, []call{
			{"src/app.handler", `"raise"`, `"errorType":"RangeError","errorMessage":"no"`},
			{"src/app.handler", `"stray"`, `"errorType":"TypeError"`},
			{"src/app.old", "7", "7"},
			{"src/app.old", "0", "null"},
			{"src/app.early", "true", `{"late":true}`},
			{"src/app.early", "false", `{"late":false}`},
			{"module.handler", "", `"esm"`},
			{"src/app.other", "", "Runtime.HandlerNotFound"},
			{"missing.handler", "", "Runtime.ImportModuleError"},
		}},
	} {
		t.Run(tc.runtime, func(t *testing.T) {
			if _, err := exec.LookPath(tc.interpreter); err != nil {
				t.Skip(err)
			}
			t.Parallel()
			h := start(t, stopped())
			h.put(runtime.Config{Name: "f", Runtime: tc.runtime, Handler: "src/app.handler", Timeout: runtime.MaxTimeout, Code: runtime.Code{Zip: zipOf(tc.files...)}})
			r := h.invoke("f", `["é"]`)
			equal(t, "response", strings.NewReplacer(" ", "", `\u00e9`, "é").Replace(string(r.Payload)), `[["é"],"`+r.RequestID+`","f",true]`)
			contains(t, r.Log, "INFO", r.RequestID+"\t", "\thello\nprinted\nEND")
			for _, c := range tc.calls {
				if h.List()[0].Handler != c.handler {
					h.ok(h.Update("f", func(config *runtime.Config) { config.Handler = c.handler }))
				}
				contains(t, string(h.invoke("f", c.event).Payload), c.want)
			}
		})
	}
}

func TestMissingInterpreterIsNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	h := start(t, stopped())
	h.put(runtime.Config{Name: "f", Runtime: "python3.13", Handler: "index.handler", Code: runtime.Code{Inline: pythonSource}})
	r := h.invoke("f", "")
	equal(t, "outcome", r.Outcome, journal.InitFailed)
	contains(t, r.ErrorMessage, "the runtime python3.13 needs python3, which is not on sluice's PATH")
}
