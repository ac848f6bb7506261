package scalinglimit

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// mayImport lists, for each room of internal, the other parts of this library that it may use.
// The public package is "".
var mayImport = map[string][]string{
	"run":       {"display"},
	"numeric":   {"run"},
	"meanfield": {"run", "numeric"},
	"finite":    {"run", "numeric"},
	"store":     {"run", "numeric", "meanfield"},  // a limit's file holds its densities
	"tools":     {"run", "numeric", "finite", ""}, // the benchmark also times the lanes of training alone
}

func TestRoomsImportOneWay(t *testing.T) {
	t.Parallel()
	const library = `"github.com/scalinglab/scalinglab/scalinglimit`
	for _, entry := range Must(os.ReadDir("internal")) {
		room := entry.Name()
		allowed, known := mayImport[room]
		if _, err := os.Stat(filepath.Join("internal", room, "doc.go")); !known || err != nil {
			t.Errorf("internal/%s needs a row in mayImport, and a doc.go that says what belongs there", room)
		}
		needNoError(t, filepath.WalkDir(filepath.Join("internal", room), func(path string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
				return err
			}
			for _, spec := range Must(parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)).Imports {
				within, ours := strings.CutPrefix(spec.Path.Value, library)
				within = strings.Trim(strings.TrimPrefix(within, "/internal"), `/"`)
				if part, _, _ := strings.Cut(within, "/"); ours && part != room && !slices.Contains(allowed, part) {
					t.Errorf("%s imports %s, but %s may use only %q", path, spec.Path.Value, room, allowed)
				}
			}
			return nil
		}))
	}
}
