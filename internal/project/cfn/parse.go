package cfn

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"

	"github.com/sluice/sluice/internal/base/textfile"
)

const (
	maxExpanded = 32 << 20 // bytes, counting an alias as what it stands for
	nodeSize    = 32       // what a value counts for, beside its text
	maxDepth    = 200
)

// parseFile parses a file of JSON, YAML or TOML, and adds it to those that are watched.
func (l *loader) parseFile(path string) (*node, error) {
	if !slices.Contains(l.Files, path) {
		l.Files = append(l.Files, path)
	}
	text, err := textfile.ReadFile(path, textfile.MaxSettings) // CloudFormation's own limit is 1 MB
	if errors.Is(err, textfile.ErrOverLimit) {
		return nil, fmt.Errorf("%s: %w; split the stack", path, err)
	} else if err != nil {
		return nil, err
	}
	data := []byte(text)
	if filepath.Ext(path) == ".toml" {
		return parseTOML(path, data)
	}
	// JSON is YAML too, but YAML's parser refuses some of its escapes.
	if strings.EqualFold(filepath.Ext(path), ".json") || jsontext.Value(data).IsValid() {
		return l.parseJSON(Position{path, 1}, data)
	}
	return l.parseYAML(path, data)
}

// setKey keeps the last value of a repeated key, as CloudFormation does.
func (l *loader) setKey(object *node, m member) {
	if old := object.find(m.key); old != nil {
		l.note(m.Position, "%.80q is on line %d too; this later one counts", m.key, old.Line)
	}
	object.set(m)
}

func (p Position) tooDeep() error { return p.errorf("nested more than %d deep", maxDepth) }

type jsonParser struct {
	*jsontext.Decoder
	loader  *loader
	data    []byte
	at      Position
	counted int64 // the offset that at stands for
}

func (l *loader) parseJSON(start Position, data []byte) (*node, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true))
	p := &jsonParser{Decoder: decoder, loader: l, data: data, at: start}
	root, err := p.value()
	if err == nil {
		if _, err = p.ReadToken(); err == nil {
			return nil, p.positionAt(p.InputOffset()).errorf("more follows the template's closing brace")
		}
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, p.positionAt(syntax.ByteOffset).errorf("not valid JSON: %v", syntax.Err)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return root, err
}

func (p *jsonParser) positionAt(offset int64) Position {
	if offset > p.counted {
		p.at.Line += bytes.Count(p.data[p.counted:offset], []byte("\n"))
		p.counted = offset
	}
	return p.at
}

func (p *jsonParser) value() (*node, error) {
	token, err := p.ReadToken()
	if err != nil {
		return nil, err
	}
	at := p.positionAt(p.InputOffset())
	var n *node
	switch token.Kind() {
	case 'n':
		return nil, nil
	case '"':
		return at.text(token.String()), nil
	case '[':
		n = at.list()
	case '{':
		n = at.object()
	default:
		return at.literal(token.String()), nil
	}
	if p.StackDepth() > maxDepth {
		return nil, at.tooDeep()
	}
	for p.PeekKind() != ']' && p.PeekKind() != '}' {
		first, err := p.value()
		if err != nil {
			return nil, err
		}
		if n.kind == listKind {
			n.items = append(n.items, first)
			continue
		}
		value, err := p.value()
		if err != nil {
			return nil, err
		}
		p.loader.setKey(n, member{first.Position, first.text, value})
	}
	_, err = p.ReadToken()
	return n, err
}

// yamlParser copies what an alias stands for, so that no node is shared, and
// stops when the copies outgrow any real template.
type yamlParser struct {
	loader *loader
	path   string
	size   int
	open   map[*yaml.Node]bool // anchors that are being converted
}

func (l *loader) parseYAML(path string, data []byte) (*node, error) {
	var root *node
	p := &yamlParser{loader: l, path: path, open: map[*yaml.Node]bool{}}
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return root, nil
		}
		if syntax, ok := errors.AsType[*yaml.LoadError](err); ok {
			return nil, Position{path, max(syntax.Mark.Line, 1)}.errorf("not valid YAML: %s%s", syntax.Message, invisibleCharacter(data, syntax.Mark.Line))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		n, err := p.convert(document.Content[0], 0)
		switch {
		case err != nil:
			return nil, err
		case n != nil && root != nil:
			return nil, n.errorf("a second YAML document starts here; a template has one, so remove the ---")
		case n != nil:
			root = n
		}
	}
}

// invisibleCharacter names a character that breaks YAML and does not show in an editor, if
// there is one on a line or on the one before.
func invisibleCharacter(data []byte, line int) (hint string) {
	lines := bytes.Split(data, []byte("\n"))
	for i := max(line-2, 0); i < min(line, len(lines)); i++ {
		if bytes.HasPrefix(bytes.TrimLeft(lines[i], " "), []byte("\t")) {
			hint = fmt.Sprintf("; line %d is indented with a tab, so use spaces", i+1)
		} else if bytes.ContainsRune(lines[i], '\u00A0') {
			hint = fmt.Sprintf("; line %d has a no-break space, so retype its spaces", i+1)
		}
	}
	return hint
}

func (p *yamlParser) convert(y *yaml.Node, depth int) (n *node, err error) {
	at := Position{p.path, y.Line}
	p.size += nodeSize + len(y.Value)
	if p.size > maxExpanded {
		return nil, at.errorf("YAML aliases expand this template past %d MiB", maxExpanded>>20)
	}
	if depth > maxDepth {
		return nil, at.tooDeep()
	}
	if y.Anchor != "" {
		p.open[y] = true
		defer delete(p.open, y)
	}

	switch y.Kind {
	case yaml.AliasNode:
		if p.open[y.Alias] {
			return nil, at.errorf("circular reference: *%s is inside its own anchor", y.Value)
		}
		return p.convert(y.Alias, depth+1)
	case yaml.MappingNode:
		n, err = p.mapping(y, depth+1)
	case yaml.SequenceNode:
		n = at.list(make([]*node, len(y.Content))...)
		for i := 0; i < len(y.Content) && err == nil; i++ {
			n.items[i], err = p.convert(y.Content[i], depth+1)
		}
	default:
		n = scalar(at, y)
	}
	if name, ok := strings.CutPrefix(y.Tag, "!"); ok && name != "" && name[0] != '!' {
		if name != "Ref" && name != "Condition" {
			name = "Fn::" + name
		}
		n = at.object().with(name, n)
	}
	return n, err
}

// scalar keeps text as it is written, so 2012-10-17 is no date and an account
// id keeps its leading zero.
func scalar(at Position, y *yaml.Node) *node {
	switch y.ShortTag() {
	case "!!null":
		return nil
	case "!!bool":
		return at.literal(strings.ToLower(y.Value))
	case "!!int", "!!float":
		if jsontext.Value(y.Value).IsValid() {
			return at.literal(y.Value)
		}
	}
	return at.text(y.Value)
}

func (p *yamlParser) mapping(y *yaml.Node, depth int) (*node, error) {
	n := Position{p.path, y.Line}.object()
	var merged []*node
	for i := 0; i < len(y.Content); i += 2 {
		key, err := p.convert(y.Content[i], depth)
		if err != nil {
			return nil, err
		}
		value, err := p.convert(y.Content[i+1], depth)
		switch {
		case err != nil:
			return nil, err
		case !key.isScalar():
			return nil, Position{p.path, y.Content[i].Line}.errorf("a key must be text, not %s; put it in quotes", key.describe())
		case key.text == "<<" && value.is(listKind):
			merged = append(merged, value.items...)
		case key.text == "<<":
			merged = append(merged, value)
		default:
			p.loader.setKey(n, member{key.Position, key.text, value})
		}
	}
	for _, source := range merged {
		if !source.is(objectKind) {
			return nil, n.errorf("<< merges objects, not %s", source.describe())
		}
		for m := range source.all() {
			if n.find(m.key) == nil {
				n.set(m)
			}
		}
	}
	return n, nil
}
