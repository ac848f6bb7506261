package online

import (
	"iter"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/random"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/vector"
)

// A sweep holds a trial's vectors, and walks over them a block at a time.
// Between steps, input is the a_k of the step to come.
type sweep struct {
	x, signal   []float64
	input, next []float32
	draw        func([]float32)
	span        vector.Span
}

func newSweep(x, signal []float64, inputs Law, key random.Key) sweep {
	s := sweep{
		x:      x,
		signal: signal,
		input:  make([]float32, len(x)),
		next:   make([]float32, len(x)),
		draw:   inputs.vectors(key, random.Inputs),
	}
	s.draw(s.input)
	return s
}

// blocks yields the blocks of one step in order, each with the following step's
// inputs freshly drawn, and so still in the cache.
func (s *sweep) blocks() iter.Seq[*vector.Span] {
	return func(yield func(*vector.Span) bool) {
		for start := 0; start < len(s.x); start += vector.Block {
			end := min(start+vector.Block, len(s.x))
			s.span.X, s.span.Signal = s.x[start:end], s.signal[start:end]
			s.span.Input, s.span.Next = s.input[start:end], s.next[start:end]
			s.draw(s.span.Next)
			if !yield(&s.span) {
				return
			}
		}
		s.input, s.next = s.next, s.input
	}
}
