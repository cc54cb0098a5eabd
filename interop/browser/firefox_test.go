//go:build browser

package browser_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// firefoxPreferences keep Firefox off the network. It looks up no name, so the
// tests' 127.0.0.1 is all that it can reach.
const firefoxPreferences = `
user_pref("network.dns.disabled", true);
user_pref("network.trr.mode", 5);
user_pref("network.proxy.type", 0);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("app.normandy.enabled", false);
user_pref("app.update.disabledForTesting", true);
user_pref("extensions.update.enabled", false);
user_pref("media.gmp-manager.updateEnabled", false);
user_pref("datareporting.healthreport.uploadEnabled", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("toolkit.telemetry.unified", false);

// Firefox would report that a page's policy blocks its own request for /favicon.ico.
user_pref("browser.chrome.site_icons", false);

// The tabs share one process, which is quicker than starting one for each test.
user_pref("fission.webContentIsolationStrategy", 0);
user_pref("dom.ipc.processCount", 1);
user_pref("dom.ipc.keepProcessesAlive.web", 1);
user_pref("dom.ipc.processPrelaunch.enabled", false);

// Firefox paints its own animations in software, although nobody sees them.
user_pref("ui.prefersReducedMotion", 1);
user_pref("layout.frame_rate", 20);
`

// firefox is a headless Firefox. It is slow to start, so the tests share one.
type firefox struct {
	*bidi
	process *exec.Cmd
	profile string

	mu       sync.Mutex // guards consoles, and is held while one is called
	consoles map[string]func(string)
}

// startFirefox runs a program with a new profile. Firefox listens on loopback only.
func startFirefox(program string) (_ *firefox, err error) {
	f := &firefox{consoles: map[string]func(string){}}
	if f.profile, err = os.MkdirTemp("", "sluice-firefox-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, f.stop())
		}
	}()
	if err := os.WriteFile(filepath.Join(f.profile, "user.js"), []byte(firefoxPreferences), 0o600); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 4*patience)
	defer cancel()
	url, err := f.run(ctx, program)
	if err != nil {
		return nil, err
	}
	if f.bidi, err = dialBiDi(ctx, url+"/session", f.log); err != nil {
		return nil, err
	}
	if err := f.call(ctx, "session.new", object{"capabilities": object{}}, nil); err != nil {
		return nil, err
	}
	return f, f.call(ctx, "session.subscribe", object{"events": []string{"log.entryAdded"}}, nil)
}

// run starts the process, and returns the address that it announces.
func (f *firefox) run(ctx context.Context, program string) (url string, err error) {
	process := exec.CommandContext(context.WithoutCancel(ctx), program, "--headless", "--no-remote", "--profile", f.profile, "--remote-debugging-port", "0")
	process.Env = append(os.Environ(), "HOME="+f.profile, "MOZ_CRASHREPORTER_DISABLE=1")
	stderr, err := process.StderrPipe()
	if err != nil {
		return "", err
	}
	if err := process.Start(); err != nil {
		return "", err
	}
	f.process = process
	defer context.AfterFunc(ctx, func() { _ = stderr.Close() })() // ends the loop
	var said strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(stderr, &said)); lines.Scan(); {
		if url, ok := strings.CutPrefix(lines.Text(), "WebDriver BiDi listening on "); ok {
			go io.Copy(io.Discard, stderr) //nolint:errcheck // it ends when stop closes the pipe
			return url, nil
		}
	}
	return "", fmt.Errorf("%s did not start to listen; it said:\n%s", program, &said)
}

func (f *firefox) stop() error {
	if f.process != nil {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		// Asking is better than killing, which leaves its children to write to the profile.
		if f.bidi == nil || f.call(ctx, "browser.close", object{}, nil) != nil {
			cancel()
		}
		context.AfterFunc(ctx, func() { _ = f.process.Process.Kill() }) // it may have ended
		_ = f.process.Wait()                                            // its status says nothing of the tests
	}
	return os.RemoveAll(f.profile)
}

// log passes an entry of the console to the test whose tab made it.
func (f *firefox) log(event json.RawMessage) {
	var entry struct {
		Text   string
		Source struct{ Context string }
	}
	if err := json.Unmarshal(event, &entry); err != nil {
		panic(err)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if logged := f.consoles[entry.Source.Context]; logged != nil {
		logged(entry.Text)
	}
}

func (f *firefox) setConsole(tab string, logged func(string)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.consoles[tab] = logged
}

// firefoxTab is what BiDi calls a browsing context.
type firefoxTab struct {
	*bidi
	id string
}

// open makes a tab for one test.
func (f *firefox) open(t *testing.T, logged func(string)) (context.Context, tab) {
	t.Helper()
	var made struct{ Context string }
	must(t, f.call(t.Context(), "browsingContext.create", object{"type": "tab"}, &made))
	f.setConsole(made.Context, logged)
	t.Cleanup(func() {
		f.setConsole(made.Context, nil)
		must(t, f.call(context.Background(), "browsingContext.close", object{"context": made.Context}, nil))
	})
	opened := firefoxTab{f.bidi, made.Context}
	must(t, opened.resize(t.Context(), windowWidth, windowHeight))
	return t.Context(), opened
}

func (t firefoxTab) navigate(ctx context.Context, url string) error {
	return t.call(ctx, "browsingContext.navigate", object{"context": t.id, "url": url, "wait": "complete"}, nil)
}

func (t firefoxTab) script(ctx context.Context, expression string) (remoteValue, error) {
	var answer struct {
		Result           remoteValue
		ExceptionDetails *struct{ Text string }
	}
	err := t.call(ctx, "script.evaluate", object{"target": object{"context": t.id}, "expression": expression, "awaitPromise": true}, &answer)
	if answer.ExceptionDetails != nil {
		err = errors.New(answer.ExceptionDetails.Text)
	}
	return answer.Result, err
}

func (t firefoxTab) evaluate(ctx context.Context, expression string) (json.RawMessage, error) {
	value, err := t.script(ctx, expression)
	if err != nil {
		return nil, err
	}
	return value.plain()
}

// input performs some actions of a "key" or a "pointer" device.
func (t firefoxTab) input(ctx context.Context, device string, actions ...object) error {
	return t.call(ctx, "input.performActions", object{"context": t.id, "actions": []object{{"type": device, "id": device, "actions": actions}}}, nil)
}

func (t firefoxTab) typeText(ctx context.Context, text string) error {
	const enter = "\ue006"
	var actions []object
	for _, key := range strings.ReplaceAll(text, "\n", enter) {
		actions = append(actions, object{"type": "keyDown", "value": string(key)}, object{"type": "keyUp", "value": string(key)})
	}
	return t.input(ctx, "key", actions...)
}

func (t firefoxTab) click(ctx context.Context, x, y float64) error {
	return t.input(ctx, "pointer",
		object{"type": "pointerMove", "x": x, "y": y}, object{"type": "pointerDown", "button": 0}, object{"type": "pointerUp", "button": 0})
}

// clickAgain dispatches the event itself. BiDi counts clicks by the time between them, which a test cannot promise.
func (t firefoxTab) clickAgain(ctx context.Context, x, y float64) error {
	_, err := t.script(ctx, fmt.Sprintf(
		`document.elementFromPoint(%v, %v).dispatchEvent(new MouseEvent("click", {detail: 2, bubbles: true, cancelable: true}))`, x, y))
	return err
}

func (t firefoxTab) resize(ctx context.Context, width, height int64) error {
	return t.call(ctx, "browsingContext.setViewport", object{"context": t.id, "viewport": object{"width": width, "height": height}}, nil)
}

func (t firefoxTab) chooseFile(ctx context.Context, selector, file string) error {
	field, err := t.script(ctx, fmt.Sprintf("document.querySelector(%q)", selector))
	if err != nil {
		return err
	}
	return t.call(ctx, "input.setFiles", object{"context": t.id, "element": object{"sharedId": field.SharedID}, "files": []string{file}}, nil)
}
