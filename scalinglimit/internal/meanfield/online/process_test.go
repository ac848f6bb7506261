package online

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/scalinglab/scalinglab/.ci/property"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/random"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
)

type algorithm interface {
	Start(x, signal []float64, key random.Key) Process
}

var (
	uniform = Law{Draw: func(r *rand.Rand) float64 { return math.Sqrt(12) * (r.Float64() - 0.5) }}
	laws    = map[string]Law{"gaussian": {}, "rademacher": {Rademacher: true}, "uniform": uniform}

	penalties = map[string]Penalty{
		"none":    {},
		"lasso":   {L1: 0.1},
		"elastic": {L1: 0.2, Ridge: 0.15},
		"tanh":    {Tanh: 0.3, Sharpness: 2},
		"custom":  {Custom: math.Sin},
	}

	// Around the edges of a vector, a turn of each loop, a batch of draws and a block.
	dimensions = []int{1, 2, 3, 4, 7, 16, 33, 100, 257, 1003, vector.Block, 2*vector.Block + 37}
)

func constant(v float64) func(float64) float64 { return func(float64) float64 { return v } }
func falling(t float64) float64                { return 0.5 / (1 + t) }

func algorithms(inputs Law, penalty Penalty) map[string]algorithm {
	return map[string]algorithm{
		"regression": Regression{StepSize: falling, Noise: 0.7, Inputs: inputs, Penalty: penalty},
		"pca":        PCA{StepSize: falling, SNR: 1.5, Inputs: inputs, Penalty: penalty},
	}
}

// problem returns a start that is not on the sphere, and a signal that is.
func problem(n int) (x, signal []float64) {
	x, signal = make([]float64, n), make([]float64, n)
	random.Key{}.Normals(random.Start).Fill64(x)
	random.Key{}.Normals(random.Signal).Fill64(signal)
	return x, normalize(signal)
}

func normalize(x []float64) []float64 {
	floats.Scale(math.Sqrt(float64(len(x))/floats.Dot(x, x)), x)
	return x
}

func eachPath(t *testing.T, test func(*testing.T)) {
	for level := range vector.Levels() {
		t.Run(level.String(), test)
	}
}

// eachSetting runs test on each path, with each law and each penalty.
func eachSetting(t *testing.T, test func(*testing.T, Law, Penalty)) {
	eachPath(t, func(t *testing.T) {
		for lawName, law := range laws {
			for penaltyName, penalty := range penalties {
				t.Run(lawName+"/"+penaltyName, func(t *testing.T) { test(t, law, penalty) })
			}
		}
	})
}

// inputsOf returns a function that draws a trial's next a_k.
func inputsOf(law Law, key random.Key, n int) func([]float32) {
	var streams []func([]float32)
	for ; key.Part*vector.Block < n; key.Part++ {
		streams = append(streams, law.vectors(key))
	}
	return func(a []float32) {
		for i, block := range slices.Collect(slices.Chunk(a, vector.Block)) {
			streams[i](block)
		}
	}
}

// A transcription takes one step in place, from time t with the draws a and w.
type transcription func(x, signal, a []float64, w, t float64)

// checkAgainst holds each iterate of alg against a transcription of its equation
// that is fed the same draws, and whose first iterate is begin(x).
func checkAgainst(t *testing.T, alg algorithm, law Law, begin func([]float64) []float64, step transcription) {
	t.Helper()
	key := random.Key{Seed: 5, Trial: 3}
	for _, n := range dimensions {
		x, signal := problem(n)
		want, shared := begin(slices.Clone(x)), slices.Clone(signal)
		process := alg.Start(x, shared, key)
		inputs, noise := inputsOf(law, key, n), law.Scalars(key)
		narrow, a := make([]float32, n), make([]float64, n)
		for k := range 12 {
			if got := process.State(); !floats.EqualApprox(got, want, 1e-12) {
				t.Fatalf("n = %d: x_%d is off by %g", n, k, floats.Distance(got, want, math.Inf(1)))
			}
			if process.First() != process.State()[0] {
				t.Fatalf("n = %d: First is not the first coordinate of x_%d", n, k)
			}
			inputs(narrow)
			for i, v := range narrow {
				a[i] = float64(v)
			}
			step(want, signal, a, noise(), float64(k)/float64(n))
			process.Advance(1)
		}
		if !slices.Equal(shared, signal) {
			t.Fatalf("n = %d: the signal was written to", n)
		}
	}
}

func TestIteratesDoNotDependOnHowStepsAreSplit(t *testing.T) {
	eachPath(t, func(t *testing.T) {
		property.Check(t, func(t *rapid.T) {
			n := rapid.SampledFrom(dimensions).Draw(t, "n")
			law := laws[rapid.SampledFrom([]string{"gaussian", "rademacher", "uniform"}).Draw(t, "law")]
			penalty := penalties[rapid.SampledFrom([]string{"elastic", "tanh", "custom"}).Draw(t, "penalty")]
			key := random.Key{Seed: rapid.Uint64().Draw(t, "seed")}
			pieces := rapid.SliceOfN(rapid.IntRange(0, 9), 1, 6).Draw(t, "pieces")
			for name, alg := range algorithms(law, penalty) {
				x, signal := problem(n)
				split, whole := alg.Start(slices.Clone(x), signal, key), alg.Start(x, signal, key)
				total := 0
				for _, steps := range pieces {
					split.State()
					split.Advance(steps)
					total += steps
				}
				whole.Advance(total)
				if !slices.Equal(split.State(), whole.State()) {
					t.Fatalf("%s: the iterates differ", name)
				}
			}
		})
	})
}

func TestIteratesDoNotDependOnTheCores(t *testing.T) {
	eachSetting(t, func(t *testing.T, law Law, penalty Penalty) {
		for name, alg := range algorithms(law, penalty) {
			x, signal := problem(8*vector.Block + 37)
			alone, shared := alg.Start(slices.Clone(x), signal, random.Key{}), alg.Start(x, signal, random.Key{})
			for _, cores := range []int{2, 4, 1, 3} {
				shared.UseCores(cores)
				shared.Advance(5)
				alone.Advance(5)
			}
			if !slices.Equal(shared.State(), alone.State()) {
				t.Errorf("%s: the iterates differ", name)
			}
		}
	})
}

func TestAdvanceDoesNotAllocate(t *testing.T) {
	eachSetting(t, func(t *testing.T, law Law, penalty Penalty) {
		for name, alg := range algorithms(law, penalty) {
			x, signal := problem(vector.Block + 5)
			process := alg.Start(x, signal, random.Key{})
			if allocs := testing.AllocsPerRun(3, func() { process.Advance(2); process.State() }); allocs != 0 {
				t.Errorf("%s: %v allocations", name, allocs)
			}
		}
	})
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

func TestOneBadCoordinateSpoilsTheWholeState(t *testing.T) {
	eachSetting(t, func(t *testing.T, law Law, penalty Penalty) {
		for name, alg := range algorithms(law, penalty) {
			for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
				x, signal := problem(39)
				x[20] = bad
				process := alg.Start(x, signal, random.Key{})
				process.Advance(3)
				if slices.ContainsFunc(process.State(), finite) {
					t.Errorf("%s: some of the state is finite, three steps after %v", name, bad)
				}
			}
		}
	})
}

func BenchmarkAdvance(b *testing.B) {
	lasso, tanh := penalties["lasso"], penalties["tanh"]
	for level := range vector.Levels() {
		for _, c := range []struct {
			name string
			alg  algorithm
		}{
			{"lasso", Regression{StepSize: constant(0.2), Noise: 1, Penalty: lasso}},
			{"rademacher", Regression{StepSize: constant(0.2), Noise: 1, Penalty: lasso, Inputs: laws["rademacher"]}},
			{"tanh", Regression{StepSize: constant(0.2), Noise: 1, Penalty: tanh}},
			{"pca", PCA{StepSize: constant(0.5), SNR: 1, Penalty: lasso}},
		} {
			for _, n := range []int{100, 1000, 10_000, 100_000} {
				b.Run(fmt.Sprintf("%s/%s/%d", level, c.name, n), func(b *testing.B) {
					x, signal := problem(n)
					process := c.alg.Start(x, signal, random.Key{})
					for b.Loop() {
						process.Advance(10)
					}
					b.ReportMetric(float64(b.Elapsed())/float64(10*b.N*n), "ns/update")
				})
			}
		}
	}
}
