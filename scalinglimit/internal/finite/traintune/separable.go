package traintune

import (
	"math"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/dataset"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/optimizer"
)

// OneRowInDoubt is what a row adds to a classifier's loss if two classes tie for it. Below that every row is
// classed rightly, and the ends of runs differ by many decades. For least squares it is 0.
func OneRowInDoubt(t *dataset.Table) float64 {
	if t.Quadratic() {
		return 0
	}
	return math.Ln2 * t.Share()
}

// kick is about how far a step at the peak rate moves the score of a row that a classifier gets wrong.
// For least squares it is 0.
func (e *entry) kick() float64 {
	if e.Quadratic() {
		return 0
	}
	rate := rateAt(e.rung)
	if _, linear := e.Optimizer.(optimizer.Linear); !linear { // Adam moves each weight by about its rate
		return rate * math.Sqrt(e.MeanRow())
	}
	return rate * e.MeanRow() / float64(e.Batch)
}

// oneRowWrong is about what a classifier's loss gains if a run ends with a row on the wrong side.
func (e *entry) oneRowWrong() float64 {
	return max(OneRowInDoubt(e.Table), e.kick()*e.Share())
}

// risk is what a rate costs in runs too rare for a search to see. Once a kick takes a row's loss down to
// rounding, a higher rate only scales the weights. Most runs end no lower, and one with a wrong row ends higher.
func (e *entry) risk() float64 {
	const (
		saturating = 30   // a score at which a row's loss is 1e-13
		unseen     = 0.01 // a share of the runs
	)
	late := e.schedule.At(e.Steps - e.Steps/4) // a falling rate has time to calm a run
	return unseen * max(0, late*e.kick()-saturating) * e.Share()
}

// stayedSeparated reports whether a long run of this cost had every row right at each look in its second half.
// The other runs then have time to get there too. At a constant rate a cost is at least half the mean loss at
// those looks, so one wrong row at one of them would show in it.
func (e *entry) stayedSeparated(cost float64) bool {
	// In fewer epochs a search is lured by lucky runs, to plans that end up to thousands of times higher.
	// Drawn with replacement, a hard row can stay unseen for several.
	const shuffledEpochs, drawnEpochs = 10, 30
	leastEpochs := drawnEpochs
	if e.Shuffle {
		leastEpochs = shuffledEpochs
	}
	leastSteps := dataset.EpochSteps(leastEpochs*len(e.Targets), e.Batch, false)
	return e.Constant && e.Steps >= leastSteps && cost < OneRowInDoubt(e.Table)/(2*lateLooks)
}
