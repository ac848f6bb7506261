package online

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/random"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
)

// PCA is online regularized principal component analysis (equations 6 and 7),
// which is Oja's method when there is no penalty:
//
//	y = √(ω/n) cξ + a
//	x ← η(x + τ (y·x) y/n), rescaled to norm √n
type PCA struct {
	StepSize func(t float64) float64 // τ; step k, counted from 0, takes t = k/n
	SNR      float64                 // ω
	Inputs   Law                     // of each entry of a
	NoiseLaw Law                     // of c
	Penalty  Penalty
}

// Start begins a trial at x rescaled to norm √n, and keeps and overwrites x.
// It only reads signal, which must be as long as x and have norm √n. An iterate
// that cannot be rescaled, because its norm is 0 or overflows, becomes NaN.
func (p PCA) Start(x, signal []float64, key random.Key) Process {
	n := float64(len(x))
	floats.Scale(toSphere(floats.Norm(x, 2), n), x)
	trial := &pca{
		model: p,
		x:     x,
		eta:   p.Penalty.shrink(n),
		noise: p.NoiseLaw.Scalars(key),
		state: make([]float64, len(x)),
		scale: 1,
	}
	trial.pass = newPass(x, signal, p.Inputs, key, func(s *vector.Span) sums {
		dot, square := vector.Oja(s, &trial.weights, &trial.eta)
		return sums{dot, square}
	})
	trial.spike = math.Sqrt(p.SNR/n) * trial.noise()
	trial.dot = trial.sumInputs(func(i int, a float64) float64 { return (a + trial.spike*signal[i]) * x[i] })
	return trial
}

// A pca leaves each rescaling to the following step, which saves a pass over
// the coordinates: the iterate x_k is scale·x.
type pca struct {
	*pass

	model   PCA
	x       []float64
	eta     vector.Shrink
	noise   func() float64
	state   []float64 // room for State's answer
	step    int       // k
	scale   float64
	spike   float64        // √(ω/n) c_k
	dot     float64        // y_k·x_k
	weights vector.Weights // of the step under way
}

func (p *pca) Advance(steps int) {
	n := float64(len(p.x))
	spikeScale := math.Sqrt(p.model.SNR / n)
	for range steps {
		gain := p.model.StepSize(float64(p.step)/n) / n * p.dot
		p.weights = vector.Weights{X: p.scale, Signal: gain * p.spike, Input: gain, NextSignal: spikeScale * p.noise()}
		total := p.run()
		p.scale = toSphere(math.Sqrt(total.square), n)
		p.spike, p.dot = p.weights.NextSignal, p.scale*total.dot
		p.step++
	}
}

func (p *pca) State() []float64 { return floats.ScaleTo(p.state, p.scale, p.x) }
func (p *pca) First() float64   { return p.scale * p.x[0] }

// toSphere returns the factor that takes a vector from norm to √n.
func toSphere(norm, n float64) float64 {
	if math.IsInf(norm, 0) {
		return math.NaN() // a factor of 0 would hide the overflow
	}
	return math.Sqrt(n) / norm
}
