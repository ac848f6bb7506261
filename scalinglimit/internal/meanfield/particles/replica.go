package particles

import (
	"context"
	"math"
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/joint"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/ode"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/random"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
)

const (
	samplePeriod = 4       // the steps between two samples of a window; closer ones would be much alike
	mostKept     = 1 << 16 // coordinates of one cloud, over all times
	leastKept    = 1 << 10 // at each time

	mostRetries = 12   // of one step, each up to 1/leastGrowth times shorter
	leastGrowth = 0.1  // from one try of a step to the next
	leastSteps  = 50   // over the horizon, so that dynamics that vary with time are looked at throughout
	ceiling     = 1e50 // a root mean square whose square is fault.Huge
)

// A replica is one independent solution, with the rougher ones that share its noise and show its bias.
type replica struct {
	*Problem
	resolution
	coarse *integrator   // chooses the steps
	fine   *integrator   // halves them; in a Sketch it is the coarse one
	halves []*integrator // each has half of the coarse one's particles

	firstSquares []float64 // as drawn, to hold against the system's exact ones

	stream             *random.Stream
	draws              []float32
	early, late, whole [][]float64 // normals, for a step's halves and for all of it

	t, h     float64
	ends     []float64      // of the steps so far
	indices  []int          // of the particles whose coordinates are kept
	recorded [2]joint.Cloud // those coordinates, in the coarse and the fine solution
}

// newReplica draws a first cloud. The index picks the random numbers.
func newReplica(p *Problem, at resolution, index int) *replica {
	key := random.Key{Trial: index}
	source := key.Rand(random.Start)
	a, b := p.Start(at.size/2, source), p.Start(at.size/2, source)
	size := a.Size() + b.Size()
	r := &replica{
		Problem: p, resolution: at, firstSquares: p.drawnSquares(a, b),
		stream: key.Normals(random.Paths), draws: make([]float32, size/2),
		early: matrix.New(p.Noises, size), late: matrix.New(p.Noises, size), whole: matrix.New(p.Noises, size),
	}
	r.coarse = newIntegrator(p.System, joined(a, b), 0)
	r.fine = r.coarse
	if p.Effort != Sketch {
		r.fine = newIntegrator(p.System, joined(a, b), 0)
		r.halves = []*integrator{newIntegrator(p.System, a, 0), newIntegrator(p.System, b, a.Size())}
	}
	if p.Coordinates {
		keep := max(leastKept, mostKept/len(p.Times))
		r.indices, r.recorded[0].Weights = r.fine.cloud.thinned(max(1, size/keep))
		r.recorded[1].Weights = r.recorded[0].Weights
	}
	return r
}

func (r *replica) integrators() []*integrator {
	return slices.Compact(append([]*integrator{r.coarse, r.fine}, r.halves...))
}

func (r *replica) done() bool { return len(r.fine.averages) == len(r.Times) }

func (r *replica) steps() int { return len(r.ends) }

// advance begins a new window, and goes on until the last time or that count of steps.
func (r *replica) advance(ctx context.Context, steps int, report func(elapsed float64)) error {
	integrators := r.integrators()
	for _, in := range integrators {
		in.samples = 0
	}
	for !r.done() {
		next := r.Times[len(r.fine.averages)]
		if r.t == next {
			r.record(false)
			continue
		}
		if r.steps() == steps {
			return context.Cause(ctx)
		}
		before := r.t
		if err := r.stepTowards(ctx, next); err != nil {
			return err
		}
		report(r.t - before)
		if !r.Varies && r.steps()%samplePeriod == 0 {
			for _, in := range integrators {
				in.sample()
			}
		}
	}
	return nil
}

// stepTowards takes one step, which passes neither the time nor a stop. It fails if the cloud diverges.
func (r *replica) stepTowards(ctx context.Context, time float64) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if i, _ := slices.BinarySearch(r.Stops, math.Nextafter(r.t, time)); i < len(r.Stops) {
		time = min(time, r.Stops[i])
	}
	r.step(time)
	r.ends = append(r.ends, r.t)
	if size := math.Sqrt(slices.Max(r.fine.squares())); !(size <= ceiling) {
		return &ode.DivergedError{Time: r.t}
	}
	return nil
}

// step moves every cloud by one step, which ends at the stop if it gets that far.
func (r *replica) step(stop float64) {
	r.drawNormals()
	if r.steps() == 0 {
		r.h = r.firstStep()
	}
	if r.Varies {
		r.h = min(r.h, r.lastTime()/leastSteps)
	}
	var h, correction float64
	for range mostRetries {
		h = min(r.h, stop-r.t)
		r.coarse.try(r.t, h, r.whole)
		correction = r.coarse.correction(r.t, h)
		if correction <= 2*r.correction {
			break
		}
		r.h = h * r.growth(correction, 1)
	}
	r.coarse.accept()
	for _, half := range r.halves {
		half.step(r.t, h, r.whole)
	}
	if r.fine != r.coarse {
		r.fine.step(r.t, h/2, r.early)
		r.fine.step(r.t+h/2, h/2, r.late)
	}
	// A step that the stop cut short says little of the next. The square root damps the noise in the correction.
	if h > r.h/2 {
		r.h = h * math.Sqrt(r.growth(correction, 4))
	}
	if h == stop-r.t {
		r.t = stop
	} else {
		r.t += h
	}
}

// growth is the factor, up to the most, that brings a step with this correction to the one wanted.
func (r *replica) growth(correction, most float64) float64 {
	if math.IsNaN(correction) {
		return leastGrowth
	}
	return max(leastGrowth, min(r.correction/correction, most))
}

// firstStep finds the step with the wanted correction, whatever the units of time.
func (r *replica) firstStep() float64 {
	const decades, closeEnough = 40, 1e-3
	h := min(r.lastTime(), 1) / 100
	for range decades {
		r.coarse.try(0, h, r.whole)
		growth := r.growth(r.coarse.correction(0, h), 1/leastGrowth)
		h *= growth
		if math.Abs(growth-1) < closeEnough || h > r.lastTime() {
			break
		}
	}
	return min(h, r.lastTime())
}

// drawNormals draws the noise of a step's two halves, with opposite values in each pair.
func (r *replica) drawNormals() {
	for j, whole := range r.whole {
		for _, normals := range [][]float64{r.early[j], r.late[j]} {
			r.stream.Fill32(r.draws)
			for i, z := range r.draws {
				normals[2*i], normals[2*i+1] = float64(z), -float64(z)
			}
		}
		copy(whole, r.early[j])
		vector.AddScaled(whole, 1, r.late[j]) // whitening restores the scale
	}
}

// record keeps the averages for the next of the problem's times, and the coordinates if they are wanted.
func (r *replica) record(settled bool) {
	for _, in := range r.integrators() {
		in.record(settled)
	}
	if !r.Coordinates {
		return
	}
	for pass, in := range []*integrator{r.coarse, r.fine} {
		x, signal := in.Coordinates(in.cloud)
		r.recorded[pass].Add(r.kept(x), r.kept(signal))
	}
}

func (r *replica) kept(values []float64) []float64 {
	picked := make([]float64, len(r.indices))
	for j, i := range r.indices {
		picked[j] = values[i]
	}
	return picked
}
