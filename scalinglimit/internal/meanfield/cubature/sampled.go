package cubature

import (
	"math/rand/v2"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/spread"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/gauss"
)

const (
	// summedCases is the most combinations of outcomes that are summed at each point. More are sampled too.
	summedCases = 8
	// wedgePoints is the least product of the points and a wedge's angle at which it is hit often enough to show in the scatter.
	wedgePoints = 20
)

// Sampled averages over one scramble of a quasi-random sequence. It has no measure of its error:
// that is the scatter between scrambles.
type Sampled struct {
	f      *Integrand
	rule   *spread.Cubature
	summed bool
	age    int // in averages
	source *rand.Rand

	point  *Point
	values []float64
	sums   tally
}

// NewSampled returns a method of so many points. Each seed gives an independent scramble.
func NewSampled(f *Integrand, count, seed int) *Sampled {
	s := &Sampled{f: f, summed: f.cases() <= summedCases, point: f.NewPoint(), values: make([]float64, f.Size), sums: make(tally, 2*f.Size)}
	s.source = rand.New(rand.NewPCG(uint64(seed), 0))
	dimension := len(f.Factor)
	if !s.summed {
		dimension += len(f.Chances)
	}
	s.rule = spread.Normals(max(1, dimension), count, seed)
	return s
}

// Mean implements Method.
func (s *Sampled) Mean(bool) ([]float64, error) {
	p := s.point
	clear(s.sums)
	for i, weight := range s.rule.Weights {
		for axis := range p.Z {
			p.Z[axis] = s.rule.Points[axis][i]
		}
		s.f.correlate(p, 0)
		if s.summed {
			for index := range int(s.f.cases()) {
				s.add(weight * s.f.choose(p, index))
			}
			continue
		}
		for j, chances := range s.f.Chances {
			p.Outcomes[j] = outcomeAt(chances, gauss.CDF(s.rule.Points[len(p.Z)+j][i]))
		}
		s.add(weight)
	}
	s.age++
	sparse := s.f.thinness()*float64(len(s.rule.Weights)) < wedgePoints
	if s.f.hides(s.sums) || sparse && s.age%surveyEvery == 1 && s.f.hasWedge() {
		return nil, ErrMissed
	}
	return s.sums.means(), nil
}

func (s *Sampled) add(weight float64) {
	s.f.At(s.point, s.values)
	s.sums.add(weight, s.values)
}
