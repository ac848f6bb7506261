package main

import (
	"iter"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // so that the code reads as assembly
)

// width is the number of vectors in a bundle of an update's main loop.
const width = 4

// A span is some vectors' worth of each array of a vector.Span.
type span struct{ x, signal, input, next bundle }

// spanParameters begin the signature of each update.
const spanParameters = "x, signal *float64, input, next *float32, n int, "

// update emits loops over the n coordinates that set x to η(step(span)), and then
// call sum. Each loop takes fewer at a time than the last, down to one vector.
func update(eta shrink, step func(span) bundle, sum func(s span, x bundle)) {
	x, signal, input, next := pointer("x"), pointer("signal"), pointer("input"), pointer("next")
	left, i := Load(Param("n"), GP64()), GP64()
	XORQ(i, i)
	loop := func(name string, bundles, width int) {
		stride := U32(4 * width * bundles)
		Label(name)
		CMPQ(left, stride)
		JL(LabelRef(name + "Done"))
		takeTurns(bundles, func(b int, pause func()) {
			at := func(array Mem, size int) bundle {
				return memory(array.Idx(i, uint8(size)).Offset(4*size*width*b), 4*size, width)
			}
			s := span{at(x, 8), at(signal, 8), at(input, 4), at(next, 4)}
			shrunk := eta.emit(step(s), pause)
			s.x.move(VMOVUPD, shrunk)
			sum(s, shrunk)
		})
		ADDQ(stride, i)
		SUBQ(stride, left)
		JMP(LabelRef(name))
		Label(name + "Done")
	}
	if eta.bundles > 1 {
		loop("bundles", eta.bundles, width)
	}
	loop("bundle", 1, width)
	loop("vector", 1, 1)
}

// takeTurns runs copies of body in rotation, each as far as its next pause. They
// must all pause equally often.
func takeTurns(copies int, body func(index int, pause func())) {
	resume := make([]func() (int, bool), copies)
	for i := range resume {
		next, stop := iter.Pull(func(yield func(int) bool) { body(i, func() { yield(i) }) })
		defer stop()
		resume[i] = next
	}
	for paused := true; paused; {
		for _, next := range resume {
			_, paused = next()
		}
	}
}

// accumulate emits op(x, y, sum) for each copy, sharing out the sums among them.
func accumulate(op func(...Op), x, y, sums bundle) {
	for i := range x {
		op(x[i], y[i], sums.at(i))
	}
}

func regress(eta shrink) {
	name := "regress" + eta.name + "AVX2"
	kernel(name, "func("+spanParameters+"gain, "+eta.parameters+" float64) (dot float64)",
		name+" is this loop, for n a multiple of 4:",
		"",
		"\tfor i := range n {",
		"\t\tz := x[i] + gain*input[i]",
		"\t\tx[i] = "+eta.formula,
		"\t\tdot += next[i] * (signal[i] - x[i])",
		"\t}")
	dot := zeros(2)
	update(eta, func(s span) bundle {
		return load(VCVTPS2PD, s.input).set(VFMADD213PD, s.x, parameter("gain"))
	}, func(s span, x bundle) {
		accumulate(VFNMADD231PD, load(VCVTPS2PD, s.next), x.set(VSUBPD, s.signal, x), dot)
	})
	sum := total(dot)
	VZEROUPPER()
	Store(sum, Return("dot"))
	RET()
}

func oja(eta shrink) {
	name := "oja" + eta.name + "AVX2"
	kernel(name, "func("+spanParameters+"wX, wSignal, wInput, wNext, "+eta.parameters+" float64) (dot, square float64)",
		name+" is this loop, for n a multiple of 4:",
		"",
		"\tfor i := range n {",
		"\t\tz := wX*x[i] + wSignal*signal[i] + wInput*input[i]",
		"\t\tx[i] = "+eta.formula,
		"\t\tdot += (next[i] + wNext*signal[i]) * x[i]",
		"\t\tsquare += x[i] * x[i]",
		"\t}")
	dot, square := zeros(1), zeros(1)
	update(eta, func(s span) bundle {
		z := apply(VMULPD, s.x, parameter("wX")).set(VFMADD231PD, s.signal, parameter("wSignal"))
		return z.set(VFMADD231PD, load(VCVTPS2PD, s.input), parameter("wInput"))
	}, func(s span, x bundle) {
		accumulate(VFMADD231PD, load(VCVTPS2PD, s.next).set(VFMADD231PD, s.signal, parameter("wNext")), x, dot)
		accumulate(VFMADD231PD, x, x, square)
	})
	dotSum, squareSum := total(dot), total(square)
	VZEROUPPER()
	Store(dotSum, Return("dot"))
	Store(squareSum, Return("square"))
	RET()
}
