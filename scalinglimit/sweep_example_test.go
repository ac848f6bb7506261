package scalinglimit_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

func ExampleSweep() {
	model := sl.Regression().Signal(sl.Sparse(0.1, 1))
	table := sl.Must(sl.Sweep(func(k sl.Knobs) sl.LimitBuilder {
		return model.StepSize(k.Get("step")).Limit() // with no times, the steady state
	}, sl.Among("step", 0.5, 1, 1.5, 2.5)).Run())

	fmt.Printf("%.3f\n", sl.Must(table.Column("MSE")).Theory)
	// Output: [0.333 1.000 3.000 NaN]
}

func ExampleSweepBuilder_On() {
	model := sl.Regression().Signal(sl.Sparse(0.1, 1))
	table, err := sl.Sweep(func(k sl.Knobs) sl.SimulationBuilder {
		return model.StepSize(k.Get("step")).Simulate().Dimension(100_000).Until(10)
	}, sl.Between("step", 0.1, 1)).
		Remember("steps").
		On(sl.Slurm().Partition("short").Time(time.Hour).CPUs(10)).
		Run()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(table)
}

func ExampleLoad() {
	dir := sl.Must(os.MkdirTemp("", "example"))
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "runs.json")

	runs := sl.Must(sl.Regression().Signal(sl.Sparse(0.1, 1)).StepSize(0.2).Simulate().Seed(7).At(1).Run())
	if err := runs.Save(path); err != nil {
		panic(err)
	}
	again := sl.Must(sl.Load[sl.Runs](path))
	fmt.Println(again.Seed, again.MSE().Values[0] == runs.MSE().Values[0])
	// Output: 7 true
}

// Collect reads what a cluster has finished so far, and needs no Slurm.
func ExampleSlurm() {
	dir := sl.Must(os.MkdirTemp("", "example"))
	defer func() { _ = os.RemoveAll(dir) }()
	sweep := sl.Sweep(func(k sl.Knobs) sl.LimitBuilder {
		return sl.Regression().Signal(sl.Point(1)).StepSize(k.Get("step")).Limit()
	}, sl.Among("step", 0.5, 1)).Remember(dir)
	sl.Must(sweep.Run()) // here, in place of Submit

	cluster := sl.Slurm().Partition("short").Time(time.Hour).Option("mem", "4G")
	table := sl.Must(sweep.On(cluster).Collect())
	fmt.Printf("%.3f\n", sl.Must(table.Column("MSE")).Theory)
	// Output: [0.333 1.000]
}
