//go:build integration

package headless

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/scalinglab/scalinglab/notebooks/internal/ipynb"
	"github.com/scalinglab/scalinglab/notebooks/internal/setup"
)

// Each cell gets a number of its own, so that it is compiled afresh, as after an edit.
const (
	emptyCell = "%%%%\n_ = %d"
	lassoCell = `import sl "github.com/scalinglab/scalinglab/scalinglimit"
import "github.com/scalinglab/scalinglab/plots"
%%%%
model := sl.Regression().Signal(sl.Sparse(0.1, 1)).Start(sl.Normal(0, 1)).Penalty(sl.L1(0.1)).StepSize(0.2)
plots.MSE(sl.Must(model.Limit().Until(10 + 1e-9*%d).Solve())).Show()`
)

// BenchmarkWarmCell runs an empty cell and one that solves and plots, by turns in one kernel.
func BenchmarkWarmCell(b *testing.B) {
	const warmUps, pairs = 2, 10
	check := func(err error) {
		if b.Helper(); err != nil {
			b.Fatal(err)
		}
	}
	site, err := setup.Locate(b.Context(), os.Stderr)
	check(err)
	jupyter, err := site.Install(b.Context())
	check(err)
	convert, err := newConverter(jupyter, b.TempDir())
	check(err)
	defer convert.close()

	var total [2]time.Duration
	for b.Loop() {
		nb := &ipynb.Notebook{Format: 4, FormatMinor: 5, Metadata: ipynb.Object{}}
		for i := range 2 * (warmUps + pairs) {
			nb.Cells = append(nb.Cells, ipynb.Cell{
				Type: "code", ID: fmt.Sprint("cell-", i), Metadata: ipynb.Object{}, ExecutionCount: json.RawMessage("null"), Outputs: []ipynb.Object{},
				Source: fmt.Sprintf([]string{emptyCell, lassoCell}[i%2], time.Now().Nanosecond()/100+i),
			})
		}
		executed, err := convert.execute(b.Context(), nb)
		check(err)
		for i, cell := range executed.Cells[2*warmUps:] {
			took, err := timeTaken(cell)
			check(err)
			total[i%2] += took
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(total[0].Seconds()/float64(pairs*b.N), "s/empty")
	b.ReportMetric(total[1].Seconds()/float64(pairs*b.N), "s/lasso")
	b.ReportMetric(total[1].Seconds()/total[0].Seconds(), "ratio")
}

// timeTaken reads how long the kernel was busy with a cell.
func timeTaken(cell ipynb.Cell) (time.Duration, error) {
	stamps, _ := cell.Metadata["execution"].(ipynb.Object)
	began, err := time.Parse(time.RFC3339Nano, fmt.Sprint(stamps["iopub.status.busy"]))
	if err != nil {
		return 0, err
	}
	ended, err := time.Parse(time.RFC3339Nano, fmt.Sprint(stamps["iopub.status.idle"]))
	return ended.Sub(began), err
}
