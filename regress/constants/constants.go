// Package constants reads the product's numeric constants from its source, so that a
// test can hold a page or a sample to one that is not exported.
package constants

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"testing"

	"github.com/redoload/redoload/regress/recorded"
)

// In returns the whole-number constants that a file declares at any depth, and that need no
// other file. path starts at the project's root.
func In(t testing.TB, path string) map[string]int {
	t.Helper()
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, filepath.Join(recorded.Root(), path), nil, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	info := &types.Info{Defs: map[*ast.Ident]types.Object{}}
	config := types.Config{Error: func(error) {}}
	_, _ = config.Check(path, files, []*ast.File{file}, info) // all that other files declare is missing
	values := map[string]int{}
	for _, object := range info.Defs {
		if c, is := object.(*types.Const); is && c.Val().Kind() == constant.Int {
			value, _ := constant.Int64Val(c.Val())
			values[c.Name()] = int(value)
		}
	}
	return values
}

// Value returns one of them, and fails the test if it is not there.
func Value(t testing.TB, path, name string) int {
	t.Helper()
	value, found := In(t, path)[name]
	if !found {
		t.Fatalf("%s has no constant %s", path, name)
	}
	return value
}
