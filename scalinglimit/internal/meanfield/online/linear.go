package online

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/random"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
)

// Linear is Regression for any loss of the prediction u = a·x/√n, whose target depends on v = a·ξ/√n:
//
//	x ← η(x + τ g a/√n)
//	ξ ← (1 − κ/n)ξ + √(ν/n) z
type Linear struct {
	Regression
	// Gain gives g from v, v − u and the noise σw. It may toss the coin. A nil Gain is that of squared loss.
	Gain          func(v, gap, noise float64, coin *rand.Rand) float64
	Scales        []float32 // of the entries of a; nil for 1
	Decay, Wander float64   // κ and ν
}

// A Tracker is a Process whose signal may move.
type Tracker interface {
	Process
	// Signal returns ξ, for reading until the next Advance.
	Signal() []float64
}

// Start begins a trial at x, which it keeps and overwrites. It only reads signal.
func (l Linear) Start(x, signal []float64, key random.Key) Tracker {
	n, drifts := float64(len(x)), l.Decay > 0 || l.Wander > 0
	if drifts {
		signal = slices.Clone(signal)
	}
	p := &linear{model: l, x: x, signal: signal, eta: l.Penalty.shrink(n), noise: l.NoiseLaw.Scalars(key)}
	p.pass = newPass(x, signal, l.Inputs, key, func(s *vector.Span) sums {
		if p.model.Gain == nil { // which needs no target
			return sums{dot: vector.Regress(s, p.gain, &p.eta)}
		}
		gap, target := vector.Predict(s, p.gain, &p.eta)
		return sums{gap, target}
	})
	for i := range p.blocks {
		b, from := &p.blocks[i], i*vector.Block
		if l.Scales != nil {
			b.scale(l.Scales[from:][:len(b.X)])
		}
		if drifts {
			part := key
			part.Part = i
			b.drift(signal[from:][:len(b.X)], 1-l.Decay/n, math.Sqrt(l.Wander/n), part.Normals(random.Signal))
		}
	}
	p.gap = p.sumInputs(func(i int, a float64) float64 { return a * (signal[i] - x[i]) })
	if l.Gain != nil {
		p.coin = key.Rand(random.Coin)
		p.target = p.sumInputs(func(i int, a float64) float64 { return a * signal[i] })
	}
	return p
}

// scale gives the block's inputs unequal sizes.
func (b *block) scale(scales []float32) {
	draw := b.draw
	b.draw = func(inputs []float32) {
		draw(inputs)
		vector.Multiply(inputs, scales)
	}
	vector.Multiply(b.Input, scales)
}

// drift gives the block a signal of its own, which moves before each draw of inputs. Its normal draws
// use the inputs' buffer first.
func (b *block) drift(signal []float64, keep, gain float64, normals *random.Stream) {
	draw := b.draw
	b.Signal, b.Constant = signal, false
	b.draw = func(inputs []float32) {
		normals.Fill32(inputs)
		vector.Drift(signal, inputs, keep, gain)
		draw(inputs)
	}
}

type linear struct {
	*pass

	model       Linear
	x, signal   []float64
	eta         vector.Shrink
	noise       func() float64
	coin        *rand.Rand
	step        int
	gap, target float64 // a_k·(ξ − x_k) and a_k·ξ
	gain        float64 // of a_k, in the step under way
}

func (p *linear) Advance(steps int) {
	n := float64(len(p.x))
	unit, noiseScale := 1/math.Sqrt(n), p.model.Noise/math.Sqrt(n)
	for range steps {
		τ := p.model.StepSize(float64(p.step) / n)
		if p.model.Gain == nil {
			p.gain = τ * (p.gap/n + noiseScale*p.noise())
		} else {
			p.gain = τ * p.model.Gain(unit*p.target, unit*p.gap, p.model.Noise*p.noise(), p.coin) * unit
		}
		total := p.run()
		p.gap, p.target = total.dot, total.square
		p.step++
	}
}

func (p *linear) State() []float64  { return p.x }
func (p *linear) First() float64    { return p.x[0] }
func (p *linear) Signal() []float64 { return p.signal }
