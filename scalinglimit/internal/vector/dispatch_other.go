//go:build !amd64

package vector

const hasAVX2 = false

// With no assembly for this architecture, nothing selects these.
var (
	normalsVector, signsVector func(*Xoshiro, []float32)
	regressVector              func(*Span, int, float64, *Shrink) float64
	ojaVector                  func(*Span, int, *Weights, *Shrink) (dot, square float64)
)
