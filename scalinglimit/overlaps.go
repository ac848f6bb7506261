package scalinglimit

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// pairName names the overlap of estimate i with target j, both counted from 0.
func pairName(i, j int) string { return fmt.Sprintf("overlap %d,%d", i+1, j+1) }

// overlapNames lists a matrix of overlaps by rows.
func overlapNames(estimates, targets int) (names []string) {
	for i := range estimates {
		for j := range targets {
			names = append(names, pairName(i, j))
		}
	}
	return names
}

// Overlaps is the matrix of overlaps at a recorded time: a row for each of a [Network]'s students, and
// a column for each teacher; or for a [Subspace]'s estimates and features. The Average
// "overlap 1,2" is the first row's second entry over time, with its error.
func (l *Limit) Overlaps(t float64) (*mat.Dense, error) { return l.averages.overlaps(&l.Population, t) }

// Overlaps is as for a Limit, as the mean over trials.
func (r *Runs) Overlaps(t float64) (*mat.Dense, error) { return r.averages.overlaps(&r.Population, t) }

// Overlaps is as for a Limit.
func (s *SteadyState) Overlaps() (*mat.Dense, error) {
	return s.averages.overlaps(&s.Population, forever)
}

func (a *averages) overlaps(p *Population, t float64) (*mat.Dense, error) {
	time, err := indexOfTime(p.Times, t)
	if err != nil {
		return nil, err
	}
	var rows, columns int
	for slices.Contains(a.names, pairName(rows, 0)) {
		rows++
	}
	for slices.Contains(a.names, pairName(0, columns)) {
		columns++
	}
	if rows == 0 {
		return nil, errors.New("Overlaps needs a Network or a Subspace: a model of one vector has Overlap")
	}
	var entries []float64
	for _, name := range overlapNames(rows, columns) {
		curve, err := a.named(p, name)
		if err != nil {
			return nil, err
		}
		entries = append(entries, curve.Values[time])
	}
	return mat.NewDense(rows, columns, entries), nil
}

// checkGram checks the size and the entries of a StartGram of so many vectors, which the words name.
func checkGram(gram [][]float64, vectors int, words string) error {
	err := need(len(gram) == vectors, "StartGram", fmt.Sprintf("%d × %[1]d", len(gram)), fmt.Sprintf("%d × %[1]d, for %s", vectors, words))
	for _, value := range slices.Concat(gram...) {
		err = cmp.Or(err, needFinite("an entry of StartGram", value))
	}
	return err
}

// matrixSetting shows a small matrix whole, and a larger one by a fingerprint that tells it from others.
func matrixSetting(name string, rows [][]float64) Setting {
	text := fmt.Sprint(rows)
	if len(text) > 72 {
		hash := fnv.New32a()
		fmt.Fprint(hash, text)
		text = fmt.Sprintf("%d × %d (#%08x)", len(rows), len(rows[0]), hash.Sum32())
	}
	return Setting{name, text}
}
