package response

import (
	"math"
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/gauss"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/search"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
)

const (
	// mostJumps bounds those of a staircase. Each costs about what an integral over v costs for one node.
	mostJumps = 16
	// probesPerOctave puts the points at which a response is tried 4% apart.
	probesPerOctave = 16
	// leastBlur is the least deviation of v given u, over that of v, for which a jump's layer can be resolved.
	leastBlur = 1e-7
)

// staircase is a response that is constant between a few jumps, such as a sign or a quantizer.
// Given u, each level has a normal chance in closed form, which saves the integral over v.
type staircase struct {
	jumps  []float64 // increasing
	levels []float64 // levels[j] holds from jumps[j−1] to jumps[j]
}

// staircaseOf returns the response as a staircase, or nil if it is not one.
func staircaseOf(response func(v float64) float64, scale float64) *staircase {
	var undefined error // the solver will report it, if it matters
	defer fault.Catch(&undefined)
	var probes []float64
	for i := -probedOctaves * probesPerOctave; i <= probedOctaves*probesPerOctave; i++ {
		v := scale * math.Exp2(float64(i)/probesPerOctave)
		probes = append(probes, v, -v)
	}
	slices.Sort(probes)

	s := &staircase{levels: []float64{response(probes[0])}}
	for i, v := range probes[1:] {
		before, after := s.levels[len(s.levels)-1], response(v)
		if after == before {
			continue
		}
		jump := search.Bisect(probes[i], v, func(v float64) bool { return response(v) != before })
		if len(s.jumps) == mostJumps || response(jump+rounding*max(scale, math.Abs(jump))) != after {
			return nil
		}
		s.jumps, s.levels = append(s.jumps, jump), append(s.levels, after)
	}
	return s
}

// overStaircase is givenNoise for a response that is a staircase, and noise of one value.
func (a *average) overStaircase(noise float64) values {
	p, s := a.prediction(), a.staircase
	blur := a.root * math.Sqrt(p.sineSquared) // the deviation of v, given u

	// The chances of the labels 1 and −1 on each level. Without labels, a level is the target itself.
	var plus, minus [mostJumps + 1]float64
	if a.Labels {
		for j, level := range s.levels {
			plus[j], minus[j] = a.chances(level + noise)
		}
	}
	given := func(z float64) values {
		u, center := p.size*z, a.root*p.cosine*z
		var up, down float64
		if a.Labels {
			up, down = a.Loss.Gain(u, 1), a.Loss.Gain(u, -1)
		}
		var mean, rise, meanSquare float64
		from := math.Inf(-1) // the level's ends, in standard scores of v given u
		for j, level := range s.levels {
			to := math.Inf(1)
			if j < len(s.jumps) {
				to = (s.jumps[j] - center) / blur
			}
			g, squared := plus[j]*up+minus[j]*down, plus[j]*up*up+minus[j]*down*down
			if !a.Labels {
				g = a.Loss.Gain(u, level+noise)
				squared = g * g
			}
			chance := between(from, to)
			mean += chance * g
			meanSquare += chance * squared
			rise += (gauss.Density(from) - gauss.Density(to)) / blur * g
			from = to
		}
		return p.values(z, mean, a.root*rise, meanSquare)
	}

	var breaks []float64
	for _, level := range s.levels { // a loss is likely to have a kink at its target
		if a.Labels {
			level = 1 - noise
		}
		breaks = append(breaks, (level+noise)/p.size)
	}
	if pace := math.Abs(a.root * p.cosine); pace > 0 {
		for _, jump := range s.jumps {
			breaks = append(breaks, layerEdges(jump/pace, gauss.Reach*blur/pace)...)
		}
	}
	over := integrator{tolerance: a.tolerance, slopeRounding: rounding / p.size}
	return over.mean(normal, bothSides(given), breaks...)
}

// between is the chance that a standard normal variable lies in an interval. It keeps the digits of either tail.
func between(lo, hi float64) float64 {
	if lo > 0 {
		lo, hi = -hi, -lo
	}
	return gauss.CDF(hi) - gauss.CDF(lo)
}
