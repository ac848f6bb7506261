package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // so that the code reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

// vectorBytes is the size of a YMM register.
const vectorBytes = 32

// A bundle is one value in several independent copies of a computation. Emitting
// each instruction for all the copies in turn hides its latency. A bundle of one
// operand is shared by all the copies.
type bundle []Op

// registers returns a bundle of new registers.
func registers(width int) bundle {
	b := make(bundle, width)
	for i := range b {
		b[i] = YMM()
	}
	return b
}

// memory returns a bundle of addresses that are stride bytes apart.
func memory(first Mem, stride, width int) bundle {
	b := make(bundle, width)
	for i := range b {
		b[i] = first.Offset(i * stride)
	}
	return b
}

// frame is the current function's stack pointer, rounded down to a whole vector.
var frame reg.Register

// kernel begins a function.
func kernel(name, signature string, doc ...string) {
	TEXT(name, 0, signature)
	Doc(doc...)
	Pragma("noescape")
	frame = GP64()
	LEAQ(AllocLocal(vectorBytes), frame) // room to round down into
	ANDQ(I32(-vectorBytes), frame)
}

// leaf begins a function that needs no stack, and so no check of it.
func leaf(name, signature string, doc ...string) {
	TEXT(name, NOSPLIT, signature)
	Doc(doc...)
	Pragma("noescape")
}

// scratch returns a bundle of new, aligned slots on the stack.
func scratch(width int) bundle {
	return memory(Mem{Base: frame, Disp: AllocLocal(width * vectorBytes).Disp}, vectorBytes, width)
}

func (b bundle) at(i int) Op { return b[i%len(b)] }

// move emits op(src, b) for each copy, and returns b.
func (b bundle) move(op func(...Op), src bundle) bundle {
	for i := range b {
		op(src.at(i), b[i])
	}
	return b
}

// set emits op(x, y, b) for each copy, and returns b.
func (b bundle) set(op func(...Op), x, y bundle) bundle {
	for i := range b {
		op(x.at(i), y.at(i), b[i])
	}
	return b
}

// spill stores b on the stack, and returns where.
func (b bundle) spill() bundle { return scratch(len(b)).move(VMOVUPS, b) }

// apply emits op(x, y, result) for each copy, into new registers.
func apply(op func(...Op), x, y bundle) bundle {
	return registers(max(len(x), len(y))).set(op, x, y)
}

// load emits op(src, result) for each copy, into new registers.
func load(op func(...Op), src bundle) bundle {
	return registers(len(src)).move(op, src)
}

// These give instructions that avo spells with a fixed number of operands the
// type of the rest.
func vpand(ops ...Op) { VPAND(ops[0], ops[1], ops[2]) }
func vpor(ops ...Op)  { VPOR(ops[0], ops[1], ops[2]) }
func vpxor(ops ...Op) { VPXOR(ops[0], ops[1], ops[2]) }

// parameter returns a register filled with copies of a float64 parameter.
func parameter(name string) bundle {
	address, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return load(VBROADCASTSD, bundle{address.Addr})
}

// pointer returns the memory that a pointer parameter points to.
func pointer(name string) Mem { return Mem{Base: Load(Param(name), GP64())} }

// zeros returns a bundle of new registers that hold 0.
func zeros(width int) bundle {
	b := registers(width)
	return b.set(VXORPD, b, b)
}

// total returns the sum of all the float64 values in b.
func total(b bundle) reg.Register {
	sum, half := b[0].(reg.VecVirtual), XMM()
	for _, other := range b[1:] {
		VADDPD(other, sum, sum)
	}
	VEXTRACTF128(Imm(1), sum, half)
	VADDPD(sum.AsX(), half, half)
	VHADDPD(half, half, half)
	return half
}

var constants = map[uint64]Mem{}

// bits64 returns a new register filled with copies of word. Constants are loaded
// where they are used, once for a whole bundle, since registers are short.
func bits64(word uint64) bundle {
	if _, ok := constants[word]; !ok {
		constants[word] = ConstData(fmt.Sprintf("x%016x", word), U64(word))
	}
	return load(VBROADCASTSD, bundle{constants[word]})
}

func bits32(word uint32) bundle { return bits64(uint64(word)<<32 | uint64(word)) }
func f64(v float64) bundle      { return bits64(math.Float64bits(v)) }
func f32(v float32) bundle      { return bits32(math.Float32bits(v)) }
func imm(v uint64) bundle       { return bundle{Imm(v)} }
