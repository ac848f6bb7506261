package scalinglimit

import (
	"fmt"
	"math"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/committee"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/online"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/random"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
)

// observingNodes is the quadrature for the error of a run, which is needed only at recorded times.
const observingNodes = 24

// networkAlgorithm is a checked network. Its machine has no Activation, as each user needs its own.
type networkAlgorithm struct {
	committee.Machine
	engine activationEngine
	factor [][]float64 // of the start
}

func (a *networkAlgorithm) at(n int, laws sampleLaws) (*trialPlan, error) {
	units := len(a.Start)
	if err := checkVectors(n, units, "the number of students and teachers"); err != nil {
		return nil, err
	}
	return &trialPlan{notes: a.notes(n), begin: func(key random.Key) (process, error) {
		h, vectors := a.engine.at(observingNodes), online.NewColumns(units, n)
		vectors.Mix(a.factor, online.NormalColumns(units, n, key.Rand(random.Start)).Orthonormal())
		return &networkProcess{a.step(h, laws).Start(vectors, key), h, a.Students, committee.NewGram(units)}, nil
	}}, nil
}

func (a *networkAlgorithm) step(h committee.Activation, laws sampleLaws) online.Network {
	return online.Network{Students: a.Students, Activation: h.At, StepSize: a.StepSize, Noise: a.Noise, Inputs: laws.inputs, NoiseLaw: laws.noise}
}

func (a *networkAlgorithm) notes(n int) []string {
	if asymmetry := a.Asymmetry(); asymmetry < 1/math.Sqrt(float64(n)) {
		return []string{fmt.Sprintf("Chance moves an overlap by about 1/√n, which is more than the start's asymmetry of %.1g. "+
			"So the runs may leave a plateau sooner than the limit does, and each in its own way.", asymmetry)}
	}
	return nil
}

type networkProcess struct {
	online.Process
	activation committee.Activation
	students   int
	gram       committee.Gram
}

func (p *networkProcess) Averages() []float64 {
	state := p.State()
	units := matrix.View(state, len(state)/len(p.gram))
	vector.Overlaps(p.gram, units, units, vector.EvenMean)
	values, _ := committee.Averages(p.activation, p.gram, p.students)
	return values
}
