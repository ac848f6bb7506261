package particles

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
)

// An integrator moves one cloud by Heun's method. With M(x) = G·h + σ·dW, a step is
//
//	x ← x + M(x) + (M(x + M(x)) − M(x))/2.
type integrator struct {
	Dynamics
	cloud  *Cloud
	offset int // of its particles in the replica's noise

	// The step that was last tried.
	predicted *Cloud      // x + M(x)
	euler     [][]float64 // M(x), by moving component
	change    [][]float64 // M(x + M(x)) − M(x)
	noise     *whitener

	averages, sizes [][]float64 // by recorded time
	windowSum       []float64   // of the samples in the current window
	samples         int
}

func newIntegrator(s *System, c *Cloud, offset int) *integrator {
	if s.Prepare != nil {
		s.Prepare(c)
	}
	size := c.Size()
	return &integrator{
		Dynamics: s.Dynamics(size), cloud: c, offset: offset,
		predicted: &Cloud{slices.Concat(matrix.New(s.Moving, size), c.State[s.Moving:]), c.groups},
		euler:     matrix.New(s.Moving, size),
		change:    matrix.New(s.Moving, size),
		noise:     newWhitener(c, s.Noises),
	}
}

// try works out a step from t, and leaves the cloud where it is.
func (in *integrator) try(t, h float64, normals [][]float64) {
	const inset = 1e-9 // the share of the step to keep off its ends, where the dynamics may jump
	dW := in.noise.whiten(normals, in.offset, h)
	in.Move(in.euler, in.cloud, t+inset*h, h, dW)
	for j, move := range in.euler {
		copy(in.predicted.State[j], in.cloud.State[j])
		vector.AddScaled(in.predicted.State[j], 1, move)
	}
	in.Move(in.change, in.predicted, t+(1-inset)*h, h, dW)
	for j, move := range in.euler {
		vector.AddScaled(in.change[j], -1, move)
	}
	for i, share := range in.Relaxed {
		in.change[0][i] += share * in.euler[0][i]
	}
}

// correction is the size of Heun's correction to the step just tried, relative to Euler's move.
// It is half of h times the rate at which the drift changes, so it measures the step in the system's own time.
//
// A decay that Move integrates exactly leaves no correction, but the averages feel its transient. At time t
// that has a rate of about 1/t at most, as quicker ones are over.
func (in *integrator) correction(t, h float64) (most float64) {
	const atRest = 1e-20 // the share of the state's square below which a move's square is rounding
	if in.Relaxed != nil {
		most = min(slices.Max(in.Relaxed), h/t) / 2
	}
	for j, move := range in.euler {
		x := in.cloud.State[j]
		if change := in.cloud.Mean(in.change[j], in.change[j]); change != 0 {
			most = max(most, math.Sqrt(change/(in.cloud.Mean(move, move)+atRest*in.cloud.Mean(x, x)))/2)
		}
	}
	return most
}

// accept takes the step that was tried.
func (in *integrator) accept() {
	for j, change := range in.change {
		in.cloud.State[j], in.predicted.State[j] = in.predicted.State[j], in.cloud.State[j]
		vector.AddScaled(in.cloud.State[j], 0.5, change)
	}
	if in.Project != nil {
		in.Project(in.cloud)
	}
}

func (in *integrator) step(t, h float64, normals [][]float64) {
	in.try(t, h, normals)
	in.accept()
}

// squares has the mean square of each moving component.
func (in *integrator) squares() (squares []float64) {
	for _, x := range in.cloud.State[:len(in.euler)] {
		squares = append(squares, in.cloud.Mean(x, x))
	}
	return squares
}

// sample adds the averages, then the squares and then the slow average to the window.
func (in *integrator) sample() {
	values, _ := in.Averages(in.cloud)
	values = append(values, in.squares()...)
	if in.Slow != nil {
		values = append(values, in.Slow(in.cloud))
	}
	if in.samples == 0 {
		in.windowSum = values
	} else {
		floats.Add(in.windowSum, values)
	}
	in.samples++
}

func (in *integrator) windowMean() []float64 {
	return floats.ScaleTo(make([]float64, len(in.windowSum)), 1/float64(in.samples), in.windowSum)
}

// record keeps the averages: as they are or, once they have settled, over the window.
func (in *integrator) record(settled bool) {
	values, given := in.Averages(in.cloud)
	if settled {
		values = in.windowMean()[:len(values)]
	}
	sizes := make([]float64, len(values))
	copy(sizes, given)
	in.averages = append(in.averages, values)
	in.sizes = append(in.sizes, sizes)
}
