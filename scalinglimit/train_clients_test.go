package scalinglimit_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/combin"
	"pgregory.net/rapid"

	"github.com/scalinglab/scalinglab/.ci/property"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// ownersOf gives clients so many rows each, in order.
func ownersOf(sizes ...int) (owners []int) {
	for k, size := range sizes {
		owners = append(owners, slices.Repeat([]int{k}, size)...)
	}
	return owners
}

var (
	waveOwners  = ownersOf(3, 6, 9, 12, 20)
	waveClients = sl.Train(waveProblem.Batch(2)).Clients(waveOwners)
)

func init() {
	model := waveClients.LearningRate(0.1).LocalSteps(3).Participants(2).ServerRate(0.8).Momentum(0.3)
	trainFamily.add("federated Train", model, 0, map[string]sl.TrainModel{
		"Clients": model.Clients(waveOwners[1:]), "Participants": model.Participants(6), "ServerRate": model.ServerRate(0),
		"LocalSteps": model.LocalSteps(0), "LocalEpochs": model.LocalEpochs(-1), "LearningRate": model.LearningRate(-1),
		"ControlVariates": model.ControlVariates(), "DropLast": model.Shuffle().DropLast(),
	})
}

// The values are from a NumPy program that sums over every set of participants.
func TestClientsMeetTheReference(t *testing.T) {
	t.Parallel()
	model := waveClients.LearningRate(0.1).LocalSteps(5)
	for _, c := range []struct {
		model sl.TrainModel
		loss  []float64
	}{
		{model, []float64{0.8000581747791603, 0.1835172504776467, 0.06341160320716338}},
		{model.Participants(2), []float64{0.8618324334677381, 0.21357109806685698, 0.06785932295082979}},
		{model.Participants(2).ServerRate(1.5), []float64{0.7219142847004173, 0.14087968760121095, 0.07416698437339096}},
	} {
		moments := c.model.Moments().At(1, 5, 50)
		wantRatios(t, "the loss", sl.Must(moments.Solve()).Loss().Values, c.loss, 1e-9)
		wantRatios(t, "the loss with no table", sl.Must(moments.At(1, 5).Solve()).Loss().Values, c.loss[:2], 1e-9)
		sampled := sl.Must(moments.Approximate().Solve())
		wantNote(t, sampled.Notes, "approximation")
		for i, loss := range c.loss {
			wantWithin(t, "the sampled loss", sampled.Loss().Values[i], loss, min(sampled.Loss().Error[i], 0.01*loss))
		}
	}
}

func TestEveryClientIsLocalSGD(t *testing.T) {
	t.Parallel()
	var clients []sl.LPSAProblem
	for k := range 5 {
		from := slices.Index(waveOwners, k)
		to := from + []int{3, 6, 9, 12, 20}[k]
		clients = append(clients, sl.LeastSquares(waveRows.Slice(from, to, 0, 4), waveTargets[from:to]).Batch(2).Ridge(0.02))
	}
	want := sl.Must(sl.LocalSGD(clients...).WeightsByRows().Steps(0.1, 0).Every(5).Moments().At(5, 25, 250).Solve())
	got := sl.Must(sl.Train(waveProblem.Batch(2).Ridge(0.02)).Clients(waveOwners).LearningRate(0.1).LocalSteps(5).Moments().At(1, 5, 50).Solve())
	wantRatios(t, "the MSE", got.MSE().Values, want.MSE().Values, 1e-7)
}

func TestOneClientIsTrain(t *testing.T) {
	t.Parallel()
	wide := sl.LeastSquares(waveRows.Slice(0, 3, 0, 4), waveTargets[:3]).Ridge(0.1)
	for rows, plain := range map[int]sl.TrainModel{
		50: sl.Train(waveProblem.Batch(4)).Momentum(0.9).Nesterov(),
		3:  sl.Train(wide).Start([]float64{1, -2, 3, 1}).Momentum(0.5),
	} {
		plain = plain.LearningRate(0.05).Test(waveRows, waveLabels)
		federated := plain.Clients(make([]int, rows))
		got, want := sl.Must(federated.Moments().At(1, 10, 100).Solve()), sl.Must(plain.Moments().At(1, 10, 100).Solve())
		for _, name := range []string{"loss", "test loss", "MSE"} {
			wantRatios(t, name, sl.Must(got.Average(name)).Values, sl.Must(want.Average(name)).Values, 1e-9)
		}
		wantNear(t, "the stable rate", sl.Must(federated.LargestStableRate()), sl.Must(plain.LargestStableRate()), 1e-5)
	}
	plain := sl.Train(waveProblem).LearningRate(0.1).CosineDecay(40)
	wantRatios(t, "the loss under a schedule", sl.Must(plain.Clients(make([]int, 50)).Moments().At(7, 50).Solve()).Loss().Values,
		sl.Must(plain.Moments().At(7, 50).Solve()).Loss().Values, 1e-9)
}

func TestClientsAgreeWithNumPy(t *testing.T) {
	t.Parallel()
	var recorded map[string]struct{ Means, StdErrs []float64 }
	err := json.Unmarshal(sl.Must(os.ReadFile("testdata/federated.json")), &recorded)
	if err != nil {
		t.Fatal(err)
	}
	on := func(p sl.Problem) sl.TrainModel {
		return sl.Train(p.Batch(2)).Clients(ownersOf(1, 8, 9, 12, 20)).LearningRate(0.1)
	}
	for name, model := range map[string]sl.TrainModel{
		"epochs":            on(waveProblem).Participants(2).LocalEpochs(2),
		"momentum":          on(waveProblem.Ridge(0.05)).Participants(3).LocalSteps(4).ServerRate(0.7).Momentum(0.5),
		"scaffold":          on(waveProblem).Participants(2).LocalEpochs(1).ControlVariates(),
		"logistic scaffold": on(sl.Logistic(waveRows, waveLabels).Ridge(0.01)).Participants(3).LocalSteps(5).ServerRate(1.5).ControlVariates(),
	} {
		want, runs := recorded[name], sl.Must(model.Simulate().Trials(2000).At(1, 5, 30).Run()).Loss()
		for i, got := range runs.Values {
			wantWithin(t, name, got, want.Means[i], 4*math.Hypot(runs.StdErr[i], want.StdErrs[i]))
		}
	}
}

// drawClients has very unequal clients, whose rows and targets differ, in any units.
func drawClients(t *rapid.T) sl.TrainModel {
	sizes := rapid.SliceOfN(rapid.SampledFrom([]int{1, 2, 5, 30}), 2, 5).Draw(t, "sizes")
	owners, d, r := ownersOf(sizes...), rapid.IntRange(1, 3).Draw(t, "columns"), rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	unit := math.Pow10(rapid.IntRange(-6, 6).Draw(t, "unit"))
	features, targets := mat.NewDense(len(owners), d, nil), make([]float64, len(owners))
	for i, k := range owners {
		for j := range d {
			features.Set(i, j, unit*(2*r.Float64()-1+math.Sin(float64(k+3*j))))
		}
		targets[i] = float64(k) + r.NormFloat64()
	}
	problem := sl.LeastSquares(features, targets).Batch(rapid.IntRange(1, 3).Draw(t, "batch")).Ridge(unit * unit * rapid.SampledFrom([]float64{0, 0.1}).Draw(t, "ridge"))
	return sl.Train(problem).Clients(owners).Participants(rapid.IntRange(1, len(sizes)).Draw(t, "participants")).
		LocalSteps(rapid.IntRange(1, 3).Draw(t, "steps")).ServerRate(rapid.SampledFrom([]float64{0.5, 1, 1.5}).Draw(t, "server rate")).
		Momentum(rapid.SampledFrom([]float64{0, 0, 0.5}).Draw(t, "momentum"))
}

func TestClientsMomentsMeetTheRuns(t *testing.T) {
	t.Parallel()
	const standardErrors = 5
	property.Check(t, func(t *rapid.T) {
		model := drawClients(t)
		share := 0.2 // of the stable rate; higher up the runs have no fourth moment
		rate := share * sl.Must(model.LargestStableRate())
		if rapid.IntRange(0, 9).Draw(t, "shuffling") == 9 {
			model, rate = model.LocalEpochs(1), rate/4
		}
		gap := sl.Must(model.LearningRate(rate).Compare().Trials(500).At(1, 5).Run()).Gap()
		for i, value := range gap.Values {
			if !(math.Abs(value) <= standardErrors*gap.StdErr[i]+gap.Error[i]) {
				t.Fatal(gap)
			}
		}
	})
}

func TestClientsStableRateDividesGrowthFromRest(t *testing.T) {
	t.Parallel()
	property.Check(t, func(t *rapid.T) {
		model := drawClients(t)
		limit := sl.Must(model.LargestStableRate())
		for _, share := range []float64{0.97, 1.03} {
			late, err := model.LearningRate(share*limit).Moments().At(400, 800).Solve()
			grows := errors.Is(err, sl.ErrDiverged) || err == nil && final(late.Loss()) > 2*late.Loss().Values[0]
			warns := err != nil || strings.Contains(late.String(), "diverges")
			if grows != (share > 1) || warns != grows {
				t.Fatalf("at %g of %g: %v, %v", share, limit, late, err)
			}
		}
	})
}

// With a large batch the runs are nearly certain, so they too grow just above the stable rate.
func TestClientsStableRateMeetsTheRuns(t *testing.T) {
	t.Parallel()
	model := sl.Train(waveProblem.Batch(50)).Clients(waveOwners).ServerRate(2)
	for _, model := range []sl.TrainModel{model.LocalEpochs(3), model.LocalSteps(1).Momentum(0.5)} {
		limit := sl.Must(model.LargestStableRate())
		for share, grows := range map[float64]bool{0.95: false, 1.05: true} {
			runs, err := model.LearningRate(share*limit).Simulate().Trials(4).At(0, 300).Run()
			grew := errors.Is(err, sl.ErrDiverged) || final(runs.Loss()) > runs.Loss().Values[0]
			if grew != grows {
				t.Errorf("at %g of %g: %v, %v", share, limit, runs, err)
			}
		}
	}
}

func TestClientsNameWhatIsWrong(t *testing.T) {
	t.Parallel()
	model := waveClients.LearningRate(0.1)
	wantError(t, errOf(sl.Train(waveProblem).LearningRate(0.1).LocalSteps(2).Simulate().At(1).Run()), "Clients", "not set")
	wantError(t, errOf(model.Clients(nil).Simulate().At(1).Run()), "owners", "50")
	wantError(t, errOf(model.Simulate().Epochs(2).Run()), "rounds")
	wantError(t, errOf(model.LocalEpochs(1).Moments().Exact().At(1).Solve()), "Exact")
	wantError(t, errOf(model.Moments().At(1e9).Solve()), "last round")
	wantError(t, errOf(model.LearningRate(5).Moments().At(1000).Solve()), "by round", "largest stable rate")
	wantError(t, errOf(sl.Train(sl.Logistic(waveRows, waveLabels)).Clients(waveOwners).Stability()), "Logistic is measured")
	wantError(t, errOf(waveClients.Tune().Costs(1, 1, 100).Budget(50).Solve()), "Budget", "one round")
	wantError(t, errOf(waveClients.Tune().Costs(-1, 0, 1).Budget(50).Solve()), "Costs")
	wantError(t, errOf(sl.Train(waveProblem).Tune().Costs(1, 1, 1).Budget(50).Solve()), "Costs", "Clients")
	wantError(t, errOf(model.LearningRate(50).ServerRate(1).Tune().Budget(50).Solve()), "unstable")
	wantError(t, errOf(waveClients.ReachAccuracy(0.9).Solve()), "Logistic or Softmax")
	wantError(t, errOf(model.ServerRate(1).LocalSteps(5).Participants(1).Reach(0.062).Solve()), "short of it")
}

func TestClientsTuneBeatsAGridAndKeepsWhatWasSet(t *testing.T) {
	t.Parallel()
	const rounds = 30
	tuned := sl.Must(waveClients.Participants(2).Tune().Budget(rounds).Solve())
	excess := func(m sl.TrainModel) float64 {
		moments, err := m.Moments().At(rounds).Solve()
		if err != nil {
			return math.Inf(1)
		}
		return final(moments.ExcessLoss())
	}
	wantRatios(t, "the promise", []float64{tuned.Value}, []float64{excess(tuned.Model)}, 0.01)
	for _, steps := range []int{1, 4, 16} {
		for _, rate := range sl.LogSpace(0.01, 0.5, 7) {
			for _, server := range []float64{0.5, 1, 2} {
				other := excess(tuned.Model.LocalSteps(steps).LearningRate(rate).ServerRate(server))
				if other < 0.98*tuned.Value {
					t.Errorf("%v\nbut %d steps at %g and %g give %g", tuned, steps, rate, server, other)
				}
			}
		}
	}
	text := tuned.String()
	if !strings.Contains(text, "30 rounds, with 2 of 5 clients") || !strings.Contains(tuned.Course.String(), "round") {
		t.Error(text)
	}
	p := sl.Must(waveClients.LearningRate(0.03).LocalEpochs(2).Tune().Costs(1, 10, 5).Budget(2000).Solve())
	cost := float64(p.Steps) * (5 + float64(p.Parameters.Participants)*(10+2*26.0/5))
	if p.Parameters.LearningRate != 0.03 || p.Parameters.LocalEpochs != 2 || cost > 2000 {
		t.Errorf("at a cost of %g: %v", cost, p)
	}
}

func TestClientsReachCostsNoMoreThanAGrid(t *testing.T) {
	t.Parallel()
	const level, step, upload, round = 0.07, 1, 20, 50
	rounds := make([]int, 200)
	for i := range rounds {
		rounds[i] = i
	}
	cost := func(m sl.TrainModel) float64 {
		moments := sl.Must(m.Moments().At(rounds...).Solve())
		p, first := moments.Parameters, slices.IndexFunc(moments.Loss().Values, func(loss float64) bool { return loss <= level })
		if first < 0 {
			return math.Inf(1)
		}
		return float64(first * (round + p.Participants*(upload+step*p.LocalSteps)))
	}
	a := sl.Must(waveClients.Reach(level).Costs(step, upload, round).Solve())
	wantNear(t, "the cost", a.Cost, cost(sl.Must(a.Parameters.Model(waveProblem)).Clients(waveOwners)), 1e-12)
	for _, participants := range []int{1, 2, 5} {
		for _, steps := range []int{2, 8, 32} {
			for _, rate := range []float64{0.03, 0.1, 0.2} {
				other := cost(waveClients.Participants(participants).LocalSteps(steps).LearningRate(rate))
				if other < a.Cost {
					t.Errorf("%v\nbut %d clients with %d steps at %g cost %g", a, participants, steps, rate, other)
				}
			}
		}
	}
}

func TestClientsMeasureWhatTheyCannotPredict(t *testing.T) {
	t.Parallel()
	problem := sl.Logistic(waveRows, waveLabels).Batch(4).Ridge(0.01)
	model := sl.Train(problem).Clients(waveOwners).Participants(2).LocalEpochs(1).ControlVariates().ServerRate(1)
	tuned := sl.Must(model.Tune().Budget(20).Solve())
	wantNote(t, tuned.Notes, "measured")
	wantError(t, errOf(tuned.PyTorch()), "federated")
	wantError(t, errOf(tuned.ScikitLearn()), "federated")
	runs := sl.Must(tuned.Model.Simulate().Trials(200).At(20).Run()).ExcessLoss()
	wantWithin(t, "the promise", tuned.Value, runs.Values[0], 4*math.Hypot(runs.StdErr[0], tuned.StdErr))

	a := sl.Must(model.ReachAccuracy(0.85).Solve())
	accuracy := sl.Must(model.LearningRate(a.Rates[0]).Simulate().Trials(200).At(int(a.Steps[0])).Run()).Accuracy()
	if !a.Measured || !(a.StdErr[0] > 0) || accuracy.Values[0] < 0.85-4*math.Sqrt2*accuracy.StdErr[0] {
		t.Errorf("%v\nbut the runs give %v", a, accuracy)
	}
}

// A few local steps read few of a client's rows, so plain samples of them would miss a rare one.
func TestClientsSamplesFindRareRows(t *testing.T) {
	t.Parallel()
	const rows, columns, clients = 40_000, 12, 400
	r, owners := rand.New(rand.NewPCG(1, 2)), ownersOf(slices.Repeat([]int{rows / clients}, clients)...)
	features, targets := mat.NewDense(rows, columns, nil), make([]float64, rows)
	features.Apply(func(_, j int, _ float64) float64 { return float64(min(j, 1)) * r.NormFloat64() }, features)
	for i := range targets {
		targets[i] = r.NormFloat64()
	}
	features.Set(5, 0, 3) // the only row in its column
	targets[17] = 1e4
	model := sl.Train(sl.LeastSquares(features, targets)).Clients(owners).Participants(5).LocalSteps(1).LearningRate(0.02)
	want := final(sl.Must(model.Moments().Exact().At(100).Solve()).ExcessLoss())
	for _, model := range []sl.TrainModel{model, model.Shuffle()} { // which are the same for one row a round
		sampled := sl.Must(model.Moments().Approximate().At(100).Solve())
		got := sampled.ExcessLoss()
		wantWithin(t, "the sampled excess loss", got.Values[0], want, min(got.Error[0], 0.25*want))
		if strings.Contains(sampled.String(), "diverges") {
			t.Error(sampled)
		}
	}
}

// Every ordered draw of three rows from seven gives the exact mean loss after one round.
func TestClientsShuffledStepsMeetEveryOrder(t *testing.T) {
	t.Parallel()
	const rate = 0.2
	rows, targets := []float64{1, -0.5, 2.5, 0.3, 1.2, -1, 0.1}, []float64{1, 2, -6, 0, 1, 3, -1}
	var want float64
	orders := combin.Permutations(len(rows), 3)
	for _, order := range orders {
		x := 4.0
		for _, i := range order {
			x -= rate * rows[i] * (rows[i]*x - targets[i])
		}
		for i, a := range rows {
			residual := a*x - targets[i]
			want += residual * residual / float64(2*len(rows)*len(orders))
		}
	}
	model := sl.Train(sl.LeastSquares(mat.NewDense(len(rows), 1, rows), targets)).Start([]float64{4}).Clients(make([]int, len(rows)))
	got := sl.Must(model.Shuffle().LocalSteps(3).LearningRate(rate).Moments().At(1).Solve()).Loss()
	wantWithin(t, "the loss", got.Values[0], want, min(got.Error[0], 0.05*want))
}

// An outlier counts most in the rare epoch whose short last batch holds it. With one column an epoch takes
// x to keep·x + shift, and a sum over every such batch gives the exact moments of both.
func TestClientsOutliersInAShortBatchMeetEveryOrder(t *testing.T) {
	t.Parallel()
	const count, batch, epochs, rate = 82, 80, 2, 0.3
	rows, targets := make([]float64, count), make([]float64, count)
	for i := range rows {
		rows[i], targets[i] = 1+0.3*math.Sin(float64(i)), math.Cos(float64(3*i))
	}
	targets[5], targets[40] = 900, -1200
	mean, square, lasts := 0.0, 0.0, combin.Combinations(count, count-batch)
	for range epochs {
		var nextMean, nextSquare float64
		for _, last := range lasts {
			var curvature, pull [2]float64 // of the whole batch and the short one, times the rate
			for i, a := range rows {
				step, gain := 0, rate/batch
				if slices.Contains(last, i) {
					step, gain = 1, rate/(count-batch)
				}
				curvature[step] += gain * a * a
				pull[step] += gain * a * targets[i]
			}
			keep, shift := (1-curvature[0])*(1-curvature[1]), (1-curvature[1])*pull[0]+pull[1]
			nextMean += (keep*mean + shift) / float64(len(lasts))
			nextSquare += (keep*keep*square + 2*keep*shift*mean + shift*shift) / float64(len(lasts))
		}
		mean, square = nextMean, nextSquare
	}
	model := sl.Train(sl.LeastSquares(mat.NewDense(count, 1, rows), targets).Batch(batch)).Clients(make([]int, count))
	moments := sl.Must(model.LocalEpochs(epochs).LearningRate(rate).Moments().At(1).Solve())
	optimum, got := moments.Optimum[0], moments.MSE()
	want := square - 2*optimum*mean + optimum*optimum
	wantWithin(t, "the MSE", got.Values[0], want, min(got.Error[0], 0.01*want))
}

// In a long epoch at a high rate only the last few rows count, and 8 samples seldom find an outlier there.
func TestClientsWarnOfAnOutlierThatTheSamplesMiss(t *testing.T) {
	t.Parallel()
	const clients, rowsEach = 100, 1000
	for outlier, warns := range map[float64]bool{0: false, 1e4: true} {
		r, owners := rand.New(rand.NewPCG(1, 2)), ownersOf(slices.Repeat([]int{rowsEach}, clients)...)
		features, targets := mat.NewDense(len(owners), 4, nil), make([]float64, len(owners))
		features.Apply(func(int, int, float64) float64 { return r.NormFloat64() }, features)
		for i := range targets {
			targets[i] = r.NormFloat64()
		}
		targets[17] += outlier
		model := sl.Train(sl.LeastSquares(features, targets).Batch(4)).Clients(owners).LocalEpochs(1).LearningRate(0.2)
		moments := sl.Must(model.Moments().At(5).Solve())
		if strings.Contains(moments.String(), "The samples lack") != warns {
			t.Errorf("with an outlier of %g: %v", outlier, moments)
		}
	}
}

// Shuffling changes nothing where a round takes one row, so the exact rate is known.
func TestClientsSampledStableRateHasAnError(t *testing.T) {
	t.Parallel()
	model := sl.Train(waveProblem).Clients(waveOwners).Participants(2).LocalSteps(1)
	want, sampled := sl.Must(model.LargestStableRate()), sl.Must(model.Shuffle().Stability())
	low, high := sampled.Rate-sampled.Error, sampled.Rate+sampled.Error
	if !(low < want && want < high && high < 1.2*low) {
		t.Errorf("%v\nbut the exact rate is %g", sampled, want)
	}
	wantNote(t, sampled.Notes, fmt.Sprintf("between %.4g and %.4g", low, high))
}

// With one column, an epoch multiplies the mean square by a gain that turns only on which row is alone
// in its last batch. One client is stable while the product of a round's gains is below 1.
func TestClientsStableRateCountsEveryOutlierInEveryEpoch(t *testing.T) {
	t.Parallel()
	const unit = 1e3
	for _, c := range []struct {
		batch, long, steps int
		length             float64
	}{{200, 1, 6, 6}, {200, 1, 5, 6}, {5000, 12, 2, 1000}} {
		count := c.batch + 1
		column := slices.Repeat([]float64{unit}, count)
		floats.Scale(c.length, column[:c.long])
		sum, chance := floats.Dot(column, column), float64(c.long)/float64(count)
		gain := func(rate float64) float64 {
			var firstStep, epoch float64
			for last, share := range map[float64]float64{column[0]: chance, unit: 1 - chance} {
				first, second := 1-rate*(sum-last*last)/float64(c.batch), 1-rate*last*last
				firstStep += share * first * first
				epoch += share * first * first * second * second
			}
			return math.Pow(epoch, float64(c.steps/2)) * math.Pow(firstStep, float64(c.steps%2))
		}
		model := sl.Train(sl.LeastSquares(mat.NewDense(count, 1, column), make([]float64, count)).Batch(c.batch)).Clients(make([]int, count))
		if c.steps%2 == 0 {
			model = model.LocalEpochs(c.steps / 2)
		} else {
			model = model.LocalSteps(c.steps).Shuffle()
		}
		got := sl.Must(model.Stability())
		if !(gain(got.Rate-got.Error) < 1 && gain(got.Rate+got.Error) > 1 && got.Error < 0.02*got.Rate) {
			t.Errorf("%+v: the rate is %.4g ± %.2g, where a round's gain is %.4g", c, got.Rate, got.Error, gain(got.Rate))
		}
	}
}

// With replacement each step multiplies the mean square by the mean of (1 − ηa²)², however many there are.
func TestClientsStableRateCountsAnOutlierInEveryStep(t *testing.T) {
	t.Parallel()
	const count, long = 500_000, 100
	column := slices.Repeat([]float64{1}, count)
	column[7] = long
	model := sl.Train(sl.LeastSquares(mat.NewDense(count, 1, column), make([]float64, count))).Clients(make([]int, count))
	model = model.LocalSteps(200)
	got := sl.Must(model.Stability())
	wantNote(t, got.Notes, "approximation")
	want := 2 * (count - 1 + long*long) / (count - 1 + float64(long*long*long*long))
	wantWithin(t, "the stable rate", got.Rate, want, min(got.Error, 0.02*want))
	wantNote(t, sl.Must(model.LearningRate(10*want).Moments().Approximate().At(1).Solve()).Notes, "diverges")
}

// One huge row, alone in a last batch once in 101 epochs, leaves this table's samples far apart.
func TestClientsGiveNoBareStableRateThatIsInDoubt(t *testing.T) {
	t.Parallel()
	r, owners := rand.New(rand.NewPCG(1, 2)), slices.Repeat([]int{0, 1}, 101)
	features, targets := mat.NewDense(len(owners), 2, nil), make([]float64, len(owners))
	for i := range targets {
		features.SetRow(i, []float64{r.NormFloat64(), r.NormFloat64()})
		targets[i] = r.NormFloat64()
	}
	features.Set(0, 0, 30)
	rate, err := sl.Train(sl.LeastSquares(features, targets).Batch(4)).Clients(owners).LocalEpochs(1).LargestStableRate()
	if !errors.Is(err, sl.ErrTolerance) || !strings.Contains(err.Error(), "ask Stability") {
		t.Errorf("the rate is %g, with the error %v", rate, err)
	}
}

func TestClientsSayWhenRoundsRunOut(t *testing.T) {
	t.Parallel()
	model := sl.Train(sl.LeastSquares(mat.NewDense(2, 1, []float64{1, 1}), []float64{1, 3})).Clients([]int{0, 1}).ServerRate(1)
	tuned := sl.Must(model.LocalSteps(1).Participants(1).LearningRate(0.1).Tune().Costs(0, 0, 2).Budget(5_000_000).Solve())
	wantNote(t, tuned.Notes, "spends only 2e+06 of the Budget")

	// The level takes 75,000 steps, so with one in a round the search cannot follow it there.
	slow := model.Participants(1).LearningRate(2e-5).Reach(0.6).Costs(1, 0, 0)
	wantNote(t, sl.Must(slow.Solve()).Notes, "at most 32768 rounds")
}
