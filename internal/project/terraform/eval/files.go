package eval

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/sluice/sluice/internal/base/textfile"
)

// errNotBuilt is for the hash of a missing file, which is usually a function's zip.
var errNotBuilt = errors.New("the file is not built")

func (c *Config) absolute(path string) string {
	path = c.Path(path)
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return filepath.ToSlash(path)
}

func expandHome(path string) (string, error) {
	if path != "~" && !strings.HasPrefix(path, "~/") {
		return path, nil
	}
	home, err := os.UserHomeDir()
	return home + path[1:], err
}

// openRegular refuses a device or a pipe, which may never end.
func openRegular(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return os.Open(path)
}

// readData returns a file's bytes unchanged, as Terraform's functions see them.
func readData(path string) ([]byte, error) {
	f, err := openRegular(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(f, textfile.MaxSettings+1))
	if len(content) > textfile.MaxSettings {
		return nil, fmt.Errorf("%s is larger than %d MiB, the most that sluice reads of a file; use a smaller one", path, textfile.MaxSettings>>20)
	}
	return content, err
}

// readFile is readData for a path from the configuration. It records the file for [Config.Files].
func (c *Config) readFile(path string) ([]byte, error) {
	content, err := readData(c.Path(path))
	if err == nil {
		c.read[c.Path(path)] = true
	}
	return content, err
}

func (c *Config) fileText(path string) (string, error) {
	content, err := c.readFile(path)
	if err == nil && !utf8.Valid(content) {
		return "", fmt.Errorf("%s is not UTF-8", path)
	}
	return string(content), err
}

func (c *Config) fileFunc(encode func([]byte) string) function.Function {
	return fallibleTextFunc(func(path string) (string, error) {
		content, err := c.readFile(path)
		return encode(content), err
	})
}

func (c *Config) fileDigest(path string, d digest) (string, error) {
	f, err := openRegular(c.Path(path))
	if errors.Is(err, fs.ErrNotExist) {
		return "", errNotBuilt
	} else if err != nil {
		return "", err
	}
	defer f.Close()
	h := d.hash()
	_, err = io.Copy(h, f)
	return d.encode(h.Sum(nil)), err
}

func (c *Config) fileExists(args []cty.Value) (cty.Value, error) {
	info, err := os.Stat(c.Path(args[0].AsString()))
	return cty.BoolVal(err == nil && info.Mode().IsRegular()), nil
}

func (c *Config) fileSet(args []cty.Value) (cty.Value, error) {
	dir := c.Path(args[0].AsString())
	base, pattern := doublestar.SplitPattern(args[1].AsString())
	var paths []cty.Value
	err := doublestar.GlobWalk(os.DirFS(filepath.Join(dir, base)), pattern, func(path string, _ fs.DirEntry) error {
		if c.budget.spend(Position{}, 1, len(path)) != nil {
			return errTooLarge
		}
		paths = append(paths, cty.StringVal(filepath.ToSlash(filepath.Join(base, path))))
		return nil
	}, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	if len(paths) == 0 {
		return cty.SetValEmpty(cty.String), err
	}
	return cty.SetVal(paths), err
}

// template evaluates templatefile and templatestring.
func (c *call) template() *Value {
	first, variables := c.args[0].require(kindString), c.mapping(1)
	if first.kind.failed() || first.Unknown() != nil {
		return first.undecided()
	} else if variables.kind.failed() {
		return variables
	}
	source, file, start := first.primitive.AsString(), c.where.File, hcl.Pos{Line: c.where.Line}
	if c.name == "templatefile" {
		content, err := c.config.fileText(source)
		if err != nil {
			return invalid(c.where, "templatefile: cannot read %s: %v", first.describe(), textfile.WithoutPath(err))
		}
		source, file, start = content, c.config.Path(source), hcl.InitialPos
	}
	if over := c.config.budget.spend(c.where, instanceSize, len(source)); over != nil {
		return over
	}
	if err := checkNesting(file, source); err != nil {
		return failure(err)
	}
	expr, diagnostics := hclsyntax.ParseTemplate([]byte(source), file, start)
	if diagnostics.HasErrors() {
		return failure(syntaxError(file, diagnostics, first.sensitive))
	}
	s := &scope{config: c.config}
	for name := range variables.fields {
		s = s.with(name, variables.field(name))
	}
	return s.eval(expr).inherit(first)
}
