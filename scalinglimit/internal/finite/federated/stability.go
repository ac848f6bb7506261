package federated

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/optimizer"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/search"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
)

// The usual work of judging stability.
const (
	StabilityUses  = 12 // of a law, by Stable
	StabilityRates = 25 // that LargestStableRate tries
)

// Stable reports whether the second moment stays bounded at a constant local rate.
//
// The mean of a round must shrink the state. Then a covariance M makes some noise in each round,
// and that noise sums to a new covariance. The rounds are stable if this map of covariances has a
// gain below 1, which the power method finds. Its speed does not depend on the table's conditioning.
func (p *Predictor) Stable(ctx context.Context, plan Plan, s Samples, rate float64) (bool, error) {
	const (
		fewestPasses, mostPasses = 6, 300 // the first few gains can agree by chance; the last is for a rate on the very edge
		settled                  = 1e-3   // the last change in the gain, over its distance from 1
		rounding                 = 1e-11  // of a difference of second moments
	)
	rule, err := plan.Recurrence()
	if err != nil {
		return false, err
	}
	s.chained = s.count() > 0 && p.needsChains(plan, rate)
	l, err := p.lawAt(ctx, plan, rate, s, StabilityUses)
	if err != nil {
		return false, err
	}
	response, shrinks := newResponse(l.mean, rule, plan.Round.ServerRate)
	if !shrinks {
		return false, nil
	}
	m, gain := p.mse.clone(), 0.0
	floats.Scale(1/m.trace(), m.entries)
	for pass := 1; pass <= mostPasses && ctx.Err() == nil; pass++ {
		noise := newSquare(p.size())
		l.second(noise, m)
		whole := noise.trace()
		addTerms(noise, m, term{-1, l.mean})
		if noise.trace() < rounding*whole {
			return true, context.Cause(ctx)
		}
		m = response.sum(noise)
		before := gain
		gain = m.trace()
		if !(gain > 0) || pass >= fewestPasses && math.Abs(gain-before) <= settled*math.Abs(gain-1) {
			break
		}
		floats.Scale(1/gain, m.entries)
	}
	return gain < 1, context.Cause(ctx)
}

// A response is how the server's state, x − x* and any velocity, answers noise in Δ.
type response struct {
	gains  []float64 // of the noise, in each part of the state
	powers []square  // F, F², F⁴, … for the mean round F, until they vanish
}

func newResponse(mean square, rule optimizer.Recurrence, serverRate float64) (r response, shrinks bool) {
	const (
		mostSquarings = 60   // 2⁶⁰ rounds show any decay that a float can hold
		vanished      = 1e-6 // its square is what the sum leaves out
	)
	n := len(mean.rows) - 1
	r.gains = []float64{-serverRate * rule.Gradient}
	if rule != optimizer.Plain {
		r.gains = append(r.gains, 1)
	}
	f := identity(n * len(r.gains))
	for part, gain := range r.gains {
		for i := range n {
			floats.AddScaled(f.rows[part*n+i][:n], gain, mean.rows[i][:n])
			if part == 1 {
				f.rows[i][n+i], f.rows[n+i][n+i] = -serverRate*rule.Velocity, rule.Decay
			}
		}
	}
	for range mostSquarings {
		size := floats.Norm(f.entries, 2)
		if size < vanished || fault.Diverged(size) {
			return r, size < vanished
		}
		r.powers, f = append(r.powers, f), f.times(f)
	}
	return r, false
}

// sum is the covariance of z that the same noise in every round builds up, by Smith's doubling.
func (r response) sum(noise square) square {
	n := len(noise.rows) - 1
	total := newSquare(n * len(r.gains))
	for i, row := range total.rows {
		for j := range row {
			row[j] = r.gains[i/n] * r.gains[j/n] * (noise.rows[i%n][j%n] + noise.rows[j%n][i%n]) / 2
		}
	}
	for _, f := range r.powers {
		addTerms(total, total.clone(), term{1, f})
	}
	m := newSquare(n + 1)
	for i := range n {
		copy(m.rows[i], total.rows[i][:n])
	}
	return m
}

// SafeRate is a local rate at which no step overshoots on any row.
func (p Plan) SafeRate() float64 { return 1 / (p.LongestRow + 2*p.Ridge) }

// LargestStableRate moves from a first guess until stability changes, and then bisects to a relative width.
func (p *Predictor) LargestStableRate(ctx context.Context, plan Plan, s Samples, guess, width float64) (float64, error) {
	const (
		rung  = 1.5  // short, so as not to leap over a band of unstable rates
		reach = 1e35 // times the guess, either way: 200 rungs
	)
	ladder := search.Ladder{Up: rung, Down: rung, Lowest: guess / reach, Highest: guess * reach, Width: width}
	edge, err := ladder.Edge(guess, func(rate float64) (bool, error) { return p.Stable(ctx, plan, s, rate) })
	if err == nil && (edge.Lo == 0 || math.IsInf(edge.Hi, 1)) {
		err = fault.GiveUp("rounding hides whether the table's flattest direction is stable: standardise the columns, or set Ridge")
	}
	if err != nil {
		return 0, err
	}
	return edge.Middle(), nil
}

// StableRateError estimates the error of the largest stable rate from some samples, by those of their groups.
func (p *Predictor) StableRateError(ctx context.Context, plan Plan, s Samples, rate float64) (float64, error) {
	const width = 0.005 // finer than the groups agree, as a rule
	rates := make([]float64, Groups)
	for i := range rates {
		var err error
		rates[i], err = p.LargestStableRate(ctx, plan, s.group(i), rate, width)
		if err != nil {
			return 0, err
		}
	}
	return width*rate + SamplingError(rate, rates), nil
}
