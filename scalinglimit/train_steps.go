package scalinglimit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
)

// This file has what the builders of Train and of LPSA share, since both count time in steps.

// stepTable is the step counts at which a verb records.
type stepTable struct {
	steps []int
	err   error
}

func stepsAt(steps []int) stepTable {
	for _, n := range steps {
		if err := need(n >= 0 && float64(n) <= largest, "a step in At", n, "from 0 to 1e15"); err != nil {
			return stepTable{err: err}
		}
	}
	steps = slices.Compact(slices.Sorted(slices.Values(steps)))
	return stepTable{steps, needCount("the number of steps in At", len(steps), 1, maxTimes)}
}

// stepsUntil takes ten steps in each decade, with every power of ten, and then the end.
func stepsUntil(end int) stepTable {
	if err := need(end >= 1 && float64(end) <= largest, "Until", end, "from 1 to 1e15 steps"); err != nil {
		return stepTable{err: err}
	}
	var steps []int
	for i := 0; ; i++ {
		n := int(math.Round(math.Pow10(i/10) * math.Pow(10, float64(i%10)/10)))
		if n >= end {
			return stepsAt(append(steps, end))
		}
		steps = append(steps, n)
	}
}

// epochEnds takes the last step of each epoch or, of many, ten in each decade.
func epochEnds(epochs, stepsInEach int) stepTable {
	const mostRecorded = 100
	if err := need(epochs >= 1 && float64(epochs)*float64(stepsInEach) <= largest, "Epochs", epochs, "1 or more, and at most 1e15 steps in all"); err != nil {
		return stepTable{err: err}
	}
	ends := stepsUntil(epochs).steps
	if epochs <= mostRecorded {
		ends = make([]int, epochs)
		for i := range ends {
			ends[i] = i + 1
		}
	}
	for i := range ends {
		ends[i] *= stepsInEach
	}
	return stepsAt(ends)
}

// list returns a copy of the steps, in increasing order.
func (t stepTable) list() ([]int, error) {
	if t.err == nil && t.steps == nil {
		return nil, errors.New("no steps are set: call At or Until")
	}
	return slices.Clone(t.steps), t.err
}

// curveOfSteps tabulates a quantity, which takes the index of a step.
func curveOfSteps(name string, steps []int, value func(i int) float64) Curve {
	c := Curve{Name: name, InSteps: true, Times: make([]float64, len(steps)), Values: make([]float64, len(steps))}
	for i, n := range steps {
		c.Times[i], c.Values[i] = float64(n), value(i)
	}
	return c
}

// curveOfRuns summarises one row of values for each trial, at the steps.
func curveOfRuns(name string, steps []int, rows [][]float64) Curve {
	c := curveOfTrials(name, asFloats(steps), rows)
	c.InSteps = true
	return c
}

// curveNamed picks one of a result's curves.
func curveNamed(name string, curves []Curve) (Curve, error) {
	var names []string
	for _, c := range curves {
		if c.Name == name {
			return c, nil
		}
		names = append(names, c.Name)
	}
	return Curve{}, fmt.Errorf("there is no average named %q: the result has %s", name, cmp.Or(strings.Join(names, ", "), "none"))
}

// stepTolerance is the Tolerance of some moments, in which 0 asks for every step.
type stepTolerance struct {
	relative float64
	set      bool
}

func (t stepTolerance) check(loosest float64) error {
	const tightest = 1e-10
	return need(t.relative == 0 || t.relative >= tightest && t.relative <= loosest, "Tolerance", t.relative,
		fmt.Sprintf("0, or from %g to %g", tightest, loosest))
}

// stepRuns is the settings of a simulation.
type stepRuns struct {
	steps   stepTable
	trials  int
	workers int `scalinglab:"unkeyed"`
	seed    uint64
	memory  memory
}

var defaultStepRuns = stepRuns{trials: 100}

// checkedSteps checks the settings, for a step that makes so many updates of a coordinate, which the
// words describe. It returns the steps to record.
func (r stepRuns) checkedSteps(updates float64, words string) ([]int, error) {
	steps, err := r.steps.list()
	err = cmp.Or(needCount("Trials", r.trials, 1, maxTrials), needCount("Workers", r.workers, 0, maxWorkers), err)
	if err != nil {
		return nil, err
	}
	work := float64(r.trials) * float64(steps[len(steps)-1]) * updates
	return steps, need(work <= maxUpdates, "the work, Trials × the last step × "+words+",", work, "at most 1e16 coordinate updates")
}

// undecided turns an engine's giving up into ErrTolerance, for a question that the words name.
func undecided(question string, err error) error {
	if errors.As(err, new(*fault.UndecidedError)) && !errors.Is(err, ErrTolerance) {
		return fmt.Errorf("%s %w: %w", question, ErrTolerance, err)
	}
	return err
}
