package rule

import (
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/cubature"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/ode"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
)

const (
	// nearby is the relative distance within which a state counts as the last one, as in a finite difference.
	nearby = 1e-5
	// forgotten is the number of good rates after which a bad one is put down to a step that was too long.
	forgotten = 30
	// gapSlack is how many tolerances a gap may be off in a step. It need only keep the steps from running wild:
	// if an average needs its digits, further passes give them.
	gapSlack = 30
	// faint is a cosine whose rate has only a few digits left.
	faint = 1e-9
	// legs is the number of equal parts of the time, after each of which the method is verified.
	legs = 2
	// rarely is the count of averages from which it is verified at each doubling too.
	rarely = 128
	// bump is the relative step of the differences that size a metric's terms.
	bump = 1e-7
)

// ErrHalted stops a solver. [Equation.Halted] has the cause.
var ErrHalted = &fault.Error{Function: "Update", Outcome: "could not be averaged"}

// Equation makes the systems of one attempt at a rule's limit, and remembers what went wrong.
type Equation struct {
	*Rule
	// Steady leaves out the parts of the state that only steer a solver's steps.
	Steady bool
	Budget int // of points, in all its averages
	// End is the last time, or 0 if that is unknown or infinite. It spaces the states at which the method is verified.
	End float64

	Halted  error        // why a method gave up
	Invalid *fault.Error // a value of NaN or ±Inf, if the step has just given one
	points  int
	path    []waypoint // of the last pass
}

// Method returns a way to average an integrand.
type Method func(*cubature.Integrand) cubature.Method

// flow is the limit's equation. Its state is the entries, the scalars, and then the gaps.
//
// A small angle is a small difference between overlaps, in which a solver would allow a large relative error.
// So the state has a gap for each pair of vectors, which follows CᵢᵢCⱼⱼ − Cᵢⱼ². Nothing depends on it, but
// the steps must keep its digits.
type flow struct {
	*sampler
	equation *Equation
	method   cubature.Method

	entries, gaps [][2]int
	floor         float64   // the share of CᵢᵢCⱼⱼ below which a gap is too near rounding to keep its digits
	floors        []float64 // that share of its largest value so far, by gap

	unclipped, overlaps, rates matrix.Dense
	last                       []float64 // the time and the state of the last fresh average
	good                       int       // rates since an invalid one
	begun                      bool
	count                      int // of fresh averages
	verified                   int // legs
}

func (e *Equation) newFlow(method Method, tolerance float64) *flow {
	k := len(e.Vectors)
	f := &flow{sampler: e.newSampler(e.usage), equation: e, floor: 1e-15 / tolerance, unclipped: matrix.New(k, k), overlaps: matrix.New(k, k), rates: matrix.New(k, k)}
	at := f.At
	f.At = func(p *cubature.Point, values []float64) {
		e.points++
		at(p, values)
	}
	if method != nil {
		f.method = method(&f.Integrand)
	}
	f.entries = e.entries()
	if !e.Steady {
		f.gaps = slices.DeleteFunc(e.entries(), func(pair [2]int) bool { return pair[0] == pair[1] })
	}
	return f
}

// System returns the limit, for a solver with that tolerance.
func (e *Equation) System(method Method, tolerance float64) *ode.System {
	return e.newFlow(method, tolerance).system()
}

func (f *flow) system() *ode.System {
	var start []float64
	for _, pair := range f.entries {
		start = append(start, f.Gram[pair[0]][pair[1]])
	}
	start = append(start, f.Values...)
	for _, pair := range f.gaps {
		start = append(start, f.gap(f.Gram, pair))
	}
	f.floors = make([]float64, len(f.gaps))
	peaks, faded := make([]float64, len(f.entries)), make([]bool, len(f.entries))
	return &ode.System{
		Start: start, Rate: f.rate, Varies: f.timed, MayJump: true, Averages: f.averages,
		Sizes: func(y, sizes []float64) {
			f.sizes(y, sizes)
			for g, pair := range f.gaps {
				f.floors[g] = max(f.floors[g], f.floor*f.overlaps[pair[0]][pair[0]]*f.overlaps[pair[1]][pair[1]])
				sizes[f.unknowns()+g] = gapSlack * (math.Abs(y[f.unknowns()+g]) + f.floors[g])
			}
			for i := range peaks {
				peaks[i] = max(peaks[i], math.Abs(y[i]))
				faded[i] = math.Abs(y[i]) < min(faint*sizes[i], peaks[i]/2)
			}
		},
		// An overlap near 0 keeps its digits only if its rate has no error, and not once it has faded into rounding.
		Crossing:        func(i int) bool { return i >= f.unknowns() || f.isCross(i) && (faded[i] || !f.exact()) },
		CrossingAverage: func(i int) bool { return slices.Contains(f.Crossing, i) },
	}
}

// unknowns is the size of the state without its gaps.
func (f *flow) unknowns() int { return len(f.entries) + len(f.Scalars) }

// isCross reports whether a component is the overlap of two vectors.
func (f *flow) isCross(i int) bool { return i < len(f.entries) && f.entries[i][0] != f.entries[i][1] }

func (f *flow) exact() bool {
	nested, ok := f.method.(*cubature.Nested)
	return ok && nested.Exact()
}

func (f *flow) gap(c matrix.Dense, pair [2]int) float64 {
	i, j := pair[0], pair[1]
	return c[i][i]*c[j][j] - c[i][j]*c[i][j]
}

// unpack returns the overlaps and the scalars in a state. No cosine is beyond ±1, whatever the solver's error.
func (f *flow) unpack(y []float64) (overlaps matrix.Dense, scalars []float64) {
	c := f.overlaps
	for i, row := range f.Gram {
		copy(f.unclipped[i], row)
	}
	for e, pair := range f.entries {
		f.unclipped[pair[0]][pair[1]], f.unclipped[pair[1]][pair[0]] = y[e], y[e]
	}
	for j := range c {
		c[j][j] = max(0, f.unclipped[j][j])
		for i := range j {
			most := math.Sqrt(c[i][i] * c[j][j])
			c[i][j] = max(-most, min(f.unclipped[i][j], most))
			c[j][i] = c[i][j]
		}
	}
	return c, y[len(f.entries):][:len(f.Scalars)]
}

func (f *flow) sizes(y, sizes []float64) {
	c, _ := f.unpack(y)
	for e, pair := range f.entries {
		sizes[e] = math.Sqrt(c[pair[0]][pair[0]] * c[pair[1]][pair[1]])
	}
	for i, first := range f.Values {
		sizes[len(f.entries)+i] = math.Abs(first)
	}
}

// pack writes n times the change in the entries and the scalars, for values of the sampler.
func (f *flow) pack(values, out []float64) {
	copy(out[len(f.entries):], f.change(values, f.unclipped, f.rates))
	for e, pair := range f.entries {
		out[e] = f.rates[pair[0]][pair[1]]
	}
}

func (f *flow) rate(t float64, y, rate []float64) {
	means := f.means(t, y)
	if means == nil {
		floats.AddConst(math.NaN(), rate)
		return
	}
	f.pack(means, rate)
	c, d, first := f.unclipped, f.rates, f.unknowns()
	for g, pair := range f.gaps {
		i, j := pair[0], pair[1]
		slope := d[i][i]*c[j][j] + c[i][i]*d[j][j] - 2*c[i][j]*d[i][j]
		// As a gap falls, it is drawn to its true value at the same pace. Or its old errors would soon outweigh it.
		held, gap := y[first+g], f.gap(c, pair)
		if slope < 0 {
			slope *= 1 + 2*(held-gap)/(math.Abs(held)+math.Abs(gap)+f.floors[g]+math.SmallestNonzeroFloat64)
		}
		rate[first+g] = slope
	}
}

// means averages the step in a state. It returns nil if the step has no value there, which
// shortens a solver's step. At the start that is a fault.
func (f *flow) means(t float64, y []float64) []float64 {
	if !fault.Finite(floats.Sum(y)) {
		return nil
	}
	means, err := f.tryMeans(t, y)
	switch e := f.equation; {
	case err == nil:
		f.begun = true
		if e.End > 0 {
			e.visit(t, y[:f.unknowns()])
		}
		f.good++
		if f.good > forgotten {
			e.Invalid = nil
		}
		return means
	case err != f.invalid || !f.begun: //nolint:errorlint // it is never wrapped
		panic(err)
	default:
		if floats.Norm(y[:f.unknowns()], 1) < diverging {
			e.Invalid, f.good = f.invalid, 0
		}
		return nil
	}
}

func (f *flow) tryMeans(t float64, y []float64) (_ []float64, err error) {
	defer fault.Catch(&err)
	defer f.step.blame()
	overlaps, scalars := f.unpack(y)
	f.moveTo(t, overlaps, scalars)
	fresh := f.fresh(t, y)
	means, err := f.method.Mean(fresh)
	if err == nil && fresh && f.verifies(t) {
		err = f.method.Verify()
	}
	if err == nil && f.equation.points > f.equation.Budget {
		err = cubature.ErrCostly
	}
	if err != nil {
		f.equation.Halted = err
		return nil, ErrHalted
	}
	return means, nil
}

// verifies counts a fresh average, and reports whether it is one of the few to verify: the first, ever rarer
// later ones, and the first at the end of each leg of the time.
func (f *flow) verifies(t float64) bool {
	f.count++
	if end := f.equation.End; end > 0 && t*legs >= float64(f.verified+1)*end*(1-nearby) {
		f.verified = int(t*legs/end + 2*legs*nearby)
		return true
	}
	return f.count == 1 || f.count >= rarely && bits.OnesCount(uint(f.count)) == 1
}

// fresh reports whether a state is new, and if so remembers it. One at another time always is:
// the shortest steps are those that cross a jump.
func (f *flow) fresh(t float64, y []float64) bool {
	now := append([]float64{t}, y[:f.unknowns()]...)
	sizes := make([]float64, 1+len(y))
	f.sizes(y, sizes[1:])
	for i, value := range now {
		if f.last == nil || t != f.last[0] || math.Abs(value-f.last[i]) > nearby*max(math.Abs(value), sizes[i]) {
			f.last = now
			return true
		}
	}
	return false
}

func (f *flow) values(y []float64) []float64 {
	c, scalars := f.unpack(y)
	return f.report(func(i, j int) float64 { return c[i][j] }, scalars)
}

// averages returns what is reported. The terms of each are what it would move by, if every component did by its size.
func (f *flow) averages(y []float64) (values, terms []float64) {
	values = f.values(y)
	terms, sizes, moved := make([]float64, len(values)), make([]float64, len(y)), slices.Clone(y)
	f.sizes(y, sizes)
	for i := range f.unknowns() {
		step := bump * max(sizes[i], math.Abs(y[i]))
		if f.isCross(i) { // away from a cosine of ±1
			step = -math.Copysign(step, y[i])
		}
		moved[i] += step
		for l, value := range f.valuesIfAny(moved) {
			terms[l] += math.Abs(value-values[l]) / bump
		}
		moved[i] = y[i]
	}
	return values, terms
}

// valuesIfAny is values, or nil where a metric fails.
func (f *flow) valuesIfAny(y []float64) []float64 {
	var undefined error
	defer fault.Catch(&undefined)
	return f.values(y)
}
