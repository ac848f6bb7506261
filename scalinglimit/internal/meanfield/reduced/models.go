package reduced

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/online"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/random"
)

// Trial is a built-in algorithm on a walk. It is an [online.Process] whose State is the stand-ins of the vectors, end to end.
type Trial struct {
	*Walk
	steps   int
	advance func(first, count int)
}

// Advance implements online.Process.
func (t *Trial) Advance(steps int) {
	t.advance(t.steps, steps)
	t.steps += steps
}

// State implements online.Process.
func (t *Trial) State() (state []float64) {
	for i := range t.Rows {
		state = append(state, t.StandIn(i)...)
	}
	return state
}

// First is the length of the last vector.
func (t *Trial) First() float64 { return floats.Norm(t.Rows[len(t.Rows)-1], 2) }

// UseCores does nothing: a trial takes one core.
func (t *Trial) UseCores(int) {}

// scalars draws a trial's noise, whose law has mean 0 and variance 1.
type scalars struct {
	normals *normals // if the law is normal
	other   func() float64
}

func newScalars(law online.Law, key random.Key) scalars {
	if law.Normal() {
		return scalars{normals: newNormals(key, random.Noise)}
	}
	return scalars{other: law.Scalars(key)}
}

func (s scalars) draw() float64 {
	if s.normals == nil {
		return s.other()
	}
	return s.normals.take(1)[0]
}

// Linear begins a trial of a linear predictor, whose inputs are normal with one deviation. Its penalty
// must be a ridge. The rows are ξ and the error x − ξ, which so keeps its digits however small it grows.
func Linear(m online.Linear, deviation float64, rows [][]float64, n int, key random.Key) *Trial {
	const signal, miss = 0, 1
	w, noise, coin := NewWalk(rows, 1, n, key), newScalars(m.NoiseLaw, key), key.Rand(random.Coin)
	gains, fields, shrink := [][]float64{{0, 0}}, make([]float64, 2), 2*m.Penalty.Ridge
	var transfers []Transfer
	if shrink > 0 || m.Decay > 0 {
		transfers = []Transfer{{miss, miss, -shrink}, {signal, miss, m.Decay - shrink}}
	}
	if m.Decay > 0 || m.Wander > 0 {
		w.Fixed, transfers = 0, append(transfers, Transfer{signal, signal, -m.Decay})
		gains = append(gains, []float64{math.Sqrt(m.Wander), -math.Sqrt(m.Wander)})
	}
	return &Trial{Walk: w, advance: func(first, count int) {
		for step := first; step < first+count; step++ {
			w.Draw(0, fields)
			gap, disturbance := -deviation*fields[miss], m.Noise*noise.draw()
			g := gap + disturbance
			if m.Gain != nil {
				g = m.Gain(deviation*fields[signal], gap, disturbance, coin)
			}
			gains[0][miss] = m.StepSize(float64(step)*w.perStep) * deviation * (1 - shrink*w.perStep) * g
			if len(gains) > 1 {
				w.Draw(1, fields)
			}
			w.Move(gains, transfers)
		}
	}}
}

// Network begins a trial of a network with normal inputs. The rows are the teachers, and then the students.
func Network(m online.Network, rows [][]float64, n int, key random.Key) *Trial {
	teachers := len(rows) - m.Students
	w, noise := NewWalk(rows, teachers, n, key), newScalars(m.NoiseLaw, key)
	gains, fields := [][]float64{make([]float64, len(rows))}, make([]float64, len(rows))
	students := gains[0][teachers:]
	return &Trial{Walk: w, advance: func(first, count int) {
		for step := first; step < first+count; step++ {
			w.Draw(0, fields)
			gap := m.Noise * noise.draw()
			for _, field := range fields[:teachers] {
				value, _ := m.Activation(field)
				gap += value
			}
			for i, field := range fields[teachers:] {
				value, slope := m.Activation(field)
				gap, students[i] = gap-value, slope
			}
			gain := m.StepSize(float64(step)*w.perStep) * gap
			for i := range students {
				students[i] *= gain
			}
			w.Move(gains, nil)
		}
	}}
}

// Oja begins a trial of Oja's rule with normal inputs. The rows are the features, and then the estimates:
// two orthonormal sets. A ridge would only scale the estimates, which are rescaled, so the penalty is not read.
func Oja(m online.Subspace, rows [][]float64, n int, key random.Key) *Trial {
	rank := len(m.SNRs)
	w, noise := NewWalk(rows, rank, n, key), newScalars(m.NoiseLaw, key)
	gains, fields := [][]float64{make([]float64, 2*rank)}, make([]float64, 2*rank)
	spikes, transfers := make([]float64, rank), make([]Transfer, 0, rank*rank)
	along := make([]float64, 2*rank)
	return &Trial{Walk: w, advance: func(first, count int) {
		for step := first; step < first+count; step++ {
			w.Draw(0, fields)
			for j, ω := range m.SNRs {
				spikes[j] = math.Sqrt(ω) * noise.draw()
			}
			τ := m.StepSize(float64(step) * w.perStep)
			transfers = transfers[:0]
			for i := rank; i < 2*rank; i++ {
				for j, spike := range spikes {
					fields[i] += spike * w.Overlap(i, j)
				}
				gains[0][i] = τ * fields[i]
				for j, spike := range spikes {
					transfers = append(transfers, Transfer{j, i, gains[0][i] * spike})
				}
			}
			w.Move(gains, transfers)
			orthonormalize(w.Rows[rank:], fields[rank:], along)
		}
	}}
}

// orthonormalize takes X to (XX′)^(−½)X, for rows whose XX′ is the identity plus a multiple of ss′.
// Only their combination along s has changed its length.
func orthonormalize(rows [][]float64, s, along []float64) {
	square := matrix.ShortDot(s, s)
	if square == 0 {
		return
	}
	clear(along)
	for i, row := range rows {
		addScaled(along, s[i], row)
	}
	shrink := (math.Sqrt(square/matrix.ShortDot(along, along)) - 1) / square
	for i, row := range rows {
		addScaled(row, shrink*s[i], along)
	}
}
