package source

import (
	"errors"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
)

// maxPackages bounds how much of a module is read.
const maxPackages = 500

// program is a main package and the packages of its own module that it imports. Other
// imports are missing, so the type checker resolves only the module's own names.
type program struct {
	module   module
	fileSet  *token.FileSet
	info     types.Info
	packages map[string]*types.Package // by folder
	paths    []string                  // the files and folders that were read

	// values has what each name stands for: a function's declaration, a type's
	// definition, or every expression that is assigned to a variable.
	values map[types.Object][]ast.Node
	inits  []ast.Node
	tags   map[types.Object]string // of struct fields
}

// readProgram reads a main package, or a file that is built alone, and returns its main function.
func readProgram(path string) (p *program, main ast.Node) {
	dir := packageFolder(path)
	p = &program{
		module: moduleOf(dir), fileSet: token.NewFileSet(), packages: map[string]*types.Package{}, values: map[types.Object][]ast.Node{},
		tags: map[types.Object]string{},
		info: types.Info{Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}},
	}
	names := goFiles(dir)
	if isFile(path) {
		names = []string{filepath.Base(path)}
	}
	if declarations := p.values[p.check(dir, names).Scope().Lookup("main")]; len(declarations) > 0 {
		main = declarations[0]
	}
	return p, main
}

func goFiles(dir string) []string {
	p, _ := build.ImportDir(dir, 0) // what it could read is enough
	return append(p.GoFiles, p.CgoFiles...)
}

// Import implements [types.Importer].
func (p *program) Import(importPath string) (*types.Package, error) {
	dir, ok := p.module.folder(importPath)
	if _, seen := p.packages[dir]; ok && !seen && len(p.packages) < maxPackages {
		p.check(dir, goFiles(dir))
	}
	if !ok || p.packages[dir] == nil {
		return nil, errors.ErrUnsupported
	}
	return p.packages[dir], nil
}

func (p *program) check(dir string, names []string) *types.Package {
	p.packages[dir], p.paths = nil, append(p.paths, dir) // nil ends an import cycle
	var files []*ast.File
	for _, name := range names {
		path := filepath.Join(dir, name)
		p.paths = append(p.paths, path)
		if file, err := parser.ParseFile(p.fileSet, path, Read(path), parser.SkipObjectResolution); err == nil {
			files = append(files, file)
		}
	}
	config := types.Config{Importer: p, FakeImportC: true, Error: func(error) {}}
	p.packages[dir], _ = config.Check(p.module.importPath(dir), p.fileSet, files, &p.info) // the missing imports are errors
	for _, file := range files {
		ast.Inspect(file, p.record)
	}
	return p.packages[dir]
}

// record notes what a declaration or an assignment gives to a name.
func (p *program) record(node ast.Node) bool {
	add := func(name *ast.Ident, value ast.Node) {
		if object := p.info.ObjectOf(name); object != nil {
			p.values[object] = append(p.values[object], value)
		}
	}
	switch n := node.(type) {
	case *ast.FuncDecl:
		add(n.Name, n)
		if n.Name.Name == "init" && n.Recv == nil {
			p.inits = append(p.inits, n)
		}
	case *ast.Field:
		if n.Tag != nil && len(n.Names) > 0 {
			p.tags[p.info.Defs[n.Names[0]]] = n.Tag.Value
		}
	case *ast.TypeSpec:
		add(n.Name, n.Type)
	case *ast.ValueSpec:
		for i, name := range n.Names {
			if len(n.Values) > 0 {
				add(name, n.Values[min(i, len(n.Values)-1)])
			}
		}
	case *ast.AssignStmt:
		for i, left := range n.Lhs {
			if name, ok := left.(*ast.Ident); ok {
				add(name, n.Rhs[min(i, len(n.Rhs)-1)])
			}
		}
	}
	return true
}

// reachable returns roots and the declarations that they use, at any depth. A method is
// used if it is named, or if its type is used and an interface's method of that name is.
func (p *program) reachable(roots ...ast.Node) []ast.Node {
	seen := map[types.Object]bool{}
	called := map[string]bool{"Invoke": true} // Lambda's client calls this one
	methods := map[string][]*types.Func{}     // of the types that are used, by name
	use := func(object types.Object) {
		if !seen[object] {
			seen[object], roots = true, append(roots, p.values[object]...)
		}
	}
	for i := 0; i < len(roots); i++ { //nolint:intrange // roots grows as it is read
		for node := range ast.Preorder(roots[i]) {
			name, _ := node.(*ast.Ident)
			switch object := p.info.Uses[name].(type) {
			case *types.Var, *types.Const:
				use(object)
			case *types.Func:
				use(object.Origin())
				if receiver := object.Signature().Recv(); receiver != nil && types.IsInterface(receiver.Type()) && !called[name.Name] {
					called[name.Name] = true
					for _, method := range methods[name.Name] {
						use(method)
					}
				}
			case *types.TypeName:
				if named, ok := object.Type().(*types.Named); ok && !seen[object] {
					for method := range named.Methods() {
						methods[method.Name()] = append(methods[method.Name()], method)
						if called[method.Name()] {
							use(method)
						}
					}
				}
				use(object)
			}
		}
	}
	return roots
}
