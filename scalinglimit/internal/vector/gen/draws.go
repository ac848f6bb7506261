package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

const (
	signBit      = 1 << 31
	mantissaBits = 23
	rootHalfBits = 0x3f3504f3
)

// xoshiro is the state of four xoshiro256++ generators.
type xoshiro [4]bundle

// next emits one step, and returns its 256 random bits.
func (s xoshiro) next() bundle {
	result := rotateLeft(apply(VPADDQ, s[0], s[3]), 23)
	result.set(VPADDQ, s[0], result)
	shifted := apply(VPSLLQ, imm(17), s[1])
	s[2].set(vpxor, s[0], s[2])
	s[3].set(vpxor, s[1], s[3])
	s[1].set(vpxor, s[2], s[1])
	s[0].set(vpxor, s[3], s[0])
	s[2].set(vpxor, shifted, s[2])
	rotateLeft(s[3], 45)
	return result
}

// rotateLeft rotates the words of b in place, and returns b.
func rotateLeft(b bundle, count uint64) bundle {
	low := apply(VPSRLQ, imm(64-count), b)
	return b.set(vpor, low, b.set(VPSLLQ, imm(count), b))
}

// drawKernel emits a function that fills dst, where body emits perLoop draws.
func drawKernel(name string, doc []string, perLoop int, body func(s xoshiro, dst Mem)) {
	TEXT(name, NOSPLIT, "func(state *[4][4]uint64, dst *float32, n int)")
	Doc(doc...)
	Pragma("noescape")
	saved, dst, n := memory(pointer("state"), vectorBytes, 4), pointer("dst"), Load(Param("n"), GP64())
	words := load(VMOVUPS, saved)

	Label("loop")
	body(xoshiro{words[0:1], words[1:2], words[2:3], words[3:4]}, dst)
	ADDQ(U32(4*perLoop), dst.Base)
	SUBQ(U32(perLoop), n)
	JG(LabelRef("loop"))

	saved.move(VMOVUPS, words)
	VZEROUPPER()
	RET()
}

func signs() {
	const vectors = 32 // one for each bit of a float32
	drawKernel("signsAVX2", []string{
		"signsAVX2 is signsLoop on n draws, a positive multiple of Batch.",
	}, 8*vectors, func(s xoshiro, dst Mem) {
		word := s.next()
		mask, one := load(VMOVUPS, bits32(signBit)), load(VMOVUPS, f32(1))
		for _, out := range memory(dst, vectorBytes, vectors) {
			bundle{out}.move(VMOVUPS, apply(vpor, one, apply(vpand, mask, word)))
			word.set(VPADDD, word, word)
		}
	})
}

func normals() {
	const width = 4
	drawKernel("normalsAVX2", []string{
		"normalsAVX2 is normalsLoop on n draws, a positive multiple of Batch.",
	}, 16*width, func(s xoshiro, dst Mem) {
		Comment("Random bits wait in dst, where their normals will go.")
		radial := memory(dst, 2*vectorBytes, width)
		angular := memory(dst.Offset(vectorBytes), 2*vectorBytes, width)
		for i := range width {
			VMOVUPS(s.next()[0], radial[i])
			VMOVUPS(s.next()[0], angular[i])
		}
		radial.move(VMOVUPS, radius(radial, angular))

		Comment("r cos(pi t/2) and r sin(pi t/2)")
		t := load(VCVTDQ2PS, angular)
		t.set(VMULPS, f32(0x1p-31), t)
		angular.move(VMOVUPS, apply(VMULPS, radial, t))
		t.set(VMULPS, t, t)
		radial.move(VMOVUPS, apply(VMULPS, radial, polynomial("cosTerms", 4, t)))
		angular.move(VMOVUPS, apply(VMULPS, angular, polynomial("sinTerms", 4, t)))
	})
}

// radius emits the first half of boxMuller, r = ±√(−2 ln u).
func radius(radial, angular bundle) bundle {
	Comment("2^31 u, from 31 bits and 8 more")
	low := apply(vpand, angular, load(VMOVUPS, bits32(0xff)))
	low.move(VCVTDQ2PS, low)
	low.set(VFMADD213PS, f32(0x1p-9), load(VMOVUPS, f32(0x1p-8)))
	u := apply(vpand, radial, load(VMOVUPS, bits32(signBit-1)))
	u.set(VADDPS, low, u.move(VCVTDQ2PS, u))

	Comment("u = 2^exponent (1+f)")
	offset := u.set(VPSUBD, bits32(rootHalfBits+31<<mantissaBits), u)
	exponent := load(VCVTDQ2PS, apply(VPSRAD, imm(mantissaBits), offset))
	power := scratch(len(u)).move(VMOVUPS, exponent.set(VMULPS, f32(-2*math.Ln2), exponent))
	f := apply(vpand, bits32(1<<mantissaBits-1), offset)
	f.set(VPADDD, bits32(rootHalfBits), f)
	f.set(VSUBPS, f32(1), f)

	Comment("r = sqrt(-2 ln u), with a random sign")
	r := polynomial("logTerms", 8, f).set(VFMADD213PS, power, f)
	r.move(VSQRTPS, r)
	return r.set(vpxor, apply(vpand, radial, load(VMOVUPS, bits32(signBit))), r)
}

// polynomial emits Horner's rule on the float32 coefficients in a Go variable.
func polynomial(variable string, degree int, x bundle) bundle {
	term := func(power int) bundle { return bundle{NewDataAddr(Symbol{Name: "·" + variable}, 4*power)} }
	sum := registers(len(x)).move(VBROADCASTSS, term(degree))
	for power := degree - 1; power >= 0; power-- {
		sum.set(VFMADD213PS, load(VBROADCASTSS, term(power)), x)
	}
	return sum
}
