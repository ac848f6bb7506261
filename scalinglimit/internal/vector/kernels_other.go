//go:build !amd64

package vector

const hasAVX2 = false
