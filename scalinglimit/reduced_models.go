package scalinglimit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/committee"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/learner"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/online"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/reduced"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/response"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/subspace"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/random"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
)

// reducedProcess is a reduced trial, with the way to its averages.
type reducedProcess struct {
	*reduced.Trial
	observe func(*reduced.Walk) []float64
}

func (p reducedProcess) Averages() []float64 { return p.observe(p.Walk) }

// needRidge refuses a penalty that is not the same in every basis.
func needRidge(p Penalty) error {
	if !p.linear() {
		return fmt.Errorf("the Penalty %s acts on each coordinate", p)
	}
	return nil
}

// reducedStart is the start of a model of one vector, with notes on its signal.
func reducedStart(c *coordinates, n int) (*reduced.Start, []string) {
	start := reduced.NewStart(c.signal, c.start, n)
	_, want := c.signal.Moments()
	return start, meanSquareNotes(n, start.MeanSquare, want)
}

func (r *regression) reduce(penalty Penalty) (reduction, error) {
	if !r.EqualVariances() {
		return reduction{}, errors.New("the InputVariances differ between coordinates")
	}
	return reduction{2, r.reducedPlan}, needRidge(penalty)
}

func (r *regression) reducedPlan(n int, laws sampleLaws) (_ *trialPlan, err error) {
	defer fault.Catch(&err)
	notes, err := r.review(n, laws)
	start, ofSignal := reducedStart(r.coordinates(), n)
	step, variance := r.step(laws), r.Variances.Atoms.Values[0]
	step.StepSize = r.StepSize
	if r.plain {
		step.Gain = nil
	}
	observe := func(w *reduced.Walk) []float64 {
		ρ, cross, mse := w.Overlap(0, 0), w.Overlap(0, 1), w.Overlap(1, 1)
		fields := response.FieldsOf(variance*(ρ+2*cross+mse), variance*(ρ+cross), variance*ρ, variance*mse)
		return r.report(learner.State{MSE: mse, Overlap: ρ + cross, Fields: fields}, runAccuracy)
	}
	return &trialPlan{notes: append(ofSignal, notes...), review: r.reviewRuns(), begin: func(key random.Key) (process, error) {
		length := math.Sqrt(start.MeanSquare)
		along, across := start.Draw(key)
		rows := [][]float64{{length, 0}, {(r.Lean-1)*length + along, across}}
		return reducedProcess{reduced.Linear(step, math.Sqrt(variance), rows, n, key), observe}, nil
	}}, err
}

// reducePCA also serves a Subspace of rank 1, whose blueprint is that of PCA with more averages.
func reducePCA(c *coordinates, signal Distribution, size stepSize, snr float64, penalty Penalty) (reduction, error) {
	observe := func(w *reduced.Walk) []float64 {
		values := c.measure(w.StandIn(1), w.StandIn(0)) // each is a quadratic form
		if i := slices.Index(c.names, cosineName(0)); i >= 0 {
			values[i] = math.Abs(values[i])
		}
		return values
	}
	return reduction{2, func(n int, laws sampleLaws) (*trialPlan, error) {
		notes, err := checkStiffness(n, size, penalty)
		start, ofSignal := reducedStart(c, n)
		if start.MeanSquare == 0 {
			return nil, fmt.Errorf("Dimension is %d, at which every entry of %s is 0: it must be larger", n, signal)
		}
		step := online.Subspace{StepSize: size.schedule(), SNRs: []float64{snr}, NoiseLaw: laws.noise}
		return &trialPlan{notes: append(ofSignal, notes...), review: signNotes, begin: func(key random.Key) (process, error) {
			along, across := start.Draw(key)
			along += c.lean
			length := math.Hypot(along, across)
			if length == 0 {
				return nil, errZeroStart(n)
			}
			return reducedProcess{reduced.Oja(step, [][]float64{{1, 0}, {along / length, across / length}}, n, key), observe}, nil
		}}, err
	}}, needRidge(penalty)
}

func (a *subspaceAlgorithm) reduce() (reduction, error) {
	k := len(a.SNRs)
	gram := matrix.Identity(2 * k)
	for i, row := range a.Start {
		for j, overlap := range row {
			gram[k+i][j], gram[j][k+i] = overlap, overlap
		}
	}
	rows, err := committee.Gram(gram).Factor()
	observe := func(w *reduced.Walk) []float64 {
		overlaps := matrix.New(k, k)
		for i, row := range overlaps {
			for j := range row {
				row[j] = w.Overlap(k+i, j)
			}
		}
		return subspace.Averages(overlaps)
	}
	return reduction{2 * k, func(n int, laws sampleLaws) (*trialPlan, error) {
		notes, err := checkStiffness(n, a.step, a.penalty)
		step := online.Subspace{StepSize: a.StepSize, SNRs: a.SNRs, NoiseLaw: laws.noise}
		return &trialPlan{notes: append(notes, a.tieNotes()...), begin: func(key random.Key) (process, error) {
			return reducedProcess{reduced.Oja(step, rows, n, key), observe}, nil
		}}, err
	}}, cmp.Or(needRidge(a.penalty), err)
}

func (a *networkAlgorithm) reduce(students, teachers int, erf bool) reduction {
	units := students + teachers
	rows := slices.Concat(a.factor[students:], a.factor[:students])
	place := func(unit int) int { return (unit + teachers) % units } // among the rows
	return reduction{units, func(n int, laws sampleLaws) (*trialPlan, error) {
		return &trialPlan{notes: a.notes(n), begin: func(key random.Key) (process, error) {
			h, gram := a.engine.at(observingNodes), committee.NewGram(units)
			step := a.step(h, laws)
			if erf {
				step.Activation = reduced.Erf()
			}
			return reducedProcess{reduced.Network(step, rows, n, key), func(w *reduced.Walk) []float64 {
				for i, row := range gram {
					for j := range row {
						row[j] = w.Overlap(place(i), place(j))
					}
				}
				values, _ := committee.Averages(h, gram, students)
				return values
			}}, nil
		}}, nil
	}}
}
