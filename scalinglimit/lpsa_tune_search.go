package scalinglimit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/lpsa"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/lpsamoments"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/progress"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/search"
)

// lpsaTuner is one search. A place in the unit cube gives η₀ and α. Two more coordinates, if
// it has them, give the last step's chance of projecting and β; otherwise every step projects.
// That chance stands in for γ, as it sets the cost nearly whatever the others are.
type lpsaTuner struct {
	LPSATuneBuilder
	setUp  *lpsaSetUp
	system *lpsamoments.System
	most   int // steps, were projections free
	bar    *progress.Bar

	eta0, alpha, chance, beta Knob
}

func newLPSATuner(ctx context.Context, b LPSATuneBuilder) (*lpsaTuner, error) {
	t := &lpsaTuner{LPSATuneBuilder: b, most: int(b.budget / b.gradient)}
	if work, _ := t.work(t.most); work > maxTuningWork {
		_, size := b.model.size()
		return nil, fmt.Errorf("the moments of %d variables over %d steps are too costly to tune: take at most 20 variables, or keep steps × variables³ below %g",
			size, t.most, float64(maxTuningWork))
	}
	var err error
	if t.setUp, err = b.model.Steps(1, 1).Projection(1, 0).setUp(ctx); err != nil {
		return nil, err
	}
	model := t.setUp.model
	if len(model.Curvatures) == 0 {
		return nil, errors.New("there is nothing to tune: the constraints leave only one point")
	}
	if t.system, err = lpsamoments.New(ctx, model); err != nil {
		return nil, err
	}
	// A first step past 1/L overshoots. The exact moments know what that costs, but a local model does not.
	curvatures, _ := lpsa.Eigen(model.Hessian)
	safe := 1 / curvatures[len(curvatures)-1]
	boldest := safe
	if model.Exact() {
		boldest = min(8/model.Curvatures[0], 100*safe)
	}
	t.eta0 = LogBetween("η₀", max(min(1e-3, 0.1/float64(t.most))*safe, 1/largest), min(boldest, largest))
	t.alpha, t.beta = Between("α", 0.001, 1), Between("β", 0, 0.99)
	t.chance = LogBetween("p", min(0.01, 1/float64(t.most)), 1)
	t.bar = progress.Start("Tuning", 2000)
	return t, nil
}

// work estimates the cost of the moments after some steps, by the cheaper method.
func (t *lpsaTuner) work(steps int) (work float64, accelerated bool) {
	_, size := t.model.size()
	recursion := float64(steps) * (math.Pow(float64(size), 3) + 100)
	strides := 200 * math.Pow(float64(size)*float64(size+1)/2+10, 3) / 2
	return min(recursion, strides), strides < recursion
}

func (t *lpsaTuner) schedule(x []float64) lpsa.Schedule {
	s := lpsa.Schedule{Eta0: t.eta0.at(x[0]), Alpha: t.alpha.at(x[1]), Gamma: 1, Debiased: t.model.debiased}
	if len(x) > 2 {
		s.Beta = t.beta.at(x[3])
		last, _ := s.At(float64(t.most))
		s.Gamma = min(max(t.chance.at(x[2])/math.Pow(last, s.Beta), 1/largest), largest)
	}
	return s
}

func (t *lpsaTuner) cost(s lpsa.Schedule, steps int) float64 {
	return t.gradient*float64(steps) + t.projection*s.Projections(float64(steps))
}

// affordable is the most steps that the budget pays for.
func (t *lpsaTuner) affordable(s lpsa.Schedule) int {
	return max(1, sort.Search(t.most, func(n int) bool { return t.cost(s, n+1) > t.budget }))
}

// objective is the log of the MSE when the budget is spent. What is left after the last
// whole step buys a share of one more, which keeps the objective continuous.
func (t *lpsaTuner) objective(tolerance float64) search.Func {
	return func(ctx context.Context, x []float64) (_ float64, err error) {
		defer t.bar.Add(1)
		s := t.schedule(x)
		n := t.affordable(s)
		var moments []lpsamoments.Moments
		if _, accelerated := t.work(n); accelerated {
			moments, err = t.system.Estimate(ctx, s, []int{n, n + 1}, tolerance)
		} else {
			moments, err = t.system.Recur(ctx, s, []int{n, n + 1}, nil)
		}
		if err != nil { // the moments diverge, or do not settle
			return math.Inf(1), context.Cause(ctx)
		}
		share := min(max((t.budget-t.cost(s, n))/(t.cost(s, n+1)-t.cost(s, n)), 0), 1)
		const rounding = 1e-30 // an MSE is no more exact, even with no noise
		return math.Log(max((1-share)*moments[0].MSE()+share*moments[1].MSE(), 0) + rounding), nil
	}
}

func (t *lpsaTuner) report(ctx context.Context, best, eager *search.Point) (*LPSATuned, error) {
	result := &LPSATuning{
		GradientCost: t.gradient, ProjectionCost: t.projection, Budget: t.budget,
		Approximate: !t.setUp.model.Exact(), Notes: slices.Clone(t.setUp.notes),
	}
	model, err := t.plan(ctx, best.X, &result.LPSAPlan)
	if err != nil {
		return nil, err
	}
	eagerModel, err := t.plan(ctx, eager.X, &result.EveryStep)
	if err != nil {
		return nil, err
	}
	if result.EveryStep.MSE < result.MSE { // on a tiny budget, whole steps can change the order
		model, result.LPSAPlan = eagerModel, result.EveryStep
	}
	if result.Approximate {
		result.Notes = append(result.Notes, "The problem is not a Quadratic, so this is the best schedule for its local quadratic model at the optimum, "+
			"with no first step large enough to overshoot. Confirm it by simulation.")
	}
	if peak := slices.Max(result.Course.Values); peak > 1e3*result.Course.Values[0] {
		result.Notes = append(result.Notes, fmt.Sprintf("The first steps overshoot: the MSE rises to about %.2g before it falls.", peak))
	}
	return &LPSATuned{model, result}, nil
}

// plan describes the schedule at a place, and returns the model that has it.
func (t *lpsaTuner) plan(ctx context.Context, x []float64, plan *LPSAPlan) (LPSAModel, error) {
	s := t.schedule(x)
	model, steps := t.model.Steps(s.Eta0, s.Alpha).Projection(s.Gamma, s.Beta), t.affordable(s)
	moments, err := model.Moments().Approximate().Until(steps).SolveContext(ctx)
	if err != nil {
		return model, err
	}
	course := moments.MSE()
	course.Notes = nil
	*plan = LPSAPlan{
		Parameters: moments.Parameters, Steps: steps, Projections: s.Projections(float64(steps)),
		MSE: course.Values[len(course.Values)-1], Course: course,
	}
	for _, step := range moments.Steps {
		plan.Spent = append(plan.Spent, t.cost(s, step))
	}
	return model, nil
}
