package scalinglimit

import (
	"fmt"
	"math"
)

// SteadyState is the state in which a mean-field model's limit settles. Its Population
// answers further questions about the coordinates.
type SteadyState struct {
	Population  // at one time, +Inf
	Parameters  Parameters
	Diagnostics Diagnostics
	Notes       []string // what to know before trusting the result

	averages averages
}

// MSE is the mean squared error per coordinate, e = ⟨(x − ξ)²⟩.
func (s *SteadyState) MSE() float64 { return only(s.averages.curve(&s.Population, mseName)) }

// Overlap is Q = ⟨xξ⟩.
func (s *SteadyState) Overlap() float64 { return only(s.averages.curve(&s.Population, overlapName)) }

// Metric is the model's own measure of success, as for a Limit.
func (s *SteadyState) Metric() float64 {
	return only(s.averages.curve(&s.Population, s.averages.metric))
}

// MetricError bounds the error of the Metric, by the solver's own estimate.
func (s *SteadyState) MetricError() float64 { return s.errorOf(s.averages.metric) }

// Average returns one of the model's averages, such as an order parameter, by its name.
func (s *SteadyState) Average(name string) (float64, error) {
	curve, err := s.averages.named(&s.Population, name)
	return only(curve), err
}

// Expect is the mean of f over the coordinates.
func (s *SteadyState) Expect(f func(x, signal float64) float64) (float64, error) {
	curve, err := s.Population.Expect(f)
	return only(curve), err
}

// Density is the density of the estimates.
func (s *SteadyState) Density() (Density, error) { return s.Population.Density(forever) }

// ROC is the trade-off in finding the signal's nonzero entries.
func (s *SteadyState) ROC() (ROC, error) { return s.Population.ROC(forever) }

// String is a short summary.
func (s *SteadyState) String() string {
	return fmt.Sprintf("Steady state of %s\n%s %.6g, to within %.1g%s",
		s.Parameters, s.averages.metric, s.Metric(), s.MetricError(), s.Diagnostics.methodLine()+noteLines(s.Notes))
}

// errorOf bounds the error of an average, or is NaN if there is none of that name.
func (s *SteadyState) errorOf(name string) float64 {
	return only(Curve{Values: s.averages.curve(&s.Population, name).Error})
}

// only returns the value of a curve with one time, or NaN if it is empty.
func only(c Curve) float64 {
	if len(c.Values) == 0 {
		return math.NaN()
	}
	return c.Values[0]
}
