package script

import (
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A declaration is one import, or one top-level declaration, of a cell.
type declaration struct {
	text     string    // with its comments; of an import, the quoted path
	names    []string  // what it defines; a method is Type.Method
	mentions []mention // in the order of the text
	receiver string    // of a method, the name of its type
	imported bool
	function bool
	order    int // among all those of the notebook
}

// A mention is a place where a declaration names something outside its own
// scopes: a top-level name, a package or a built-in.
type mention struct {
	name    string
	offset  int
	defines bool
	changes bool // it is assigned to, or its address is taken
}

// parse splits a Go file into declarations.
func parse(file string) ([]*declaration, error) {
	files := token.NewFileSet()
	syntax, err := parser.ParseFile(files, "", file, 0)
	if err != nil {
		return nil, err
	}
	offset := files.File(syntax.Pos()).Offset
	var all []*declaration
	for _, spec := range syntax.Imports {
		all = append(all, newImport(spec))
	}
	end := len("package main;")
	for _, node := range syntax.Decls {
		start := end
		end = offset(node.End())
		end += len(lineEnd.FindString(file[end:]))
		if group, ok := node.(*ast.GenDecl); ok && group.Tok == token.IMPORT {
			continue
		}
		d := &declaration{text: file[start:end]}
		_, d.function = node.(*ast.FuncDecl)
		defined := definitions(node)
		changed := changes(node)
		for _, id := range outerNames(syntax, node, defined) {
			m := mention{name: id.Name, offset: offset(id.Pos()) - start, defines: slices.Contains(defined, id), changes: changed[id]}
			if d.mentions = append(d.mentions, m); m.defines {
				d.names = append(d.names, m.name)
			}
		}
		if method, ok := node.(*ast.FuncDecl); ok && method.Recv.NumFields() > 0 {
			if id := root(method.Recv.List[0].Type); id != nil {
				d.receiver, d.names = id.Name, []string{id.Name + "." + method.Name.Name}
			}
		}
		all = append(all, d)
	}
	return all, nil
}

var (
	lineEnd     = regexp.MustCompile(`^[ \t;]*(//.*)?`)
	packageName = regexp.MustCompile(`^(?:.*?/)??(?:go-)?(\w+)[^/]*(?:/v\d+)?$`)
)

func newImport(spec *ast.ImportSpec) *declaration {
	d := &declaration{text: spec.Path.Value, imported: true}
	path, _ := strconv.Unquote(d.text)
	if spec.Name != nil {
		d.text = spec.Name.Name + " " + d.text
		path = spec.Name.Name
	}
	if match := packageName.FindStringSubmatch(path); match != nil && match[1] != "_" {
		d.names = match[1:]
	}
	return d
}

// definitions returns the top-level names that node defines.
func definitions(node ast.Decl) (names []*ast.Ident) {
	switch node := node.(type) {
	case *ast.FuncDecl:
		if node.Recv == nil {
			names = append(names, node.Name)
		}
	case *ast.GenDecl:
		for _, spec := range node.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				names = append(names, spec.Name)
			case *ast.ValueSpec:
				names = append(names, spec.Names...)
			}
		}
	}
	return slices.DeleteFunc(names, func(id *ast.Ident) bool { return id.Name == "_" })
}

// outerNames returns the identifiers of node that are not local names, fields or
// labels. The parser's own resolution serves, as a cell has no types to check
// until its imports are known. All that it lacks is whether the key of a literal
// is a field, which is taken to be so unless the literal is plainly a map or array.
func outerNames(file *ast.File, node ast.Decl, defined []*ast.Ident) (names []*ast.Ident) {
	outer := map[*ast.Ident]bool{}
	for _, id := range slices.Concat(file.Unresolved, defined) {
		outer[id] = true
	}
	topLevel := func(id *ast.Ident) bool { return id.Obj != nil && id.Obj == file.Scope.Lookup(id.Name) }
	for n := range ast.Preorder(node) {
		switch n := n.(type) {
		case *ast.CompositeLit:
			_, isMap := n.Type.(*ast.MapType)
			_, isArray := n.Type.(*ast.ArrayType)
			for _, element := range n.Elts {
				if pair, ok := element.(*ast.KeyValueExpr); ok {
					if key, ok := pair.Key.(*ast.Ident); ok {
						outer[key] = (isMap || isArray) && (key.Obj == nil || topLevel(key))
					}
				}
			}
		case *ast.Ident:
			if is, known := outer[n]; is || !known && topLevel(n) {
				names = append(names, n)
			}
		}
	}
	return names
}

// changes returns the identifiers in node whose variables it may change.
func changes(node ast.Decl) map[*ast.Ident]bool {
	changed := map[*ast.Ident]bool{}
	for n := range ast.Preorder(node) {
		switch n := n.(type) {
		case *ast.AssignStmt:
			for _, target := range n.Lhs {
				changed[root(target)] = true
			}
		case *ast.IncDecStmt:
			changed[root(n.X)] = true
		case *ast.UnaryExpr:
			if n.Op == token.AND {
				changed[root(n.X)] = true
			}
		}
	}
	return changed
}

// root returns the x of an expression such as (*x).field[i], or nil.
func root(e ast.Expr) *ast.Ident {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return e
	case *ast.SelectorExpr:
		return root(e.X)
	case *ast.StarExpr:
		return root(e.X)
	case *ast.IndexExpr:
		return root(e.X)
	case *ast.IndexListExpr:
		return root(e.X)
	}
	return nil
}

// uses reports whether the declaration refers to name.
func (d *declaration) uses(name string) bool {
	return slices.ContainsFunc(d.mentions, func(m mention) bool { return m.name == name && !m.defines })
}

// respell returns the declaration's text with each mention as spell has it.
func (d *declaration) respell(spell func(mention) string) string {
	var text strings.Builder
	done := 0
	for _, m := range d.mentions {
		text.WriteString(d.text[done:m.offset] + spell(m))
		done = m.offset + len(m.name)
	}
	return strings.TrimSpace(text.String() + d.text[done:])
}
