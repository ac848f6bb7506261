package vector

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A Mean is the mean over the coordinates of a·b: the overlap of two vectors.
type Mean func(a, b []float64) float64

// EvenMean is the Mean of coordinates that count alike.
func EvenMean(a, b []float64) float64 { return Dot(a, b) / float64(len(a)) }

// Overlaps sets out[i][j] to the overlap of vectors[i] with others[j], and returns out.
func Overlaps(out, vectors, others [][]float64, mean Mean) [][]float64 {
	for i, row := range out {
		for j := range row {
			row[j] = mean(vectors[i], others[j])
		}
	}
	return out
}

// Orthonormalize works by Gram and Schmidt, after some vectors that are orthonormal already.
// It reports whether the vectors were independent.
func Orthonormalize(vectors, earlier [][]float64, mean Mean) bool {
	const dependent = 1e-12 // a vector that keeps less of its square has lost most of its digits
	for i, v := range vectors {
		before := mean(v, v)
		for _, others := range [][][]float64{earlier, vectors[:i]} {
			for _, other := range others {
				AddScaled(v, -mean(v, other), other)
			}
		}
		square := mean(v, v)
		if !(square > dependent*before) {
			return false
		}
		floats.Scale(1/math.Sqrt(square), v)
	}
	return true
}
