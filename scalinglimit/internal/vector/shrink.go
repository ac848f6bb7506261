package vector

import "math"

// Shrink is the map η that ends each step of an online algorithm: a small step
// down the slope of a penalty. Make one with Elastic, Tanh or Func.
type Shrink struct {
	shape     shape
	keep      float64
	pull      float64
	sharpness float64
	slope     func(float64) float64
}

type shape int

const (
	elasticShape shape = iota
	tanhShape
	funcShape
)

// Elastic returns η(z) = keep·z − pull·sgn z, where sgn 0 = 0.
func Elastic(keep, pull float64) Shrink {
	return Shrink{shape: elasticShape, keep: keep, pull: pull}
}

// Tanh returns η(z) = z − pull·sgn z/cosh²(sharpness·z).
func Tanh(pull, sharpness float64) Shrink {
	return Shrink{shape: tanhShape, pull: pull, sharpness: math.Abs(sharpness)}
}

// Func returns η(z) = z − pull·slope(z). It has no assembly.
func Func(pull float64, slope func(float64) float64) Shrink {
	return Shrink{shape: funcShape, pull: pull, slope: slope}
}

func (eta *Shrink) apply(z float64) float64 {
	switch eta.shape {
	case elasticShape:
		return elastic(z, eta.keep, eta.pull)
	case tanhShape:
		decay := math.Exp(-2 * eta.sharpness * math.Abs(z))
		return z - timesSign(eta.pull, z)*4*decay/((1+decay)*(1+decay))
	default:
		return z - eta.pull*eta.slope(z)
	}
}

func elastic(z, keep, pull float64) float64 {
	return keep*z - timesSign(pull, z)
}

// timesSign returns v·sgn z. It does not branch on the sign, which is as good
// as random.
func timesSign(v, z float64) float64 {
	if z == 0 {
		return 0
	}
	return math.Float64frombits(math.Float64bits(v) ^ math.Float64bits(z)&(1<<63))
}
