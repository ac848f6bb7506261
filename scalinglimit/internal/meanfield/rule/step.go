package rule

import (
	"fmt"
	"strings"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/measure"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/reduced"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
)

// The laws of the usual draws.
var (
	Normal = measure.Gaussian(1)
	Sign   = measure.New(measure.Points{Values: []float64{-1, 1}, Weights: []float64{1, 1}}, nil)
)

// A source gives a step its state and its random numbers: those of a run, or a point of a cubature.
type source interface {
	// Draw writes the fields of a fresh input.
	Draw(input int, fields []float64)
	Overlap(i, j int) float64
	number(law *measure.Measure) float64
}

// Step is what an update reads, and collects what it writes. Its methods panic when they are misused.
type Step struct {
	rule    *Rule
	source  source
	time    float64
	scalars []float64

	inputs int
	fields [reduced.MostInputs][MostVectors]float64
	means  []mean

	gains     [reduced.MostInputs][MostVectors]float64
	transfers []reduced.Transfer
	rates     []float64

	read, moved [reduced.MostInputs]uint32
	timed       bool
}

// Input is scale·w/√n, plus multiples of the vectors over n.
type Input struct {
	step     *Step
	scale    float64
	index    int32
	lastMean int32 // counted from 1
}

// mean is one of an input's multiples, in a chain.
type mean struct {
	weight float64
	vector int
	before int32
}

func (r *Rule) newStep(from source) *Step {
	return &Step{rule: r, source: from, rates: make([]float64, len(r.Scalars))}
}

// run calls the update.
func (s *Step) run() {
	for r := range s.inputs {
		for i := range s.rule.Vectors {
			s.gains[r][i] = 0
		}
	}
	for i := range s.rates {
		s.rates[i] = 0
	}
	s.inputs, s.means, s.transfers = 0, s.means[:0], s.transfers[:0]
	s.rule.Update(s)
}

// blame is deferred, to raise the update's panic again as a fault.
func (s *Step) blame() {
	switch cause := recover().(type) {
	case nil:
	case *fault.Error:
		panic(cause)
	default:
		panic(&fault.Error{Function: "Update", Argument: s.String(), Outcome: fmt.Sprintf("panicked (%v)", cause)})
	}
}

// notFinite returns the fault of a step that wrote NaN or ±Inf, or nil.
func (s *Step) notFinite() *fault.Error {
	failure := func(call, name string, value float64) *fault.Error {
		return &fault.Error{Function: "Update", Argument: s.String(), Outcome: fmt.Sprintf("gave %v to %s(%q)", value, call, name)}
	}
	for r := range s.inputs {
		for i, name := range s.rule.Vectors {
			if !fault.Finite(s.gains[r][i]) {
				return failure("AddInput", name, s.gains[r][i])
			}
		}
	}
	for _, t := range s.transfers {
		if !fault.Finite(t.Rate) {
			return failure("AddVector", s.rule.Vectors[t.To], t.Rate)
		}
	}
	for i, rate := range s.rates {
		if !fault.Finite(rate) {
			return failure("AddScalar", s.rule.Scalars[i], rate)
		}
	}
	return nil
}

// String lists the time, the scalars, and the fields that the update reads.
func (s *Step) String() string {
	words := []string{fmt.Sprintf("t = %.6g", s.time)}
	for i, value := range s.scalars {
		words = append(words, fmt.Sprintf("%s = %.6g", s.rule.Scalars[i], value))
	}
	for r := range s.inputs {
		for i, name := range s.rule.Vectors {
			if s.read[r]>>i&1 != 0 {
				words = append(words, fmt.Sprintf("field %s = %.6g", name, s.fields[r][i]))
			}
		}
	}
	return strings.Join(words, ", ")
}

// Find returns the place of a name among those of some kind, and panics if it has none.
func Find(kind string, names []string, name string) int {
	for i, known := range names {
		if known == name {
			return i
		}
	}
	panic(unknownName{kind, name, names})
}

type unknownName struct {
	kind, name string
	names      []string
}

func (u unknownName) String() string {
	return fmt.Sprintf("there is no %s named %q among %q", u.kind, u.name, u.names)
}

func (s *Step) vector(name string) int { return Find("vector", s.rule.Vectors, name) }

// Time is the rescaled time.
func (s *Step) Time() float64 {
	s.timed = true
	return s.time
}

// Scalar reads a scalar.
func (s *Step) Scalar(name string) float64 { return s.scalars[Find("Scalar", s.rule.Scalars, name)] }

// Overlap is x′y/n.
func (s *Step) Overlap(x, y string) float64 { return s.source.Overlap(s.vector(x), s.vector(y)) }

// Draw draws a number.
func (s *Step) Draw(law *measure.Measure) float64 { return s.source.number(law) }

// Input draws an input.
func (s *Step) Input() Input {
	if s.inputs == reduced.MostInputs {
		panic("it draws a third Input, and a step may have two")
	}
	s.source.Draw(s.inputs, s.fields[s.inputs][:len(s.rule.Vectors)])
	s.inputs++
	return Input{step: s, scale: 1, index: int32(s.inputs - 1)}
}

// AddInput adds gain·a to a vector.
func (s *Step) AddInput(name string, gain float64, a Input) {
	if a.step != s || int(a.index) >= s.inputs {
		panic("it adds an Input that is not from this Sample")
	}
	to := s.vector(name)
	s.gains[a.index][to] += gain * a.scale
	s.moved[a.index] |= 1 << to
	for i := a.lastMean; i > 0; i = s.means[i-1].before {
		m := s.means[i-1]
		s.transfers = append(s.transfers, reduced.Transfer{From: m.vector, To: to, Rate: gain * m.weight})
	}
}

// AddVector adds rate/n times one vector to another.
func (s *Step) AddVector(to string, rate float64, from string) {
	s.transfers = append(s.transfers, reduced.Transfer{From: s.vector(from), To: s.vector(to), Rate: rate})
}

// AddScalar adds rate/n to a scalar.
func (s *Step) AddScalar(name string, rate float64) {
	s.rates[Find("Scalar", s.rule.Scalars, name)] += rate
}

// Field is the input's dot product with a vector.
func (a Input) Field(name string) float64 {
	s := a.step
	j := s.vector(name)
	s.read[a.index] |= 1 << j
	field := a.scale * s.fields[a.index][j]
	for i := a.lastMean; i > 0; i = s.means[i-1].before {
		field += s.means[i-1].weight * s.source.Overlap(s.means[i-1].vector, j)
	}
	return field
}

// Plus adds weight/n times a vector.
func (a Input) Plus(weight float64, name string) Input { return a.plus(weight, a.step.vector(name)) }

func (a Input) plus(weight float64, vector int) Input {
	a.step.means = append(a.step.means, mean{weight, vector, a.lastMean})
	a.lastMean = int32(len(a.step.means))
	return a
}

// Times scales the input.
func (a Input) Times(factor float64) Input {
	scaled := Input{step: a.step, scale: factor * a.scale, index: a.index}
	for i := a.lastMean; i > 0; i = a.step.means[i-1].before {
		scaled = scaled.plus(factor*a.step.means[i-1].weight, a.step.means[i-1].vector)
	}
	return scaled
}
