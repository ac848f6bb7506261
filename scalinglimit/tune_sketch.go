package scalinglimit

import "github.com/scalinglab/scalinglab/scalinglimit/internal/measure"

// sketched is a model whose signal, if it has many values, is replaced by a small Gauss rule
// on each stratum. Its limit is several times cheaper, and near enough to steer a search.
// What a search reports comes from the model itself.
type sketched struct {
	meanField
	nodes int
}

func (s sketched) compile() (*blueprint, error) {
	b, err := s.meanField.compile()
	if err != nil {
		return nil, err
	}
	signal := b.parameters.Signal.measure
	var rule measure.Points
	for _, stratum := range signal.Strata() {
		part := signal.Rule(stratum, s.nodes)
		rule.Values, rule.Weights = append(rule.Values, part.Values...), append(rule.Weights, part.Weights...)
	}
	if len(rule.Values) <= measure.MaxHeavy { // more would be cut into strata again
		b.parameters.Signal.measure = measure.New(rule, nil)
	}
	return b, nil
}
