package lpsasim

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/lpsa"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/random"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
)

const lanes = vector.Trials

// diagonal is a quadratic problem for the error x − x*, in the eigenvectors of H. The
// rotation changes nothing in the algorithm, and spares it the product Hx.
type diagonal struct {
	*Plan
	axes       lpsa.Basis
	descent    vector.Descent
	constraint lpsa.Constraint
	start      []float64
}

func diagonalize(p *Plan) *diagonal {
	m := p.Model
	curvatures, vectors := matrix.EigenSym(m.Hessian)
	axes := lpsa.Basis(vectors)
	rotate := func(b lpsa.Basis) (rotated lpsa.Basis) {
		for _, v := range b {
			rotated = append(rotated, axes.Coordinates(v))
		}
		return rotated
	}
	descent := vector.Descent{Curvature: curvatures, Gradient: axes.Coordinates(m.Gradient)}
	descent.Mix, descent.Independent = mixture(axes.Restrict(m.Noise))
	return &diagonal{
		Plan: p, axes: axes, descent: descent,
		constraint: lpsa.Constraint{Free: rotate(m.Constraint.Free), Normal: rotate(m.Constraint.Normal)},
		start:      axes.Coordinates(floats.SubTo(make([]float64, len(axes)), m.Start, m.Optimum)),
	}
}

// mixture returns the weights of the normals in each coordinate's noise. If the covariance
// is diagonal but for rounding, as isotropic noise is, each coordinate needs only its own.
func mixture(covariance *mat.SymDense) (mix []float64, independent bool) {
	const rounding = 1e-13 // of a correlation
	d := covariance.SymmetricDim()
	independent = true
	for i := range d {
		mix = append(mix, math.Sqrt(max(0, covariance.At(i, i))))
		for j := range i {
			independent = independent && math.Abs(covariance.At(i, j)) <= rounding*mix[i]*mix[j]
		}
	}
	if independent {
		return mix, true
	}
	return slices.Concat(matrix.Transposed(lpsa.Factor(covariance))...), false
}

// A lockstep is a trial in each lane of the vector kernel. The lanes share one stream of
// normals and all always run, so a trial's numbers depend on the seed and its index alone.
type lockstep struct {
	*diagonal
	ticks   ticks
	y       []float64 // coordinate i of a member is y[i*lanes + member]
	coins   [lanes]coin
	normals *random.Stream

	// The coins are tossed only when one will come up heads. Until then tails is their chance not to,
	// which must stay above due.
	tails, due float64

	draws, unread []float32
	column        []float64 // scratch
}

func (q *diagonal) newLockstep(first int) team {
	d, perStep := len(q.start), q.descent.Draws()
	l := &lockstep{
		diagonal: q, ticks: newTicks(q.Schedule.Clock), tails: 1, due: math.Inf(1), normals: random.Key{Seed: q.Seed, Trial: first}.Normals(random.Noise),
		draws: make([]float32, perStep*vector.Batch/lanes), column: make([]float64, d),
	}
	for _, v := range q.start {
		l.y = append(l.y, slices.Repeat([]float64{v}, lanes)...)
	}
	for member := range l.coins {
		l.coins[member] = newCoin(q.Seed, first+member)
	}
	return l
}

func (l *lockstep) advance(_ context.Context, from, to int) {
	perStep := l.descent.Draws()
	for n := from + 1; n <= to; n++ {
		if len(l.unread) == 0 {
			l.normals.Fill32(l.draws)
			l.unread = l.draws
		}
		eta, chance := l.ticks.at(n)
		l.descent.Step(l.y, l.unread[:perStep], eta)
		l.unread = l.unread[perStep:]
		l.tails *= 1 - chance
		if l.tails < l.due {
			l.toss()
		}
	}
}

// toss settles every coin up to now, and finds when the next is due.
func (l *lockstep) toss() {
	least := math.Inf(1)
	for member := range l.coins {
		c := &l.coins[member]
		if c.toss(l.tails) {
			l.project(member)
		}
		if c.survival < least {
			least = c.survival
		}
	}
	l.tails, l.due = 1, 1/least
}

// project works on the member's column in place, by the shorter of the two bases. It is the
// main cost when projections are frequent, and too short a job to repay calls to a library.
func (l *lockstep) project(member int) {
	l.coins[member].renew()
	y, basis, sign := l.y[member:], l.constraint.Normal, -1.0
	rebuild := len(l.constraint.Free) < len(basis)
	if rebuild {
		basis, sign = l.constraint.Free, 1
	}
	for k, v := range basis {
		var dot float64
		for i, weight := range v {
			dot += weight * y[i*lanes]
		}
		l.column[k] = sign * dot
	}
	for i := 0; rebuild && i < len(l.column); i++ {
		y[i*lanes] = 0
	}
	for k, v := range basis {
		dot := l.column[k]
		for i, weight := range v {
			y[i*lanes] += dot * weight
		}
	}
}

func (l *lockstep) gather(member int) []float64 {
	for i := range l.column {
		l.column[i] = l.y[i*lanes+member]
	}
	return l.column
}

func (l *lockstep) read(dst []float64, member int) int {
	clear(dst)
	for i, v := range l.gather(member) {
		floats.AddScaled(dst, v, l.axes[i])
	}
	return l.coins[member].heads
}

func (l *lockstep) runningMean([]float64, int) bool { return false }

func (l *lockstep) diverged(member int) bool {
	return slices.ContainsFunc(l.gather(member), fault.Diverged)
}

// anchorBits is how many leading bits a step shares with its anchor, which is then within 1/64 of it.
const anchorBits = 7

// ticks gives a clock's step size and chance at one step after another. They are powers of the step,
// and a logarithm and two exponentials would cost as much as the rest of a team's step. So they are
// computed at anchors, and follow the binomial series in between, to rounding.
type ticks struct {
	ticker            lpsa.Ticker
	period            int
	etaFade, rateFade binomial
	anchor            int
	atAnchor          lpsa.Tick
	reciprocal        float64
}

func newTicks(c lpsa.Clock) ticks {
	return ticks{ticker: c.Ticker(), period: c.Period, etaFade: newBinomial(-c.Alpha), rateFade: newBinomial(-c.Alpha * c.Beta)}
}

func (t *ticks) at(n int) (eta, chance float64) {
	shift := max(0, bits.Len(uint(n))-anchorBits)
	if anchor := n >> shift << shift; anchor != t.anchor {
		t.anchor, t.atAnchor, t.reciprocal = anchor, t.ticker.At(float64(anchor)), 1/float64(anchor)
	}
	x := float64(n-t.anchor) * t.reciprocal
	eta = t.atAnchor.Eta * t.etaFade.at(x)
	switch {
	case t.period > 0 && n%t.period == 0:
		return eta, 1
	case t.period > 0:
		return eta, 0
	case t.atAnchor.Chance == 1: // it may be capped
		return eta, t.ticker.At(float64(n)).Chance
	default:
		return eta, t.atAnchor.Chance * t.rateFade.at(x)
	}
}

// binomial is the series of (1 + x)^exponent, but for its leading 1.
type binomial [8]float64

func newBinomial(exponent float64) (b binomial) {
	term := 1.0
	for k := range b {
		term *= (exponent - float64(k)) / float64(k+1)
		b[k] = term
	}
	return b
}

// at sums the series by Estrin's scheme, whose products do not wait for each other.
func (b *binomial) at(x float64) float64 {
	x2 := x * x
	return 1 + x*(b[0]+x*b[1]+x2*(b[2]+x*b[3])+x2*x2*(b[4]+x*b[5]+x2*(b[6]+x*b[7])))
}
