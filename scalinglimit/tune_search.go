package scalinglimit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/interp"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/progress"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/search"
)

const (
	roughTolerance        = 1e-3 // of the limits that choose among valleys
	roughNodes, fineNodes = 2, 3 // in each stratum of a sketch, to choose a valley and to descend it
	profilePoints         = 13
	rivalMargin           = 0.01 // within which a rough minimum may yet be the best
)

// tuner is one search. A place in the unit cube has a coordinate for each of the dials, and
// then one for each knot of the schedule.
type tuner struct {
	tunePlan
	dials []Knob // every knob but the schedule

	bar              *progress.Bar
	solves, unstable atomic.Int64
}

// size is the cube's dimension, were the schedule to have so many knots.
func (t *tuner) size(knots int) int {
	if !t.scheduled {
		knots = 0
	}
	return len(t.dials) + knots
}

func (t *tuner) knobsAt(x []float64) Knobs {
	values := make([]float64, len(t.dials))
	for i, dial := range t.dials {
		values[i] = dial.at(x[i])
	}
	return knobsAt(t.dials, values...)
}

// model builds the model at a place.
func (t *tuner) model(x []float64) (Model, error) {
	var noStep, noPenalty error
	model, err := buildAt("Tune", func(k Knobs) Model {
		model := t.build(k)
		switch {
		case model == nil:
			return nil
		case t.setSteps != nil:
			model = t.setSteps(model, t.schedule(x))
		case t.scheduled:
			model, noStep = withStep(model, varyingStep(t.schedule(x)))
		case t.step.name != "":
			model, noStep = withStep(model, constantStep(k.Get(t.step.name)))
		}
		if t.penalty != nil {
			model, noPenalty = withPenalty(model, t.penalty(k.Get(t.strength.name)))
		}
		return model
	}, t.knobsAt(x))
	if err == nil && model == nil {
		err = errNilModel
	}
	return model, cmp.Or(err, noStep, noPenalty)
}

// schedule returns τ(t) at a place. Its knots are evenly spaced in log(1 + t), in which the
// usual 1/t decay is nearly a straight line.
func (t *tuner) schedule(x []float64) func(t float64) float64 {
	knots, step, span := x[len(t.dials):], t.step, math.Log1p(t.budget)
	var spline interp.FittablePredictor = &interp.NotAKnotCubic{}
	if len(knots) < 4 {
		spline = &interp.NaturalCubic{}
	}
	_ = spline.Fit(LinSpace(0, 1, len(knots)), knots) // evenly spaced knots always fit
	return func(t float64) float64 { return step.at(spline.Predict(math.Log1p(t) / span)) }
}

// loss turns the quantity into what the search lowers. An MSE may span many powers of ten.
func (t *tuner) loss(value float64) float64 {
	if t.goal == (goal{average: mseName}) {
		return math.Log(value + 1e-11)
	}
	return t.goal.loss(value)
}

// quantity undoes loss.
func (t *tuner) quantity(loss float64) float64 {
	switch {
	case math.IsInf(loss, 1):
		return math.NaN()
	case t.goal == (goal{average: mseName}):
		return max(0, math.Exp(loss)-1e-11)
	default:
		return t.goal.loss(loss)
	}
}

// course solves the limit at a place. With nodes above 0, it solves that of a sketch.
func (t *tuner) course(ctx context.Context, x []float64, nodes int, tolerance float64, times ...float64) (Curve, error) {
	model, err := t.model(x)
	if err != nil {
		return Curve{}, err
	}
	var solved meanField = model
	if nodes > 0 && !t.goal.detection { // a rate is not smooth enough in the signal
		solved = sketched{model, nodes}
	}
	curve, err := t.goal.course(ctx, solved, tolerance, times...)
	if err != nil && ctx.Err() == nil && len(t.dials) > 0 {
		err = within("at "+t.knobsAt(x).String(), err)
	}
	return curve, err
}

// objective is the loss at the budget, solved to a tolerance.
func (t *tuner) objective(nodes int, tolerance float64) search.Func {
	return func(ctx context.Context, x []float64) (float64, error) {
		t.solves.Add(1)
		defer t.bar.Add(1)
		curve, err := t.course(ctx, x, nodes, tolerance, t.budget)
		if unusable(err) {
			t.unstable.Add(1)
			return math.Inf(1), nil
		}
		return t.loss(only(curve)), err
	}
}

func (t *tuner) run(ctx context.Context) (Model, *Tuning, error) {
	rough, fine := t.size(2), t.size(t.knots)
	t.bar = progress.Start("Tuning", float64(12*rough*rough+40*rough+3*(fine+1)*(fine+2)+profilePoints*len(t.dials)))
	defer t.bar.Close()

	valleys, err := search.Explore(ctx, t.objective(roughNodes, max(roughTolerance, t.tolerance)), rough)
	if errors.Is(err, search.ErrNoValue) {
		_, err = t.course(ctx, make([]float64, rough), roughNodes, roughTolerance, t.budget)
		return nil, nil, fmt.Errorf("no setting in the ranges is stable: %w", err)
	} else if err != nil {
		return nil, nil, err
	}
	t.tolerance = tighten(t.tolerance, t.quantity(valleys[0].Value))
	best, settled := search.Point{Value: math.Inf(1)}, false
	for _, valley := range valleys {
		if valley.Value > valleys[0].Value+rivalMargin && best.X != nil {
			break
		}
		bottom, ok, err := search.Polish(ctx, t.objective(fineNodes, t.tolerance), t.withAllKnots(valley.X), t.tolerance/10)
		if err != nil && !errors.Is(err, search.ErrNoValue) {
			return nil, nil, err
		}
		if bottom.Value < best.Value {
			best, settled = bottom, ok
		}
	}
	if best.X == nil {
		return nil, nil, fmt.Errorf("%w near the best settings: raise Tolerance", ErrTolerance)
	}
	model, tuning, err := t.report(ctx, best)
	if err != nil {
		return nil, nil, err
	}
	tuning.Notes = append(tuning.Notes, t.remarks(tuning, valleys, best, settled)...)
	return model, tuning, nil
}

// withAllKnots spreads a schedule's two ends over all its knots, along the line between them.
func (t *tuner) withAllKnots(x []float64) []float64 {
	if !t.scheduled {
		return x
	}
	const inside = 0.02 // a knot on a face of the cube has no slope to leave it by
	ends := x[len(t.dials):]
	clamp := func(share float64) float64 { return min(max(share, inside), 1-inside) }
	return slices.Concat(x[:len(t.dials)], LinSpace(clamp(ends[0]), clamp(ends[1]), t.knots))
}

// report describes the best place.
func (t *tuner) report(ctx context.Context, best search.Point) (Model, *Tuning, error) {
	model, err := t.model(best.X)
	if err != nil {
		return nil, nil, err
	}
	blueprint, err := compile(model)
	if err != nil {
		return nil, nil, err
	}
	course, err := t.course(ctx, best.X, 0, t.tolerance, LinSpace(0, t.budget, untilPoints)...)
	if err != nil {
		return nil, nil, err
	}
	result := &Tuning{
		Parameters: blueprint.parameters, Quantity: course.Name, Maximized: t.goal.rising, Budget: t.budget,
		Value: course.Values[untilPoints-1], Error: course.Error[untilPoints-1], Course: course, Notes: slices.Clone(course.Notes),
	}
	result.Course.Notes = nil
	if t.scheduled {
		size, times := t.schedule(best.X), LinSpace(0, t.budget, 201)
		result.Schedule = Curve{Name: "step size", Times: times, Error: make([]float64, len(times))}
		for _, time := range times {
			result.Schedule.Values = append(result.Schedule.Values, size(time))
		}
	}
	for i := range t.dials {
		choice, err := t.profile(ctx, best, i)
		if err != nil {
			return nil, nil, err
		}
		result.Choices = append(result.Choices, choice)
	}
	result.Solves, result.Unstable = int(t.solves.Load()), int(t.unstable.Load())
	return model, result, nil
}

// profile turns one dial through its range, about the best place.
func (t *tuner) profile(ctx context.Context, best search.Point, i int) (KnobChoice, error) {
	var places [][]float64
	for _, share := range LinSpace(0, 1, profilePoints) {
		if share != best.X[i] {
			places = append(places, slices.Concat(best.X[:i], []float64{share}, best.X[i+1:]))
		}
	}
	points, err := search.Evaluate(ctx, t.objective(fineNodes, min(100*t.tolerance, mostTolerance)), places)
	if err != nil {
		return KnobChoice{}, err
	}
	points = append(points, best)
	slices.SortFunc(points, func(a, b search.Point) int { return cmp.Compare(a.X[i], b.X[i]) })
	choice := KnobChoice{Knob: t.dials[i], Value: t.dials[i].at(best.X[i])}
	for _, p := range points {
		choice.Grid, choice.Profile = append(choice.Grid, t.dials[i].at(p.X[i])), append(choice.Profile, t.quantity(p.Value))
	}
	return choice, nil
}

// remarks says what might make the answer less than the best, or less than unique.
func (t *tuner) remarks(result *Tuning, valleys []search.Point, best search.Point, settled bool) (notes []string) {
	if !settled {
		notes = append(notes, "The search was still gaining when it stopped, so slightly better settings may exist.")
	}
	if t.goal == (goal{average: mseName}) && result.Value <= result.Error {
		return append(notes, "The MSE is 0 to within the solver's error, so other settings may do as well: tune for a smaller Budget to tell them apart.")
	}
	matters := len(t.dials) == 0
	for i, c := range result.Choices {
		differs := func(value float64) bool {
			return !(math.Abs(value-result.Value) <= 10*t.tolerance*max(1, math.Abs(value)))
		}
		switch {
		case !slices.ContainsFunc(c.Profile, differs):
			notes = append(notes, fmt.Sprintf("The %s hardly depends on %s, so its value is arbitrary.", result.Quantity, c.Knob.name))
			continue
		case best.X[i] == 0 || best.X[i] == 1:
			notes = append(notes, fmt.Sprintf("The best %s is at the end of its range, %g: a wider range may do better.", c.Knob.name, c.Value))
		}
		matters = true
	}
	if sizes := result.Schedule.Values; t.scheduled && (slices.Min(sizes) < 1.001*t.step.lo || slices.Max(sizes) > 0.999*t.step.hi) {
		notes = append(notes, "The schedule touches an end of its range: a wider range may do better.")
	}
	for _, valley := range valleys {
		far := !t.scheduled && floats.Distance(valley.X, best.X, math.Inf(1)) > 0.15
		if matters && far {
			notes = append(notes, fmt.Sprintf("Another descent ended at %s, with %s %.4g.", t.knobsAt(valley.X), result.Quantity, t.quantity(valley.Value)))
		}
	}
	return notes
}
