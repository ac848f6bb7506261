package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // so that the code reads as assembly
)

func descend() {
	const trials = 4 * width
	kernel("descendAVX2", "func(y, curvature, gradient, mix *float64, draws *float32, rows, terms, skip int, eta float64)",
		"descendAVX2 is this loop for each of 16 trials t, for positive rows and terms:",
		"",
		"\tfor i := range rows {",
		"\t\tsum := gradient[i] + curvature[i]*y[16*i+t]",
		"\t\tfor j := range terms {",
		"\t\t\tsum += mix[terms*i+j] * draws[skip*i+16*j+t]",
		"\t\t}",
		"\t\ty[16*i+t] -= eta * sum",
		"\t}")
	y, curvature, gradient, mix, draws := pointer("y"), pointer("curvature"), pointer("gradient"), pointer("mix"), pointer("draws")
	rows, skip, eta := Load(Param("rows"), GP64()), Load(Param("skip"), GP64()), parameter("eta")
	terms, draw := GP64(), Mem{Base: GP64()}
	state := memory(y, vectorBytes, width)

	Label("row")
	sum := load(VBROADCASTSD, memory(gradient, 0, width))
	sum.set(VFMADD231PD, state, load(VBROADCASTSD, bundle{curvature}))
	Load(Param("terms"), terms)
	MOVQ(draws.Base, draw.Base)

	Label("term")
	sum.set(VFMADD231PD, load(VCVTPS2PD, memory(draw, vectorBytes/2, width)), load(VBROADCASTSD, bundle{mix}))
	ADDQ(U32(8), mix.Base)
	ADDQ(U32(4*trials), draw.Base)
	DECQ(terms)
	JNZ(LabelRef("term"))

	state.move(VMOVUPD, sum.set(VFNMADD213PD, state, eta))
	ADDQ(U32(8*trials), y.Base)
	ADDQ(U32(8), curvature.Base)
	ADDQ(U32(8), gradient.Base)
	LEAQ(draws.Idx(skip, 4), draws.Base)
	DECQ(rows)
	JNZ(LabelRef("row"))
	VZEROUPPER()
	RET()
}
