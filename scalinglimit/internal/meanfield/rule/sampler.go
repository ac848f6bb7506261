package rule

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/cubature"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/measure"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/reduced"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
)

// ErrGrew says that a step used something new, in a branch that it had not taken before. The rule
// has taken note, and the work must begin again.
var ErrGrew = &fault.Error{Function: "Update", Outcome: "took a new branch"}

// sampler is a step as an integrand, in one state. Its variables are the fields that the step reads, and
// its draws. Its values are products of which [sampler.change] is linear: for each input zᵢg and gg′, where z
// are the whitened fields, and then the transfers' and the scalars' rates.
type sampler struct {
	*Rule
	cubature.Integrand
	step   *Step
	inputs []input
	draws  []draw
	// slots has the place among the values of each transfer, by its vectors To and From. It is 0 for none, and so counts from 1.
	slots [MostVectors][MostVectors]int
	links []reduced.Transfer

	gram    matrix.Dense
	half    matrix.Dense // room for change
	point   *cubature.Point
	drawn   uint32       // the draws that this step has made
	invalid *fault.Error // the last fault that was a value of NaN or ±Inf
}

type input struct {
	read, moved []int  // vectors
	reads       uint32 // those that are read, as a set
	order       []int  // all the vectors, with those that are read first
	axis        int    // of the first field
	// loadings turn the whitened fields into each vector's field. For one that is not read, that is its mean given the others.
	loadings matrix.Dense
}

// A draw picks an atom or a part of its law by an outcome. A part is a function of a standard normal.
type draw struct {
	law           *measure.Measure
	outcome, axis int // −1 if it needs none
}

func members(set uint32) (list []int) {
	for i := range MostVectors {
		if set>>i&1 != 0 {
			list = append(list, i)
		}
	}
	return list
}

func (r *Rule) newSampler(u usage) *sampler {
	k := len(r.Vectors)
	s := &sampler{Rule: r, half: matrix.New(k, k)}
	s.step = r.newStep(s)
	axes := 0
	for i := range reduced.MostInputs {
		in := input{reads: u.fields[i], read: members(u.fields[i]), moved: members(u.gains[i]), axis: axes, loadings: matrix.New(k, k)}
		in.order = slices.Concat(in.read, members((1<<k-1)&^u.fields[i]))
		axes += len(in.read)
		s.Size += len(in.moved)*len(in.read) + len(in.moved)*(len(in.moved)+1)/2
		s.inputs = append(s.inputs, in)
	}
	for to, sources := range u.transfers {
		for _, from := range members(sources) {
			s.links = append(s.links, reduced.Transfer{From: from, To: to})
			s.slots[to][from] = len(s.links)
		}
	}
	s.Size += len(s.links) + len(r.Scalars)
	for _, law := range u.draws {
		d, chances := draw{law, -1, -1}, slices.Clone(law.Atoms.Weights)
		for _, part := range law.Parts {
			chances = append(chances, part.Weight)
		}
		if len(chances) > 1 {
			d.outcome, s.Chances = len(s.Chances), append(s.Chances, chances)
		}
		if len(law.Parts) > 0 {
			d.axis = axes
			axes++
		}
		s.draws = append(s.draws, d)
	}
	if axes > 0 {
		s.Factor = matrix.Identity(axes)
	}
	s.At = s.checked
	return s
}

// moveTo sets the state.
func (s *sampler) moveTo(t float64, gram matrix.Dense, scalars []float64) {
	s.step.time, s.step.scalars, s.gram = t, scalars, gram
	for _, in := range s.inputs {
		matrix.Cholesky(in.loadings, gram, in.order, len(in.read))
		for i, vector := range in.read {
			copy(s.Factor[in.axis+i][in.axis:], in.loadings[vector][:i+1])
		}
	}
}

// Draw implements source.
func (s *sampler) Draw(index int, fields []float64) {
	in := &s.inputs[index]
	for i, vector := range in.read {
		fields[vector] = s.point.U[in.axis+i]
	}
}

// Overlap implements source.
func (s *sampler) Overlap(i, j int) float64 { return s.gram[i][j] }

func (s *sampler) number(law *measure.Measure) float64 {
	for i := range s.draws {
		if d := &s.draws[i]; s.drawn>>i&1 == 0 && sameLaw(d.law, law) {
			s.drawn |= 1 << i
			return d.at(s.point)
		}
	}
	if len(s.draws) == mostDraws {
		panic("it makes over 16 draws, or draws from a law that changes: scale a draw from a fixed law instead")
	}
	s.usage.draws = append(s.usage.draws, law)
	panic(ErrGrew)
}

func sameLaw(a, b *measure.Measure) bool {
	return a == b || slices.Equal(a.Parts, b.Parts) && slices.Equal(a.Atoms.Values, b.Atoms.Values) && slices.Equal(a.Atoms.Weights, b.Atoms.Weights)
}

func (d *draw) at(p *cubature.Point) float64 {
	outcome, atoms := 0, d.law.Atoms.Values
	if d.outcome >= 0 {
		outcome = p.Outcomes[d.outcome]
	}
	if outcome < len(atoms) {
		return atoms[outcome]
	}
	part, z := &d.law.Parts[outcome-len(atoms)], p.U[d.axis]
	switch part.Family { // its quantile at that of z
	case measure.Uniform:
		z = math.Erf(z / math.Sqrt2)
	case measure.Laplace:
		z = math.Copysign(math.Log(math.Erfc(math.Abs(z)/math.Sqrt2)), z)
	}
	return part.Center + part.Width*z
}

// checked is evaluate, for a step that must use nothing new.
func (s *sampler) checked(p *cubature.Point, values []float64) {
	if s.evaluate(p, values) {
		return
	}
	for i := range reduced.MostInputs {
		s.fields[i] |= s.step.read[i]
		s.gains[i] |= s.step.moved[i]
	}
	for _, t := range s.step.transfers {
		s.transfers[t.To] |= 1 << t.From
	}
	s.timed = s.timed || s.step.timed
	s.countFixed()
	panic(ErrGrew)
}

// evaluate runs the step at a point, and writes the values. It reports whether the step kept to its usage.
func (s *sampler) evaluate(p *cubature.Point, values []float64) bool {
	step := s.step
	s.point, s.drawn = p, 0
	step.run()
	next := 0
	for r := range s.inputs {
		in, gains := &s.inputs[r], &step.gains[r]
		if step.read[r]&^in.reads != 0 || step.moved[r]&^s.gains[r] != 0 {
			return false
		}
		for i, vector := range in.moved {
			g := gains[vector]
			for _, z := range p.Z[in.axis:][:len(in.read)] {
				values[next] = z * g
				next++
			}
			for _, other := range in.moved[:i+1] {
				values[next] = gains[other] * g
				next++
			}
		}
	}
	rates := values[next:]
	for i := range s.links {
		rates[i] = 0
	}
	for _, t := range step.transfers {
		slot := s.slots[t.To][t.From]
		if slot == 0 {
			return false
		}
		rates[slot-1] += t.Rate
	}
	for i, rate := range step.rates {
		rates[len(s.links)+i] = rate
	}
	s.checkFinite(p, values)
	return s.timed || !step.timed
}

// checkFinite raises a fault for a value of NaN or ±Inf, but at an impossible point it makes them all NaN.
func (s *sampler) checkFinite(p *cubature.Point, values []float64) {
	var sum float64
	for _, value := range values {
		sum += value
	}
	if fault.Finite(sum) {
		return
	}
	if p.Impossible {
		floats.AddConst(math.NaN(), values)
		return
	}
	s.invalid = s.step.notFinite()
	if s.invalid == nil {
		s.invalid = &fault.Error{Function: "Update", Argument: s.step.String(), Outcome: "gave a gain too large to square"}
	}
	panic(s.invalid)
}

// change turns values, or their means, into n times the change in the overlaps, and returns that in the scalars.
// It takes the Gram matrix as a solver has it. A clipped one would hold a vector of length 0 there for ever, whatever is added to it.
func (s *sampler) change(values []float64, gram, overlaps matrix.Dense) (scalars []float64) {
	for _, row := range s.half { // the change is half + half′
		clear(row)
	}
	for _, in := range s.inputs {
		for i, vector := range in.moved {
			row, count := s.half[vector], len(in.read)
			for j := range row {
				row[j] += floats.Dot(in.loadings[j][:count], values[:count])
			}
			for j, other := range in.moved[:i] {
				row[other] += values[count+j]
			}
			row[vector] += values[count+i] / 2
			values = values[count+i+1:]
		}
	}
	for i, link := range s.links {
		floats.AddScaled(s.half[link.To], values[i], gram[link.From])
	}
	for _, name := range s.Unit {
		i := slices.Index(s.Vectors, name)
		floats.AddScaled(s.half[i], -s.half[i][i], gram[i])
	}
	for i, row := range overlaps {
		for j := range row {
			row[j] = s.half[i][j] + s.half[j][i]
		}
	}
	return values[len(s.links):]
}
