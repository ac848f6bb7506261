package online

import (
	"math/rand/v2"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/random"
)

// Rule is any online algorithm, given by its step.
type Rule struct {
	Update           func(Sample)
	Inputs, NoiseLaw Law
}

// Sample is what one step of a Rule has to work with.
type Sample struct {
	X      []float64 // to be updated in place
	Inputs []float64 // fresh draws, one for each coordinate
	Noise  float64   // a fresh draw
	Time   float64   // k/n, at step k from 0
	Rand   *rand.Rand
}

// Start begins a trial at x, which it keeps and overwrites.
func (r Rule) Start(x []float64, key random.Key) Process {
	return &ruleProcess{
		update: r.Update,
		sample: Sample{X: x, Inputs: make([]float64, len(x)), Rand: key.Rand(random.Coin)},
		drawn:  make([]float32, len(x)),
		inputs: r.Inputs.vectors(key),
		noise:  r.NoiseLaw.Scalars(key),
	}
}

type ruleProcess struct {
	update func(Sample)
	sample Sample
	steps  int
	drawn  []float32
	inputs func([]float32)
	noise  func() float64
}

func (p *ruleProcess) Advance(steps int) {
	for range steps {
		p.inputs(p.drawn)
		for i, a := range p.drawn {
			p.sample.Inputs[i] = float64(a)
		}
		p.sample.Noise, p.sample.Time = p.noise(), float64(p.steps)/float64(len(p.drawn))
		p.update(p.sample)
		p.steps++
	}
}

func (p *ruleProcess) State() []float64 { return p.sample.X }
func (p *ruleProcess) First() float64   { return p.sample.X[0] }
func (p *ruleProcess) UseCores(int)     {} // the rule takes the whole vector at once
