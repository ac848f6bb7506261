package scalinglimit

import (
	"cmp"
	"errors"
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/fokker"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/measure"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/online"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/random"
)

// meanField is a model whose limit is Theorem 3's equation.
type meanField interface {
	// compile checks the settings.
	compile() (*blueprint, error)
}

// blueprint is all that the verbs need to know of a mean-field model.
type blueprint struct {
	parameters Parameters
	equation   fokker.Equation
	names      []string // of equation.Averages
	metric     string   // the name of the average that sums up the algorithm's success
	notes      []string // for the limit
	signless   bool     // the algorithm cannot tell the signal from its negative
	noLimit    error    // why the model has no equation, if so
	// The first estimate is lean·ξ + z, with z drawn from start: by default, the parameters' Start.
	start *measure.Measure
	lean  float64
	// steadyField, if not nil, stands in for a Field that may or may not vary with time.
	steadyField func(t float64, orders []float64) fokker.Field
	// unstable says, if it can, which setting makes the limit diverge or not settle.
	unstable string
	// algorithm prepares the real algorithm for the given signal, which it may rescale.
	algorithm func(signal []float64, laws sampleLaws) (*algorithm, error)
}

// sampleLaws are the laws of a sample's random parts.
type sampleLaws struct {
	inputs, noise online.Law
}

// algorithm is a real algorithm at one dimension.
type algorithm struct {
	signalScale float64 // by which it rescaled the signal; 0 means 1
	notes       []string
	// start begins a trial at x, with the clock set to a rescaled time.
	start func(x []float64, from float64, key random.Key) online.Process
}

// The averages that every model tracks.
const (
	mseName     = "MSE"
	overlapName = "overlap"
)

func squaredError(x, signal float64) float64 { return (x - signal) * (x - signal) }
func product(x, signal float64) float64      { return x * signal }

// feedBack adds an order parameter. These must come before the other averages.
func (b *blueprint) feedBack(name string, f func(x, signal float64) float64) {
	b.track(name, f)
	b.equation.Feedback++
}

// track adds an average, unless there is one of that name.
func (b *blueprint) track(name string, f func(x, signal float64) float64) {
	if !slices.Contains(b.names, name) {
		b.names, b.equation.Averages = append(b.names, name), append(b.equation.Averages, f)
	}
}

// compile returns a model's blueprint, with the MSE and the overlap among its averages.
func compile(model meanField) (*blueprint, error) {
	if model == nil {
		return nil, errors.New("the builder has no model: start from one, as in Regression().Limit()")
	}
	b, err := model.compile()
	if err != nil {
		return nil, err
	}
	b.start = cmp.Or(b.start, b.parameters.Start.measure)
	b.track(mseName, squaredError)
	b.track(overlapName, product)
	return b, nil
}
