package scalinglimit

import (
	"cmp"
	"errors"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/committee"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/rule"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/random"
)

// ruleAlgorithm is the real algorithm of an examined rule.
type ruleAlgorithm struct{ *rule.Rule }

func (a ruleAlgorithm) at(n int, laws sampleLaws) (*trialPlan, error) {
	rows, err := a.start(laws)
	plan := &trialPlan{begin: func(key random.Key) (process, error) { return a.Start(rows, n, laws.inputs, key), nil }}
	return plan, cmp.Or(err, checkVectors(n, len(a.Vectors), "the number of Vectors"))
}

// start checks the laws, and returns rows whose dot products are the first overlaps.
func (a ruleAlgorithm) start(laws sampleLaws) ([][]float64, error) {
	if !laws.noise.Normal() {
		return nil, errors.New("NoiseShape does not apply to a Rule, whose Update draws its own noise: use the Sample's Draw")
	}
	return committee.Gram(a.Gram).Factor()
}

func (a ruleAlgorithm) reduce() reduction {
	return reduction{len(a.Vectors), func(n int, laws sampleLaws) (*trialPlan, error) {
		rows, err := a.start(laws)
		return &trialPlan{begin: func(key random.Key) (process, error) { return a.StartReduced(rows, n, key), nil }}, err
	}}
}
