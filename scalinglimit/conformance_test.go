package scalinglimit_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/scalinglab/scalinglab/data"
	"github.com/scalinglab/scalinglab/plots"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/store/storage"
)

// conformance has a row for every model. Each family's conformance_*_test.go adds its own.
var conformance []row

// row is a model with all that the common tests need of it.
type row struct {
	name    string
	model   any
	trials  int
	bias    float64                 // of the runs' metric at this size, beyond sampling
	bad     map[string]func() error // of Compare, by the setting that is wrong
	builder any
	run     func(ctx context.Context, trials, workers int, seed uint64) (comparison, error)
	load    func(path string) (comparison, error)
	plot    func(comparison) plots.Figure
	sweep   func() (*sl.SweepTable, error) // over the seeds 1 and 2, with 3 trials
}

// comparison is what any model's Compare gives.
type comparison interface {
	plots.Result
	Gap() sl.Curve
	Save(path string) error
}

// comparer is any model's Compare, whose result is a C.
type comparer[B, C any] interface {
	sl.Experiment
	Trials(int) B
	Workers(int) B
	Seed(uint64) B
	RunContext(context.Context) (*C, error)
}

// family is what the rows of one kind of model share.
type family[M any, B comparer[B, C], C any] struct {
	compare func(M) B // sets the size and the times
	trials  int
	load    func(path string) (*C, error)
	plot    func(*C) plots.Figure
}

// add puts a model in the table, with copies of it that each have one bad setting.
func (f family[M, B, C]) add(name string, model M, bias float64, bad map[string]M) {
	builder := f.compare(model)
	erase := func(c *C, err error) (comparison, error) { return any(c).(comparison), err }
	r := row{
		name: name, model: model, trials: f.trials, bias: bias, builder: builder, bad: map[string]func() error{},
		run: func(ctx context.Context, trials, workers int, seed uint64) (comparison, error) {
			return erase(builder.Trials(trials).Workers(workers).Seed(seed).RunContext(ctx))
		},
		load: func(path string) (comparison, error) { return erase(f.load(path)) },
		plot: func(c comparison) plots.Figure { return f.plot(any(c).(*C)) },
		sweep: sl.Sweep(func(k sl.Knobs) B {
			return builder.Trials(3).Seed(uint64(k.Int("seed")))
		}, sl.Among("seed", 1, 2)).Run,
	}
	for setting, broken := range bad {
		r.bad[setting] = func() error { return errOf(f.compare(broken).RunContext(context.Background())) }
	}
	r.bad["Trials"] = func() error { return errOf(builder.Trials(0).RunContext(context.Background())) }
	conformance = append(conformance, r)
}

// conformanceTests take a row, its comparison with 3 trials and the seed 1, and a directory.
var conformanceTests = map[string]func(t *testing.T, r row, both comparison, dir string){
	"setters leave their receiver alone": func(t *testing.T, r row, _ comparison, _ string) {
		wantValueSetters(t, r.model)
		wantValueSetters(t, r.builder)
	},
	"bad settings are named": func(t *testing.T, r row, _ comparison, _ string) {
		for setting, run := range r.bad {
			wantError(t, run(), setting)
		}
	},
	"the theory agrees with the runs": func(t *testing.T, r row, _ comparison, _ string) {
		gap := sl.Must(r.run(t.Context(), r.trials, 0, 0)).Gap()
		wantAgreement(t, gap, r.trials, make([]float64, len(gap.Values)), r.bias+slices.Max(gap.Error))
	},
	"a seed fixes every bit": func(t *testing.T, r row, both comparison, dir string) {
		want := bytesOf(t, both, dir)
		if !bytes.Equal(bytesOf(t, sl.Must(r.run(t.Context(), 3, 3, 1)), dir), want) {
			t.Error("three workers give other bits than one")
		}
		if slices.Equal(sl.Must(r.run(t.Context(), 3, 1, 2)).Gap().Values, both.Gap().Values) {
			t.Error("another seed gives the same runs")
		}
	},
	"it stops with its context": func(t *testing.T, r row, _ comparison, _ string) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := r.run(ctx, 3, 0, 0); !errors.Is(err, context.Canceled) {
			t.Errorf("the error is %v", err)
		}
	},
	"it has a summary": func(t *testing.T, _ row, both comparison, _ string) {
		summary, metric := both.String(), strings.TrimPrefix(both.Gap().Name, "gap in ")
		if !strings.Contains(summary, metric) || !strings.Contains(summary, "Seed 1") || strings.Contains(summary, "%!") || strings.Count(summary, "\n") > 30 {
			t.Errorf("want a short summary with %q and the seed:\n%s", metric, summary)
		}
	},
	"it saves and loads": func(t *testing.T, r row, both comparison, dir string) {
		want := bytesOf(t, both, dir)
		loaded := sl.Must(r.load(filepath.Join(dir, "result.json")))
		if loaded.String() != both.String() || !reflect.DeepEqual(loaded.Gap(), both.Gap()) || !bytes.Equal(bytesOf(t, loaded, dir), want) {
			t.Errorf("saved\n%v\nand loaded\n%v", both, loaded)
		}
	},
	"it exports CSV": func(t *testing.T, _ row, both comparison, dir string) {
		gap, path := both.Gap(), filepath.Join(dir, "gap.csv")
		if err := gap.SaveCSV(path); err != nil {
			t.Fatal(err)
		}
		if got := sl.Must(sl.Must(data.ReadCSV(path)).Column(gap.Name)); !slices.Equal(got, gap.Values) {
			t.Errorf("read %v, want %v", got, gap.Values)
		}
	},
	"it plots": func(t *testing.T, r row, both comparison, dir string) {
		path := filepath.Join(dir, "chart.svg")
		if err := r.plot(both).Save(path); err != nil {
			t.Fatal(err)
		}
		if !bytes.Contains(sl.Must(os.ReadFile(path)), []byte("<path")) {
			t.Error("the picture is empty")
		}
	},
	"it sweeps": func(t *testing.T, r row, both comparison, _ string) {
		gap := both.Gap()
		got := sl.Must(sl.Must(r.sweep()).Column(gap.Name)).Simulated
		if want := gap.Values[len(gap.Values)-1]; got[0] != want || got[1] == want {
			t.Errorf("the seeds 1 and 2 give %v, and 1 alone gives %v", got, want)
		}
	},
}

func TestEveryModelConforms(t *testing.T) {
	t.Parallel()
	for _, r := range conformance {
		t.Run(r.name, func(t *testing.T) {
			t.Parallel()
			both := sl.Must(r.run(t.Context(), 3, 1, 1))
			for name, test := range conformanceTests {
				t.Run(name, func(t *testing.T) { test(t, r, both, t.TempDir()) })
			}
		})
	}
}

func TestEveryModelIsARow(t *testing.T) {
	t.Parallel()
	for model := range modelTypes() {
		if !slices.ContainsFunc(conformance, func(r row) bool { return reflect.TypeOf(r.model).Name() == model }) {
			t.Errorf("%s needs a row in the conformance table", model)
		}
	}
}

// librarySyntax parses the package, without its tests.
func librarySyntax() map[string]*ast.File {
	files := map[string]*ast.File{}
	for _, path := range sl.Must(filepath.Glob("*.go")) {
		if !strings.HasSuffix(path, "_test.go") {
			files[path] = sl.Must(parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution))
		}
	}
	return files
}

// modelTypes maps each type that has a Compare to the file of that method.
func modelTypes() map[string]string {
	types := map[string]string{}
	for path, file := range librarySyntax() {
		for _, declaration := range file.Decls {
			if f, ok := declaration.(*ast.FuncDecl); ok && f.Recv != nil && f.Name.Name == "Compare" {
				types[fmt.Sprint(f.Recv.List[0].Type)] = path
			}
		}
	}
	return types
}

func bytesOf(t *testing.T, result comparison, dir string) []byte {
	t.Helper()
	path := filepath.Join(dir, "result.json")
	if err := result.Save(path); err != nil {
		t.Fatal(err)
	}
	return sl.Must(os.ReadFile(path))
}

// wantValueSetters calls each setter, and then spoils the slices that it was given. That must
// change neither the receiver nor the copy.
func wantValueSetters(t *testing.T, base any) {
	t.Helper()
	key := func(value any) string { return new(storage.Hasher).Key(value) }
	before := key(base)
	for method, setter := range reflect.ValueOf(base).Methods() {
		kind, call := setter.Type(), setter.Call
		if kind.NumOut() != 1 || kind.Out(0) != reflect.TypeOf(base) {
			continue
		}
		if kind.IsVariadic() {
			call = setter.CallSlice
		}
		var args []reflect.Value
		for parameter := range kind.Ins() {
			args = append(args, sampleOf(parameter))
		}
		set := call(args)[0].Interface()
		after := key(set)
		for _, arg := range args {
			if arg.Kind() == reflect.Slice {
				arg.Clear()
			}
		}
		if key(base) != before || key(set) != after {
			t.Errorf("%T.%s changes its receiver, or keeps its argument", base, method.Name)
		}
	}
}

// sampleOf returns a value of a type, which is not zero if it is a number or a list of them.
func sampleOf(kind reflect.Type) reflect.Value {
	switch value := reflect.New(kind).Elem(); {
	case value.CanFloat(), value.CanInt(), value.CanUint():
		return reflect.ValueOf(3).Convert(kind)
	case kind.Kind() == reflect.Slice:
		return reflect.Append(value, sampleOf(kind.Elem()))
	default:
		return value
	}
}
