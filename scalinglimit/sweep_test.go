package scalinglimit_test

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/mat"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

func sweptLimit(k sl.Knobs) sl.LimitBuilder {
	return plain.StepSize(k.Get("step")).Noise(k.Get("noise")).Limit().Tolerance(1e-3)
}

func sweptRuns(k sl.Knobs) sl.SimulationBuilder {
	return lasso.StepSize(k.Get("step")).Simulate().Dimension(20).Trials(2).At(0.5, 1)
}

var sweptSteps = sl.Between("step", 0.1, 1).Points(10)

func sweptLPSA(k sl.Knobs) sl.LPSAModel {
	H := mat.NewSymDense(2, []float64{2, 1, 1, 3})
	problem := sl.Quadratic(H, []float64{1, 2}).GradientNoise(H).SubjectTo(mat.NewDense(2, 1, []float64{1, 0}))
	return sl.LPSA(problem).Steps(0.2, 0.8).Projection(1, k.Get("β"))
}

func TestSweepMeetsTheClosedForm(t *testing.T) {
	t.Parallel()
	table := sl.Must(sl.Sweep(func(k sl.Knobs) sl.LimitBuilder { return sweptLimit(k).At(1, 2) },
		sl.Among("step", 0.2, 0.5, 1), sl.LogBetween("noise", 0.5, 2).Points(3)).Run())
	last, early := sl.Must(table.Column("MSE")), sl.Must(sl.Must(table.At(1)).Column("MSE"))
	for i := range 9 {
		τ, σ := []float64{0.2, 0.5, 1}[i/3], []float64{0.5, 1, 2}[i%3]
		wantNear(t, "the step", table.Rows[i].Knobs.Get("step"), τ, 0)
		wantNear(t, "the last MSE", last.Theory[i], plainMSE(τ, σ, 1.1, 2), 1e-3)
		wantNear(t, "the early MSE", early.Theory[i], plainMSE(τ, σ, 1.1, 1), 1e-3)
	}
	slice := sl.Must(table.Where("noise", 1))
	if got := sl.Must(slice.Column("MSE")); !slices.Equal(got.Theory, []float64{last.Theory[1], last.Theory[4], last.Theory[7]}) || got.Simulated != nil {
		t.Errorf("at noise 1 the column is %v", got)
	}
	if err := slice.Save(filepath.Join(t.TempDir(), "slice.json")); err != nil {
		t.Error(err)
	}
	wantError(t, errOf(table.Where("noise", 1.2)), "not on the grid", "nearest is 1")
	wantError(t, errOf(table.Where("nose", 1)), `"nose"`, `"noise"`)
	wantError(t, errOf(table.At(3)), "not recorded")
	wantError(t, errOf(table.Column("mse")), `"mse"`, `"MSE"`)
}

func TestSweepKeepsWhatEachExperimentGives(t *testing.T) {
	t.Parallel()
	step, β := sl.Among("step", 0.3), sl.Among("β", 0.75)
	at := sl.Must(sl.Sweep(sweptRuns, step).Run()).Rows[0].Knobs
	compare := func(k sl.Knobs) sl.ComparisonBuilder {
		return lasso.StepSize(k.Get("step")).Compare().Tolerance(0.01).Dimension(50).At(1)
	}
	both := sl.Must(compare(at).Run())
	upper := func(p sl.Population) (sl.Curve, error) { return p.Share(0.5, math.Inf(1)) }
	table := sl.Must(sl.Sweep(compare, step).Measure("upper", upper).Run())
	lpsa := sl.Must(sl.Sweep(func(k sl.Knobs) sl.LPSAComparisonBuilder { return sweptLPSA(k).Compare().At(50) }, β).Run())
	model := sweptLPSA(lpsa.Rows[0].Knobs)
	all := sl.Must(model.Compare().At(50).Run())

	column := func(table *sl.SweepTable, name string) sl.SweepColumn { return sl.Must(table.Column(name)) }
	for name, pair := range map[string][2][]float64{
		"limit":            {column(table, "MSE").Theory, both.Limit.MSE().Values},
		"runs":             {column(table, "overlap").Simulated, both.Runs.Overlap().Values},
		"standard error":   {column(table, "MSE").StdErr, both.Runs.MSE().StdErr},
		"gap":              {column(table, "gap in MSE").Simulated, both.Gap().Values},
		"measured limit":   {column(table, "upper").Theory, sl.Must(upper(both.Limit.Population)).Values},
		"measured runs":    {column(table, "upper").Simulated, sl.Must(upper(both.Runs.Population)).Values},
		"LPSA's moments":   {column(lpsa, "variance").Theory, all.Moments.Variance().Values},
		"LPSA's runs":      {column(lpsa, "MSE").Simulated, all.Runs.MSE().Values},
		"LPSA's asymptote": {column(lpsa, "asymptote").Theory, all.Limit.Asymptote(50).Values},
		"moments alone": {
			column(sl.Must(sl.Sweep(func(k sl.Knobs) sl.LPSAMomentsBuilder { return sweptLPSA(k).Moments().At(50) }, β).Run()), "MSE").Theory,
			all.Moments.MSE().Values,
		},
		"runs alone": {
			column(sl.Must(sl.Sweep(func(k sl.Knobs) sl.LPSASimulationBuilder { return sweptLPSA(k).Simulate().At(50) }, β).Run()), "MSE").Simulated,
			all.Runs.MSE().Values,
		},
		"rate": {
			column(sl.Must(sl.Sweep(func(k sl.Knobs) sl.LPSALimitBuilder { return sweptLPSA(k).Limit() }, β).Run()), "rate").Theory,
			{0.8 * (2 - 2*0.75)},
		},
	} {
		if !slices.Equal(pair[0], pair[1]) {
			t.Errorf("%s: the table has %v, want %v", name, pair[0], pair[1])
		}
	}
}

func TestSweepOutlivesFailedPoints(t *testing.T) {
	t.Parallel()
	dir, name := t.TempDir(), "=step"
	sweep := sl.Sweep(func(k sl.Knobs) sl.Experiment {
		switch τ := k.Get(name); τ {
		case 3:
			panic("unlucky")
		case 4:
			return nil
		default:
			return plain.StepSize(τ).Limit().Tolerance(1e-3)
		}
	}, sl.Among(name, -1, 1, 2.5, 3, 4)).Remember(filepath.Join(dir, "sweep"))
	sl.Must(sweep.Run())
	table := sl.Must(sweep.Collect())

	wantError(t, table.Rows[0].Err, "StepSize is -1")
	wantNear(t, "the steady MSE", sl.Must(table.Column("MSE")).Theory[1], 1, 1e-3)
	if !errors.Is(table.Rows[2].Err, sl.ErrNoSteadyState) || !math.IsNaN(sl.Must(table.Column("MSE")).Theory[2]) {
		t.Errorf("the unstable point is %v", table.Rows[2])
	}
	wantError(t, table.Rows[3].Err, "unlucky", "=step = 3")
	wantError(t, table.Rows[4].Err, "returned nil")
	wantNote(t, []string{table.String()}, "Failed: 4 of the points")

	path := filepath.Join(dir, "table.csv")
	if err := table.SaveCSV(path); err != nil {
		t.Fatal(err)
	}
	lines := sl.Must(csv.NewReader(strings.NewReader(strings.TrimPrefix(string(sl.Must(os.ReadFile(path))), "\uFEFF"))).ReadAll())
	failure := slices.Index(lines[0], "failure")
	if len(lines) != 6 || !slices.Equal(lines[0][:3], []string{"'=step", "t", "MSE theory"}) ||
		!slices.Equal(lines[2][:3], []string{"1", "Inf", fmt.Sprint(table.Rows[1].Theory[0].Values[0])}) ||
		lines[2][failure] != "" || !strings.Contains(lines[4][failure], "unlucky") {
		t.Errorf("the CSV file has %q", lines)
	}
}

func TestSweepRefusesBadSettings(t *testing.T) {
	t.Parallel()
	good, dir := sl.Sweep(sweptRuns, sweptSteps), filepath.Join(t.TempDir(), "new")
	kept, huge := good.Remember(dir), sl.Between("step", 0, 1).Points(1_000_000)
	median := func(p sl.Population) (sl.Curve, error) { return p.Quantile(0.5) }
	for words, sweep := range map[string]sl.SweepBuilder{
		"argument of Sweep is nil": {},
		"no knobs":                 sl.Sweep(sweptRuns),
		"two knobs":                sl.Sweep(sweptRuns, sweptSteps, sweptSteps),
		"at most 250000":           sl.Sweep(sweptRuns, huge, sl.Between("other", 0, 1).Points(1_000_000)),
		`asks for the knob "step"`: sl.Sweep(sweptRuns, sl.Among("stop", 1)).Remember(dir),
		"every point":              sl.Sweep(sweptRuns, sl.Among("step", -1, -2)),
		"Workers is -1":            good.Workers(-1),
		"Measure is nil":           good.Measure("none", nil),
		"name in Measure":          good.Measure("m", median).Measure("m", median),
		"average of that name":     good.Measure("MSE", median),
		"population's Times":       good.Measure("m", func(sl.Population) (sl.Curve, error) { return sl.Curve{}, nil }),
		"Measure panicked":         good.Measure("m", func(sl.Population) (sl.Curve, error) { panic(1) }),
		"LPSA has no Population":   sl.Sweep(func(k sl.Knobs) sl.LPSALimitBuilder { return sweptLPSA(k).Limit() }, sl.Among("β", 0)).Measure("m", median),
		"needs a label":            kept.Measure("m", median),
		"Remember is empty":        good.Remember(""),
		"every node sees":          good.On(sl.Slurm()),
		"CPUs is 0":                kept.On(sl.Cluster{}),
		"Tasks is 0":               kept.On(sl.Slurm().Tasks(0)),
		"Retries is -1":            kept.On(sl.Slurm().Retries(-1)),
		"Time is 30ns":             kept.On(sl.Slurm().Time(30)),
		"Partition is":             kept.On(sl.Slurm().Partition("")),
		"--arr cannot be set":      kept.On(sl.Slurm().Option("arr", "1-5")),
		"long name":                kept.On(sl.Slurm().Option("mem=4G", "")),
		"one line":                 kept.On(sl.Slurm().Option("comment", "a\nb")),
	} {
		wantError(t, errOf(sweep.Run()), words)
	}
	wantError(t, errOf(good.Collect()), "Remember")
	wantError(t, errOf(kept.Collect()), "no sweep has begun")
	wantError(t, errOf(kept.Submit()), "needs a cluster")
	if _, err := os.Stat(dir); err == nil {
		t.Error("a refused sweep made its directory")
	}
}

// countedSweep calls a function as each point is computed.
func countedSweep(dir string, each func(count int64)) (sl.SweepBuilder, *atomic.Int64) {
	var count atomic.Int64
	return sl.Sweep(sweptRuns, sweptSteps).Workers(1).Measure("median", func(p sl.Population) (sl.Curve, error) {
		each(count.Add(1))
		return p.Quantile(0.5)
	}).Remember(dir, "version 1"), &count
}

func unfinishedRows(table *sl.SweepTable) int {
	return len(slices.DeleteFunc(slices.Clone(table.Rows), func(row sl.SweepRow) bool { return !errors.Is(row.Err, sl.ErrUnfinished) }))
}

func TestSweepResumes(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	sweep, count := countedSweep(dir, func(count int64) {
		if count == 4 {
			stop()
		}
	})
	partial, err := sweep.RunContext(ctx)
	if !errors.Is(err, context.Canceled) || unfinishedRows(partial) != 6 || !reflect.DeepEqual(sl.Must(sweep.Collect()), partial) {
		t.Fatalf("after an interrupt: %v\n%v", err, partial)
	}
	if err := os.Truncate(filepath.Join(dir, "points", "2.json"), 100); err != nil {
		t.Fatal(err)
	}
	table := sl.Must(sweep.Workers(3).Run())
	sl.Must(sweep.Run())
	if count.Load() != 11 {
		t.Errorf("%d computations, want the 10 points and the damaged one", count.Load())
	}
	fresh, _ := countedSweep(t.TempDir(), func(int64) {})
	if !reflect.DeepEqual(table, sl.Must(fresh.Run())) || !reflect.DeepEqual(table, sl.Must(sl.Load[sl.SweepTable](filepath.Join(dir, "table.json")))) {
		t.Error("the resumed table differs from a fresh one, or from its file")
	}
}

func TestSweepRefusesAnothersDirectory(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	mine := sl.Sweep(sweptRuns, sweptSteps).Remember(dir)
	table := sl.Must(mine.Run())
	oneSeed := func(k sl.Knobs) sl.SimulationBuilder { // differs at the last point only
		return sweptRuns(k).Seed(uint64(k.Get("step")))
	}
	wantError(t, errOf(sl.Sweep(oneSeed, sweptSteps).Remember(dir).Run()), dir, "another sweep", "other settings")
	wantError(t, errOf(mine.Remember(dir, "label").Collect()), "another sweep", "labels")
	wantError(t, errOf(sl.Sweep(sweptRuns, sweptSteps.Points(5)).Remember(dir).Run()), "another sweep", "step from 0.1 to 1 (10 values)")
	wantError(t, errOf(mine.Remember(filepath.Dir(dir)).Run()), "holds other files")
	if !reflect.DeepEqual(sl.Must(mine.Collect()), table) {
		t.Error("the directory was harmed")
	}

	first, second := filepath.Join(dir, "points", "0.json"), filepath.Join(dir, "points", "1.json")
	if err := os.Rename(first, second); err != nil {
		t.Fatal(err)
	}
	wantError(t, errOf(mine.Run()), second, "another point")
}

func TestSweepMendsItsIdentity(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	identity := filepath.Join(dir, "sweep.json")
	sweep, count := countedSweep(dir, func(int64) {})
	table, whole := sl.Must(sweep.Run()), sl.Must(os.ReadFile(identity))
	sl.Must(0, os.Truncate(filepath.Join(dir, "points", "0.json"), 100))
	for _, damage := range []func() error{
		func() error { return os.Truncate(identity, int64(len(whole)/2)) },
		func() error { return os.Truncate(identity, 0) },
		func() error { return os.Remove(identity) },
	} {
		for _, verb := range []func() (*sl.SweepTable, error){sweep.Run, sweep.Collect} {
			sl.Must(0, damage())
			wantError(t, errOf(sweep.Remember(dir, "another").Run()), "choose a new")
			if !reflect.DeepEqual(sl.Must(verb()), table) || !slices.Equal(sl.Must(os.ReadFile(identity)), whole) {
				t.Error("the table or sweep.json is not as it was")
			}
		}
	}
	if count.Load() != 11 {
		t.Errorf("%d computations, want the 10 points and the damaged one", count.Load())
	}

	// With no point to go by, the file might be anybody's.
	sl.Must(0, errors.Join(os.RemoveAll(filepath.Join(dir, "points")), os.Truncate(identity, 100)))
	wantError(t, errOf(sweep.Run()), identity, "cut short", "choose a new directory, or delete that one")
	if len(sl.Must(os.ReadFile(identity))) != 100 {
		t.Error("sweep.json was overwritten")
	}
}

func TestSweepLosesNothingWhenItCannotWrite(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	points, aside := filepath.Join(dir, "points"), filepath.Join(dir, "aside")
	sweep, count := countedSweep(dir, func(count int64) {
		if count == 4 && runtime.GOOS != "windows" {
			sl.Must(0, os.Rename(points, aside))
		}
	})
	wantError(t, errOf(sweep.Remember(filepath.Join(sl.Must(os.Executable()), "sweep"), "version 1").Run()), "cannot use the directory")
	if runtime.GOOS == "windows" { // which cannot move a directory that has an open file
		return
	}
	partial, err := sweep.Run()
	wantError(t, err, "cannot save", "will go on")
	if unfinishedRows(partial) != 6 {
		t.Errorf("the table so far is\n%v", partial)
	}
	sl.Must(0, os.Rename(aside, points))
	if sl.Must(sweep.Run()); count.Load() != 11 {
		t.Errorf("%d computations, want the 10 points and the one that could not be stored", count.Load())
	}
}
