// Package random derives every random number of a simulation from a seed, a
// trial and a purpose, so that results do not depend on which worker runs what.
package random

import (
	"encoding/binary"
	"math/rand/v2"
)

// A Purpose names one of a trial's independent sources of randomness. Draw for
// each purpose in one way only: its Rand, Normals and Signs share their bits.
type Purpose uint64

// The purposes. Their values are part of the seed, so add new ones at the end.
const (
	Start  Purpose = iota // the first iterate
	Inputs                // the vectors a_k
	Noise                 // observation noise, gradient noise and PCA's c_k
	Coin                  // whether a step projects
	Paths                 // sample paths of a limiting process
	Check                 // estimates of one-step moments
	Signal                // the vector to be learned
)

// A Key identifies one trial of one experiment, or a part of its coordinates.
type Key struct {
	Seed  uint64
	Trial int
	Part  int
}

// Rand returns a new generator that depends on the key and the purpose alone.
// The four numbers are separate words of a ChaCha8 key, so no two choices of
// them share a sequence.
func (k Key) Rand(p Purpose) *rand.Rand {
	var seed [32]byte
	binary.LittleEndian.PutUint64(seed[0:], k.Seed)
	binary.LittleEndian.PutUint64(seed[8:], uint64(k.Trial))
	binary.LittleEndian.PutUint64(seed[16:], uint64(p))
	binary.LittleEndian.PutUint64(seed[24:], uint64(k.Part))
	return rand.New(rand.NewChaCha8(seed))
}

// FillNormal overwrites dst with standard normals, drawn one by one, and returns it.
func FillNormal(dst []float64, source *rand.Rand) []float64 {
	for i := range dst {
		dst[i] = source.NormFloat64()
	}
	return dst
}
