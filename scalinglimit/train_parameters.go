package scalinglimit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/dataset"
)

// TrainParameters describes a [TrainModel].
type TrainParameters struct {
	Problem                   string // "LeastSquares", "Logistic" or "Softmax"
	Rows, Dimension, TestRows int    // the Dimension is the number of columns
	Batch                     int
	Ridge                     float64
	LearningRate              float64 // 0 for a LearningRateFunc, and if it is not set
	Schedule                  string  // "constant", or the setters, such as "WarmUp(10).CosineDecay(100)"
	Momentum                  float64
	Start                     []float64 // nil for the default
	Nesterov                  bool

	Classes                   int // of Softmax, and otherwise 0
	Shuffle, DropLast         bool
	Adam                      bool
	Beta1, Beta2, WeightDecay float64 // of Adam

	// The arguments of the Schedule's setters, or 0. Files that an older release saved have only its words.
	WarmUp, CosineDecay, StepDecayEvery int
	StepDecayFactor                     float64

	// Federated training has Clients, and one of LocalSteps and LocalEpochs. Otherwise these are all 0.
	Clients, Participants   int
	LocalSteps, LocalEpochs int
	ServerRate              float64
	ControlVariates         bool
}

func (m TrainModel) parameters() TrainParameters {
	p, s := m.problem, m.schedule
	return m.withClients(TrainParameters{
		Problem: p.kind, Rows: len(p.matrix), Dimension: p.dimension, TestRows: len(m.test.matrix), Batch: p.batch, Ridge: p.ridge,
		LearningRate: s.rate, Schedule: s.String(), Momentum: m.momentum, Start: slices.Clone(m.start), Nesterov: m.nesterov,
		Classes: p.classes, Shuffle: m.shuffle, DropLast: m.dropLast,
		Adam: m.adam, Beta1: m.beta1, Beta2: m.beta2, WeightDecay: m.weightDecay,
		WarmUp: s.warmUp, CosineDecay: s.cosine, StepDecayEvery: s.every, StepDecayFactor: s.factor,
	})
}

// Model rebuilds the model from its problem, which a file does not hold. The Batch and the Ridge
// become those of the parameters. Rows for Test and the owners for Clients are yours to set again:
//
//	tuning := sl.Must(sl.Load[sl.TrainTuning]("plan.json"))
//	model := sl.Must(tuning.Parameters.Model(problem))
func (p TrainParameters) Model(problem Problem) (TrainModel, error) {
	schedule, err := p.schedule()
	given := Train(problem).parameters()
	err = cmp.Or(problem.err, need(given.table() == p.table(), "the problem", given.table(), p.table()+", which the parameters are for"), err)
	if err != nil {
		return TrainModel{}, err
	}
	return TrainModel{
		problem: problem.Batch(p.Batch).Ridge(p.Ridge), schedule: schedule, start: slices.Clone(p.Start),
		momentum: p.Momentum, nesterov: p.Nesterov, shuffle: p.Shuffle, dropLast: p.DropLast,
		adam: p.Adam, beta1: p.Beta1, beta2: p.Beta2, weightDecay: p.WeightDecay, federation: p.federation(),
	}, nil
}

// schedule returns the rate and its shape, unless that was a function of the user's.
func (p TrainParameters) schedule() (trainSchedule, error) {
	if strings.HasPrefix(p.Schedule, "LearningRateFunc") {
		return trainSchedule{}, errors.New("the rate came from a LearningRateFunc, which the parameters do not hold: use WarmUp, StepDecay or CosineDecay")
	}
	s := trainSchedule{
		set: p.LearningRate != 0, rate: p.LearningRate, warmUp: p.WarmUp, cosine: p.CosineDecay,
		stepped: p.StepDecayEvery != 0, every: p.StepDecayEvery, factor: p.StepDecayFactor,
	}
	if s.String() == constantSchedule {
		s.readShape(p.Schedule)
	}
	return s, cmp.Or(need(s.String() == p.Schedule, "the Schedule", p.Schedule, s.String()+", as the other parameters say"), s.checkShape())
}

func (p TrainParameters) epochSteps() int {
	return dataset.EpochSteps(p.Rows, max(1, p.Batch), p.DropLast)
}

// weights is the length of an iterate.
func (p TrainParameters) weights() int { return p.Dimension * max(1, p.Classes) }

// Settings lists the batch, and the other settings that do not have their defaults.
func (p TrainParameters) Settings() []Setting {
	return p.clientSettings().with(p.LearningRate != 0, "LearningRate", fmt.Sprintf("%.4g", p.LearningRate)).
		with(p.Schedule != constantSchedule, "Schedule", p.Schedule).
		with(p.Momentum != 0, "Momentum", p.momentum()).
		with(p.Adam, "Adam", fmt.Sprintf("(%g, %g)", p.Beta1, p.Beta2)).
		with(p.WeightDecay != 0, "WeightDecay", p.WeightDecay).
		with(true, "Batch", p.Batch).
		with(p.Shuffle && !p.DropLast, "Rows", "shuffled").
		with(p.DropLast, "Rows", "shuffled (DropLast)").
		with(p.Ridge != 0, "Ridge", p.Ridge).
		with(p.Start != nil, "Start", briefVector(p.Start))
}

// String is one line.
func (p TrainParameters) String() string {
	parts := []string{"training on " + p.table()}
	for _, s := range p.Settings() {
		parts = append(parts, s.Name+" "+s.Value)
	}
	return strings.Join(parts, ", ")
}

// table describes the problem's kind and size.
func (p TrainParameters) table() string {
	name := cmp.Or(p.Problem, "an empty problem")
	if p.Classes > 0 {
		name += fmt.Sprintf(" of %d classes", p.Classes)
	}
	return fmt.Sprintf("%s, %d × %d", name, p.Rows, p.Dimension)
}

// rule describes the optimizer.
func (p TrainParameters) rule() string {
	if p.Adam {
		return fmt.Sprintf("Adam (%g, %g)", p.Beta1, p.Beta2)
	}
	return "Momentum " + p.momentum()
}

func (p TrainParameters) momentum() string {
	if p.Nesterov && p.Momentum != 0 {
		return fmt.Sprintf("%g (Nesterov)", p.Momentum)
	}
	return fmt.Sprint(p.Momentum)
}
