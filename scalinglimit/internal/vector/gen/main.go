// Gen writes the AVX2 and FMA kernels of package vector. Run it with go generate
// in that package. It is a module of its own so that users never download avo.
//
// Operands are in Go's order, sources first and the destination last:
//
//	VSUBPD(b, a, dst)       dst = a − b
//	VFMADD231PD(b, a, dst)  dst = a·b + dst
//	VFMADD213PD(b, a, dst)  dst = a·dst + b
//	VFMADD132PD(b, a, dst)  dst = dst·b + a
//
// VFNMADD negates the product.
package main

import . "github.com/mmcloughlin/avo/build" //nolint:revive // so that the code reads as assembly

func main() {
	ConstraintExpr("amd64")
	boxMuller()
	signs()
	for _, eta := range []shrink{elastic, tanh} {
		regress(eta)
		oja(eta)
	}
	descend()
	combine()
	addOuter()
	Generate()
}
