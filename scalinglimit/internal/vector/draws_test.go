package vector

import (
	"math"
	"math/rand/v2"
	"testing"
)

// The first outputs of xoshiro256++ from the state 1, 2, 3, 4, as the authors'
// reference code gives them.
func TestXoshiroReferenceOutputs(t *testing.T) {
	s := generator{1, 2, 3, 4}
	for i, want := range []uint64{41943041, 58720359, 3588806011781223, 3591011842654386, 9228616714210784205, 9973669472204895162} {
		var got uint64
		if got, s = s.next(); got != want {
			t.Fatalf("output %d is %d, want %d", i, got, want)
		}
	}
}

func TestDrawsMatchTheirLoops(t *testing.T) {
	for name, c := range map[string]struct {
		kernel, loop func(*Xoshiro, []float32)
		tolerance    float64
	}{
		"normals": {(*Xoshiro).Normals, normalsLoop, 2e-6},
		"signs":   {(*Xoshiro).Signs, signsLoop, 0},
	} {
		for n := 0; n <= 3*Block; n += Batch {
			g := NewXoshiro(rand.NewPCG(1, uint64(n)))
			h := g
			got, want := make([]float32, n+Batch), make([]float32, n+Batch)
			c.kernel(&g, got[:n])
			c.loop(&h, want[:n])
			if g != h {
				t.Fatalf("%s, n = %d: the generator ends at %v, want %v", name, n, g, h)
			}
			for i := range got {
				if !(math.Abs(float64(got[i]-want[i])) <= c.tolerance) {
					t.Fatalf("%s, n = %d: draw %d is %v, want %v", name, n, i, got[i], want[i])
				}
			}
		}
	}
}

