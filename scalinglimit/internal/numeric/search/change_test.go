package search

import (
	"math"
	"testing"
)

func TestNarrowCoversABandWithNoAnswer(t *testing.T) {
	const root = 0.3
	for _, band := range []float64{0, 1e-9, 1e-3, 0.2} {
		c, err := Change{Hi: 1, Rises: true}.Narrow(func(lo, hi float64) bool { return hi-lo <= 1e-6 }, func(x float64) (Answer, error) {
			switch {
			case x > root+band/10:
				return Yes, nil
			case x <= root-band:
				return No, nil
			default:
				return Unknown, nil
			}
		})
		if err != nil || c.Lo > root || c.Hi < root || c.Hi-c.Lo > max(1e-6, 3.3*band) || c.Blurred != (band > 1e-6) {
			t.Errorf("with a band of %g: %+v, %v", band, c, err)
		}
	}
}

func TestLineSearches(t *testing.T) {
	if root := Bisect(0, 2, func(x float64) bool { return x*x > 2 }); math.Abs(root-math.Sqrt2) > 1e-15 {
		t.Errorf("the root is %v", root)
	}
	b, err := Bracket{Lo: 0, Hi: 6, X: 1, Value: math.Cos(1)}.Golden(1e-6, func(x float64) (float64, error) { return math.Cos(x), nil })
	if err != nil || math.Abs(b.X-math.Pi) > 1e-6 {
		t.Errorf("the minimum is %+v, %v", b, err)
	}
}

func TestLadderFindsAnEdgeOrSaysWhichEndItReached(t *testing.T) {
	ladder := Ladder{Up: 1.25, Down: 4, Lowest: 1e-9, Highest: 1e9, Width: 1e-3}
	for _, want := range []float64{1e-12, 3e-8, 0.9, 1, 7e8, 1e12} {
		edge, err := ladder.Edge(1, func(x float64) (bool, error) { return x <= want, nil })
		narrow, within := edge.Hi <= edge.Lo*(1+ladder.Width), ladder.Lowest < want && want < ladder.Highest
		if err != nil || edge.Lo > want || edge.Hi <= want || narrow != within {
			t.Errorf("for an edge at %g, got %+v and %v", want, edge, err)
		}
	}
}
