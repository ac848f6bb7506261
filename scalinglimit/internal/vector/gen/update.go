package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// unroll is the number of vectors in one turn of an update's main loop.
const unroll = 4

// A span is some vectors' worth of each array of a vector.Span.
type span struct{ x, signal, input, next bundle }

// spanParameters begin the signature of each update.
const spanParameters = "x, signal *float64, input, next *float32, n int, "

// eachSpan emits loops over the n coordinates: unroll vectors at a time, then one.
func eachSpan(body func(span)) {
	x, signal, input, next := pointer("x"), pointer("signal"), pointer("input"), pointer("next")
	left, i := Load(Param("n"), GP64()), GP64()
	XORQ(i, i)
	loop := func(name string, width int) {
		Label(name)
		CMPQ(left, Imm(uint64(4*width)))
		JL(LabelRef(name + "Done"))
		body(span{
			x:      memory(x.Idx(i, 8), vectorBytes, width),
			signal: memory(signal.Idx(i, 8), vectorBytes, width),
			input:  memory(input.Idx(i, 4), vectorBytes/2, width),
			next:   memory(next.Idx(i, 4), vectorBytes/2, width),
		})
		ADDQ(Imm(uint64(4*width)), i)
		SUBQ(Imm(uint64(4*width)), left)
		JMP(LabelRef(name))
		Label(name + "Done")
	}
	loop("wide", unroll)
	loop("narrow", 1)
}

// accumulate adds the products of x and y to sums, which may be fewer.
func accumulate(sums, x, y bundle) {
	for i := range x {
		VFMADD231PD(x[i], y[i], sums.at(i))
	}
}

func regress(eta shrink) {
	name := "regress" + eta.name + "AVX2"
	TEXT(name, NOSPLIT, "func("+spanParameters+"gain, "+eta.parameters+" float64) (dot float64)")
	Doc(name+" is this loop, for n a multiple of 4:",
		"",
		"\tfor i := range n {",
		"\t\tz := x[i] + gain*input[i]",
		"\t\tx[i] = "+eta.formula,
		"\t\tdot += next[i] * (signal[i] - x[i])",
		"\t}")
	Pragma("noescape")
	gain, shrink, dot := parameter("gain"), eta.prepare(), zeros(2)
	eachSpan(func(s span) {
		z := load(VCVTPS2PD, s.input).set(VFMADD213PD, s.x, gain)
		shrink(z)
		s.x.move(VMOVUPD, z)
		z.set(VSUBPD, z, load(VMOVUPD, s.signal))
		accumulate(dot, load(VCVTPS2PD, s.next), z)
	})
	sum := total(dot)
	VZEROUPPER()
	Store(sum, Return("dot"))
	RET()
}

func oja(eta shrink) {
	name := "oja" + eta.name + "AVX2"
	TEXT(name, NOSPLIT, "func("+spanParameters+"wX, wSignal, wInput, wNext, "+eta.parameters+" float64) (dot, square float64)")
	Doc(name+" is this loop, for n a multiple of 4:",
		"",
		"\tfor i := range n {",
		"\t\tz := wX*x[i] + wSignal*signal[i] + wInput*input[i]",
		"\t\tx[i] = "+eta.formula,
		"\t\tdot += (next[i] + wNext*signal[i]) * x[i]",
		"\t\tsquare += x[i] * x[i]",
		"\t}")
	Pragma("noescape")
	shrink, dot, square := eta.prepare(), zeros(1), zeros(1)
	eachSpan(func(s span) {
		// Registers are short, so the weights are read where they are used.
		z := apply(VMULPD, s.x, parameter("wX"))
		z.set(VFMADD231PD, s.signal, parameter("wSignal"))
		z.set(VFMADD231PD, load(VCVTPS2PD, s.input), parameter("wInput"))
		shrink(z)
		s.x.move(VMOVUPD, z)
		accumulate(dot, load(VCVTPS2PD, s.next).set(VFMADD231PD, s.signal, parameter("wNext")), z)
		accumulate(square, z, z)
	})
	dotSum, squareSum := total(dot), total(square)
	VZEROUPPER()
	Store(dotSum, Return("dot"))
	Store(squareSum, Return("square"))
	RET()
}
