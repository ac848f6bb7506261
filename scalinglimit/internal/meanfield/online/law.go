package online

import (
	"math/rand/v2"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/random"
)

// A Law is a distribution with mean 0 and variance 1: that of Draw if it is
// set, else ±1 if Rademacher is, else Gaussian.
type Law struct {
	Rademacher bool
	Draw       func(*rand.Rand) float64
}

// Normal reports whether the law is Gaussian.
func (l Law) Normal() bool { return l.Draw == nil && !l.Rademacher }

// Scalars returns a function that makes one draw of a trial's noise.
func (l Law) Scalars(key random.Key) func() float64 {
	source := key.Rand(random.Noise)
	switch {
	case l.Draw != nil:
		return func() float64 { return l.Draw(source) }
	case l.Rademacher:
		return func() float64 { return float64(2*source.IntN(2) - 1) }
	default:
		return source.NormFloat64
	}
}

// vectors returns a function that fills a slice with a trial's inputs, rounded to float32.
func (l Law) vectors(key random.Key) func([]float32) {
	switch {
	case l.Draw != nil:
		source := key.Rand(random.Inputs)
		return func(dst []float32) {
			for i := range dst {
				dst[i] = float32(l.Draw(source))
			}
		}
	case l.Rademacher:
		return key.Signs(random.Inputs).Fill32
	default:
		return key.Normals(random.Inputs).Fill32
	}
}
