package eval

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/base/textfile"
)

// source is the code of a module at one place in the tree of calls, before any
// count or for_each is applied.
type source struct {
	*folder
	dir    string
	key    string // the labels of the calls that lead here, joined by dots
	parent *source
	call   *declaration
	calls  map[*declaration]*source
	// installedBy is the user's call of the registry or git module that this is,
	// or is part of.
	installedBy *declaration
	missing     *Error // set if the module is not installed
}

// readManifest reads where `terraform get` put each module.
func (c *Config) readManifest() *Error {
	path := c.Path(".terraform/modules/modules.json")
	content, err := readData(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var manifest struct{ Modules []struct{ Key, Dir string } }
	if err == nil {
		err = json.Unmarshal(content, &manifest)
	}
	if err != nil {
		return errorf(Position{File: path}, "%v; run `terraform get` to write it again", textfile.WithoutPath(err))
	}
	c.installed = map[string]string{}
	for _, m := range manifest.Modules {
		c.installed[m.Key] = c.Path(m.Dir)
	}
	return nil
}

// loadSource parses the module in s.dir and those that it calls.
func (c *Config) loadSource(s *source) *Error {
	from, depth := Position{File: s.dir}, 0
	for caller := s.parent; caller != nil; caller = caller.parent {
		from = position(s.call.at)
		depth++
		if caller.dir == s.dir || depth > maxNesting {
			return errorf(from, "cycle: the module in %s calls itself", s.dir)
		}
	}
	if s.folder = c.folders[s.dir]; s.folder == nil {
		var err *Error
		if s.folder, err = readFolder(s.dir, from); err != nil {
			return err
		}
		c.folders[s.dir] = s.folder
	}
	if over := c.budget.spend(from, 16+len(s.declarations), 0); over != nil {
		return over.err
	}
	s.calls = map[*declaration]*source{}
	for _, d := range s.declarations {
		if d.kind != "module" {
			continue
		}
		child := &source{key: strings.TrimPrefix(s.key+"."+d.labels[0], "."), parent: s, call: d, installedBy: s.installedBy}
		s.calls[d] = child
		if err := c.loadCall(child); err != nil {
			return err
		}
	}
	return nil
}

func (c *Config) loadCall(s *source) *Error {
	at := position(s.call.at)
	expr := s.call.argument("source")
	if expr == nil {
		return errorf(at, "%s has no source", s.call.address())
	}
	address := keyword(expr)
	if path := strings.ReplaceAll(address, `\`, "/"); strings.HasPrefix(path+"/", "./") || strings.HasPrefix(path+"/", "../") {
		s.dir = filepath.Join(s.parent.dir, path)
		return c.loadSource(s)
	}
	if s.installedBy == nil {
		s.installedBy = s.call
	}
	if s.dir = c.installed[s.key]; s.dir != "" {
		if _, _, err := configFiles(s.dir); !errors.Is(err, fs.ErrNotExist) {
			return c.loadSource(s)
		}
	}
	s.folder = &folder{}
	s.missing = errorf(at, "%s is not installed; run `terraform get` in %s", s.call.address(), c.dir)
	s.missing.Module = withoutCredentials(address)
	return nil
}

// withoutCredentials drops the parts of a module's source that can hold a token
// or a key: the user, and the query.
func withoutCredentials(address string) string {
	address, _, _ = strings.Cut(address, "?")
	return address[strings.LastIndex(address, "@")+1:]
}

// declares reports whether s, or a module that it calls, has a wanted declaration.
func (s *source) declares(wanted func(*declaration) bool) bool {
	return slices.ContainsFunc(s.declarations, func(d *declaration) bool {
		return wanted(d) || d.kind == "module" && s.calls[d].declares(wanted)
	})
}

// incomplete reports whether s, or a module that it calls, is not installed.
func (s *source) incomplete() bool {
	for _, child := range s.calls {
		if child.incomplete() {
			return true
		}
	}
	return s.missing != nil
}
