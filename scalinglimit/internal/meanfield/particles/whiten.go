package particles

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
)

// A whitener turns normal draws into increments dW that, over a cloud, have exactly the variance h and no
// correlation with the state or with each other.
//
// Each zero correlation is a linear constraint on dW: it must be orthogonal to some vector times the weights.
// Projection meets them with the least change to the draws, so a rare particle, however far out, keeps its own noise.
type whitener struct {
	cloud       *Cloud
	dW          [][]float64
	constraints [][]float64 // those in use are orthogonal
	squares     []float64   // the squared lengths of those in use
}

func newWhitener(c *Cloud, noises int) *whitener {
	return &whitener{cloud: c, dW: matrix.New(noises, c.Size()), constraints: matrix.New(len(c.State)+noises, c.Size())}
}

// whiten returns the increments for the normals from that offset on. They last until the next call.
func (w *whitener) whiten(normals [][]float64, offset int, h float64) [][]float64 {
	w.squares = w.squares[:0]
	for _, component := range w.cloud.State {
		w.constrain(component)
	}
	for j, dW := range w.dW {
		if j > 0 {
			w.constrain(w.dW[j-1])
		}
		copy(dW, normals[j][offset:])
		w.project(dW)
		floats.Scale(math.Sqrt(h/w.cloud.Mean(dW, dW)), dW)
	}
	return w.dW
}

// constrain demands no correlation with v, by a step of Gram and Schmidt, unless earlier constraints imply it.
func (w *whitener) constrain(v []float64) {
	const dependent = 1e-24 // the share of a vector's square that is rounding, once it is projected
	next := w.constraints[len(w.squares)]
	for _, g := range w.cloud.groups {
		floats.ScaleTo(next[g.from:g.to], g.weight, v[g.from:g.to])
	}
	before := vector.Dot(next, next)
	w.project(next)
	if square := vector.Dot(next, next); square > dependent*before {
		w.squares = append(w.squares, square)
	}
}

func (w *whitener) project(v []float64) {
	for j, square := range w.squares {
		vector.AddScaled(v, -vector.Dot(v, w.constraints[j])/square, w.constraints[j])
	}
}
