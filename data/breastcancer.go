package data

import (
	"cmp"
	_ "embed" // for the data set
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

//go:embed breastcancer.csv
var breastCancerCSV string

// Labelled is rows of features, each with a label.
type Labelled struct {
	Names    []string // of the features
	Features *mat.Dense
	Labels   []float64
}

// BreastCancer returns the Wisconsin diagnostic breast cancer data of W. H. Wolberg, W. N.
// Street and O. L. Mangasarian: 30 measures of the cell nuclei in each of 569 samples, labelled
// 1 if malignant and 0 if benign. The file breastcancer.LICENSE has its source and licence.
//
// Each feature is rescaled to mean 0 and standard deviation 1, and a 31st, "intercept", is 1.
func BreastCancer() Labelled {
	lines := strings.Split(strings.TrimSpace(breastCancerCSV), "\n")
	names := strings.Split(lines[0], ",")
	rows, last := len(lines)-1, len(names)-1
	features := mat.NewDense(rows, len(names), nil)
	for i, line := range lines[1:] {
		for j, cell := range strings.Split(line, ",") {
			value, _ := strconv.ParseFloat(strings.TrimSpace(cell), 64) // a test reads the same file with ReadCSV
			features.Set(i, j, value)
		}
	}
	labels := mat.Col(nil, last, features)
	names[last] = "intercept"
	features.SetCol(last, slices.Repeat([]float64{1}, rows))
	for j := range last {
		column := mat.Col(nil, j, features)
		mean, deviation := stat.PopMeanStdDev(column, nil)
		for i, value := range column {
			features.Set(i, j, (value-mean)/deviation)
		}
	}
	return Labelled{names, features, labels}
}

// SplitUnlike shares the rows among clients in the order of their labels, so that most see
// only one class. Their sizes differ by at most one row.
func (l Labelled) SplitUnlike(clients int) ([]Labelled, error) {
	return l.split(clients, func(place int) int { return place * clients / len(l.Labels) })
}

// SplitAlike deals the rows to clients in turn, so that each has the same mix of classes.
func (l Labelled) SplitAlike(clients int) ([]Labelled, error) {
	return l.split(clients, func(place int) int { return place % clients })
}

// split sorts the rows by label, and gives each to the owner of its place.
func (l Labelled) split(clients int, owner func(place int) int) ([]Labelled, error) {
	var rows, width int
	if l.Features != nil {
		rows, width = l.Features.Dims()
	}
	if rows != len(l.Labels) {
		return nil, fmt.Errorf("there are %d labels for %d rows of features", len(l.Labels), rows)
	}
	if clients < 1 || clients > rows {
		return nil, fmt.Errorf("the number of clients is %d: it must be from 1 to the number of rows, %d", clients, rows)
	}
	order := make([]int, rows)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(l.Labels[i], l.Labels[j]) })
	parts, values := make([]Labelled, clients), make([][]float64, clients)
	for place, i := range order {
		k := owner(place)
		parts[k].Labels, values[k] = append(parts[k].Labels, l.Labels[i]), append(values[k], l.Features.RawRowView(i)...)
	}
	for k := range parts {
		parts[k].Names, parts[k].Features = slices.Clone(l.Names), mat.NewDense(len(parts[k].Labels), width, values[k])
	}
	return parts, nil
}
