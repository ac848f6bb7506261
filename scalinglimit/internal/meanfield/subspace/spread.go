package subspace

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/spread"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
)

// Linearized returns the equation of a run's gap from the limit with no penalty, for spikes c of that shape.
// Its state is all of P, as chance moves it off its diagonal.
func (o *Oja) Linearized(spikes spread.Shape) *spread.Closed {
	k, whole := len(o.SNRs), o.wholeSystem()
	return &spread.Closed{
		Limit: o.System(), Rate: whole.Rate,
		Unfold: func(y []float64) []float64 {
			if o.Start.IsDiagonal() {
				return slices.Concat(Diagonal(y)...)
			}
			return slices.Clone(y)
		},
		Averages: func(y []float64) []float64 { return Averages(matrix.View(y, k)) },
		Sizes:    func(y []float64) []float64 { return slices.Repeat([]float64{1}, len(y)) },
		Noise: func(t float64, y []float64) spread.Matrix {
			return o.noise(o.StepSize(t), mat.NewDense(k, k, y), spikes.Excess)
		},
	}
}

// noise is the covariance of a step, which moves nP by sd′. Here s and r are the sample's fields on the
// estimates and on the features, and d = τr − (τ + τ²/2)P′s. They are normal, but for the spikes' excess.
func (o *Oja) noise(τ float64, p *mat.Dense, excess float64) spread.Matrix {
	k := len(o.SNRs)
	// The covariance of (s, r) is that of the inputs' part, plus spiked·spiked′.
	spiked, fields, mix := mat.NewDense(2*k, k, nil), mat.NewDense(2*k, 2*k, nil), mat.NewDense(2*k, 2*k, nil)
	for i := range k {
		for j, ω := range o.SNRs {
			spiked.Set(i, j, p.At(i, j)*math.Sqrt(ω))
			spiked.Set(k+j, j, math.Sqrt(ω))
			fields.Set(i, k+j, p.At(i, j))
			fields.Set(k+j, i, p.At(i, j))
			mix.Set(k+j, i, -τ*(1+τ/2)*p.At(i, j))
		}
		fields.Set(i, i, 1)
		fields.Set(k+i, k+i, 1)
		mix.Set(i, i, 1)
		mix.Set(k+i, k+i, τ)
	}
	var loads, c, outer mat.Dense // of (s, d): on the spikes, and its covariance
	loads.Mul(mix, spiked)
	c.Product(mix, fields, mix.T())
	outer.Mul(&loads, loads.T())
	c.Add(&c, &outer)

	noise := spread.NewMatrix(k*k, k*k)
	for a := range k * k {
		for b := range k * k {
			s, d, t, e := a/k, k+a%k, b/k, k+b%k
			sum := c.At(s, t)*c.At(d, e) + c.At(s, e)*c.At(d, t)
			for j := range k {
				sum += excess * loads.At(s, j) * loads.At(d, j) * loads.At(t, j) * loads.At(e, j)
			}
			noise.Row(a)[b] = sum
		}
	}
	return noise
}
