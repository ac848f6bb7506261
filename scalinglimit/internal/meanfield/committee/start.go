package committee

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/random"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
)

const (
	// randomDimension is that of a random start's vectors, whose cosines are then about 0.1.
	randomDimension = 100
	// sameCosine is how close two units' overlaps must be, as cosines, to count as equal.
	sameCosine = 1e-14
)

// RandomStart returns the Gram matrix of orthonormal teachers, and of students of one length in random directions.
func RandomStart(students, teachers int, length float64, source *rand.Rand) Gram {
	vectors := matrix.New(students+teachers, randomDimension)
	for a, v := range vectors {
		if a >= students {
			v[a] = 1
		} else {
			random.FillNormal(v, source)
			floats.Scale(length/floats.Norm(v, 2), v)
		}
	}
	return vector.Overlaps(NewGram(len(vectors)), vectors, vectors, floats.Dot)
}

// Largest is the largest squared length.
func (c Gram) Largest() (most float64) {
	for a, row := range c {
		most = max(most, row[a])
	}
	return most
}

// Factor returns rows whose dot products are c, or says why no vectors have them. It works on
// the cosines, so that a short vector keeps its digits beside long ones.
func (c Gram) Factor() ([][]float64, error) {
	const rounding = 1e-12 // of a cosine
	cosines := matrix.New(len(c), len(c))
	for a, row := range c {
		if row[a] < 0 {
			return nil, fmt.Errorf("entry (%d, %[1]d) is %g, and a squared length cannot be negative", a+1, row[a])
		}
		for b, value := range row[:a+1] {
			size := c.size(entry{a, b})
			if math.Abs(value) > size*(1+rounding) {
				return nil, fmt.Errorf("entry (%d, %d) is %g, and the two vectors' lengths allow at most %g", b+1, a+1, value, size)
			} else if size > 0 {
				cosines[b][a] = value / size
			}
		}
	}
	values, vectors := matrix.Eigen(cosines)
	if values[0] < -rounding {
		return nil, fmt.Errorf("the matrix of its cosines has the negative eigenvalue %.3g", values[0])
	}
	rows := NewGram(len(c))
	for a, row := range rows {
		for j, value := range values {
			row[j] = vectors[j][a] * math.Sqrt(max(0, value)*c[a][a])
		}
	}
	return rows, nil
}

// difference is how much swapping two units changes the matrix, as a cosine. Squared lengths count as at least floor.
func (c Gram) difference(a, b int, floor float64) float64 {
	longer := max(c[a][a], c[b][b], floor, 1e-300)
	most := math.Abs(c[a][a]-c[b][b]) / longer
	for j := range c {
		if j != a && j != b && c[j][j] > 0 {
			most = max(most, math.Abs(c[a][j]-c[b][j])/math.Sqrt(longer*max(c[j][j], floor)))
		}
	}
	return most
}

// swappable reports whether two units are on one side. A lone student has no other to part from.
func (m *Machine) swappable(a, b int) bool {
	return m.Students > 1 && (a < m.Students) == (b < m.Students)
}

// Asymmetry is the distance of the start from one in which two students, or two teachers, can be
// swapped. The limit keeps such a symmetry for ever. The unit is the longest vector, to which students grow.
func (m *Machine) Asymmetry() float64 {
	least, longest := math.Inf(1), m.Start.Largest()
	for a := range m.Start {
		for b := range a {
			if m.swappable(a, b) {
				least = min(least, m.Start.difference(a, b, longest))
			}
		}
	}
	return least
}

// distinct picks one of each set of entries that the start's swaps keep equal, and says which each entry equals.
func (m *Machine) distinct(all []entry) (own []entry, component []int) {
	// A unit's class is the first unit that it can be swapped with, which may be itself.
	class := make([]int, len(m.Start))
	for a := range class {
		class[a] = a
		for b := range a {
			if class[b] == b && m.swappable(a, b) && m.Start.difference(a, b, 0) <= sameCosine {
				class[a] = b
				break
			}
		}
	}
	// Entries are equal if their units are of the same two classes, and both or neither is a squared length.
	type kind struct {
		low, high int
		diagonal  bool
	}
	known := map[kind]int{}
	for _, e := range all {
		a, b := class[e.row], class[e.column]
		square := m.Start[e.row][e.row]
		twins := a == b && math.Abs(m.Start[e.row][e.column]-square) <= sameCosine*square // which are one vector for ever
		key := kind{min(a, b), max(a, b), twins}
		if _, seen := known[key]; !seen {
			known[key] = len(own)
			own = append(own, e)
		}
		component = append(component, known[key])
	}
	return own, component
}
