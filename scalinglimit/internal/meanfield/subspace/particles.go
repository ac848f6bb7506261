package subspace

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/measure"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/particles"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/random"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
)

// Penalized is the rule with a penalty, for features whose entries are independent draws of one law.
type Penalized struct {
	*Oja
	Signal *measure.Measure
	Slopes func(out, x []float64) // sets φ(x)
	// Separate says that symmetry keeps the estimates independent, each with its own feature.
	Separate bool
}

// Particles returns the equation of one coordinate. Its state is the estimates, the features, and their length.
func (p *Penalized) Particles() *particles.System {
	k := len(p.SNRs)
	return &particles.System{
		Moving: k, Noises: k, Varies: p.Varies, Dynamics: p.dynamics,
		Start: p.newSampler().draw, FirstSquares: p.firstSquares(),
		Prepare: func(c *particles.Cloud) {
			p.orthonormalize(c, c.State[k:2*k])
			p.Lean(c.State[:k], c.State[k:2*k], c.Mean)
		},
	}
}

// LengthLaw is close to the law of the length of a coordinate's features.
func (p *Penalized) LengthLaw() *measure.Measure {
	c := p.newSampler().draw(1024, random.Key{}.Rand(random.Signal))
	return measure.New(measure.Points{Values: c.State[2*len(p.SNRs)], Weights: c.Weights()}, nil)
}

// A mover moves one cloud. Its matrices are scratch space.
type mover struct {
	*Penalized
	rank           int
	overlaps, a, m Matrix      // P, A and M of the package's equation
	slopes         [][]float64 // φ(x)
}

func (p *Penalized) dynamics(size int) particles.Dynamics {
	k := len(p.SNRs)
	s := &mover{Penalized: p, rank: k, overlaps: zeros(k), a: zeros(k), m: zeros(k), slopes: matrix.New(k, size)}
	return particles.Dynamics{
		Move:    s.move,
		Project: func(c *particles.Cloud) { p.orthonormalize(c, c.State[:k]) },
		Averages: func(c *particles.Cloud) (values, sizes []float64) {
			values = Averages(s.measureOverlaps(c))
			return values, slices.Repeat([]float64{1}, len(values))
		},
		Coordinates: func(c *particles.Cloud) (x, signal []float64) {
			return Lengths(make([]float64, size), c.State[:k]), slices.Clone(c.State[2*k])
		},
	}
}

// measureOverlaps sets P from the cloud, and returns it.
func (s *mover) measureOverlaps(c *particles.Cloud) Matrix {
	if !s.Separate {
		return vector.Overlaps(s.overlaps, c.State[:s.rank], c.State[s.rank:], c.Mean)
	}
	for j, row := range s.overlaps {
		if s.Start[j][j] != 0 { // or else it stays 0, which rounding would not
			row[j] = c.Mean(c.State[j], c.State[s.rank+j])
		}
	}
	return s.overlaps
}

// move writes Euler's step of the package's equation.
func (s *mover) move(moves [][]float64, c *particles.Cloud, t, h float64, dW [][]float64) {
	τ, x, features := s.StepSize(t), c.State[:s.rank], c.State[s.rank:]
	s.coefficients(s.a, s.m, s.measureOverlaps(c), τ)
	root := s.m // becomes Cholesky's factor of I + M, which serves as its square root
	for i, row := range root {
		row[i]++
		s.Slopes(s.slopes[i], x[i])
	}
	root.factor()
	for i, move := range moves {
		floats.ScaleTo(move, -h, s.slopes[i])
		for j, ω := range s.SNRs {
			if s.Separate && j != i {
				continue
			}
			r := (c.Mean(x[i], s.slopes[j]) + c.Mean(x[j], s.slopes[i])) / 2
			vector.AddScaled(move, h*(r-s.a[i][j]), x[j])
			vector.AddScaled(move, h*τ*ω*s.overlaps[i][j], features[j])
			if j <= i {
				vector.AddScaled(move, τ*root[i][j], dW[j])
			}
		}
	}
}

// orthonormalize makes some components of a cloud orthonormal. Separate ones are only scaled: they are
// orthogonal in law, and to mix them would pass chance from one to another.
func (p *Penalized) orthonormalize(c *particles.Cloud, vectors [][]float64) {
	if !p.Separate {
		vector.Orthonormalize(vectors, nil, c.Mean)
		return
	}
	for j := range vectors {
		vector.Orthonormalize(vectors[j:j+1], nil, c.Mean)
	}
}
