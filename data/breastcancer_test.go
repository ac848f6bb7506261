package data_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/scalinglab/scalinglab/data"
)

func TestBreastCancerIsItsFileRescaled(t *testing.T) {
	set := data.BreastCancer()
	if rows, width := set.Features.Dims(); rows != 569 || width != 31 || floats.Sum(set.Labels) != 212 {
		t.Fatalf("%d × %d with %g malignant, want 569 × 31 with 212", rows, width, floats.Sum(set.Labels))
	}
	table, err := data.ReadCSV("breastcancer.csv")
	if err != nil {
		t.Fatal(err)
	}
	for j, name := range set.Names[:30] {
		raw, err := table.Column(name)
		if err != nil {
			t.Fatal(err)
		}
		column := mat.Col(nil, j, set.Features)
		mean, deviation := stat.PopMeanStdDev(column, nil)
		if off := math.Abs(mean) + math.Abs(deviation-1) + 1 - stat.Correlation(raw, column, nil); !(off < 1e-12) {
			t.Errorf("%s is off by %g", name, off)
		}
	}
	if floats.Sum(mat.Col(nil, 30, set.Features)) != 569 {
		t.Error("the intercept is not all ones")
	}
}

func TestBreastCancerSplits(t *testing.T) {
	set := data.BreastCancer()
	for _, c := range []struct {
		split func(int) ([]data.Labelled, error)
		mixed int
	}{{set.SplitUnlike, 1}, {set.SplitAlike, 8}} {
		parts, err := c.split(8)
		if err != nil {
			t.Fatal(err)
		}
		mixed, radii := 0, 0.0
		for _, part := range parts {
			if rows := len(part.Labels); rows != 71 && rows != 72 {
				t.Errorf("a client has %d rows", rows)
			}
			if slices.Min(part.Labels) != slices.Max(part.Labels) {
				mixed++
			}
			radii += floats.Dot(part.Labels, mat.Col(nil, 0, part.Features))
		}
		if want := floats.Dot(set.Labels, mat.Col(nil, 0, set.Features)); mixed != c.mixed || math.Abs(radii-want) > 1e-9 {
			t.Errorf("%d clients have both classes, want %d; the malignant radii sum to %g, want %g", mixed, c.mixed, radii, want)
		}
		for _, clients := range []int{0, 570} {
			if _, err := c.split(clients); err == nil {
				t.Errorf("%d clients are accepted", clients)
			}
		}
	}
	if _, err := (data.Labelled{}).SplitUnlike(1); err == nil {
		t.Error("no rows are accepted")
	}
}
