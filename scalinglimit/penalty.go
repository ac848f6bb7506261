package scalinglimit

import (
	"cmp"
	"fmt"
	"math"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/online"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/legendre"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
)

// Penalty is a regularizer Φ, strength included, that applies to each coordinate: every
// step takes x to x − φ(x)/n, where φ is the slope of Φ. The zero value is no penalty.
// One made from bad arguments keeps the error, for the final verb to report.
type Penalty struct {
	name  string
	label string // from Named
	form  online.Penalty
	err   error
}

// ownPenalty names a penalty that holds a user's function.
const ownPenalty = "PenaltyFromSlope"

// L1 is the lasso penalty strength·|x|. The strength is β.
func L1(strength float64) Penalty {
	return Penalty{name: fmt.Sprintf("L1(%g)", strength), form: online.Penalty{L1: strength}, err: needNonNegative("the strength", strength)}
}

// Ridge is the penalty strength·x².
func Ridge(strength float64) Penalty {
	return Penalty{name: fmt.Sprintf("Ridge(%g)", strength), form: online.Penalty{Ridge: strength}, err: needNonNegative("the strength", strength)}
}

// ElasticNet is the penalty l1·|x| + ridge·x².
func ElasticNet(l1, ridge float64) Penalty {
	return Penalty{
		name: fmt.Sprintf("ElasticNet(%g, %g)", l1, ridge),
		form: online.Penalty{L1: l1, Ridge: ridge},
		err:  cmp.Or(needNonNegative("the L1 strength", l1), needNonNegative("the ridge strength", ridge)),
	}
}

// Tanh is the nonconvex penalty strength·tanh(sharpness·|x|). These are β and α.
func Tanh(strength, sharpness float64) Penalty {
	return Penalty{
		name: fmt.Sprintf("Tanh(%g, %g)", strength, sharpness),
		form: online.Penalty{Tanh: strength, Sharpness: sharpness},
		err:  cmp.Or(needNonNegative("the strength", strength), needPositive("the sharpness", sharpness)),
	}
}

// PenaltyFromSlope is any penalty, given by its derivative φ. The slope may have jumps and
// kinks anywhere: the solver finds them.
func PenaltyFromSlope(slope func(x float64) float64) Penalty {
	if slope == nil {
		return Penalty{name: ownPenalty, err: needFunction("the slope", false)}
	}
	return Penalty{name: ownPenalty, form: online.Penalty{Custom: fault.Guard(ownPenalty, "x", slope)}}
}

// Slope is the derivative φ(x), with 0 on the kink of |x|. It is NaN if the penalty is not
// valid, or is your own and fails at x or was read from a result, which keeps no functions.
func (p Penalty) Slope(x float64) (slope float64) {
	if p.check() != nil {
		return math.NaN()
	}
	var failed error
	defer func() {
		if failed != nil {
			slope = math.NaN()
		}
	}()
	defer fault.Catch(&failed)
	return p.form.Slope(x)
}

// Value is Φ(x), with Φ(0) = 0. It is NaN where Slope is.
func (p Penalty) Value(x float64) float64 {
	if x < 0 {
		return -legendre.Integrate(p.Slope, x, 0, 0)
	}
	return legendre.Integrate(p.Slope, 0, x, 0)
}

// Named gives the penalty a name for summaries, legends and files.
func (p Penalty) Named(name string) Penalty {
	p.label = name
	return p
}

// String returns the name from Named, or else the call that made the penalty, or "none".
func (p Penalty) String() string { return cmp.Or(p.label, p.name, "none") }

func (p Penalty) check() error {
	if p.name == ownPenalty && p.err == nil && p.form.Custom == nil {
		return fmt.Errorf("Penalty comes from a result, which keeps no functions: call %s again", ownPenalty)
	}
	return within("Penalty", within(p.name, p.err))
}

// force is the penalty's part in the drift, −φ, or nil if there is no penalty.
func (p Penalty) force() func(x float64) float64 {
	if p.name == "" {
		return nil
	}
	return func(x float64) float64 { return -p.form.Slope(x) }
}

// linear reports whether the slope is linear: the penalty is a Ridge, or none.
func (p Penalty) linear() bool { return p.form.L1 == 0 && p.form.Tanh == 0 && p.form.Custom == nil }

// plain returns the penalty without its function, for a result.
func (p Penalty) plain() Penalty {
	p.form.Custom = nil
	return p
}
