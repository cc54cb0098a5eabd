package gateway

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/sluice/sluice/internal/base/tempdir"
)

//go:embed preload/proxy.cjs
var nodePreload []byte

// systemRoots are where systems keep their trusted roots in one file.
var systemRoots = []string{
	"/etc/ssl/certs/ca-certificates.crt",                // Debian, Ubuntu, Arch
	"/etc/pki/tls/certs/ca-bundle.crt",                  // Fedora, Amazon Linux
	"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", // RHEL
	"/etc/ssl/ca-bundle.pem",                            // openSUSE
	"/etc/ssl/cert.pem",                                 // macOS, Alpine
}

// files are those that handlers' environments name. They are in a private temporary folder.
type files struct {
	dir       string
	remove    func() error
	preload   string // the path of the script that Node.js loads first
	authority []byte // its certificate, in PEM

	mu      sync.Mutex
	bundles map[string]string // paths, by the file of roots that each is a copy of
}

func newFiles(authority []byte) (_ *files, err error) {
	f := &files{authority: authority, bundles: map[string]string{}}
	if f.dir, f.remove, err = tempdir.New("sluice-proxy-"); err != nil {
		return nil, fmt.Errorf("%w; set TMPDIR to a folder that sluice can write to", err)
	}
	f.preload = filepath.Join(f.dir, "proxy.cjs")
	if err := os.WriteFile(f.preload, nodePreload, 0o600); err != nil {
		return nil, errors.Join(err, f.remove())
	}
	return f, nil
}

// bundle returns the path of a file that has the authority, and the roots in the first
// of the candidates that exists.
func (f *files) bundle(candidates []string) (path string, err error) {
	var source string
	if i := slices.IndexFunc(candidates, isFile); i >= 0 {
		source = candidates[i]
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	path = f.bundles[source]
	if isFile(path) {
		return path, nil
	}
	var roots []byte
	if source != "" {
		if roots, err = os.ReadFile(source); err != nil {
			return "", fmt.Errorf("read the trusted roots: %w", err)
		}
	}
	if path == "" {
		path = filepath.Join(f.dir, fmt.Sprintf("roots-%d.pem", len(f.bundles)))
	}
	if err := os.WriteFile(path, slices.Concat(f.authority, roots), 0o600); err != nil {
		return "", err
	}
	f.bundles[source] = path
	return path, nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
