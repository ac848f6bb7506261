package lpsasim

import (
	"context"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/fault"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/lpsa"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/random"
)

// A walker is one trial of any problem: the algorithm as it is written.
type walker struct {
	*lpsa.Model
	ticker   lpsa.Ticker
	debiased bool
	noise    *rand.Rand
	coin     coin

	x               []float64 // a copy for each part
	point, gradient []float64
}

func newWalker(p *Plan, trial int) *walker {
	m := p.Model
	return &walker{
		Model: m, ticker: p.Schedule.Ticker(), debiased: p.Schedule.Debiased,
		noise: random.Key{Seed: p.Seed, Trial: trial}.Rand(random.Noise), coin: newCoin(p.Seed, trial),
		x: slices.Repeat(m.Start, len(m.Parts)), point: make([]float64, len(m.Start)), gradient: make([]float64, len(m.Start)),
	}
}

func (w *walker) advance(ctx context.Context, from, to int) {
	d := len(w.point)
	for n := from + 1; n <= to; n++ {
		eta, p := w.ticker.At(float64(n))
		for k, part := range w.Parts {
			if ctx.Err() != nil {
				return
			}
			x := w.x[k*d : k*d+d]
			copy(w.point, x)
			if w.debiased {
				part.Sample(w.gradient, w.point, w.noise)
				floats.AddScaledTo(w.point, x, eta/p, w.gradient)
			}
			part.Sample(w.gradient, w.point, w.noise)
			floats.AddScaled(x, -eta, w.gradient)
		}
		if w.coin.toss(1 - p) {
			w.coin.renew()
			w.project()
		}
	}
}

// project costs Kd for K parts, and d² at most for the constraint.
func (w *walker) project() {
	d := len(w.point)
	lpsa.Average(w.point, w.x)
	w.Constraint.Flatten(w.x[:d], w.point)
	floats.Add(w.x[:d], w.Constraint.Point)
	for part := range slices.Chunk(w.x[d:], d) {
		copy(part, w.x[:d])
	}
}

func (w *walker) read(dst []float64, _ int) int {
	copy(dst, w.x)
	for part := range slices.Chunk(dst, len(w.Optimum)) {
		floats.Sub(part, w.Optimum)
	}
	return w.coin.heads
}

func (w *walker) diverged(int) bool { return slices.ContainsFunc(w.x, fault.Diverged) }
