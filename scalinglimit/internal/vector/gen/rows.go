package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // so that the code reads as assembly
)

// rowVectors is the length of a vector.Row.
const rowVectors = 3

func rowAt(first Mem) bundle { return memory(first, vectorBytes, rowVectors) }

// eachRow emits a loop over the kernel's rows and their weights.
func eachRow(body func(row, weight bundle)) {
	rows, weights, left := pointer("rows"), pointer("weights"), Load(Param("n"), GP64())
	Label("row")
	body(rowAt(rows), load(VBROADCASTSD, bundle{weights}))
	ADDQ(U32(rowVectors*vectorBytes), rows.Base)
	ADDQ(U32(8), weights.Base)
	DECQ(left)
	JNZ(LabelRef("row"))
}

func combine() {
	leaf("combineAVX2", "func(dst, start, rows, weights *float64, n int)",
		"combineAVX2 is this loop for each i of 12, for positive n:",
		"",
		"\tsum := start[i]",
		"\tfor j := range n {",
		"\t\tsum += weights[j] * rows[12*j+i]",
		"\t}",
		"\tdst[i] = sum")
	sum := load(VMOVUPD, rowAt(pointer("start")))
	eachRow(func(row, weight bundle) { sum.set(VADDPD, apply(VMULPD, row, weight), sum) })
	rowAt(pointer("dst")).move(VMOVUPD, sum)
	VZEROUPPER()
	RET()
}

func addOuter() {
	leaf("addOuterAVX2", "func(rows, weights, row *float64, n int)",
		"addOuterAVX2 is this loop for each i of 12, for positive n:",
		"",
		"\tadded := row[i]",
		"\tfor j := range n {",
		"\t\trows[12*j+i] += weights[j] * added",
		"\t}")
	added := load(VMOVUPD, rowAt(pointer("row")))
	eachRow(func(row, weight bundle) { row.move(VMOVUPD, apply(VADDPD, row, apply(VMULPD, added, weight))) })
	VZEROUPPER()
	RET()
}
