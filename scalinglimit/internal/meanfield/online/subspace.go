package online

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/random"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
)

// mostCondition bounds the condition number of the mixing that a subspace puts off, so that it
// costs about one digit.
const mostCondition = 16

// Subspace is Oja's rule of rank k:
//
//	y = Σⱼ √(ωⱼ/n) cⱼξⱼ + a
//	X ← η(X + (τ/n) y y′X), and then X ← X(X′X/n)^(−½)
type Subspace struct {
	StepSize func(t float64) float64 // τ; step k, counted from 0, takes t = k/n
	SNRs     []float64               // ω
	Features [][]float64             // ξ, orthonormal
	Inputs   Law                     // of each entry of a
	NoiseLaw Law                     // of each c
	Penalty  Penalty
}

// Prepared returns a function that begins a trial at orthonormal vectors, which it keeps and
// overwrites. The trial's State is like their Data.
func (m Subspace) Prepared() func(x Columns, key random.Key) Process {
	features := make([][]float32, len(m.Features))
	for j, feature := range m.Features {
		for _, value := range feature {
			features[j] = append(features[j], float32(value))
		}
	}
	return func(x Columns, key random.Key) Process { return m.start(x, features, key) }
}

func (m Subspace) start(x Columns, features [][]float32, key random.Key) Process {
	k := x.Count()
	p := &subspace{
		bundle: newBundle(x), model: m, features: features, spare: NewColumns(k, x.Length), whitener: newWhitener(k),
		penalized: m.Penalty.Custom != nil || m.Penalty.L1 != 0 || m.Penalty.Tanh != 0 || m.Penalty.Ridge != 0,
		mixing:    matrix.Identity(k), condition: 1, fields: make([]float64, k), gains: make([]float64, k), spikes: make([]float32, k),
		fill: m.Inputs.vectors(key), noise: m.NoiseLaw.Scalars(key),
	}
	p.draw = p.drawBlock
	p.step(p.gains, p.draw)
	for j := range p.etas {
		p.etas[j] = m.Penalty.shrink(float64(x.Length))
	}
	return p
}

// A subspace is a trial of Subspace. It puts off orthonormalising, which mixes the vectors: the iterate
// is mixing·(the bundle's vectors). With no penalty, a step then costs nk, not nk².
type subspace struct {
	*bundle

	model     Subspace
	features  [][]float32 // rounded as the samples are
	penalized bool
	steps     int

	fill   func([]float32)
	noise  func() float64
	draw   func(block []float32, from int)
	spikes []float32 // √(ω/n) c
	square float64   // y·y, with no penalty

	mixing        matrix.Dense
	condition     float64 // bounds its condition number
	fields, gains []float64
	spare         Columns
	whitener      *whitener
}

// drawBlock fills in a block of the next sample y. The first block draws the sample's spikes.
func (p *subspace) drawBlock(block []float32, from int) {
	if from == 0 {
		for j, ω := range p.model.SNRs {
			p.spikes[j] = float32(math.Sqrt(ω/float64(p.Length)) * p.noise())
		}
		p.square = 0
	}
	p.fill(block)
	kernels := blas32.Implementation()
	for j, feature := range p.features {
		kernels.Saxpy(len(block), p.spikes[j], feature[from:], 1, block, 1)
	}
	if !p.penalized {
		p.square += kernels.Dsdot(len(block), block, 1, block, 1)
	}
}

func (p *subspace) Advance(steps int) {
	n := float64(p.Length)
	for range steps {
		rate := p.model.StepSize(float64(p.steps)/n) / n
		if p.penalized {
			p.stepPenalized(rate)
		} else {
			p.stepUnmixed(rate)
		}
		p.steps++
	}
}

// stepPenalized must mix at every step, as the penalty acts on each entry. It does so in place, by the
// factors LDU of the mixing, and leaves D's scales to the next step's kernel where that can take them.
func (p *subspace) stepPenalized(rate float64) {
	for j, dot := range p.dots {
		scale := p.mixing[j][j]
		p.gains[j] = rate * dot
		if p.model.Penalty.Custom == nil && p.model.Penalty.Tanh == 0 {
			n := float64(p.Length)
			p.etas[j] = vector.Elastic(scale*(1-2*p.model.Penalty.Ridge/n), p.model.Penalty.L1/n)
		} else {
			floats.Scale(scale, p.At(j))
			p.gains[j] *= scale
		}
	}
	p.step(p.gains, p.draw)

	w := p.whitener.of(p.Columns)
	for i, pivot := range w { // Gaussian elimination leaves L below the diagonal, and DU from it on
		for _, row := range w[i+1:] {
			row[i] /= pivot[i]
			floats.AddScaled(row[i+1:], -row[i], pivot[i+1:])
		}
	}
	for i, row := range w { // applies U
		for j := i + 1; j < len(w); j++ {
			p.add(i, row[j]/row[i], j)
		}
	}
	for i, row := range slices.Backward(w) { // applies D⁻¹LD, which leaves D to apply
		for j := range i {
			p.add(i, row[j]*w[j][j]/row[i], j)
		}
		p.mixing[i][i] = row[i]
	}
}

// add adds a multiple of vector j to vector i.
func (p *subspace) add(i int, weight float64, j int) {
	vector.AddScaled(p.At(i), weight, p.At(j))
	p.dots[i] += weight * p.dots[j]
}

// stepUnmixed takes a step with no penalty. It turns X′X/n from I into I + growth·ss′, for s = X′y,
// whose inverse square root has a closed form. With root = √(1 + growth·s′s), that is
//
//	I − growth·ss′/(root·(root + 1)).
//
// It multiplies the mixing, which is applied to the vectors only once it grows ill-conditioned.
func (p *subspace) stepUnmixed(rate float64) {
	s := p.fields
	for i, row := range p.mixing {
		s[i] = floats.Dot(row, p.dots)
	}
	growth := rate * (2 + rate*p.square) / float64(p.Length)
	root := math.Sqrt(1 + growth*floats.Dot(s, s))
	p.step(floats.ScaleTo(p.gains, rate, p.dots), p.draw)

	clear(p.gains) // now s′·mixing
	for i, row := range p.mixing {
		floats.AddScaled(p.gains, s[i], row)
	}
	for i, row := range p.mixing {
		floats.AddScaled(row, -growth/(root*(root+1))*s[i], p.gains)
	}
	p.condition *= root
	if !(p.condition <= mostCondition) {
		p.remix(p.mixing)
		p.remix(p.whitener.of(p.Columns)) // clears what rounding has left
		setIdentity(p.mixing, 1)
		p.condition = 1
	}
}

// remix replaces the vectors, and their dot products, by combinations of them.
func (p *subspace) remix(weights [][]float64) {
	p.spare.Mix(weights, p.Columns)
	p.spare, p.Columns = p.Columns, p.spare
	for i, row := range weights {
		p.fields[i] = floats.Dot(row, p.dots)
	}
	copy(p.dots, p.fields)
}

func (p *subspace) State() []float64 {
	p.spare.Mix(p.mixing, p.Columns)
	return p.spare.Data
}
