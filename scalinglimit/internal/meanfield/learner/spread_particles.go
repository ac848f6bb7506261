package learner

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/measure"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/online"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/particles"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/response"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/spread"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
)

// closureDegree is that of the polynomials on which a penalty's force is projected.
const closureDegree = 4

// ByParticles returns the spread.Model for a penalty of any slope, and steps that follow its limit to the last time.
func (l Linearized) ByParticles(ctx context.Context, penalty online.Penalty, last float64) (spread.Model, []float64, error) {
	const pilotSize, firstSize = 256, 4096 // of the cloud that finds the steps, and of the one at level 0
	few := *l.Learner                      // each variance is a class of its own, so there must be few
	few.Variances = measure.New(l.Variances.Graded(0.01), nil)
	l.Learner = &few
	problem := particles.Problem{System: l.Particles(penalty, l.Report), Times: []float64{last}, Stops: l.Stops}
	steps, err := particles.Trace(ctx, problem, pilotSize, 0, func(*particles.Cloud) {})
	return func(ctx context.Context, level int, knots []float64, visit func(spread.Framer)) error {
		var groups []group
		monomials, problem := spread.Monomials(closureDegree), problem
		problem.Times = knots
		_, err := particles.Trace(ctx, problem, firstSize<<min(level, 3), level, func(c *particles.Cloud) {
			if groups == nil {
				groups = l.groupsOf(c, monomials)
			}
			classes := make([]spread.Class, len(groups))
			var e, k, ρ float64 // ⟨λd²⟩, ⟨λdξ⟩ and ⟨λξ²⟩, for d = x − ξ
			for j := range groups {
				classes[j] = groups[j].class(c, penalty.Slope)
				weight, means := classes[j].Share*classes[j].Variance, &classes[j].Means
				e += weight * means[2][0]
				k += weight * means[1][1]
				ρ += weight * means[0][2]
			}
			visit(func(t float64, read bool) *spread.Frame {
				f := l.frame(t, read, response.FieldsOf(e+2*k+ρ, k+ρ, ρ, e), classes, monomials, 0)
				for j, g := range groups {
					f.Blocks[j].Start = g.start
				}
				return f
			})
		})
		return err
	}, steps, err
}

// group is the particles of one variance whose first signal is 0, or those whose is not. A penalty treats the two differently.
type group struct {
	variance float64
	sparse   bool
	members  []int
	weights  []float64
	start    spread.Matrix
}

func (l *Linearized) groupsOf(c *particles.Cloud, monomials []spread.Monomial) (groups []group) {
	common, _ := l.Variances.Moments()
	for i, weight := range c.Weights() {
		own := group{variance: common, sparse: c.State[signalComponent][i] == 0}
		if len(c.State) > scaleComponent {
			own.variance = c.State[scaleComponent][i] * c.State[scaleComponent][i]
		}
		j := slices.IndexFunc(groups, func(g group) bool { return g.variance == own.variance && g.sparse == own.sparse })
		if j < 0 {
			j, groups = len(groups), append(groups, own)
		}
		groups[j].members, groups[j].weights = append(groups[j].members, i), append(groups[j].weights, weight)
	}
	signals, start := spread.RuleFor(l.Signal), spread.RuleFor(l.Start)
	for j, g := range groups {
		var own measure.Points
		for i, ξ := range signals.Values {
			if (ξ == 0) == g.sparse {
				own.Add(ξ, signals.Weights[i])
			}
		}
		groups[j].start = spread.StartOf(monomials, own, start, l.Lean)
	}
	return groups
}

// class takes the group's means in a cloud.
func (g *group) class(c *particles.Cloud, penalty func(x float64) float64) spread.Class {
	class := spread.Class{Share: floats.Sum(g.weights), Variance: g.variance, Forced: new(spread.Means)}
	powers, rest := matrix.New(2*closureDegree+1, len(g.members)), matrix.New(3, len(g.members)) // of ξ
	gaps, plain, forced := rest[0], rest[1], rest[2]
	for k, i := range g.members {
		x, ξ := c.State[estimateComponent][i], c.State[signalComponent][i]
		gaps[k] = x - ξ
		powers[0][k], powers[1][k] = 1, ξ
		plain[k] = g.weights[k] / class.Share
		forced[k] = -penalty(x) * plain[k]
	}
	for j := 2; j < len(powers); j++ {
		floats.MulTo(powers[j], powers[j-1], powers[1])
	}
	for i := range powers {
		for j, power := range powers[:len(powers)-i] {
			class.Means[i][j], class.Forced[i][j] = vector.Dot(plain, power), vector.Dot(forced, power)
		}
		floats.Mul(plain, gaps)
		floats.Mul(forced, gaps)
	}
	return class
}
