package online

import "github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/random"

// Regression is online regularized linear regression (equations 1 and 2):
//
//	y = a·ξ/√n + σw
//	x ← η(x + τ (y − a·x/√n) a/√n)
type Regression struct {
	StepSize func(t float64) float64 // τ; step k, counted from 0, takes t = k/n
	Noise    float64                 // σ
	Inputs   Law                     // of each entry of a
	NoiseLaw Law                     // of w
	Penalty  Penalty
}

// Start begins a trial at x, which it keeps and overwrites. It only reads
// signal, which must be as long as x.
func (r Regression) Start(x, signal []float64, key random.Key) Process {
	return Linear{Regression: r}.Start(x, signal, key)
}
