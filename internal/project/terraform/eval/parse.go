package eval

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/sluice/sluice/internal/base/textfile"
)

// labelCounts has the types of top-level block that can affect a value.
var labelCounts = map[string]int{
	"resource": 2, "data": 2, "ephemeral": 2, "module": 1, "variable": 1, "output": 1, "provider": 1, "locals": 0,
}

// declaration is a top-level block, or one of the values in a locals block.
type declaration struct {
	kind   string // the block's type
	labels []string
	at     hcl.Range
	body   *hclsyntax.Body
}

// address returns the name by which an expression refers to the declaration.
func (d *declaration) address() string {
	name := strings.Join(d.labels, ".")
	switch d.kind {
	case "resource":
		return name
	case "variable":
		return "var." + name
	case "locals":
		return "local." + name
	case "provider":
		if alias := d.argument("alias"); alias != nil {
			name += "." + keyword(alias)
		}
	}
	return d.kind + "." + name
}

// argument returns an argument's expression, or nil.
func (d *declaration) argument(name string) hclsyntax.Expression {
	if attribute := d.body.Attributes[name]; attribute != nil {
		return attribute.Expr
	}
	return nil
}

// isSetTo reports whether an argument, such as sensitive, is set to a constant.
func (d *declaration) isSetTo(name string, constant bool) bool {
	expr := d.argument(name)
	if expr == nil {
		return false
	}
	v := (&scope{config: &Config{}}).eval(expr).as(kindBool)
	return v.kind == kindBool && v.primitive.True() == constant
}

// folder is the parsed files of a module.
type folder struct {
	declarations []*declaration
	byAddress    map[string]*declaration
	files        []string
}

// IsConfigFile reports whether a file of this name is part of a module.
func IsConfigFile(name string) bool {
	extension := filepath.Ext(strings.TrimSuffix(name, ".json"))
	return (extension == ".tf" || extension == ".tofu") && !strings.HasPrefix(filepath.Base(name), ".")
}

// configFiles returns the names of a module's files. As in OpenTofu, x.tofu takes
// the place of x.tf.
func configFiles(dir string) (primary, overrides []string, err error) {
	entries, err := os.ReadDir(dir)
	present := map[string]bool{}
	for _, entry := range entries {
		if IsConfigFile(entry.Name()) && !entry.IsDir() {
			present[entry.Name()] = true
		}
	}
	for _, name := range sortedKeys(present) {
		native := strings.TrimSuffix(name, ".json")
		stem := strings.TrimSuffix(native, filepath.Ext(native))
		switch tofu := stem + ".tofu" + name[len(native):]; {
		case tofu != name && present[tofu]:
		case stem == "override" || strings.HasSuffix(stem, "_override"):
			overrides = append(overrides, name)
		default:
			primary = append(primary, name)
		}
	}
	return primary, overrides, err
}

// readFolder parses a module. An error about the folder itself is put at from.
func readFolder(dir string, from Position) (*folder, *Error) {
	primary, overrides, err := configFiles(dir)
	if err != nil {
		return nil, errorf(from, "cannot read the module in %s: %v", dir, textfile.WithoutPath(err))
	}
	if len(primary)+len(overrides) == 0 {
		return nil, errorf(from, "there are no .tf, .tf.json or .tofu files in %s", dir)
	}
	f := &folder{byAddress: map[string]*declaration{}}
	for i, name := range slices.Concat(primary, overrides) {
		f.files = append(f.files, filepath.Join(dir, name))
		declarations, err := parseFile(f.files[i])
		if err != nil {
			return nil, err
		}
		for _, d := range declarations {
			if err := f.add(d, i >= len(primary)); err != nil {
				return nil, err
			}
		}
	}
	return f, nil
}

func (f *folder) add(d *declaration, override bool) *Error {
	switch earlier := f.byAddress[d.address()]; {
	case earlier != nil && override:
		overrideBody(earlier.body, d.body)
	case earlier != nil:
		return errorf(position(d.at), "%s is already declared at %s", d.address(), position(earlier.at))
	case override && d.kind != "provider":
		return errorf(position(d.at), "there is no %s to override", d.address())
	default:
		f.declarations = append(f.declarations, d)
		f.byAddress[d.address()] = d
	}
	return nil
}

// overrideBody replaces arguments by name, and nested blocks by type.
func overrideBody(base, override *hclsyntax.Body) {
	replaced := map[string]bool{}
	for name := range override.Attributes {
		replaced[name] = true
	}
	for _, block := range override.Blocks {
		replaced[blockType(block)] = true
	}
	maps.DeleteFunc(base.Attributes, func(name string, _ *hclsyntax.Attribute) bool { return replaced[name] })
	maps.Copy(base.Attributes, override.Attributes)
	base.Blocks = slices.DeleteFunc(base.Blocks, func(b *hclsyntax.Block) bool { return replaced[blockType(b)] })
	base.Blocks = append(base.Blocks, override.Blocks...)
}

func parseFile(path string) ([]*declaration, *Error) {
	blocks, err := parseBlocks(path)
	if err != nil {
		return nil, err
	}
	var declarations []*declaration
	for _, block := range blocks {
		switch labels, relevant := labelCounts[block.Type]; {
		case !relevant:
		case len(block.Labels) != labels:
			return nil, errorf(position(block.TypeRange), "a %s block takes %s", block.Type,
				[]string{"no labels", "one label, its name", "two labels, its type and its name"}[labels])
		case block.Type == "locals":
			for _, name := range sortedKeys(block.Body.Attributes) {
				local := block.Body.Attributes[name]
				body := &hclsyntax.Body{Attributes: hclsyntax.Attributes{"value": local}}
				declarations = append(declarations, &declaration{block.Type, []string{name}, local.SrcRange, body})
			}
		default:
			declarations = append(declarations, &declaration{block.Type, block.Labels, block.TypeRange, block.Body})
		}
	}
	return declarations, nil
}

func parseBlocks(path string) (hclsyntax.Blocks, *Error) {
	source, err := readSource(path)
	if err != nil {
		return nil, err
	}
	if strings.HasSuffix(path, ".json") {
		return parseJSONBlocks(path, source)
	}
	file, diagnostics := hclsyntax.ParseConfig(source, path, hcl.InitialPos)
	if diagnostics.HasErrors() {
		return nil, syntaxError(path, diagnostics, false)
	}
	return file.Body.(*hclsyntax.Body).Blocks, nil
}

func readSource(path string) ([]byte, *Error) {
	source, err := textfile.ReadFile(path, textfile.MaxSettings)
	if errors.Is(err, textfile.ErrOverLimit) {
		return nil, errorf(Position{File: path}, "%v; split it into several files", err)
	} else if err != nil {
		return nil, errorf(Position{File: path}, "%v", textfile.WithoutPath(err))
	}
	return []byte(source), checkNesting(path, source)
}

// checkNesting refuses text that would overflow the stack of HCL's parser. It
// also counts the brackets in strings and comments, so it allows for those.
func checkNesting(path, source string) *Error {
	at, depth, operators := Position{path, 1}, 0, 0
	for _, c := range []byte(source) {
		switch c {
		case '\n':
			at.Line++
			operators = 0
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth = max(depth-1, 0)
		case '!', '-', '?':
			operators++
		}
		if depth > 5*maxNesting || operators > 20*maxDepth {
			return errorf(at, "expressions are nested more than %d deep", maxNesting)
		}
	}
	return nil
}
