package lpsa

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/search"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/progress"
)

// ErrNoMinimum is the failure of the search for an optimum.
var ErrNoMinimum = search.ErrNoMinimum

// NotConvexError says that the Hessian is not positive definite on the null space.
type NotConvexError struct{ Least float64 }

func (e *NotConvexError) Error() string {
	return fmt.Sprintf("the Hessian H is not positive definite on the null space of the constraints (its least eigenvalue there is %.3g)", e.Least)
}

const (
	usualNewtonSteps = 8 // for the progress bar
	epsilon          = 0x1p-52
	flat             = 1e-13 // a curvature below this share of the Hessian's norm is rounding
	flatDifference   = 1e-8  // the same, for a Hessian that comes from differences
	lastDigits       = 1e-15 // of the optimum's length: a step this short changes only its rounding
	withinSampling   = 50    // a step this many times shorter than the sampling error gains nothing
)

// newton is the search for an optimum. It holds the model at the current point.
type newton struct {
	*Model
	frame              frame
	floor              float64       // flat, or flatDifference
	skew               []float64     // the mean over parts of Hg
	samplingCovariance *mat.SymDense // of the mean gradient, where that is sampled
	steady             bool          // the curvatures are much as at the last point
	lastLength         float64       // of the last move
}

// Expand finds the optimum by Newton's method on the null space, and the model there.
func Expand(ctx context.Context, p Problem) (_ *Model, err error) {
	defer fault.Catch(&err)
	n := &newton{Model: &Model{Problem: p, Optimum: make([]float64, len(p.Start))}, floor: flat, lastLength: math.Inf(1)}
	if p.hasOracle() {
		n.floor = flatDifference
	}
	p.Constraint.Flatten(n.Optimum, p.Start)
	floats.Add(n.Optimum, p.Constraint.Point)

	bar := progress.Start("Finding the optimum", usualNewtonSteps)
	defer bar.Close()
	err = search.Newton(n.Optimum, func([]float64) (search.NewtonStep, error) {
		defer bar.Add(1)
		return n.step(ctx)
	})
	if err != nil {
		return nil, err
	}
	return n.Model, nil
}

// step returns the step from the current Optimum, or none once it has finished the model there.
func (n *newton) step(ctx context.Context) (none search.NewtonStep, err error) {
	unchanged, err := n.expand(ctx)
	if err != nil {
		return none, err
	}
	convex := n.frame.least() > n.floor
	if !convex && unchanged && !n.hasOracle() { // a user's objective may be flat only here
		return none, n.notConvex()
	}
	gradient := make([]float64, len(n.Optimum))
	n.Average(gradient, n.Gradient)
	move := n.frame.solve(gradient, n.floor)
	floats.Scale(-1, move)
	length, sampling := floats.Norm(move, 2), n.samplingError()
	stalled := length > n.lastLength/2 && convex && (n.Exact() || n.negligible(move)) // rounding bars further progress
	lastDigit := length <= lastDigits*floats.Norm(n.Optimum, 2)
	arrived := length <= sampling/withinSampling || n.steady && (stalled || lastDigit)
	switch {
	case arrived && convex:
		return none, n.finish(ctx, gradient, sampling+length)
	case arrived && length > 0 && n.hasOracle(): // it has run far down a slope
		return none, ErrNoMinimum
	case arrived:
		return none, n.notConvex()
	}
	n.lastLength = length
	return n.bySlope(ctx, move, floats.Dot(gradient, move), !convex), nil
}

// finish completes the model, from the mean gradient at its Optimum and the distance that may be left.
func (n *newton) finish(ctx context.Context, gradient []float64, distance float64) (err error) {
	n.Curvatures, n.Modes, err = n.frame.spectrum(ctx)
	if err != nil {
		return err
	}
	n.OptimumError, n.Skew = distance+n.roundingError(), n.Modes.Coordinates(n.skew)
	n.dropRounding(gradient)
	return nil
}

func (n *newton) notConvex() error {
	if n.frame.least() >= -n.floor {
		return &NotConvexError{0}
	}
	return &NotConvexError{n.frame.curvatures[0]}
}

// expand evaluates the model at the current Optimum. It reports whether the Hessian is the
// same as at the last point.
func (n *newton) expand(ctx context.Context) (unchanged bool, err error) {
	d, before := len(n.Optimum), n.Hessian
	n.Gradient, n.Hessian, n.Noise = n.Gradient[:0], mat.NewSymDense(d, nil), mat.NewSymDense(d, nil)
	n.skew, n.samplingCovariance = make([]float64, d), mat.NewSymDense(d, nil)
	for k, part := range n.Parts {
		weight := n.Weight(k)
		gradient, hessian, noise := part.Gradient(ctx, n.Optimum), part.Hessian(ctx, n.Optimum), part.Noise(ctx, n.Optimum)
		n.Gradient = append(n.Gradient, gradient...)
		floats.AddScaled(n.skew, weight, times(hessian, gradient))
		addScaled(n.Hessian, weight, hessian)
		addScaled(n.Noise, weight*weight, noise)
		if oracle, ok := part.(*Oracle); ok && oracle.Mean == nil {
			addScaled(n.samplingCovariance, weight*weight/float64(oracle.Draws), noise)
		}
	}
	if err := context.Cause(ctx); err != nil {
		return false, err
	}
	if !fault.Finite(mat.Norm(n.Hessian, 2) + mat.Norm(n.Noise, 2) + floats.Norm(n.skew, 2)) {
		return false, ErrNoMinimum
	}
	n.steady = true
	if before != nil && mat.Equal(before, n.Hessian) {
		return true, nil
	}
	least := n.frame.least()
	n.frame = newFrame(n.Hessian, n.Constraint)
	if before != nil {
		// Towards a minimum that has no curvature, such as that of x⁴, each step takes away over half of
		// the curvature that is left. A change of under a tenth rules that out.
		near := func(a, b float64) bool { return math.Abs(a-b) <= 0.1*math.Abs(a) }
		n.steady = near(least, n.frame.least())
		for i := range d {
			n.steady = n.steady && near(before.At(i, i), n.Hessian.At(i, i))
		}
	}
	return false, nil
}

func addScaled(sum *mat.SymDense, weight float64, m *mat.SymDense) {
	floats.AddScaled(sum.RawSymmetric().Data, weight, m.RawSymmetric().Data)
}

// steepest is the largest size, over the parts, of each entry of the gradient.
func (n *newton) steepest() []float64 {
	sizes := make([]float64, len(n.Optimum))
	for at, g := range n.Gradient {
		sizes[at%len(sizes)] = max(sizes[at%len(sizes)], math.Abs(g))
	}
	return sizes
}

// negligible reports whether a step is small in each variable, beside its value and beside the
// distance over which its gradient changes by as much as one sample's.
func (n *newton) negligible(step []float64) bool {
	const small = 1e-6 // Newton's next step would be about its square
	rounding := lastDigits * floats.Norm(n.Optimum, 2)
	for i, g := range n.steepest() {
		reach := (g + math.Sqrt(n.Noise.At(i, i))) / math.Abs(n.Hessian.At(i, i))
		if math.Abs(step[i]) > small*(math.Abs(n.Optimum[i])+reach)+rounding {
			return false
		}
	}
	return true
}

// samplingError is how far the noise in the mean gradient moves the optimum.
func (n *newton) samplingError() (distance float64) {
	if mat.Trace(n.samplingCovariance) == 0 || n.frame.least() <= n.floor {
		return 0
	}
	for _, v := range Factor(n.samplingCovariance) {
		distance = math.Hypot(distance, floats.Norm(n.frame.solve(v, n.floor), 2))
	}
	return distance
}

// roundingError is how far rounding in the gradient's terms can move the optimum.
func (n *newton) roundingError() (distance float64) {
	terms := termSizes(n.Hessian, n.Optimum)
	floats.Add(terms, n.steepest())
	for i, mode := range n.Modes {
		distance = math.Hypot(distance, epsilon*floats.Dot(absolute(mode), terms)/n.Curvatures[i])
	}
	return distance
}

// bySlope judges a move by the slope along it, since an objective need not give its value. It must
// not overshoot by much. One whose length is a guess falls short while the slope holds.
func (n *newton) bySlope(ctx context.Context, move []float64, slope float64, guess bool) search.NewtonStep {
	slopeAt := func(x []float64) (there float64) {
		for k, part := range n.Parts {
			there += n.Weight(k) * floats.Dot(part.Gradient(ctx, x), move)
		}
		return there
	}
	return search.NewtonStep{
		Move:       move,
		Overshoots: func(x []float64) bool { return !(slopeAt(x) <= -slope/2) },
		FallsShort: func(x []float64) bool { return guess && slopeAt(x) < slope/2 },
	}
}

// dropRounding removes what rounding left of the mean gradient on the null space, and makes
// g and PHg exactly zero if they are zero but for rounding.
func (n *newton) dropRounding(mean []float64) {
	residue := make([]float64, len(mean))
	n.Constraint.subtractMultipliers(mean)
	n.Constraint.Flatten(residue, mean)
	for part := range slices.Chunk(n.Gradient, len(mean)) {
		floats.Sub(part, residue)
	}
	sizes, terms := n.steepest(), termSizes(n.Hessian, n.Optimum)
	if floats.Max(floats.AddScaledTo(terms, sizes, -flat, terms)) <= 0 {
		clear(n.Gradient)
		clear(n.Skew)
	}
	// What is in doubt in g is its rounding and the residue, each with a margin. H carries that into PHg.
	floats.Scale(10*flat, sizes)
	floats.AddScaled(sizes, 2, absolute(residue))
	if floats.Norm(n.Skew, 2) <= floats.Norm(termSizes(n.Hessian, sizes), 2) {
		clear(n.Skew)
	}
}
