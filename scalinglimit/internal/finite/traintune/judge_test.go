package traintune

import (
	"slices"
	"testing"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/dataset"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/loss"
)

// planOn starts from 0 on a table of one column.
func planOn(t *testing.T, l loss.Loss, column, targets []float64) Plan {
	t.Helper()
	rows := dataset.Rows{Features: slices.Collect(slices.Chunk(column, 1)), Targets: targets}
	table, err := dataset.Prepare(t.Context(), dataset.Objective{Rows: rows, Loss: l}, new(dataset.Cache))
	if err != nil {
		t.Fatal(err)
	}
	return Plan{Training: dataset.Training{Table: table, Batch: 1, Start: make([]float64, table.Dimension())}}
}

// A sample would miss a row that makes much of the loss, or else count it several times over.
func TestJudgeTakesNoSampleOfATableWithALongRow(t *testing.T) {
	for first, sampled := range map[float64]bool{1e3: true, 1e6: false} {
		column, classes := slices.Repeat([]float64{1e3}, 3*sampleRows), slices.Repeat([]float64{0, 1, 2}, sampleRows)
		column[0] = first
		if j := newJudge(planOn(t, loss.Softmax{Classes: 3}, column, classes), false); (j.sample.Features != nil) != sampled {
			t.Errorf("with a first row of %g the sample has %d rows", first, len(j.sample.Targets))
		}
	}
}

func TestOnlyARunOfManyEpochsWithEveryRowRightStayedSeparated(t *testing.T) {
	plan := planOn(t, loss.Logistic{}, []float64{-1, 1}, []float64{-1, 1})
	oneWrongLook := OneRowInDoubt(plan.Table) / lateLooks / 2
	for _, c := range []struct {
		epochs  int
		shuffle bool
		cost    float64
		want    bool
	}{{10, true, 1e-9, true}, {6, true, 1e-9, false}, {10, false, 1e-9, false}, {30, false, 1e-9, true}, {10, true, oneWrongLook, false}} {
		plan.Steps, plan.Constant, plan.Shuffle = 2*c.epochs, true, c.shuffle
		e := entry{contender: &contender{Plan: plan}}
		if got := e.stayedSeparated(c.cost); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
