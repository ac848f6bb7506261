package plots

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/scalinglab/scalinglab/plots/internal/chart"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

const (
	mostRescaledPaths = 3    // in one panel
	mostPathPoints    = 1000 // on each, besides its jumps
	mostScattered     = 1500
)

// needLimit checks that a comparison has runs, and a limit to hold them against.
func needLimit(both *sl.LPSAComparison) error {
	switch {
	case both == nil || both.Runs == nil:
		return fmt.Errorf("the comparison %w", errNil)
	case both.Limit == nil:
		return fmt.Errorf("the comparison has no limit: %s", both.Notes)
	}
	return nil
}

// DiffusionPaths returns a chart of one coordinate of (u − x*)/√η on the clock Ση, for up to
// three of the trials in KeepPaths, beside as many paths of the diffusion in Theorem 3.3.
// The two sides have the same law, but not the same noise.
func DiffusionPaths(both *sl.LPSAComparison, coordinate int) Figure {
	if err := needLimit(both); err != nil {
		return failed("DiffusionPaths: %w", err)
	}
	f, err := besideLimit(both.Runs, (*sl.LPSARuns).DiffusionPaths, both.Limit.DiffusionPaths, coordinate)
	if err != nil {
		return failed("DiffusionPaths: %w", err)
	}
	return f.XLabel("time on the clock Ση").YLabel(fmt.Sprintf("(u − x*)[%d]/√η", coordinate))
}

// JumpPaths is [DiffusionPaths] for Theorem 3.4: the component of v/η^(1−β) along the
// gradient g, on the clock Ση^β.
func JumpPaths(both *sl.LPSAComparison) Figure {
	if err := needLimit(both); err != nil {
		return failed("JumpPaths: %w", err)
	}
	f, err := besideLimit(both.Runs, (*sl.LPSARuns).JumpPaths, both.Limit.JumpPaths, 0)
	if err != nil {
		return failed("JumpPaths: %w", err)
	}
	return f.XLabel("time on the clock Ση^β").YLabel("v/η^(1−β) along g")
}

func besideLimit(runs *sl.LPSARuns, rescale func(*sl.LPSARuns) ([]sl.LPSAPath, error),
	sample func(count int, duration float64, seed uint64) ([]sl.LPSAPath, error), coordinate int,
) (Figure, error) {
	few := *runs
	few.Paths = few.Paths[:min(len(few.Paths), mostRescaledPaths)]
	simulated, err := rescale(&few)
	if err != nil {
		return Figure{}, err
	}
	if d := len(simulated[0].Values[0]); coordinate < 0 || coordinate >= d {
		return Figure{}, fmt.Errorf("the coordinate is %d: it must be from 0 to %d", coordinate, d-1)
	}
	limiting, err := sample(len(simulated), slices.Max(simulated[0].Times), runs.Seed)
	if err != nil {
		return Figure{}, err
	}
	lo, hi := math.Inf(1), math.Inf(-1)
	side := func(title string, paths []sl.LPSAPath) Figure {
		f := Figure{}.Title(title)
		for i, path := range paths {
			y := path.Coordinate(coordinate)
			lo, hi = min(lo, slices.Min(y)), max(hi, slices.Max(y))
			shown := corners(path)
			f = f.draw(chart.Series{Kind: chart.Path, Color: chart.Color(i), X: pick(path.Times, shown), Y: pick(y, shown)})
		}
		return f
	}
	f := Grid(2, side(fmt.Sprint("real algorithm, from step ", runs.PathsFrom), simulated), side("limit", limiting))
	if margin := (hi - lo) / 20; margin > 0 {
		f = f.YRange(lo-margin, hi+margin)
	}
	return f, nil
}

// corners thins a path evenly on its clock, but keeps both ends of each jump if they are few
// enough to see.
func corners(path sl.LPSAPath) (shown []int) {
	for _, t := range sl.LinSpace(0, path.Times[len(path.Times)-1], mostPathPoints+1) {
		i, _ := slices.BinarySearch(path.Times, t)
		shown = append(shown, i)
	}
	if len(path.Projections) <= mostPathPoints {
		for _, t := range path.Projections {
			i, _ := slices.BinarySearch(path.Times, t)
			shown = append(shown, max(i-1, 0), i, min(i+1, len(path.Times)-1))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(shown)))
}

// LPSAFit returns a histogram of a sample under the density that LPSA's limit predicts, beside
// their quantiles against each other. Where the law holds, those lie on the diagonal.
func LPSAFit(fit sl.LPSAFit) Figure {
	n := len(fit.Values)
	if n == 0 || !(fit.StdDev > 0) {
		return failed("LPSAFit: the fit %w", errNil)
	}
	law := "Gaussian limit"
	lo, hi := fit.Quantile(0.0005), fit.Quantile(0.9995)
	if fit.Exponential {
		law, lo, hi = "exponential limit", min(0, 7*fit.Mean), max(0, 7*fit.Mean)
	}
	x, density := sl.LinSpace(lo, hi, 201), make([]float64, 201)
	for i := range x {
		density[i] = fit.Density(x[i])
	}
	edges, heights := binned(fit.Values, lo, hi)
	left := Figure{}.XLabel(fit.Name).YLabel("density").draw(
		chart.Series{Name: "simulation", Kind: chart.Histogram, Color: 1, X: edges, Y: heights},
		chart.Series{Name: law, X: x, Y: density})

	shown := chart.Spread(n, 150)
	quantiles := make([]float64, len(shown))
	for k, i := range shown {
		quantiles[k] = fit.Quantile((float64(i) + 0.5) / float64(n))
	}
	ends := []float64{quantiles[0], quantiles[len(shown)-1]}
	right := Figure{}.XLabel("quantile of the limit").YLabel("quantile of the simulation").draw(
		chart.Series{Name: "simulation", Kind: chart.Markers, Color: 1, X: quantiles, Y: pick(fit.Values, shown)},
		chart.Series{Name: law, X: ends, Y: ends})
	return Grid(2, left, right).Note(fmt.Sprintf("%d samples. Kolmogorov-Smirnov distance %.2g, p-value %.2g.", n, fit.Distance, fit.PValue))
}

// binned is a histogram of increasing samples, with edges at lo and hi unless the samples
// lie so far out that the bins must widen. A sample within rounding of those counts as inside.
func binned(samples []float64, lo, hi float64) (edges, heights []float64) {
	n := float64(len(samples))
	first, last := min(lo, samples[0]), max(hi, samples[len(samples)-1])
	width := max((hi-lo)/math.Ceil(min(40, 2.5*math.Cbrt(n))), (last-first)/200)
	below, bins := math.Ceil((lo-first)/width-1e-6), math.Ceil((last-lo)/width-1e-6)
	first, bins = lo-below*width, bins+below
	heights = make([]float64, int(bins))
	for _, v := range samples {
		heights[int(max(0, min((v-first)/width, bins-1)))] += 1 / (n * width)
	}
	return sl.LinSpace(first, first+bins*width, len(heights)+1), heights
}

// Autocovariance returns a chart of how long LPSA's rescaled error remembers its past, in
// the paths of KeepPaths and in the diffusion of Theorem 3.3.
func Autocovariance(both *sl.LPSAComparison) Figure {
	if err := needLimit(both); err != nil {
		return failed("Autocovariance: %w", err)
	}
	a, err := both.Autocovariance()
	if err != nil {
		return failed("Autocovariance: %w", err)
	}
	return Line("limit", a.Lags, a.Theory).draw(markers("simulation", 1, a.Lags, a.Simulated, a.StdErr)).
		XLabel("lag on the clock Ση").YLabel("autocovariance of (u − x*)/√η, trace").Note(barsNote)
}

// Ellipses returns a chart of two coordinates of (u − x*)/√η in each trial at a recorded step.
// An ellipse holds 95% of a Gaussian with the mean and covariance of the limit in Theorem 3.3,
// another those of the moments, and a dashed one those of the trials.
func Ellipses(both *sl.LPSAComparison, step, first, second int) Figure {
	if err := needLimit(both); err != nil {
		return failed("Ellipses: %w", err)
	}
	x, errX := both.DiffusionFit(step, first)
	y, errY := both.DiffusionFit(step, second)
	at, errAt := both.Runs.At(step)
	if err := cmp.Or(errX, errY, errAt); err != nil {
		return failed("Ellipses: %w", err)
	}
	scale := 1 / math.Sqrt(both.Runs.Parameters.StepSize(step))
	xs, ys := mat.Col(nil, first, at.Deviations), mat.Col(nil, second, at.Deviations)
	floats.Scale(scale, xs)
	floats.Scale(scale, ys)
	shown := chart.Spread(len(xs), mostScattered)
	f := Figure{}.XLabel(x.Name).YLabel(y.Name).EqualAspect().Note("Each ellipse holds 95% of a Gaussian with that mean and covariance.").
		draw(chart.Series{Name: "simulation", Kind: chart.Scatter, Color: 1, X: pick(xs, shown), Y: pick(ys, shown)})

	add := func(name string, kind chart.Kind, color chart.Color, meanX, meanY, varX, varY, covariance float64) {
		s := chart.Series{Name: name, Kind: kind, Color: color}
		slant, radius := covariance/math.Sqrt(varX), math.Sqrt(-2*math.Log(0.05))
		for _, angle := range sl.LinSpace(0, 2*math.Pi, 101) {
			sin, cos := math.Sincos(angle)
			s.X = append(s.X, meanX+radius*math.Sqrt(varX)*cos)
			s.Y = append(s.Y, meanY+radius*(slant*cos+math.Sqrt(max(0, varY-slant*slant))*sin))
		}
		f = f.draw(s)
	}
	add("limit", chart.Loop, 0, x.Mean, y.Mean, x.StdDev*x.StdDev, y.StdDev*y.StdDev, both.Limit.Covariance.At(first, second))
	if m := both.Moments; m != nil && slices.Contains(m.Steps, step) {
		i := slices.Index(m.Steps, step)
		c, square := m.Covariance[i], scale*scale
		add("moments", chart.Loop, 2, scale*m.Bias[i][first], scale*m.Bias[i][second],
			square*c.At(first, first), square*c.At(second, second), square*c.At(first, second))
	}
	if len(xs) > 2 {
		add("simulation", chart.Dashed, 1, stat.Mean(xs, nil), stat.Mean(ys, nil), stat.Variance(xs, nil), stat.Variance(ys, nil), stat.Covariance(xs, ys, nil))
	}
	return f
}
