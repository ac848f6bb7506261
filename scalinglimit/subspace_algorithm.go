package scalinglimit

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/online"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/subspace"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/random"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
)

// maxVectorEntries bounds the entries of all the vectors of one trial.
const maxVectorEntries = 40_000_000

// checkVectors refuses a dimension that cannot hold so many independent vectors, or at which they are too large.
func checkVectors(n, count int, why string) error {
	return cmp.Or(need(n >= count, "Dimension", n, fmt.Sprintf("at least %d, %s", count, why)),
		need(n <= maxVectorEntries/count, "Dimension", n, fmt.Sprintf("at most %d for %d vectors", maxVectorEntries/count, count)))
}

// subspaceAlgorithm is Oja's rule above rank 1. Its Signal may be nil.
type subspaceAlgorithm struct {
	*subspace.Penalized
	step    stepSize
	penalty Penalty
}

func (a *subspaceAlgorithm) at(n int, laws sampleLaws) (*trialPlan, error) {
	k := len(a.SNRs)
	notes, err := checkStiffness(n, a.step, a.penalty)
	err = cmp.Or(checkVectors(n, 2*k, fmt.Sprintf("twice the rank of %d, to hold the features and a start apart from them", k)), err)
	if err != nil {
		return nil, err
	}
	plan, source := &trialPlan{notes: append(notes, a.tieNotes()...)}, random.Key{}.Rand(random.Signal)
	var features [][]float64
	if a.Signal == nil {
		features = online.NormalColumns(k, n, source).Orthonormal().All()
	} else {
		values := a.Signal.Vector(n)
		plan.signal = &signalVector{law: a.LengthLaw(), scale: 1, notes: signalNotes(a.Signal, values)}
		features, plan.signal.quantiles = subspace.Features(values, k, source)
		if features == nil {
			return nil, fmt.Errorf("Dimension is %d, at which Signal has too few entries that are not 0 for %d independent features: it must be larger", n, k)
		}
		plan.signal.values = plan.signal.quantiles
	}
	rule := online.Subspace{StepSize: a.StepSize, SNRs: a.SNRs, Features: features, Inputs: laws.inputs, NoiseLaw: laws.noise, Penalty: a.penalty.form}.Prepared()
	plan.begin = func(key random.Key) (process, error) {
		x := online.NormalColumns(k, n, key.Rand(random.Start))
		a.Lean(x.All(), features, vector.EvenMean)
		return &subspaceProcess{rule(x, key), features, make([]float64, n)}, nil
	}
	return plan, nil
}

// tieNotes warns of features whose cosines only chance puts in order.
func (a *subspaceAlgorithm) tieNotes() []string {
	if len(slices.Compact(slices.Sorted(slices.Values(a.SNRs)))) == len(a.SNRs) {
		return nil
	}
	return []string{"Some features have the same SNR. Each run's cosines are sorted, which parts their means by about 1/√n."}
}

type subspaceProcess struct {
	online.Process
	features [][]float64
	lengths  []float64
}

func (p *subspaceProcess) estimates() [][]float64 {
	return matrix.View(p.Process.State(), len(p.lengths))
}

// State is the length of each coordinate's estimates.
func (p *subspaceProcess) State() []float64 { return subspace.Lengths(p.lengths, p.estimates()) }

func (p *subspaceProcess) Averages() []float64 {
	k := len(p.features)
	return subspace.Averages(vector.Overlaps(matrix.New(k, k), p.estimates(), p.features, vector.EvenMean))
}

// odd reports whether the penalty treats x and −x alike.
func (p Penalty) odd() bool {
	return p.form.Custom == nil || !slices.ContainsFunc(LogSpace(1.23e-4, 100, 120), func(x float64) bool {
		slope := p.Slope(x)
		return !(math.Abs(slope+p.Slope(-x)) <= 1e-12*math.Abs(slope))
	})
}
