package trainsim

import (
	"math/bits"
	"math/rand/v2"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/dataset"
)

// An Order begins a sequence of the numbers of a table's rows. Each call of next gives a window of
// them, which the call after may overwrite. A shorter list than that cuts its last batch short.
type Order func(rows, window int, seeds *rand.Rand) (next func() []int)

// WithReplacement is the Order of independent draws.
func WithReplacement(rows, window int, seeds *rand.Rand) func() []int {
	source, drawn := rand.NewPCG(seeds.Uint64(), seeds.Uint64()), make([]int, window)
	return func() []int {
		for k := range drawn {
			drawn[k] = Below(source, rows)
		}
		return drawn
	}
}

// Shuffled is the Order that takes each row once in each epoch. An epoch's last batch may be short.
func Shuffled(rows, window int, seeds *rand.Rand) func() []int {
	return epochs(rows, rows, window, seeds)
}

// WholeBatches is Shuffled, less the rows of each epoch's short last batch.
func WholeBatches(batch int) Order {
	return func(rows, window int, seeds *rand.Rand) func() []int {
		return epochs(rows, rows-rows%batch, window, seeds)
	}
}

// epochs takes the first so many rows of one permutation after another.
func epochs(rows, taken, window int, seeds *rand.Rand) func() []int {
	source := rand.NewPCG(seeds.Uint64(), seeds.Uint64())
	epoch := seeds.Perm(rows)
	left := epoch[:taken]
	return func() (drawn []int) {
		if len(left) == 0 {
			for i := range epoch { // Fisher and Yates
				j := Below(source, i+1)
				epoch[i], epoch[j] = epoch[j], epoch[i]
			}
			left = epoch[:taken]
		}
		size := min(window, len(left))
		drawn, left = left[:size], left[size:]
		return drawn
	}
}

// Below is rand's IntN without its indirect calls, which would cost a sixth of a step. Its bias is n/2⁶⁴.
func Below(source *rand.PCG, n int) int {
	high, _ := bits.Mul64(source.Uint64(), uint64(n))
	return int(high)
}

// Sizes, in entries of a table.
const (
	cacheLine  = 8
	windowSize = 1 << 13 // of the rows that are fetched together
	cachedSize = 1 << 16 // of a table that stays in the cache by itself
)

type row struct {
	features []float64
	target   float64
}

// A sampler serves rows in an Order. A step that waited for its own row would spend most of its time
// waiting, so the sampler fetches a window of them from memory at once.
type sampler struct {
	table         dataset.Rows
	next          func() []int
	window, ahead []row // whole batches, and those of them still to come
	preload       bool
	touched       float64
}

// newSampler takes a longer window, and loads none of it, for steps that prefetch their own rows.
func newSampler(run dataset.Training, order Order, seeds *rand.Rand, prefetching bool) sampler {
	const usualRows, prefetchingRows = 64, 256
	count, d := len(run.Features), len(run.Features[0])
	rows := run.Batch * max(1, min(usualRows, windowSize/d)/run.Batch)
	if prefetching {
		rows = prefetchingRows
	}
	return sampler{
		table: run.Rows, next: order(count, rows, seeds), window: make([]row, rows),
		preload: !prefetching && d*count > cachedSize && d*rows <= cachedSize,
	}
}

// take returns the next rows, or fewer at the end of a window.
func (s *sampler) take(count int) (batch []row) {
	if len(s.ahead) == 0 {
		s.fetch()
	}
	size := min(count, len(s.ahead))
	batch, s.ahead = s.ahead[:size], s.ahead[size:]
	return batch
}

func (s *sampler) fetch() {
	drawn := s.next()
	s.ahead = s.window[:len(drawn)]
	for k, i := range drawn {
		s.ahead[k] = row{s.table.Features[i], s.table.Targets[i]}
	}
	if !s.preload {
		return
	}
	var sum float64 // of an entry in each cache line, taken across the rows so that many loads are under way at once
	for j := 0; j < len(s.ahead[0].features); j += cacheLine {
		for k := range s.ahead {
			sum += s.ahead[k].features[j]
		}
	}
	s.touched = sum // so that the compiler keeps the loads
}
