package online

import (
	"math"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/random"
)

// Network is online learning in a soft committee machine. With each unit's field x·a/√n:
//
//	y − f = Σ h(a teacher's field) + σw − Σ h(a student's)
//	xₖ ← xₖ + τ (y − f) h′(uₖ) a/√n
type Network struct {
	Students   int
	Activation func(u float64) (value, slope float64)
	StepSize   func(t float64) float64 // τ; step k, counted from 0, takes t = k/n
	Noise      float64                 // σ
	Inputs     Law                     // of each entry of a
	NoiseLaw   Law                     // of w
}

// Start begins a trial with the students and then the teachers, which it keeps and overwrites. They are its State.
func (m Network) Start(units Columns, key random.Key) Process {
	fill := m.Inputs.vectors(key)
	p := &network{
		bundle: newBundle(units), model: m, noise: m.NoiseLaw.Scalars(key), gains: make([]float64, units.Count()),
		draw: func(block []float32, _ int) { fill(block) },
	}
	p.step(p.gains, p.draw)
	return p
}

type network struct {
	*bundle

	model Network
	draw  func(block []float32, from int)
	noise func() float64
	gains []float64 // a teacher's stays 0
	steps int
}

func (p *network) Advance(steps int) {
	n, students := float64(p.Length), p.gains[:p.model.Students]
	scale := 1 / math.Sqrt(n)
	for range steps {
		residual := p.model.Noise * p.noise()
		for j, dot := range p.dots {
			value, slope := p.model.Activation(scale * dot)
			if j < len(students) {
				residual -= value
				students[j] = slope
			} else {
				residual += value
			}
		}
		gain := p.model.StepSize(float64(p.steps)/n) * residual * scale
		for j := range students {
			students[j] *= gain
		}
		p.step(p.gains, p.draw)
		p.steps++
	}
}

func (p *network) State() []float64 { return p.Data }
