package spread

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/measure"
)

// Monomial is dⁱξʲ, for a coordinate's error d = x − ξ and its signal ξ.
type Monomial struct{ I, J int }

// Monomials lists d², dξ and ξ². Above degree 2 it goes on with all the others up to that degree.
func Monomials(degree int) []Monomial {
	all := []Monomial{{2, 0}, {1, 1}, {0, 2}}
	for total := 1; total <= degree && degree > 2; total++ {
		for j := 0; j <= total && total != 2; j++ {
			all = append(all, Monomial{total - j, j})
		}
	}
	return all
}

// Means holds a mean for each monomial, up to degree 8.
type Means [9][9]float64

// of is 0 for a negative power, which only a factor of 0 multiplies.
func (m *Means) of(i, j int) float64 {
	if i < 0 || j < 0 {
		return 0
	}
	return m[i][j]
}

// Class is coordinates that obey one equation,
//
//	dd = (Growth·d + Pull·ξ + force) dt + √Diffusion dW − √Wander dW′,    dξ = −Decay·ξ dt + √Wander dW′.
//
// Its state is the means of some monomials, times √Share.
type Class struct {
	Share, Variance                        float64 // of the coordinates, and of their inputs
	Growth, Pull, Diffusion, Decay, Wander float64
	Means                                  Means
	Forced                                 *Means // those of the force times each monomial; nil for no force
}

// Block returns the class's own equation, by Itô's formula for each monomial dⁱξʲ. It is exact if there
// is no force. A force's terms do not close, and are projected on the monomials.
func (c *Class) Block(monomials []Monomial) Block {
	size := len(monomials)
	b := Block{Drift: NewMatrix(size, size), Noise: NewMatrix(size, size)}
	for k, p := range monomials {
		i, j := float64(p.I), float64(p.J)
		for l, q := range monomials {
			switch (Monomial{q.I - p.I, q.J - p.J}) { // the term in q of the drift of p
			case Monomial{0, 0}:
				b.Drift.Row(k)[l] = i*c.Growth - j*c.Decay
			case Monomial{-1, 1}:
				b.Drift.Row(k)[l] = i * c.Pull
			case Monomial{-2, 0}:
				b.Drift.Row(k)[l] = i * (i - 1) * (c.Diffusion + c.Wander) / 2
			case Monomial{-1, -1}:
				b.Drift.Row(k)[l] = -i * j * c.Wander
			case Monomial{0, -2}:
				b.Drift.Row(k)[l] = j * (j - 1) * c.Wander / 2
			}
			// The noise is the mean of ∇p′·Σ·∇q, where Σ is the covariance of the noises of d and ξ.
			m, n := float64(q.I), float64(q.J)
			ds, ξs := p.I+q.I, p.J+q.J // the powers in p·q
			b.Noise.Row(k)[l] = (c.Diffusion+c.Wander)*i*m*c.Means.of(ds-2, ξs) +
				c.Wander*(j*n*c.Means.of(ds, ξs-2)-(i*n+j*m)*c.Means.of(ds-1, ξs-1))
		}
	}
	if c.Forced != nil {
		b.Drift.AddScaled(1, c.projected(monomials))
	}
	return b
}

// projected fits force·∂ψ/∂d by the monomials, by least squares. Gauss-Jordan elimination skips any
// that the earlier ones all but span, as where the signal has one value.
func (c *Class) projected(monomials []Monomial) Matrix {
	const leastPivot = 1e-6 // the share of a monomial's mean square that must be its own
	size := len(monomials)
	system := NewMatrix(size, 2*size) // their covariances with each other, and with what is fitted
	for l, q := range monomials {
		mean := c.Means[q.I][q.J]
		for k, p := range monomials {
			system.Row(l)[k] = c.Means[p.I+q.I][p.J+q.J] - c.Means[p.I][p.J]*mean
			system.Row(l)[size+k] = float64(p.I) * (c.Forced.of(p.I+q.I-1, p.J+q.J) - c.Forced.of(p.I-1, p.J)*mean)
		}
	}
	for l, q := range monomials {
		pivot := system.Row(l)
		if !(pivot[l] > leastPivot*c.Means[2*q.I][2*q.J]) {
			clear(pivot)
			continue
		}
		floats.Scale(1/pivot[l], pivot)
		for k := range size {
			if row := system.Row(k); k != l {
				floats.AddScaled(row, -row[l], pivot)
			}
		}
	}
	fit := system.Part(0, size, size, size)
	fit.Transpose()
	return fit
}

// fillShared writes the class's part of the sums by which a sample moves all coordinates together.
func (c *Class) fillShared(shared Matrix, monomials []Monomial) {
	for k, p := range monomials {
		factor := math.Sqrt(c.Share) * c.Variance * float64(p.I)
		shared.Row(errorSum)[k] = factor * c.Means.of(p.I, p.J)
		shared.Row(signalSum)[k] = factor * c.Means.of(p.I-1, p.J+1)
		shared.Row(curvatureSum)[k] = factor * float64(p.I-1) * c.Means.of(p.I-2, p.J)
	}
}

// Join returns a frame for some classes, whose order parameters are ⟨λd²⟩, ⟨λdξ⟩ and ⟨λξ²⟩. Its Read has
// those, and then the same without λ. The caller says what they push, and gives the Mix.
func Join(classes []Class, monomials []Monomial) *Frame {
	const orders = 3
	size := len(monomials)
	f := &Frame{Shared: NewMatrix(sharedSums, size*len(classes)), Read: NewMatrix(2*orders, size*len(classes))}
	means := make([]float64, orders)
	for i := range classes {
		c := &classes[i]
		f.Blocks = append(f.Blocks, c.Block(monomials))
		c.fillShared(f.Shared.Part(0, sharedSums, i*size, size), monomials)
		for k, p := range monomials[:orders] {
			f.Read.Row(k)[i*size+k] = math.Sqrt(c.Share) * c.Variance
			f.Read.Row(orders + k)[i*size+k] = math.Sqrt(c.Share)
			means[k] += c.Share * c.Variance * c.Means[p.I][p.J]
		}
	}
	f.Sense, f.Orders = f.Read.Band(0, orders), means
	f.Watch, f.Sizes = f.Sense, []float64{means[0], math.Sqrt(math.Abs(means[0] * means[2])), means[2]}
	return f
}

// StartOf returns the covariance of the monomials given the signal, for x = lean·ξ + z.
func StartOf(monomials []Monomial, signal, z measure.Points, lean float64) Matrix {
	start, values := NewMatrix(len(monomials), len(monomials)), NewMatrix(len(monomials), len(z.Values))
	for s, ξ := range signal.Values {
		for k, p := range monomials {
			row := values.Row(k)
			for q, z := range z.Values {
				row[q] = math.Pow((lean-1)*ξ+z, float64(p.I)) * math.Pow(ξ, float64(p.J))
			}
			center(row, z.Weights)
		}
		start.AddScaled(signal.Weights[s]/floats.Sum(signal.Weights), values.Dots(values))
	}
	return start
}

// center scales the values less their mean, so that dot products are covariances.
func center(values, weights []float64) {
	floats.AddConst(-values[0], values) // so that a constant leaves no rounding
	floats.AddConst(-floats.Dot(values, weights), values)
	for q, weight := range weights {
		values[q] *= math.Sqrt(weight)
	}
}

// RuleFor returns a few points that stand for a law. They are exact beyond the degree 8 of Means.
func RuleFor(law *measure.Measure) measure.Points { return law.Stratified(6) }
