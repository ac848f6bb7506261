package scalinglimit_test

import (
	"runtime"
	"testing"
	"time"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// BenchmarkSweep times a sweep of 10,000 points between sweeps of 1,000, so that a busy machine
// slows both. The points cost next to nothing, which lets the sweep's own cost show. It also
// reports the live memory at the last point, beside that of the table alone.
func BenchmarkSweep(b *testing.B) {
	const small, large = 1000, 10_000
	for _, place := range []string{"memory", "directory"} {
		b.Run(place, func(b *testing.B) {
			run := func(points int, atLastPoint func()) *sl.SweepTable {
				sweep := sl.Sweep(func(k sl.Knobs) sl.SimulationBuilder {
					if k.Get("step") == 1 {
						atLastPoint()
					}
					return sweptRuns(k)
				}, sweptSteps.Points(points))
				if place == "directory" {
					sweep = sweep.Remember(b.TempDir())
				}
				return sl.Must(sweep.Run())
			}
			seconds := map[int]float64{}
			for b.Loop() {
				for _, points := range []int{small, small, small, small, small, large, small, small, small, small, small} {
					began := time.Now()
					run(points, func() {})
					seconds[points] += time.Since(began).Seconds()
				}
			}
			b.ReportMetric(10*seconds[large]/seconds[small], "large/small")
			b.ReportMetric(1e6*seconds[large]/large/float64(b.N), "µs/point")

			before, during := liveBytes(), 0.0
			table := run(large, func() { during = liveBytes() })
			b.ReportMetric((during-before)/large, "live-B/point")
			b.ReportMetric((liveBytes()-before)/large, "table-B/point")
			runtime.KeepAlive(table)
		})
	}
}

func liveBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // which empties the pools
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
