package rule

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/measure"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/online"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/reduced"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/random"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
)

// space holds a run's vectors: whole, or as a [reduced.Walk], whose methods these are.
type space interface {
	Draw(input int, fields []float64)
	Overlap(i, j int) float64
	Move(gains [][]float64, transfers []reduced.Transfer)
	Normalize(i int)
}

// Run is one trial of the real algorithm. It is an [online.Process] whose State is the scalars and the squared lengths.
type Run struct {
	space
	rule  *Rule
	step  *Step
	gains [][]float64
	unit  []int
	n     float64
	steps int
	rand  *rand.Rand
	// moving is told of each vector that a step moves.
	moving func(i int)
}

// Start begins a trial with whole vectors in dimension n, whose inputs' entries have some law.
// The rows have the first overlaps as their dot products.
func (r *Rule) Start(rows [][]float64, n int, inputs online.Law, key random.Key) *Run {
	k := len(rows)
	v := &vectors{Columns: online.NewColumns(k, n), before: online.NewColumns(k, n), inputs: online.NewColumns(reduced.MostInputs, n), fill: filler(inputs, key)}
	v.Mix(rows, online.NormalColumns(k, n, key.Rand(random.Start)).Orthonormal())
	return r.newRun(v, n, key, func(int) {})
}

// StartReduced is Start for normal inputs, with no vectors.
func (r *Rule) StartReduced(rows [][]float64, n int, key random.Key) *Run {
	w := reduced.NewWalk(rows, r.fixed, n, key)
	return r.newRun(w, n, key, func(i int) { w.Fixed = min(w.Fixed, i) })
}

func (r *Rule) newRun(s space, n int, key random.Key, moving func(int)) *Run {
	run := &Run{space: s, rule: r, n: float64(n), rand: key.Rand(random.Noise), moving: moving}
	run.step = r.newStep(run)
	run.step.scalars = slices.Clone(r.Values)
	for i := range reduced.MostInputs {
		run.gains = append(run.gains, run.step.gains[i][:len(r.Vectors)])
	}
	for _, name := range r.Unit {
		run.unit = append(run.unit, slices.Index(r.Vectors, name))
	}
	return run
}

func (r *Run) number(law *measure.Measure) float64 {
	if law == Normal {
		return r.rand.NormFloat64()
	}
	return law.Draw(r.rand)
}

// Advance takes some steps. It raises a fault if the update fails, unless the run has diverged.
func (r *Run) Advance(steps int) {
	s := r.step
	defer s.blame()
	for range steps {
		s.time = float64(r.steps) / r.n
		s.run()
		if failure := s.notFinite(); failure != nil && r.First() < diverging {
			panic(failure)
		}
		if moved := s.moved[0] | s.moved[1]; moved != 0 {
			r.moving(bits.TrailingZeros32(moved))
		}
		for _, t := range s.transfers {
			r.moving(t.To)
		}
		r.Move(r.gains[:s.inputs], s.transfers)
		for _, i := range r.unit {
			r.Normalize(i)
		}
		for i, rate := range s.rates {
			s.scalars[i] += rate / r.n
		}
		r.steps++
	}
}

// State implements online.Process.
func (r *Run) State() []float64 {
	state := slices.Clone(r.step.scalars)
	for i := range r.rule.Vectors {
		state = append(state, r.Overlap(i, i))
	}
	return state
}

// First is the size of the State.
func (r *Run) First() float64 { return floats.Norm(r.State(), 1) }

// UseCores does nothing: a trial takes one core.
func (r *Run) UseCores(int) {}

// Averages returns the rule's Report.
func (r *Run) Averages() []float64 {
	return r.rule.report(func(i, j int) float64 {
		if i == j && slices.Contains(r.unit, i) {
			return 1
		}
		most := math.Sqrt(r.Overlap(i, i) * r.Overlap(j, j))
		return max(-most, min(r.Overlap(i, j), most))
	}, r.step.scalars)
}

// vectors is the space of whole vectors.
type vectors struct {
	online.Columns
	before, inputs online.Columns
	fill           func([]float64)
}

func filler(law online.Law, key random.Key) func([]float64) {
	switch {
	case law.Draw != nil:
		source := key.Rand(random.Inputs)
		return func(entries []float64) {
			for i := range entries {
				entries[i] = law.Draw(source)
			}
		}
	case law.Rademacher:
		return key.Signs(random.Inputs).Fill64
	default:
		return key.Normals(random.Inputs).Fill64
	}
}

func (v *vectors) Draw(input int, fields []float64) {
	w := v.inputs.At(input)
	v.fill(w)
	for i := range fields {
		fields[i] = vector.Dot(v.At(i), w) / math.Sqrt(float64(v.Length))
	}
}

func (v *vectors) Move(gains [][]float64, transfers []reduced.Transfer) {
	n := float64(v.Length)
	for _, t := range transfers {
		copy(v.before.At(t.From), v.At(t.From))
	}
	for _, t := range transfers {
		vector.AddScaled(v.At(t.To), t.Rate/n, v.before.At(t.From))
	}
	for input, row := range gains {
		for i, gain := range row {
			if gain != 0 {
				vector.AddScaled(v.At(i), gain/math.Sqrt(n), v.inputs.At(input))
			}
		}
	}
}

func (v *vectors) Normalize(i int) { floats.Scale(1/math.Sqrt(v.Overlap(i, i)), v.At(i)) }
