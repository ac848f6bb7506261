// Package federated is FedAvg on the rows of a table, with sampled clients. A round draws some
// clients without replacement. Each starts from the server's weights x, and takes steps of plain SGD
// on its own rows, which end at xₖ. The server's optimizer then takes
//
//	Δ = Σ πₖ(x − xₖ),   πₖ = the client's rows over those of all who were drawn,
//
// for its gradient. A [Round] runs that for any loss. For least squares a [Predictor] follows the
// second moment of x alone, so its work grows as the clients do, and not as their square.
package federated

import (
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/dataset"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/trainsim"
)

// Clients lists the numbers of each client's rows.
type Clients [][]int

// Group collects the rows of each owner, in the rising order of the owners.
func Group(owners []int) (clients Clients) {
	rows := map[int][]int{}
	for row, owner := range owners {
		rows[owner] = append(rows[owner], row)
	}
	for _, owner := range slices.Sorted(maps.Keys(rows)) {
		clients = append(clients, rows[owner])
	}
	return clients
}

// Local is a client's work in one round.
type Local struct {
	Steps, Epochs int  // one of them is 0
	Shuffled      bool // each round begins a new pass over the rows; it must be set with Epochs
}

// StepsOn is the steps of a client with so many rows.
func (l Local) StepsOn(rows, batch int) int {
	return l.Steps + l.Epochs*dataset.EpochSteps(rows, batch, false)
}

// Round is the settings of a round. The training supplies the local rate and the server's optimizer.
type Round struct {
	Clients
	Local
	Participants int
	ServerRate   float64
	Scaffold     bool
}

// MeanSteps is the expected number of local steps in a round, over all its participants.
func (r Round) MeanSteps(batch int) float64 {
	var steps float64
	for _, rows := range r.Clients {
		steps += float64(r.StepsOn(len(rows), batch))
	}
	return steps * float64(r.Participants) / float64(len(r.Clients))
}

// rowsRead is about the rows that a round would read if every client took part.
func (r Round) rowsRead(batch int) (read float64) {
	for _, rows := range r.Clients {
		size := batch
		if r.Shuffled {
			size = min(batch, len(rows))
		}
		read += float64(r.Steps)*float64(size) + float64(r.Epochs)*float64(len(rows))
	}
	return read
}

// A dealer draws the batches of local work.
type dealer struct {
	Local
	batch    int
	source   rand.PCG
	reversed bool // each shuffled pass runs backwards
	drawn    []int
	arrange  func(order []int, pass int) // if it is set, it may change each pass
}

// deal visits each batch of one round on some rows. The last of a shuffled pass may be short.
func (d *dealer) deal(rows []int, visit func(batch []int)) {
	var left []int
	pass := 0
	for range d.StepsOn(len(rows), d.batch) {
		if len(left) == 0 {
			left = d.draw(rows)
			if d.arrange != nil {
				d.arrange(left, pass)
			}
			pass++
		}
		size := min(d.batch, len(left))
		visit(left[:size])
		left = left[size:]
	}
}

// draw returns a shuffled pass, or one batch with replacement.
func (d *dealer) draw(rows []int) []int {
	d.drawn = d.drawn[:0]
	if !d.Shuffled {
		for range d.batch {
			d.drawn = append(d.drawn, rows[d.below(len(rows))])
		}
		return d.drawn
	}
	d.drawn = append(d.drawn, rows...)
	d.choose(d.drawn, len(rows))
	if d.reversed {
		slices.Reverse(d.drawn)
	}
	return d.drawn
}

// choose moves so many items, drawn without replacement, to the front, as Fisher and Yates do.
func (d *dealer) choose(items []int, count int) []int {
	for i := range count {
		j := i + d.below(len(items)-i)
		items[i], items[j] = items[j], items[i]
	}
	return items[:count]
}

func (d *dealer) below(n int) int { return trainsim.Below(&d.source, n) }
