package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // so that the code reads as assembly
)

const (
	signBit      = 1 << 31
	mantissaBits = 23
	rootHalfBits = 0x3f3504f3
)

// xoshiro is the state of four xoshiro256++ generators.
type xoshiro bundle

// next emits one step, and returns its 256 random bits.
func (s xoshiro) next() bundle {
	s0, s1, s2, s3 := bundle{s[0]}, bundle{s[1]}, bundle{s[2]}, bundle{s[3]}
	result := rotateLeft(apply(VPADDQ, s0, s3), 23)
	result.set(VPADDQ, s0, result)
	shifted := apply(VPSLLQ, imm(17), s1)
	s2.set(vpxor, s0, s2)
	s3.set(vpxor, s1, s3)
	s1.set(vpxor, s2, s1)
	s0.set(vpxor, s3, s0)
	s2.set(vpxor, shifted, s2)
	rotateLeft(s3, 45)
	return result
}

// rotateLeft rotates the words of b in place, and returns b.
func rotateLeft(b bundle, count uint64) bundle {
	low := apply(VPSRLQ, imm(64-count), b)
	return b.set(vpor, low, b.set(VPSLLQ, imm(count), b))
}

// drawKernel declares a function that fills dst, and returns its generator, the
// memory that the generator came from, and dst.
func drawKernel(name string) (s xoshiro, home bundle, dst Mem) {
	kernel(name+"AVX2", "func(state *[4][4]uint64, dst *float32, n int)",
		name+"AVX2 is "+name+"Loop on n draws, a positive multiple of Batch.")
	home = memory(pointer("state"), vectorBytes, 4)
	return xoshiro(load(VMOVUPS, home)), home, pointer("dst")
}

// fill ends a draw kernel with a loop whose body makes that many vectors of draws.
func fill(dst Mem, vectors int, body func()) {
	left := Load(Param("n"), GP64())
	Label("loop")
	body()
	ADDQ(U32(vectorBytes*vectors), dst.Base)
	SUBQ(U32(8*vectors), left)
	JG(LabelRef("loop"))
	VZEROUPPER()
	RET()
}

func signs() {
	const vectors = 32 // one for each bit of a float32
	s, home, dst := drawKernel("signs")
	mask, one := bits32(signBit), f32(1)
	fill(dst, vectors, func() {
		word := s.next()
		home.move(VMOVUPS, bundle(s))
		for _, out := range memory(dst, vectorBytes, vectors) {
			bundle{out}.move(VMOVUPS, apply(vpor, one, apply(vpand, mask, word)))
			word.set(VPADDD, word, word)
		}
	})
}

// boxMuller emits the normals. The logarithm is a chain of multiplications that
// leaves the integer units idle, so each turn of the loop draws the next turn's
// bits between the links of that chain. The last turn's are never used, and the
// generator is saved before they are drawn.
func boxMuller() {
	s, home, dst := drawKernel("boxMuller")
	radial, angular := scratch(width), scratch(width)
	draw := func(i int) { VMOVUPS(s.next()[0], []bundle{radial, angular}[i%2][i/2]) }
	for i := range 2 * width {
		draw(i)
	}

	fill(dst, 2*width, func() {
		home.move(VMOVUPS, bundle(s))
		cos := memory(dst, 2*vectorBytes, width)
		sin := memory(dst.Offset(vectorBytes), 2*vectorBytes, width)

		Comment("2^31 u, from 31 bits and 8 more")
		low := apply(vpand, angular, bits32(0xff))
		low.move(VCVTDQ2PS, low).set(VFMADD213PS, f32(0x1p-9), f32(0x1p-8))
		u := apply(vpand, radial, bits32(signBit-1))
		u.set(VADDPS, low, u.move(VCVTDQ2PS, u))
		sign := apply(vpand, radial, bits32(signBit)).spill()

		Comment("cos(pi t/2) and sin(pi t/2)")
		t := load(VCVTDQ2PS, angular)
		sin.move(VMOVUPS, t.set(VMULPS, f32(0x1p-31), t))
		t.set(VMULPS, t, t)
		scaled := u.spill()
		cos.move(VMOVUPS, polynomial("cosTerms", 4, t, func(int) {}))
		sin.move(VMOVUPS, apply(VMULPS, sin, polynomial("sinTerms", 4, t, func(int) {})))

		Comment("u = 2^exponent (1+f)")
		offset := apply(VPADDD, scaled, bits32(1<<32-(rootHalfBits+31<<mantissaBits)))
		exponent := load(VCVTDQ2PS, apply(VPSRAD, imm(mantissaBits), offset))
		power := exponent.set(VMULPS, f32(-2*math.Ln2), exponent).spill()
		f := apply(vpand, bits32(1<<mantissaBits-1), offset)
		f.set(VPADDD, bits32(rootHalfBits), f).set(VSUBPS, f32(1), f)

		Comment("r = sqrt(-2 ln u), with a random sign")
		const degree = 2 * width // one draw for each step
		r := polynomial("logTerms", degree, f, draw).set(VFMADD213PS, power, f)
		r.move(VSQRTPS, r).set(vpxor, sign, r)
		cos.move(VMOVUPS, apply(VMULPS, cos, r))
		sin.move(VMOVUPS, apply(VMULPS, sin, r))
	})
}

// polynomial emits Horner's rule on the float32 coefficients in a Go variable,
// and calls between(0), between(1) and so on after its steps.
func polynomial(variable string, degree int, x bundle, between func(step int)) bundle {
	term := func(power int) bundle { return bundle{NewDataAddr(Symbol{Name: "·" + variable}, 4*power)} }
	sum := registers(len(x)).move(VBROADCASTSS, term(degree))
	for step := range degree {
		sum.set(VFMADD213PS, load(VBROADCASTSS, term(degree-1-step)), x)
		between(step)
	}
	return sum
}
