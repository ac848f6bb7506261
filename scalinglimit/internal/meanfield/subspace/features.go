package subspace

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
)

// Lean turns random vectors into orthonormal ones whose overlaps with the features are exactly Start.
// With z orthonormal and orthogonal to the features, x = Pξ + Lz, where LL′ = I − PP′.
func (o *Oja) Lean(x, features [][]float64, mean vector.Mean) {
	vector.Orthonormalize(x, features, mean)
	rest := zeros(len(x))
	for i, row := range rest {
		for l := range row {
			row[l] = -floats.Dot(o.Start[i], o.Start[l])
		}
		row[i]++
	}
	rest.factor()
	for i, v := range slices.Backward(x) {
		floats.Scale(rest[i][i], v)
		for l, other := range x[:i] {
			vector.AddScaled(v, rest[i][l], other)
		}
		for j, feature := range features {
			vector.AddScaled(v, o.Start[i][j], feature)
		}
	}
}

// Lengths sets each coordinate's length across some vectors, and returns them.
func Lengths(out []float64, vectors [][]float64) []float64 {
	for i := range out {
		var square float64
		for _, v := range vectors {
			square += v[i] * v[i]
		}
		out[i] = math.Sqrt(square)
	}
	return out
}

// roundedLengths are the features' Lengths, rounded so that the order of a sum does not part equal ones.
func roundedLengths(features [][]float64) []float64 {
	lengths := Lengths(make([]float64, len(features[0])), features)
	for i, length := range lengths {
		lengths[i] = float64(float32(length))
	}
	return lengths
}

// flip gives an entry of any feature but the first a random sign, which makes the features orthogonal.
func flip(value float64, feature int, source *rand.Rand) float64 {
	if feature > 0 && source.IntN(2) == 0 {
		return -value
	}
	return value
}

// Features returns k orthonormal features, each close to a shuffle of the values, or nil if they are
// too few. The coordinates are in increasing order of their lengths, which it returns too.
func Features(values []float64, k int, source *rand.Rand) (features [][]float64, lengths []float64) {
	const attempts = 8 // few values may by chance give features that are not independent
	for range attempts {
		features = make([][]float64, k)
		for j := range features {
			for _, i := range source.Perm(len(values)) {
				features[j] = append(features[j], flip(values[i], j, source))
			}
		}
		lengths = roundedLengths(features)
		order := source.Perm(len(values))
		slices.SortFunc(order, func(a, b int) int { return cmp.Compare(lengths[a], lengths[b]) })
		slices.Sort(lengths)
		for j, feature := range features {
			features[j] = make([]float64, len(order))
			for to, from := range order {
				features[j][to] = feature[from]
			}
		}
		if vector.Orthonormalize(features, nil, vector.EvenMean) {
			return features, lengths
		}
	}
	return nil, nil
}
