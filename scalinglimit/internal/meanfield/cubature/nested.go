package cubature

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
)

const (
	// rounding is the share of the mean of |f| below which a mean is taken as 0. So a symmetry holds exactly.
	rounding = 1e-13
	// loosest is the tolerance of a line so far out that it hardly counts.
	loosest = 1e-2
)

// Nested integrates over each axis of Z inside the one before, and sums the discrete variables exactly.
//
// An axis along which the integrand is smooth has a fixed rule, the cheapest that passes the checks in
// plan.go. Any other is rough, and is integrated adaptively, between the edges that survey.go finds.
// Methods with different tolerances share no points, so the gap between them measures the error.
type Nested struct {
	f         *Integrand
	tolerance float64 // of each mean, relative to the mean of its absolute value
	budget    int     // of points in one average
	source    *rand.Rand
	jitter    float64 // near 1; it stretches every grid

	plan
	survey

	point  *Point
	values []float64
	lines  []*line // by axis
	calls  int
	err    error

	sums  tally
	noise []float64 // an error of each mean that rounding may cause, going by the largest values so far
}

// A tally holds the sum of each value, and then the sum of each absolute value.
type tally []float64

func (t tally) means() []float64 { return t[:len(t)/2] }
func (t tally) sizes() []float64 { return t[len(t)/2:] }

func (t tally) add(weight float64, values []float64) {
	means, sizes := t[:len(values)], t[len(values):][:len(values)]
	for c, value := range values {
		means[c] += weight * value
		sizes[c] += weight * math.Abs(value)
	}
}

// NewNested returns a method with a relative tolerance, which gives up on an average of more points than the budget.
// A wary one seeks edges at every state, and far more closely. It is for an integrand on which Verify has failed.
func NewNested(f *Integrand, tolerance float64, budget int, wary bool) *Nested {
	source := rand.New(rand.NewPCG(math.Float64bits(tolerance), 0))
	n := &Nested{
		f: f, tolerance: tolerance, budget: budget, source: source, jitter: 0.9 + 0.2*source.Float64(),
		point: f.NewPoint(), values: make([]float64, f.Size), sums: make(tally, 2*f.Size), noise: make([]float64, f.Size),
	}
	for range f.Factor {
		n.lines = append(n.lines, newLine(n.noise))
	}
	n.plan, n.wary = newPlan(f, tolerance, n.jitter), wary
	return n
}

// Mean implements Method.
func (n *Nested) Mean(fresh bool) ([]float64, error) {
	if n.f.cases()*math.Exp2(float64(len(n.lines))) > float64(n.budget) {
		return nil, ErrCostly
	}
	n.err = nil
	n.findEdges(fresh)
	n.integrate()
	if fresh && n.err == nil && n.improve() {
		n.findEdges(false)
		n.integrate()
	}
	if fresh && n.err == nil && n.f.hides(n.sums) {
		n.err = ErrMissed
	}
	means := n.sums.means()
	for c, size := range n.sums.sizes() {
		if math.Abs(means[c]) < rounding*size {
			means[c] = 0
		}
	}
	return means, n.err
}

// improve makes the checks that are due, and reports whether the plan had to change.
func (n *Nested) improve() bool {
	due := n.age%checkEvery == 1
	changed := due && n.check()
	return n.probe(due) || changed
}

func (n *Nested) integrate() {
	n.calls = 0
	clear(n.sums)
	for index := range int(n.f.cases()) {
		n.enter(index)
		n.add(0, n.f.choose(n.point, index), 0, n.sums)
	}
	for c, size := range n.sums.sizes() {
		n.noise[c] = max(n.noise[c], rounding*size)
	}
}

// add adds the weighted integral over the axes from one on. It keeps within a ball, of whose
// squared radius the outer axes have used some.
func (n *Nested) add(axis int, weight, used float64, sums tally) {
	switch {
	case n.err != nil:
	case axis == len(n.lines):
		n.f.At(n.point, n.values)
		sums.add(weight, n.values)
		n.calls++
		if n.calls > n.budget {
			n.err = ErrCostly
		}
	case n.rough[axis]:
		n.addRough(axis, weight, used, sums)
	default:
		row, r := n.f.Factor[axis], &n.ladder[n.rungs[axis]]
		center := matrix.ShortDot(row[:axis], n.point.Z)
		for i, z := range r.nodes {
			far := used
			if !r.polynomial {
				far += z * z
			}
			if far < n.radius*n.radius {
				n.point.Z[axis], n.point.U[axis] = z, center+row[axis]*z
				n.add(axis+1, weight*r.weights[i], far, sums)
			}
		}
	}
}

func (n *Nested) addRough(axis int, weight, used float64, sums tally) {
	row, l := n.f.Factor[axis], n.lines[axis]
	center, reach := matrix.ShortDot(row[:axis], n.point.Z), math.Sqrt(max(0, n.radius*n.radius-used))
	l.tolerance, l.margin = min(n.tolerance*math.Exp(used/2), loosest), 0
	l.at = func(z float64, out tally) {
		n.point.Z[axis], n.point.U[axis] = z, center+row[axis]*z
		clear(out)
		n.add(axis+1, 1, used+z*z, out)
	}
	l.cuts = n.cutsAlong(axis, reach, l.cuts[:0])
	// The integral over an inner rough axis has often smoothed this one.
	smoothed := len(l.cuts) == 0 && axis < n.lastRough && l.trapezoid(reach, n.jitter)
	if !smoothed && !l.adapt(reach, n.jitter, 0) && n.err == nil {
		n.err = ErrCostly
	}
	floats.AddScaled(sums, weight, l.sums)
}
