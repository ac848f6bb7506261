package scalinglimit_test

import (
	"testing"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

func BenchmarkLimit(b *testing.B) {
	for _, c := range []struct {
		name  string
		limit sl.LimitBuilder
	}{
		{"lasso", lasso.Limit().At(0.2, 2, 4, 10).Tolerance(1e-6)},
		{"trapped", trapped.Limit().At(10, 100, 1e3, 1e4).Tolerance(1e-6)},
		{"sparse PCA", sparsePCA.Limit().At(1, 5, 10, 15)},
		{"normal signal", lasso.Signal(sl.Normal(0, 1)).Limit().At(0.2, 2, 4, 10)},
		{"Laplace signal", lasso.Signal(sl.Laplace(0, 1)).Limit().At(0.2, 2, 4, 10)},
		{"contraction map", lasso.Limit().At(0.2, 2, 4, 10).Tolerance(1e-6).Method(sl.ContractionMap)},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				sl.Must(c.limit.Solve())
			}
		})
	}
}
