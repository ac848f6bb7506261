package measure

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
)

const (
	// MaxHeavy is the most atoms that are all followed one by one. Of more than this,
	// only 0 and those with at least 1/MaxHeavy of the weight are.
	MaxHeavy = 32

	// A bin of a digest has at most 1/digestBins of the points and of their range, and is no wider than
	// digestRatio times its distance from 0. Its rule then gives exp(−xt) to about 1e-13 at any t.
	digestBins  = 256
	digestRatio = 0.125
	digestNodes = 4
)

// separate splits atoms into the heavy ones and a digest of the rest.
func separate(atoms Points) (heavy, light Points) {
	for i, x := range atoms.Values {
		if weight := atoms.Weights[i]; len(atoms.Values) <= MaxHeavy || x == 0 || weight >= 1.0/MaxHeavy {
			heavy.Add(x, weight)
		} else {
			light.Add(x, weight)
		}
	}
	return heavy, digest(light)
}

// digest replaces very many increasing points by a Gauss rule on each of some bins, so that later
// work does not grow with their number. Every later rule is built on it, so no two passes would
// show its error: the bins must be narrow on every scale that a solver can feel.
func digest(p Points) (out Points) {
	n := len(p.Values)
	if n <= 2*digestBins*digestNodes {
		return p
	}
	widest := (p.Values[n-1] - p.Values[0]) / digestBins
	for from := 0; from < n; {
		first := p.Values[from]
		width := min(widest, digestRatio*math.Abs(first))
		to := max(from+1, min(sort.SearchFloat64s(p.Values, first+width), from+n/digestBins))
		out.join(Points{p.Values[from:to], p.Weights[from:to]}.gauss(digestNodes))
		from = to
	}
	return out
}

// Stratum is a piece of a measure: one heavy atom if Lo equals Hi, and otherwise
// all the rest of the measure in [Lo, Hi).
type Stratum struct {
	Lo, Hi float64
}

// IsAtom reports whether the stratum is a single value.
func (s Stratum) IsAtom() bool { return s.Lo == s.Hi }

// Heavy returns the atoms that are strata of their own.
func (m *Measure) Heavy() Points { return m.heavy }

// Strata returns a first partition of the measure: its heavy atoms, and the rest cut at a few standard
// scores. No stratum straddles 0, where penalties have their kinks.
func (m *Measure) Strata() (strata []Stratum) {
	for _, x := range m.heavy.Values {
		strata = append(strata, Stratum{x, x})
	}
	rest := m.Restrict(Stratum{-math.MaxFloat64, math.MaxFloat64})
	if len(rest.Values) == 0 {
		return strata
	}
	mean, deviation := rest.meanStdDev()
	edges := []float64{-math.MaxFloat64, 0, math.MaxFloat64}
	for _, z := range []float64{-2.4, -1.2, 0, 1.2, 2.4} {
		if edge := mean + z*deviation; math.Abs(edge) > deviation/2 { // or the cut at 0 will do
			edges = append(edges, edge)
		}
	}
	slices.Sort(edges)
	return append(strata, m.cut(edges...)...)
}

// Refine cuts a stratum into pieces whose rules should each have 1/gain of its error.
// It returns an atom, or a stratum with a gain of at most 1, as it is.
func (m *Measure) Refine(s Stratum, gain float64) (pieces []Stratum) {
	const (
		narrowest = 1e-12 // a width, relative to the mean, that is all but rounding
		order     = 6     // the error of a rule goes as its mass times this power of its width
		mostShare = 0.7   // of the error that a half is taken to keep, so that the cutting ends
	)
	if !(gain > 1) {
		return []Stratum{s}
	}
	whole := m.Restrict(s)
	mean, deviation := whole.meanStdDev()
	if deviation <= narrowest*math.Abs(mean) {
		return []Stratum{s}
	}
	for _, half := range m.cut(s.Lo, mean, s.Hi) {
		part := m.Restrict(half)
		_, narrower := part.meanStdDev()
		share := floats.Sum(part.Weights) / floats.Sum(whole.Weights) * math.Pow(min(1, narrower/deviation), order)
		pieces = append(pieces, m.Refine(half, gain*min(share, mostShare))...)
	}
	return pieces
}

// cut returns the strata between the edges that hold some of the measure.
func (m *Measure) cut(edges ...float64) (strata []Stratum) {
	for i, edge := range edges[1:] {
		if s := (Stratum{edges[i], edge}); s.Lo < s.Hi && len(m.Restrict(s).Values) > 0 {
			strata = append(strata, s)
		}
	}
	return strata
}

// Restrict returns fine weighted points that stand for a stratum.
func (m *Measure) Restrict(s Stratum) (points Points) {
	if s.IsAtom() {
		return m.heavy.within(s.Lo, math.Nextafter(s.Lo, math.Inf(1)))
	}
	m.each(m.light, s.Lo, s.Hi, points.Add)
	return points
}

// EachLight is Each for a stratum that is not an atom: it leaves out the heavy atoms.
func (m *Measure) EachLight(s Stratum, visit func(x, weight float64)) {
	m.each(m.Atoms, s.Lo, s.Hi, func(x, weight float64) {
		if _, heavy := slices.BinarySearch(m.heavy.Values, x); !heavy {
			visit(x, weight)
		}
	})
}

// Covers reports whether x is a value that the measure can take in a stratum.
func (m *Measure) Covers(s Stratum, x float64) bool {
	_, found := slices.BinarySearch(m.Atoms.Values, x)
	for _, p := range m.Parts {
		found = found || math.Abs(x-p.Center) <= p.Width*shapes[p.Family].reach
	}
	return found && s.Lo <= x && x < s.Hi
}

// Rule returns a Gauss rule of at most size points for a stratum.
func (m *Measure) Rule(s Stratum, size int) Points { return m.Restrict(s).gauss(size) }

// Stratified returns the Gauss rules of at most size points for all the first Strata.
func (m *Measure) Stratified(size int) (rule Points) {
	for _, stratum := range m.Strata() {
		rule.join(m.Rule(stratum, size))
	}
	return rule
}

// Sketch replaces a law of many values by a Gauss rule with so many nodes on each stratum.
// A limit is several times cheaper with it, and near enough to steer a search.
func (m *Measure) Sketch(nodes int) *Measure {
	rule := m.Stratified(nodes)
	if len(rule.Values) > MaxHeavy { // it would be cut into strata again
		return m
	}
	return New(rule, nil)
}
