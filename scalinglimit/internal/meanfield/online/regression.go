package online

import (
	"math"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/random"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
)

// Regression is online regularized linear regression (equations 1 and 2):
//
//	y = a·ξ/√n + σw
//	x ← η(x + τ (y − a·x/√n) a/√n)
type Regression struct {
	StepSize func(t float64) float64 // τ; step k, counted from 0, takes t = k/n
	Noise    float64                 // σ
	Inputs   Law                     // of each entry of a
	NoiseLaw Law                     // of w
	Penalty  Penalty
}

// Start begins a trial at x, which it keeps and overwrites. It only reads
// signal, which must be as long as x.
func (r Regression) Start(x, signal []float64, key random.Key) Process {
	p := &regression{model: r, x: x, eta: r.Penalty.shrink(float64(len(x))), noise: r.NoiseLaw.Scalars(key)}
	p.pass = newPass(x, signal, r.Inputs, key, func(s *vector.Span) sums {
		return sums{dot: vector.Regress(s, p.gain, &p.eta)}
	})
	p.dot = p.sumInputs(func(i int, a float64) float64 { return a * (signal[i] - x[i]) })
	return p
}

type regression struct {
	*pass

	model Regression
	x     []float64
	eta   vector.Shrink
	noise func() float64
	step  int     // k
	dot   float64 // a_k·(ξ − x_k)
	gain  float64 // of a_k, in the step under way
}

func (p *regression) Advance(steps int) {
	n := float64(len(p.x))
	noiseScale := p.model.Noise / math.Sqrt(n)
	for range steps {
		p.gain = p.model.StepSize(float64(p.step)/n) * (p.dot/n + noiseScale*p.noise())
		p.dot = p.run().dot
		p.step++
	}
}

func (p *regression) State() []float64 { return p.x }
func (p *regression) First() float64   { return p.x[0] }
