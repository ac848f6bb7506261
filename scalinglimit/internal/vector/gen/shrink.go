package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
)

// A shrink is a built-in map η.
type shrink struct {
	name       string
	parameters string // its float64 arguments
	formula    string // η(z), for the kernel's comment
	// prepare loads the parameters, and returns what emits η(z) in place.
	prepare func() func(z bundle)
}

var elastic = shrink{
	name:       "Elastic",
	parameters: "pull, keep",
	formula:    "keep*z - pull*sgn(z)",
	prepare: func() func(z bundle) {
		pull, keep := parameter("pull"), parameter("keep")
		return func(z bundle) { z.set(VFMSUB213PD, timesSign(pull, z), keep) }
	},
}

var tanh = shrink{
	name:       "Tanh",
	parameters: "pull, sharpness",
	formula:    "z - pull*sgn(z)/cosh²(sharpness*z)",
	prepare: func() func(z bundle) {
		pull := scratch(1).move(VMOVUPD, apply(VMULPD, f64(4), parameter("pull")))
		rate := scratch(1).move(VMOVUPD, apply(VMULPD, f64(-2/math.Ln2), parameter("sharpness")))
		return func(z bundle) {
			saved := scratch(len(z)).move(VMOVUPD, z)
			z.set(VANDPD, bits64(1<<63-1), z)
			slope := logisticSlope(z.set(VMULPD, rate, z))
			z.move(VMOVUPD, saved)
			z.set(VFNMADD231PD, slope, timesSign(pull, z))
		}
	},
}

// timesSign returns v·sgn z.
func timesSign(v, z bundle) bundle {
	const notEqual = 4
	product := apply(VANDPD, bits64(1<<63), z)
	product.set(VXORPD, v, product)
	for i := range z {
		nonzero := YMM()
		VCMPPD(imm(notEqual)[0], f64(0)[0], z[i], nonzero)
		VANDPD(nonzero, product[i], product[i])
	}
	return product
}

// logisticSlope returns E/(1 + E)² for E = 2^t and t ≤ 0, and overwrites t.
//
// With t = k + r and |r| ≤ ½, the [5/5] Padé approximant gives 2^r = N/D to
// float64 accuracy. The result is then 2^k ND/(D + 2^k N)², one division in all.
func logisticSlope(t bundle) bundle {
	const (
		floor = -500     // far below any effect on z, and far above the subnormals
		round = 0x1.8p52 // adding it leaves an integer in the last bits
		l     = math.Ln2
	)
	t.set(VMAXPD, f64(floor), t)
	k := apply(VADDPD, f64(round), t)
	exponent := scratch(len(t)).move(VMOVUPD, apply(VPSLLQ, imm(52), k))
	r := t.set(VSUBPD, k.set(VSUBPD, f64(round), k), t)

	square := apply(VMULPD, r, r)
	quadratic := func(c0, c1, c2 float64) bundle {
		sum := registers(len(t)).move(VMOVUPD, f64(c2))
		return sum.set(VFMADD213PD, f64(c1), square).set(VFMADD213PD, f64(c0), square)
	}
	odd := r.set(VMULPD, quadratic(l/2, l*l*l/72, l*l*l*l*l/30240), r)
	even := quadratic(1, l*l/9, l*l*l*l/1008)
	d := apply(VSUBPD, odd, even)
	n := even.set(VPADDQ, exponent, even.set(VADDPD, odd, even))

	sum := apply(VADDPD, n, d)
	return n.set(VDIVPD, sum.set(VMULPD, sum, sum), n.set(VMULPD, d, n))
}
