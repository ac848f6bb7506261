package scalinglimit

// Model is any mean-field model: a [RegressionModel], [PCAModel], [SGDModel] or [AlgorithmModel].
type Model interface {
	meanField
	Limit() LimitBuilder
	Simulate() SimulationBuilder
	Compare() ComparisonBuilder
	Check() CheckBuilder
	Paths() PathsBuilder
	Potential() PotentialBuilder
	Correlation() CorrelationBuilder
}

// ofAnyModel hides the type of the model that a function builds. It keeps nil as nil.
func ofAnyModel[M Model](build func(Knobs) M) func(Knobs) Model {
	if build == nil {
		return nil
	}
	return func(k Knobs) Model { return build(k) }
}
