package online

import (
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/crew"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/random"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/vector"
)

// A pass takes a kernel over a trial's coordinates, once a step. Each block has its own
// stream of inputs, and the blocks' sums are added in order, so the bits do not depend
// on which core does which.
type pass struct {
	blocks []block
	sums   []sums // of each block
	crew   *crew.Crew
}

// A block is a vector.Span with the stream of its inputs. Between steps, Input is the
// a_k of the step to come.
type block struct {
	vector.Span
	draw func([]float32)
}

// sums are what a kernel adds up for the next step.
type sums struct{ dot, square float64 }

func newPass(x, signal []float64, inputs Law, key random.Key, kernel func(*vector.Span) sums) *pass {
	count := (len(x) + vector.Block - 1) / vector.Block
	p := &pass{blocks: make([]block, count), sums: make([]sums, count)}
	input, next := make([]float32, len(x)), make([]float32, len(x))
	for i := range p.blocks {
		lo, hi := i*vector.Block, min((i+1)*vector.Block, len(x))
		key.Part = i
		p.blocks[i] = block{
			Span: vector.Span{X: x[lo:hi], Signal: signal[lo:hi], Input: input[lo:hi], Next: next[lo:hi]},
			draw: inputs.vectors(key, random.Inputs),
		}
		p.blocks[i].draw(input[lo:hi])
		// A signal of few values is sorted into long runs. Their blocks read one copy, which stays in the cache.
		if i > 0 && slices.Equal(signal[lo:hi], p.blocks[i-1].Signal) {
			p.blocks[i].Signal = p.blocks[i-1].Signal
		}
	}
	p.crew = crew.New(count, func(i int) {
		b := &p.blocks[i]
		b.draw(b.Next) // just before use, so that they are in the cache
		p.sums[i] = kernel(&b.Span)
		b.Input, b.Next = b.Next, b.Input
	})
	return p
}

// run applies the kernel to every block, and returns the totals.
func (p *pass) run() (total sums) {
	p.crew.Run()
	for _, s := range p.sums {
		total.dot += s.dot
		total.square += s.square
	}
	return total
}

// sumInputs returns the sum of term(i, a_i) over the inputs of the step to come.
func (p *pass) sumInputs(term func(i int, a float64) float64) (sum float64) {
	for b := range p.blocks {
		for i, a := range p.blocks[b].Input {
			sum += term(b*vector.Block+i, float64(a))
		}
	}
	return sum
}

func (p *pass) Spread(cores int) { p.crew.Resize(cores) }
