// Package search finds the least value of a costly function on the unit cube, and the points
// at which a yes-or-no answer changes on the unit interval. It uses all cores, and its
// answers do not depend on their number. [Newton] is for a function whose derivatives are known.
package search

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/ensemble"
)

const (
	mostBasins = 4    // that Explore descends into
	roughSize  = 1e-2 // of the simplex at which Explore stops
)

// Func is a function to minimise on the unit cube. It returns +Inf where it has no value,
// and an error to end the search. It is called from several goroutines at once.
type Func func(ctx context.Context, x []float64) (float64, error)

// Point is a place in the cube, with the function's value there.
type Point struct {
	X     []float64
	Value float64
}

// ErrNoValue says that the function was +Inf wherever it was tried.
var ErrNoValue = errors.New("no point has a value")

// Evaluate returns f at each of the places.
func Evaluate(ctx context.Context, f Func, places [][]float64) ([]Point, error) {
	points := make([]Point, len(places))
	return points, ensemble.Run(ctx, len(places), 0, func(ctx context.Context, i int) (err error) {
		points[i].X = places[i]
		points[i].Value, err = f(ctx, places[i])
		return err
	})
}

// Explore scans the cube, and descends roughly from the lowest point of each basin that the
// scan shows. It returns the distinct minima, lowest first.
func Explore(ctx context.Context, f Func, dimension int) ([]Point, error) {
	scan, err := Evaluate(ctx, f, scanPlaces(dimension))
	if err != nil {
		return nil, err
	}
	spacing := math.Pow(float64(len(scan)), -1/float64(dimension))
	minima := lowestWithin(scan, 1.5*spacing) // a radius that takes in each place's neighbours
	if len(minima) == 0 {
		return nil, ErrNoValue
	}
	minima = minima[:min(len(minima), mostBasins)]
	err = ensemble.Run(ctx, len(minima), 0, func(ctx context.Context, i int) (err error) {
		minima[i], err = Descend(ctx, f, minima[i], spacing/2, roughSize)
		return err
	})
	return lowestWithin(minima, spacing/2), err
}

// scanPlaces returns places that cover the cube evenly: a grid on a line, and otherwise the
// additive recurrence on the generalised golden ratio (M. Roberts's R-sequence).
func scanPlaces(dimension int) (places [][]float64) {
	const onLine, perSquare = 21, 12 // places: every 0.05 of a line, or so many times the dimension squared
	if dimension == 1 {
		return matrix.View(floats.Span(make([]float64, onLine), 0, 1), 1)
	}
	ratio := 2.0   // tends to the root of ratio^(dimension+1) = 1 + ratio
	for range 60 { // each round gains over a bit
		ratio = math.Pow(1+ratio, 1/float64(dimension+1))
	}
	places = append(places, make([]float64, dimension)) // the smallest settings are the likeliest to be stable
	for i := range perSquare * dimension * dimension {
		x := make([]float64, dimension)
		for j := range x {
			_, x[j] = math.Modf(0.5 + float64(i)*math.Pow(ratio, -float64(j+1)))
		}
		places = append(places, x)
	}
	return places
}

// lowestWithin returns the points that have a value and no better one within the radius, lowest first.
func lowestWithin(points []Point, radius float64) (lowest []Point) {
	points = slices.Clone(points)
	slices.SortStableFunc(points, func(a, b Point) int { return cmp.Compare(a.Value, b.Value) })
	for i, p := range points {
		near := func(q Point) bool { return floats.Distance(p.X, q.X, 2) <= radius }
		if !math.IsInf(p.Value, 1) && !slices.ContainsFunc(points[:i], near) {
			lowest = append(lowest, p)
		}
	}
	return lowest
}

// Descend runs the Nelder-Mead method from a point, with a simplex of the first size, until
// its moves are about as small as the last. It needs no smoothness, and bears walls of +Inf.
func Descend(ctx context.Context, f Func, from Point, first, last float64) (Point, error) {
	const mostValues = 150 // for each coordinate, lest noise keep the simplex from shrinking
	w := walk{ctx: ctx, f: f, best: from}
	var recent [][]float64 // the last places tried, which stand for the simplex that gonum does not show
	problem := optimize.Problem{
		Func: func(u []float64) float64 {
			recent = append(recent[max(0, len(recent)-len(u)-1):], slices.Clone(u))
			return w.value(u)
		},
		Status: func() (optimize.Status, error) {
			far := func(u []float64) bool { return floats.Distance(u, recent[0], math.Inf(1)) > last }
			if len(recent) > len(from.X)+1 && !slices.ContainsFunc(recent, far) {
				return optimize.StepConvergence, nil
			}
			return optimize.NotTerminated, w.err
		},
	}
	settings := optimize.Settings{FuncEvaluations: mostValues * len(from.X), InitValues: &optimize.Location{F: from.Value}}
	// The walk keeps the best point and the function's error, so the method's own verdict adds nothing.
	_, _ = optimize.Minimize(problem, unfold(from.X), &settings, &optimize.NelderMead{SimplexSize: first})
	return w.best, w.err
}

// walk lets an unconstrained method search the cube, and keeps the best point that it meets.
type walk struct {
	ctx  context.Context
	f    Func
	best Point
	err  error
}

// values returns the function at each of some unconstrained places.
func (w *walk) values(places ...[]float64) []float64 {
	values, folded := slices.Repeat([]float64{math.Inf(1)}, len(places)), make([][]float64, len(places))
	for i, u := range places {
		folded[i] = fold(u)
	}
	var points []Point
	if w.err == nil {
		points, w.err = Evaluate(w.ctx, w.f, folded)
	}
	for i := 0; i < len(points) && w.err == nil; i++ {
		values[i] = points[i].Value
		if values[i] < w.best.Value {
			w.best = points[i]
		}
	}
	return values
}

func (w *walk) value(u []float64) float64 { return w.values(u)[0] }

// fold maps all space smoothly onto the cube, so that a minimum on a face becomes an ordinary one.
func fold(u []float64) []float64 {
	x := make([]float64, len(u))
	for i := range x {
		x[i] = (1 - math.Cos(math.Pi*u[i])) / 2
	}
	return x
}

// unfold is an inverse of fold.
func unfold(x []float64) []float64 {
	u := make([]float64, len(x))
	for i := range u {
		u[i] = math.Acos(1-2*x[i]) / math.Pi
	}
	return u
}
