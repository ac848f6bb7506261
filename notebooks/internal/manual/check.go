package manual

import (
	"errors"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/scalinglab/scalinglab/notebooks/internal/proc"
)

// excused matches the complaints that say only that a fragment is a fragment.
var excused = regexp.MustCompile(`^declared and not used|(and|is) not used$`)

// A Checker type-checks pages against the packages of the current module.
type Checker struct {
	files    *token.FileSet
	packages types.Importer
	compiled map[string]string // the export data of packages, by import path
}

// NewChecker returns a checker that has compiled nothing yet.
func NewChecker() *Checker {
	c := &Checker{files: token.NewFileSet(), compiled: map[string]string{}}
	c.packages = importer.ForCompiler(c.files, "gc", c.open)
	return c
}

func (c *Checker) open(pkg string) (io.ReadCloser, error) {
	if c.compiled[pkg] == "" {
		args := slices.AppendSeq([]string{"list", "-export", "-f", "{{.ImportPath}} {{.Export}}", pkg}, maps.Values(common))
		listing, err := proc.Output(exec.Command("go", args...))
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(listing) {
			name, file, _ := strings.Cut(strings.TrimSpace(line), " ")
			c.compiled[name] = file
		}
	}
	return os.Open(c.compiled[pkg])
}

// Check returns the faults in a page's snippets, each with its line of the page.
func (c *Checker) Check(name, page string) error {
	var faults []error
	for _, u := range units(name, page) {
		file, err := parser.ParseFile(c.files, "", u.source, parser.SkipObjectResolution)
		if err != nil {
			faults = append(faults, err)
			continue
		}
		config := types.Config{Importer: c.packages, Error: func(err error) {
			if fault, _ := errors.AsType[types.Error](err); !u.fragments || !excused.MatchString(fault.Msg) {
				faults = append(faults, err)
			}
		}}
		_, _ = config.Check(name, c.files, []*ast.File{file}, nil) // Error has seen every fault
	}
	return errors.Join(faults...)
}
