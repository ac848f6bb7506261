// Package lpsa describes loopless projection stochastic approximation: its problems and
// schedule, the quadratic model at the optimum, and the limits that follow from that model.
// Packages lpsasim and lpsamoments run the iteration and its moments.
package lpsa

import (
	"fmt"
	"math"
)

// Schedule gives step n = 1, 2, … its size η = Eta0·n^−Alpha and its chance of projecting,
// p = min(Gamma·η^Beta, 1).
type Schedule struct {
	Eta0, Alpha, Gamma, Beta float64
	// Debiased takes each gradient at x + (η/p)∇f(x, ζ′), for an independent sample ζ′.
	Debiased bool
}

// At returns η and p at step n.
func (s Schedule) At(n float64) (eta, p float64) { return s.Ticker().At(n) }

// A Ticker is a Schedule prepared for evaluation at many steps.
type Ticker struct {
	eta0, alpha, chance0, chanceDecay float64
}

// Ticker prepares the schedule.
func (s Schedule) Ticker() Ticker {
	return Ticker{s.Eta0, s.Alpha, s.Gamma * math.Pow(s.Eta0, s.Beta), s.Alpha * s.Beta}
}

// At returns η and p at step n.
func (t Ticker) At(n float64) (eta, p float64) {
	logN := math.Log(n)
	return t.eta0 * math.Exp(-t.alpha*logN), min(t.chance0*math.Exp(-t.chanceDecay*logN), 1)
}

// Projections is the expected number of projections in the first n steps.
func (s Schedule) Projections(n float64) float64 {
	t := s.Ticker()
	if t.chanceDecay == 0 {
		return n * min(t.chance0, 1)
	}
	certain := min(n, math.Floor(math.Pow(t.chance0, 1/t.chanceDecay))) // the steps with p = 1
	return certain + t.chance0*powerSum(t.chanceDecay, certain+1, n)
}

// powerSum is the sum of k^−a for k from first to last, for 0 < a < 1. After a few terms,
// the Euler-Maclaurin formula is exact to rounding.
func powerSum(a, first, last float64) (sum float64) {
	for ; first <= last && first < 200; first++ {
		sum += math.Pow(first, -a)
	}
	if first > last {
		return sum
	}
	ends := func(k float64) float64 { return math.Pow(k, -a-1) * a * ((a+1)*(a+2)/(720*k*k) - 1.0/12) }
	integral := math.Pow(first, 1-a) * math.Expm1((1-a)*math.Log1p((last-first)/first)) / (1 - a)
	return sum + integral + (math.Pow(first, -a)+math.Pow(last, -a))/2 + ends(last) - ends(first)
}

// DivergedError says that the iterates, or their moments, had passed all bounds by a step.
type DivergedError struct{ Step int }

func (e *DivergedError) Error() string { return fmt.Sprintf("diverged by step %d", e.Step) }
