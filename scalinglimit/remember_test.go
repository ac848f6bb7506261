package scalinglimit

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"gonum.org/v1/gonum/mat"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/store/storage"
)

// settingPair returns two values of a setter's parameter. They differ as little as their
// names would hide, where they have names. For a function, the first is nil.
func settingPair(t *testing.T, parameter reflect.Type) [2]reflect.Value {
	t.Helper()
	diagonal := func(x float64) *mat.DiagDense { return mat.NewDiagDense(2, []float64{1, x}) }
	for _, pair := range [][2]any{
		{0.25, math.Nextafter(0.25, 1)},
		{3, 4},
		{uint64(3), uint64(4)},
		{"a", "b"},
		{Coupled, ContractionMap},
		{[]float64{1, 2}, []float64{1, 3}},
		{[]int{1, 2}, []int{1, 3}},
		{Empirical([]float64{1, 2, 3}), Empirical([]float64{1, 2, 4})},
		{L1(0.25), Ridge(0.25)},
		{HuberLoss(1), HuberLoss(2)},
		{diagonal(1), diagonal(2)},
	} {
		if reflect.TypeOf(pair[0]).AssignableTo(parameter) {
			return [2]reflect.Value{reflect.ValueOf(pair[0]), reflect.ValueOf(pair[1])}
		}
	}
	if parameter.Kind() != reflect.Func {
		t.Fatalf("there are no sample values of the type %s", parameter)
	}
	return [2]reflect.Value{reflect.Zero(parameter), reflect.MakeFunc(parameter, nil)}
}

// eachSetting visits two copies of a model or builder for each parameter of each of its
// setters. They differ in that parameter alone.
func eachSetting(t *testing.T, base any, visit func(setting string, pair [2]any)) {
	t.Helper()
	for method, setter := range reflect.ValueOf(base).Methods() {
		kind, call := setter.Type(), setter.Call
		if kind.NumOut() != 1 || kind.Out(0) != reflect.TypeOf(base) || method.Name == "Remember" {
			continue
		}
		name := fmt.Sprintf("%T.%s", base, method.Name)
		if kind.IsVariadic() {
			call = setter.CallSlice
		}
		if kind.NumIn() == 0 {
			visit(name, [2]any{base, call(nil)[0].Interface()})
		}
		for changed := range kind.NumIn() {
			var pair [2]any
			for side := range pair {
				args := make([]reflect.Value, kind.NumIn())
				for i := range args {
					if args[i] = settingPair(t, kind.In(i))[1]; i == changed {
						args[i] = settingPair(t, kind.In(i))[side]
					}
				}
				pair[side] = call(args)[0].Interface()
			}
			visit(fmt.Sprintf("%s, parameter %d", name, changed+1), pair)
		}
	}
}

// buildersOf returns the builders that a model begins, and that can remember.
func buildersOf(model any) (builders []any) {
	if problem, ok := model.(LPSAProblem); ok {
		model = LPSA(problem)
	}
	for _, begin := range reflect.ValueOf(model).Methods() {
		if kind := begin.Type(); kind.NumIn() == 0 && kind.NumOut() == 1 {
			if _, ok := kind.Out(0).MethodByName("Remember"); ok {
				builders = append(builders, begin.Call(nil)[0].Interface())
			}
		}
	}
	return builders
}

func TestEverySettingChangesTheKey(t *testing.T) {
	t.Parallel()
	key := func(builder any) string {
		return Must(keyOf(memoryIn("dir", []any{"label"}), new(storage.Hasher), builder))
	}
	checked, walked := 0, map[string]bool{}
	check := func(setting string, pair [2]any) {
		checked++
		if same := key(pair[0]) == key(pair[1]); same != strings.Contains(setting, ".Workers") {
			t.Errorf("%s: the keys of %T are the same: %v", setting, pair[0], same)
		}
	}
	features := mat.NewDense(2, 2, []float64{1, 2, 3, 4})
	for _, model := range []any{
		savedLasso, savedOja, SGD(math.Cos), Algorithm("own"), savedLPSA,
		Quadratic(mat.NewDiagDense(2, nil), nil), LeastSquares(features, nil), StochasticGradient(2, nil), savedTraining,
	} {
		eachSetting(t, model, func(setting string, pair [2]any) {
			for i, builder := range buildersOf(pair[0]) {
				check(setting, [2]any{builder, buildersOf(pair[1])[i]})
			}
		})
		for _, builder := range buildersOf(model) {
			walked[reflect.TypeOf(builder).Name()] = true
			eachSetting(t, builder, check)
		}
	}
	t.Logf("%d pairs of builders", checked)

	// Searches take functions, a sweep has tests of its own, and Stability has no builder.
	others := []string{"ReachBuilder", "TuneBuilder", "LPSATuneBuilder", "CriticalBuilder", "PhasesBuilder", "SweepBuilder", "LPSAModel", "TrainModel", "TrainTuneBuilder", "TrainReachBuilder"}
	for builder := range finalVerbs(t) {
		if !walked[builder] && !slices.Contains(others, builder) {
			t.Errorf("%s cannot Remember, or no model here begins it", builder)
		}
	}

	keys := map[string]bool{}
	for _, model := range []any{
		Regression().Noise(0),
		RegressionModel{},
		PCAModel{},
		Algorithm("a"), Algorithm("b"), SGD(nil), SGD(math.Cos),
		LeastSquares(features, []float64{0, 1}), LeastSquares(features, []float64{1, 1}), LeastSquares(features.T(), []float64{0, 1}),
		Logistic(features, []float64{0, 1}), LocalSGD(Logistic(features, []float64{0, 1})),
	} {
		for _, builder := range buildersOf(model) {
			if keys[key(builder)] {
				t.Errorf("a %T shares its key", builder)
			}
			keys[key(builder)] = true
		}
	}
}

func TestTheKeyCoversTheLibrarysSource(t *testing.T) {
	t.Parallel()
	digest := func(engine string) string {
		return sourceDigest(fstest.MapFS{"internal/e/e.s": {Data: []byte(engine)}})
	}
	if digest("a") == digest("b") {
		t.Error("the digest must follow the source")
	}
	needNoError(t, filepath.WalkDir(".", func(path string, entry os.DirEntry, err error) error {
		if _, module := os.Stat(filepath.Join(path, "go.mod")); module == nil || entry.Name() == "testdata" {
			return filepath.SkipDir
		}
		_, absent := librarySource.Open(filepath.ToSlash(path))
		if isSource := slices.Contains([]string{".go", ".s", ".h"}, filepath.Ext(path)) && !strings.HasSuffix(path, "_test.go"); !entry.IsDir() && isSource != (absent == nil) {
			t.Errorf("%s: librarySource must embed the source and no test: see its patterns", path)
		}
		return err
	}))

	before, version := Must(keyOf(memory{}, new(storage.Hasher), savedLasso)), libraryVersion
	defer func() { libraryVersion = version }()
	libraryVersion = func() string { return "another" }
	if Must(keyOf(memory{}, new(storage.Hasher), savedLasso)) == before || !strings.Contains(version(), sourceDigest(librarySource)) {
		t.Error("the key does not follow the version")
	}
}

func TestEveryVerbRemembers(t *testing.T) {
	t.Parallel()
	dir, oja := filepath.Join(t.TempDir(), "new", "results"), savedOja.Limit().Tolerance(0.01).At(1)
	potential := savedOja.Potential().At(1).Remember(dir)
	unpenalized := func(k Knobs) RegressionModel { return savedAtStep(k).Penalty(Penalty{}) }
	steps := Between("step", 1, 2.9).Points(2)
	verbs := []any{
		oja.Remember(dir).Solve, oja.Remember(dir).Steady, potential.Solve, potential.Steady,
		savedOja.Simulate().Remember(dir).Dimension(8).At(1).Run,
		savedOja.Compare().Remember(dir).Tolerance(0.01).Dimension(8).At(1).Run,
		savedOja.Paths().Remember(dir).Count(1).At(0.1).Run,
		savedOja.Correlation().Remember(dir).Dimensions(4).Trials(100).At(1).Run,
		savedLasso.Check().Remember(dir).Dimensions(16, 64).Samples(4000).Run,
		Reach(savedOja).Overlap(0.5).Tolerance(0.01).Remember(dir).Solve,
		savedLasso.Tune().Penalty(Ridge, 0.01, 1).Budget(1).Remember(dir).Solve,
		Critical(Stability, unpenalized, steps).Tolerance(0.1).Remember(dir, 1).Solve,
		Phases(Stability, unpenalized, Among("other", 1), steps).Tolerance(0.1).Remember(dir, 1).Solve,
		savedLPSA.Limit().Remember(dir).Solve, savedLPSA.Moments().Remember(dir).At(5).Solve,
		savedLPSA.Simulate().Remember(dir).At(5).Run, savedLPSA.Compare().Remember(dir).At(5).Run,
	}
	call := func(verb any) []byte {
		out := reflect.ValueOf(verb).Call(nil)
		err, _ := reflect.TypeAssert[error](out[1])
		needNoError(t, err)
		return savedBytes(t, out[0].Interface().(saver))
	}
	files := func() (infos []os.FileInfo) {
		for _, entry := range Must(os.ReadDir(dir)) {
			infos = append(infos, Must(entry.Info()))
		}
		return infos
	}
	for i, verb := range verbs {
		first, stored := call(verb), files()
		if !bytes.Equal(call(verb), first) || len(stored) != i+1 || !slices.EqualFunc(stored, files(), os.SameFile) {
			t.Fatalf("%T does not store its result once, and return it again", verb)
		}
	}
}

func TestARememberedTuningGivesTheSameModel(t *testing.T) {
	t.Parallel()
	tune := savedLasso.Penalty(Penalty{}).Tune().Schedule(0.05, 1).Knots(3).Budget(2)
	dir, want := t.TempDir(), Must(tune.Solve())
	for range 2 {
		got := Must(tune.Remember(dir).Solve())
		if !bytes.Equal(savedBytes(t, got), savedBytes(t, want)) || got.Model.step.schedule()(0.7) != want.Model.step.schedule()(0.7) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestARememberedRunIsTheOneThisBackEndDraws(t *testing.T) {
	// Not parallel: vector.Levels switches the kernels of the whole process.
	run, dir := savedLasso.Simulate().Dimension(8).At(1), t.TempDir()
	for range vector.Levels() {
		remembered, fresh := Must(run.Remember(dir).Run()), Must(run.Run())
		if remembered.Draws != vector.Draws() || !slices.Equal(remembered.MSE().Values, fresh.MSE().Values) {
			t.Errorf("on %s it remembers\n%v\nand a fresh run gives\n%v", vector.Draws(), remembered, fresh)
		}
	}
}

func TestBackEndsShareASweep(t *testing.T) {
	// Not parallel: vector.Levels switches the kernels of the whole process.
	dir := t.TempDir()
	sweep := Sweep(func(k Knobs) SimulationBuilder { return savedAtStep(k).Simulate().Dimension(8).At(1) }, Among("step", 0.1, 0.2)).Remember(dir)
	first := vector.Draws()
	for range vector.Levels() {
		rows := Must(sweep.Run()).Rows
		if rows[0].Draws != first || rows[1].Draws != vector.Draws() {
			t.Errorf("on %s the rows have the draws %q and %q", vector.Draws(), rows[0].Draws, rows[1].Draws)
		}
		needNoError(t, os.Remove(storage.Shelf(filepath.Join(dir, pointsDir)).Path(1)))
	}
}

func TestFunctionsNeedALabel(t *testing.T) {
	t.Parallel()
	var calls atomic.Int64
	dir := t.TempDir()
	run := savedLasso.StepSizeFunc(func(float64) float64 { calls.Add(1); return 0.5 }).Simulate().Dimension(8).At(1)
	computes := func(b SimulationBuilder) bool {
		before := calls.Load()
		Must(b.Run())
		return calls.Load() > before
	}
	_, err := run.Remember(dir).Run()
	needWords(t, err, "needs a label", "function cannot be hashed")
	_, err = run.Remember(dir, math.Cos).Run()
	needWords(t, err, "a label in Remember holds a function")

	widths := []float64{1, 2}
	labelled := run.Remember(dir, "huber", widths)
	if !computes(labelled) || computes(labelled) || computes(labelled.Workers(1)) {
		t.Error("the same run must be computed once")
	}
	moved := filepath.Join(t.TempDir(), "moved")
	needNoError(t, os.CopyFS(moved, os.DirFS(dir)))
	if computes(run.Remember(moved, "huber", widths)) {
		t.Error("a directory must be free to move")
	}
	widths[1] = 3
	if computes(labelled) || !computes(run.Remember(dir, "huber", widths)) || !computes(labelled.Seed(1)) {
		t.Error("a label counts as it was when it was given, and so does each setting")
	}
	for _, path := range Must(filepath.Glob(filepath.Join(dir, "*.json"))) {
		needNoError(t, os.Truncate(path, 50))
	}
	if !computes(labelled) || computes(labelled) {
		t.Error("a damaged file must be replaced")
	}
}

func TestRememberLosesNothingWhenItCannotWrite(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "results")
	run := savedLasso.StepSizeFunc(func(float64) float64 {
		_ = os.Remove(dir) // only the first call finds it
		return 0.5
	}).Simulate().Dimension(8).At(1)

	runs, err := run.Remember(filepath.Join(Must(os.Executable()), "results"), "label").Run()
	if needWords(t, err, "Remember cannot write"); runs != nil {
		t.Error("it computed what it could not store")
	}
	runs, err = run.Remember(dir, "label").Run()
	if needWords(t, err, "returned, but not remembered"); runs == nil {
		t.Error("the result is lost")
	}
}
