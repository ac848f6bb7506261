package scalinglimit_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/scalinglab/scalinglab/data"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

func TestTrainLeadsBackToTheTable(t *testing.T) {
	t.Parallel()
	const outlierLine = 42
	text := "x,y\n"
	for line := 2; line < 102; line++ {
		x := line%7 - 3
		if line == outlierLine {
			x = 100
		}
		text += fmt.Sprintf("%d,%d\n", x, 1+line%2)
	}
	path := filepath.Join(t.TempDir(), "rows.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	rows := sl.Must(sl.Must(data.ReadCSV(path)).Target("y").Automatic().Split())

	_, err := sl.Train(sl.Logistic(rows.Train.XY())).LearningRate(0.1).Simulate().Until(1).Run()
	if !strings.Contains(fmt.Sprint(err), "Positive(class) or Classes()") {
		t.Errorf("labels 1 and 2 give %v", err)
	}
	limit := sl.Must(sl.Train(sl.LeastSquares(rows.Train.XY())).Stability())
	want := fmt.Sprintf("rows [%d], counting from 0, whose lines in the file are in the Split's TrainLines", slices.Index(rows.TrainLines, outlierLine))
	if !strings.Contains(fmt.Sprint(limit), want) {
		t.Errorf("%q is not in\n%v", want, limit)
	}
}
