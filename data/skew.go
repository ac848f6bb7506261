package data

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// mostDealtClasses is the most distinct labels that DirichletOwners takes for classes. A target with
// more is a number, whose range it cuts into dealtBands.
const mostDealtClasses, dealtBands = 100, 10

// DirichletOwners deals the rows to clients with a skew of their labels, and returns the client of
// each row, from 0, for the Clients of Train.
//
// Each class is shared out in proportions drawn from a symmetric Dirichlet law. A concentration of
// 0.1 leaves most clients with one class and very unequal sizes, and 100 makes them all alike. A client
// who would get nothing takes a row from the largest. With over 100 distinct labels, the classes are
// the tenths of the rows in the order of their labels. The seed fixes the dealing.
func (l Labelled) DirichletOwners(clients int, concentration float64, seed uint64) ([]int, error) {
	rows, _, err := l.shape()
	switch {
	case err != nil:
		return nil, err
	case clients < 1 || clients > rows:
		return nil, fmt.Errorf("the number of clients is %d: it must be from 1 to the number of rows, %d", clients, rows)
	case !(concentration >= 1e-6 && concentration <= 1e6):
		return nil, fmt.Errorf("the concentration is %g: it must be from 1e-6 to 1e6", concentration)
	}
	random, held := rand.New(rand.NewPCG(seed, 0)), make([][]int, clients)
	for _, class := range classesToDeal(l.Labels) {
		random.Shuffle(len(class), func(i, j int) { class[i], class[j] = class[j], class[i] })
		from, offset := 0, random.Float64() // rounds each cut up or down, and favours no client
		shares := dirichlet(clients, concentration, random)
		floats.CumSum(shares, shares)
		for k, share := range shares {
			to := min(len(class), int(share/shares[clients-1]*float64(len(class))+offset))
			held[k], from = append(held[k], class[from:to]...), to
		}
	}
	fillEmpty(held)
	owners := make([]int, rows)
	for k, own := range held {
		for _, row := range own {
			owners[row] = k
		}
	}
	return owners, nil
}

// classesToDeal returns the rows of each class.
func classesToDeal(labels []float64) [][]int {
	classes := groupByLabel(upTo(len(labels)), labels)
	if len(classes) > mostDealtClasses {
		return slices.Collect(slices.Chunk(slices.Concat(classes...), (len(labels)+dealtBands-1)/dealtBands))
	}
	return classes
}

// dirichlet draws proportions, up to a factor. Each is Gamma(α) = Gamma(α + 1)·U^(1/α), which it
// takes in logarithms, since for a small α they could all underflow.
func dirichlet(count int, α float64, random *rand.Rand) []float64 {
	gamma, shares := distuv.Gamma{Alpha: α + 1, Beta: 1, Src: random}, make([]float64, count)
	for k := range shares {
		shares[k] = math.Log(gamma.Rand()) - random.ExpFloat64()/α
	}
	largest := slices.Max(shares)
	for k, logarithm := range shares {
		shares[k] = math.Exp(logarithm - largest)
	}
	return shares
}

// fillEmpty gives each client who has no row one from those who have most.
func fillEmpty(held [][]int) {
	order := upTo(len(held))
	slices.SortStableFunc(order, func(k, l int) int { return cmp.Compare(len(held[l]), len(held[k])) })
	place := 0 // in the order, which stays falling among those who give
	for last := len(order) - 1; len(held[order[last]]) == 0; last-- {
		giver := order[place]
		left := len(held[giver]) - 1
		held[order[last]], held[giver] = held[giver][left:], held[giver][:left]
		place++
		if len(held[order[place]]) <= left {
			place = 0
		}
	}
}
