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
