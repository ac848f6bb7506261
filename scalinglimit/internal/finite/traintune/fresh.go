package traintune

import (
	"context"
	"math"
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/dataset"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/trainlanes"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/trainsim"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/stride"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/ensemble"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/progress"
)

// freshRuns are runs of one plan by the plain trainer, on rows that no search has seen in that order.
type freshRuns struct {
	Plan
	rate          float64
	usual         float64 // loss
	first, trials int
}

// FewStops are as many steps up to the last as one pass over the rows can judge. They grow as cubes,
// which shows both the first fall of a loss and its end.
func FewStops(last int) []int {
	stops := make([]int, vector.LaneCount)
	for i := range stops {
		stops[i] = int(math.Ceil(float64(last) * math.Pow(float64(i+1)/vector.LaneCount, 3)))
	}
	return slices.Compact(stops)
}

// measure returns each trial's losses at the stops. A trial keeps each stop's iterate in a lane, so
// that one pass over the rows judges many. The error may be a [stride.DivergedError].
func (r freshRuns) measure(ctx context.Context, stops []int, bar *progress.Bar) ([][]dataset.Measures, error) {
	plan := trainsim.Plan{Training: scaled(r.Training, r.rate), Round: trainsim.Minibatch{Order: r.Order}, Stops: stops, Seed: freshSeed}
	all := make([][]dataset.Measures, r.trials)
	return all, ensemble.Run(ctx, r.trials, 0, func(ctx context.Context, i int) error {
		defer bar.Add(1)
		iterates := trainlanes.NewWeights(r.Objective)
		return plan.Follow(ctx, r.first+i, nil, func(place int, x []float64) error {
			lane := place % vector.LaneCount
			iterates.Set(lane, x)
			if lane < vector.LaneCount-1 && place < len(stops)-1 {
				return nil
			}
			course, err := r.read(iterates, stops[place-lane:place+1])
			all[i] = append(all[i], course...)
			return err
		})
	})
}

// read returns the losses of the iterates that a trial had at the stops.
func (r freshRuns) read(iterates *trainlanes.Weights, stops []int) (course []dataset.Measures, err error) {
	var testLosses vector.Lanes
	if r.Test.Features != nil {
		testLosses = iterates.Losses(r.Test)
	}
	losses := iterates.Losses(r.Rows)
	for lane, stop := range stops {
		if !(losses[lane] <= blownUp*r.usual) || stop == r.Steps && losses[lane] > astray*r.usual {
			return nil, &stride.DivergedError{Step: stop}
		}
		course = append(course, dataset.Measures{Loss: losses[lane], TestLoss: testLosses[lane], Excess: max(losses[lane]-r.Least, 0)})
	}
	return course, nil
}

// UnseenError is what to add, in quadrature, to the standard error of the mean end of erratic runs, given
// each one's values at the stops. After n runs the next is the worst so far with a chance of 1/(n + 1), and
// such runs may make most of the mean. They show themselves on the way, since a run that ends badly is one
// that had no time to recover. So it allows for one that ends as far above the rest as any was in the
// second half of the steps, and no less far than the least.
func UnseenError(stops []int, runs [][]float64, least float64) float64 {
	const settled = 0.5
	furthest := least
	for k, mean := range ensemble.Summarize(runs).Mean {
		if float64(stops[k]) < settled*float64(stops[len(stops)-1]) {
			continue
		}
		for _, run := range runs {
			furthest = max(furthest, run[k]-mean)
		}
	}
	return furthest / float64(len(runs)+1)
}
