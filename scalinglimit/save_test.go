package scalinglimit

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
)

var addFixtures = flag.Bool("add-fixtures", false, "save a fixture of each kind that has none in the current format")

func needWords(t *testing.T, err error, words ...string) {
	t.Helper()
	if err == nil || !fault.Every(words, func(word string) bool { return strings.Contains(err.Error(), word) }) {
		t.Errorf("the error is %v, want one with %q", err, words)
	}
}

func needNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func savedBytes(t *testing.T, result saver) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "result.json")
	needNoError(t, result.Save(path))
	return Must(os.ReadFile(path))
}

func parsed(content []byte) (tree map[string]any) {
	parser := json.NewDecoder(bytes.NewReader(content))
	parser.UseNumber()
	err := parser.Decode(&tree)
	return Must(tree, err)
}

func TestEveryResultAndFieldIsSaved(t *testing.T) {
	t.Parallel()
	if fields := format().Undeclared(); fields != nil {
		t.Errorf("saving loses %q: add them to the layouts in save_*.go, as Optional", fields)
	}
	// A tuned model may hold functions, so only the account of its tuning is saved.
	accounts := map[string]string{"Tuned": "Tuning", "LPSATuned": "LPSATuning", "TrainTuned": "TrainTuning"}
	for builder, results := range finalVerbs(t) {
		for _, result := range results {
			if !slices.ContainsFunc(specimens, func(s specimen) bool { return s.kind == result || s.kind == accounts[result] }) {
				t.Errorf("%s returns a %s, which needs a layout, a Save method, a place in Result and a specimen", builder, result)
			}
		}
	}
}

func TestLoadedResultsAnswerWithTheSameBits(t *testing.T) {
	t.Parallel()
	continuous := savedLasso.Signal(Mixture([]Distribution{Point(0), Uniform(0.5, 2)}, []float64{3, 1})).Penalty(Tanh(0.1, 2))
	client := Quadratic(mat.NewDiagDense(2, []float64{1, 2}), []float64{1, 1})
	own := savedLasso.Signal(Empirical(LinSpace(0, 2, 3000))).Penalty(PenaltyFromSlope(math.Tanh)).StepSizeFunc(math.Cos)
	for _, s := range append(slices.Clip(specimens),
		specimenOf(continuous.Limit().Tolerance(0.01).At(0, 1).Solve),
		specimenOf(savedOja.StartOverlap(0.5).Limit().Tolerance(0.01).At(0, 1).Solve),
		specimenOf(own.Simulate().Dimension(100).Trials(1).At(1).Run),
		specimenOf(LocalSGD(client, client).Steps(0.1, 0.6).Compare().Trials(2).At(0, 5).Run),
		specimenOf(savedLPSA.Steps(0.1, 1).Compare().Trials(2).At(5).Run),
	) {
		t.Run(s.kind, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "résultat 1.json")
			needNoError(t, s.result().Save(path))
			loaded, err := s.load(path)
			needNoError(t, err)
			got, want := questions(loaded), questions(s.result())
			if len(got) != len(want) || len(want) < 4 {
				t.Fatalf("%d answers, want %d", len(got), len(want))
			}
			for i := range want {
				if got[i] != want[i] {
					t.Errorf("got %s\nwant %s", got[i], want[i])
				}
			}
			if !bytes.Equal(savedBytes(t, loaded), Must(os.ReadFile(path))) {
				t.Error("saving again gives another file")
			}
		})
	}
}

// The rules that catch damage must not refuse any true result.
func TestExtremeResultsSave(t *testing.T) {
	t.Parallel()
	identity, well := mat.NewDiagDense(2, []float64{1, 1}), SGD(func(x float64) float64 { return x * x }).StepSize(0.5)
	pinned := LPSA(Quadratic(identity, []float64{1, 2}).SubjectTo(identity)).Steps(0.1, 0.6)
	rough := func(m RegressionModel) LimitBuilder { return m.Limit().Tolerance(0.01) }
	for _, s := range []specimen{
		specimenOf(rough(savedLasso.Start(Point(0))).At(0).Solve),
		specimenOf(rough(savedLasso.Penalty(Penalty{}).Noise(0)).At(200).Solve),
		specimenOf(rough(savedLasso.StepSize(2.5)).At(30).Solve),
		specimenOf(rough(savedLasso.Signal(Sparse(0, 1))).At(1).Solve),
		specimenOf(rough(savedLasso.Signal(Laplace(0, 1))).At(0.1).Solve),
		specimenOf(rough(savedLasso.Signal(Empirical(LinSpace(-1, 1, 5000)))).Steady),
		specimenOf(savedLasso.Simulate().Dimension(1).Trials(1).At(0).Run),
		specimenOf(savedLasso.StepSize(3).Simulate().Dimension(20).KeepCoordinates(1).At(20).Run),
		specimenOf(well.Compare().Tolerance(0.01).Dimension(10).At(1).Run),
		specimenOf(well.Paths().Count(1).At(0.1).Run),
		specimenOf(well.Potential().At(0).Solve),
		specimenOf(pinned.Compare().Trials(1).At(0, 3).Run),
		specimenOf(pinned.Debiased().Moments().At(1e9).Solve),
		specimenOf(Reach(savedLasso).MSE(5).Tolerance(0.01).Solve),
		specimenOf(Reach(savedLasso).MSE(0.01).Tolerance(0.01).Horizon(1).Solve),
		specimenOf(Critical(Stability, savedAtStep, Between("step", 1, 3).Points(2)).Tolerance(0.1).Solve),
		specimenOf(func() (*Tuning, error) {
			return Must(savedLasso.Penalty(Penalty{}).Tune().Schedule(0.1, 1).Knots(2).Budget(0.2).Tolerance(0.01).Solve()).Tuning, nil
		}),
	} {
		path := filepath.Join(t.TempDir(), "result.json")
		if err := s.result().Save(path); err != nil {
			t.Errorf("%v\n%v", err, s.result())
		} else if loaded, err := s.load(path); err != nil || fmt.Sprint(loaded) != fmt.Sprint(s.result()) {
			t.Errorf("%v\n%v", err, s.result())
		}
	}
}

// The fixtures were saved by earlier versions. Never save one again: that would hide a break.
func TestFixturesOpen(t *testing.T) {
	t.Parallel()
	for _, s := range specimens {
		t.Run(s.kind, func(t *testing.T) {
			current := filepath.Join("testdata", "saved", fmt.Sprintf("%s%s-v%s.json", s.kind, s.variant, parsed(savedBytes(t, s.result()))["version"]))
			if _, err := os.Stat(current); err != nil && *addFixtures {
				needNoError(t, s.result().Save(current))
			} else if err != nil {
				t.Fatalf("%v: run the test with -add-fixtures", err)
			}
			for _, path := range Must(filepath.Glob(filepath.Join("testdata", "saved", s.kind+s.variant+"-v*.json"))) {
				loaded, err := s.load(path)
				needNoError(t, err)
				questions(loaded)
				checkMeaning(t, loaded)
				if path == current && !reflect.DeepEqual(parsed(savedBytes(t, loaded))["result"], parsed(Must(os.ReadFile(path)))["result"]) {
					t.Error("it is no longer saved as it was")
				}
			}
		})
	}
}

// checkMeaning holds what is computed from a file's coordinates against the averages in it.
func checkMeaning(t *testing.T, loaded saver) {
	t.Helper()
	if both, ok := loaded.(*Comparison); ok && both.Limit.Diagnostics.Particles > 0 {
		checkLengths(t, both)
		return
	} else if ok && both.Limit.signal != nil {
		checkMeaning(t, both.Limit)
		loaded = both.Runs
	} else if _, ok := loaded.(*Limit); !ok {
		return
	}
	result := loaded.(interface {
		MSE() Curve
		Expect(func(x, signal float64) float64) (Curve, error)
	})
	for i, got := range Must(result.Expect(squaredError)).Values {
		if want := result.MSE().Values[i]; !(math.Abs(got-want) < 1e-3) {
			t.Errorf("the coordinates give an MSE of %g, and the averages %g", got, want)
		}
	}
}

// damages lists ways to spoil one value of a file, such that it stays valid JSON.
func damages(node any) []any {
	switch node := node.(type) {
	case []any:
		if len(node) > 0 {
			return []any{nil, node[1:], append(slices.Clip(node), node[0])}
		}
	case map[string]any:
		if packed, ok := node["packed"].(string); ok && len(packed) > 32 {
			return []any{nil, map[string]any{"packed": packed[32:]}} // three numbers fewer
		}
	case json.Number:
		if !strings.ContainsAny(string(node), ".e") {
			return []any{-1, 0, 1 << 40}
		}
		return []any{-1, map[string]any{"float": "NaN", "bits": "7ff8000000000000"}}
	case string:
		return []any{"?"}
	}
	return []any{nil}
}

// damageEach calls try with the tree spoiled at each place in turn. Of a list it takes the last
// entry, and it enters each type of nested object only once, by noting its keys in seen.
func damageEach(node any, place string, seen map[string]bool, set func(any), try func(place string)) {
	for _, damaged := range damages(node) {
		set(damaged)
		try(fmt.Sprintf("%s = %.60v", place, damaged))
	}
	set(node)
	switch node := node.(type) {
	case []any:
		if last := len(node) - 1; last >= 0 {
			damageEach(node[last], place+"[]", seen, func(v any) { node[last] = v }, try)
		}
	case map[string]any:
		keys := slices.Sorted(maps.Keys(node))
		if form := fmt.Sprint(keys); !seen[form] || strings.Count(place, ".") < 2 {
			seen[form] = true
			for _, key := range keys {
				damageEach(node[key], place+"."+key, seen, func(v any) { node[key] = v }, try)
			}
		}
	}
}

func TestDamagedFilesNeverPanic(t *testing.T) {
	t.Parallel()
	path, seen := filepath.Join(t.TempDir(), "damaged.json"), map[string]bool{}
	for _, s := range specimens {
		file, refused := parsed(savedBytes(t, s.result())), 0
		delete(file, "checksum") // which would catch them all
		damageEach(file["result"], s.kind, seen, func(v any) { file["result"] = v }, func(place string) {
			defer func() {
				if cause := recover(); cause != nil {
					t.Errorf("%s: %v", place, cause)
				}
			}()
			needNoError(t, os.WriteFile(path, Must(json.Marshal(file)), 0o666))
			if loaded, err := s.load(path); err == nil {
				questions(loaded)
			} else {
				needWords(t, err, "damaged")
				refused++
			}
		})
		if refused < 2 {
			t.Errorf("only %d damaged files of the kind %s were refused", refused, s.kind)
		}
	}
}

func TestLoadNamesTheFault(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	path, good := filepath.Join(dir, "runs.json"), string(savedBytes(t, specimenOfKind("Runs").result()))
	unchecked := strings.Replace(good, `"checksum"`, `"note"`, 1)
	for content, words := range map[string]string{
		"":                 "empty",
		good[:7]:           "cut short",
		good[:len(good)/2]: "cut short",
		good[:len(good)-2]: "cut short",
		"t,MSE\n0,1\n":     "not a result that scalinglab saved",
		`{"cells": []}`:    "not a result that scalinglab saved",
		string(savedBytes(t, specimenOfKind("Limit").result())):        `"Limit", not "Runs"`,
		strings.Replace(good, `"version":1`, `"version":4`, 1):         "newer scalinglab",
		strings.Replace(good, `"noise":1.0`, `"noise":7.0`, 1):         "checksum",
		strings.Replace(unchecked, `"trials":2`, `"trials":3`, 1):      "for each trial",
		strings.Replace(unchecked, `"noise":1.0`, `"noise":"loud"`, 1): "result.parameters.noise: it must be a number",
	} {
		needNoError(t, os.WriteFile(path, []byte(content), 0o666))
		_, err := Load[Runs](path)
		needWords(t, err, path, words)
	}
	_, err := Load[Runs](dir)
	needWords(t, err, "not a file")
}

func TestAFileThatAnEditorIndentedLoads(t *testing.T) {
	t.Parallel()
	path, saved := filepath.Join(t.TempDir(), "runs.json"), savedBytes(t, specimenOfKind("Runs").result())
	indented := bytes.NewBufferString("\uFEFF")
	needNoError(t, json.Indent(indented, saved, "", "\t"))
	needNoError(t, os.WriteFile(path, indented.Bytes(), 0o666))
	loaded, err := Load[Runs](path)
	needNoError(t, err)
	if !bytes.Equal(savedBytes(t, loaded), saved) {
		t.Error("it holds something else")
	}
}

func TestFailedSaveKeepsTheOldFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	path, runs := filepath.Join(dir, "runs.json"), *Must(savedLasso.Simulate().Dimension(12).Trials(2).At(0, 1).Run())
	needNoError(t, runs.Save(path))
	runs.Times = runs.Times[1:]
	needWords(t, runs.Save(path), "altered", "coordinates at each time")
	for _, s := range specimens {
		kind := reflect.TypeOf(s.result())
		needWords(t, reflect.New(kind.Elem()).Interface().(saver).Save(path), "empty")
		needWords(t, reflect.Zero(kind).Interface().(saver).Save(path), "nil")
	}
	if _, err := Load[Runs](path); err != nil || len(Must(os.ReadDir(dir))) != 1 {
		t.Errorf("%v, with the files %v", err, Must(os.ReadDir(dir)))
	}
}

func TestKeptValuesTakeElevenBytes(t *testing.T) {
	t.Parallel()
	const values = 1000 * 10 * untilPoints
	if size := len(savedBytes(t, Must(savedLasso.Simulate().Until(0.1).Run()))); size > 11*values {
		t.Errorf("%d bytes for %d values", size, values)
	}
}

func BenchmarkSaveAndLoad(b *testing.B) {
	runs, path := Must(savedLasso.Simulate().Dimension(10_000).Until(0.01).Run()), filepath.Join(b.TempDir(), "runs.json")
	needNoError(b, runs.Save(path))
	b.Logf("%d values in %d bytes", runs.Kept*runs.Trials*len(runs.Times), Must(os.Stat(path)).Size())
	b.Run("save", func(b *testing.B) {
		for b.Loop() {
			needNoError(b, runs.Save(path))
		}
	})
	b.Run("load", func(b *testing.B) {
		for b.Loop() {
			Must(Load[Runs](path))
		}
	})
}
