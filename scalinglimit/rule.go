package scalinglimit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/committee"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/rule"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/spread"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
)

// RuleModel is your own algorithm on a few vectors and scalars, given by one step as you would code it.
// That step is all that the limit, the real algorithm and the spread of a run need: there is nothing to derive.
// The step may see the vectors only through their overlaps, and their fields on up to two normal inputs.
// For one that acts on each coordinate, as an L1 penalty does, use [Algorithm].
//
// Its averages are each scalar, by its name; each overlap x′ξ/n, as "overlap x,ξ", with the vectors in the
// order of Vectors; "overlap", which is that of the first two; and each MetricFunc.
type RuleModel struct {
	name, metric   string
	vectors, units []string
	gram           committee.Gram
	gramErr        error
	scalars        []namedScalar
	metrics        []namedMetric
	update         func(Sample)
	jumps          []float64
}

type (
	namedScalar struct {
		name  string
		start float64
	}
	namedMetric struct {
		name string
		of   func(State) float64
	}
)

// Rule begins a model of your own, under a name for summaries and charts. Vectors and Update must be set.
func Rule(name string) RuleModel { return RuleModel{name: name} }

// Vectors names up to 16 vectors of n entries: those that learn, and fixed ones such as a teacher or a mean.
func (m RuleModel) Vectors(names ...string) RuleModel {
	m.vectors = slices.Clone(names)
	return m
}

// StartGram sets the first overlaps x′y/n, in the order of Vectors. The default is the identity.
// It may be singular, as for a vector that starts at 0. Each run draws vectors that have exactly these.
func (m RuleModel) StartGram(C mat.Symmetric) RuleModel {
	m.gram, m.gramErr = copyRows("StartGram", C, rule.MostVectors, rule.MostVectors)
	return m
}

// Unit rescales these vectors to x′x/n = 1 after each step. They must start so.
func (m RuleModel) Unit(names ...string) RuleModel {
	m.units = appendNew(slices.Clone(m.units), names...)
	return m
}

// Scalar adds a number that the steps read and change, such as an adaptive step size, with its first value.
// Given a name again, it sets another first value.
func (m RuleModel) Scalar(name string, start float64) RuleModel {
	m.scalars = withNamed(m.scalars, namedScalar{name, start}, func(s namedScalar) bool { return s.name == name })
	return m
}

// Update sets one step. Every read sees the state before the step. The function is called from several
// goroutines, and on samples of the solver's choosing, so it must depend on its [Sample] alone.
func (m RuleModel) Update(update func(Sample)) RuleModel {
	m.update = update
	return m
}

// MetricFunc adds an average that is any function of the overlaps and the scalars, which the State has as
// Overlap and Scalar. The last one added is the metric. A simulation applies it to each trial.
func (m RuleModel) MetricFunc(name string, f func(State) float64) RuleModel {
	m.metrics = withNamed(m.metrics, namedMetric{name, f}, func(metric namedMetric) bool { return metric.name == name })
	return m.Metric(name)
}

// Metric names the average that measures success, for summaries, gaps and [Tune]. The default is "overlap",
// which is no cosine: without Unit it may look good while the vector blows up.
func (m RuleModel) Metric(name string) RuleModel {
	m.metric = name
	return m
}

// Jumps names the rescaled times at which the step changes at once, so that the limit cannot miss them.
// Without it, the solver finds a feature that lasts about 1e-4 of the last time, if it acts on most samples.
func (m RuleModel) Jumps(times ...float64) RuleModel {
	m.jumps = slices.Clone(times)
	return m
}

// withNamed returns a copy of a list with an item in it, in place of any that is the same.
func withNamed[T any](list []T, item T, same func(T) bool) []T {
	list = slices.Clone(list)
	if i := slices.IndexFunc(list, same); i >= 0 {
		list[i] = item
		return list
	}
	return append(list, item)
}

// Limit begins the prediction for infinite dimension.
func (m RuleModel) Limit() LimitBuilder { return newLimitBuilder(m) }

// Simulate begins a run of the real algorithm.
func (m RuleModel) Simulate() SimulationBuilder { return newSimulationBuilder(m) }

// Compare begins both, to hold one against the other.
func (m RuleModel) Compare() ComparisonBuilder { return newComparisonBuilder(m) }

// Check gives an error, as a rule has no equation for one coordinate, and no derivation to check.
func (m RuleModel) Check() CheckBuilder { return newCheckBuilder(m) }

// Paths gives an error, as Check does.
func (m RuleModel) Paths() PathsBuilder { return newPathsBuilder(m) }

// Potential gives an error, as Check does.
func (m RuleModel) Potential() PotentialBuilder { return newPotentialBuilder(m) }

// Correlation gives an error, as a rule is not one vector against a signal.
func (m RuleModel) Correlation() CorrelationBuilder { return newCorrelationBuilder(m) }

func (m RuleModel) sighted(overlap float64) (_ Model, wasBlind bool) {
	if m.check() != nil || len(m.vectors) < 2 || m.start()[0][1] != 0 {
		return m, false
	}
	gram := matrix.Transposed(m.start())
	gram[0][1] = overlap * math.Sqrt(gram[0][0]*gram[1][1])
	gram[1][0] = gram[0][1]
	if _, err := committee.Gram(gram).Factor(); err != nil || gram[0][1] == 0 {
		return m, false
	}
	m.gram = gram
	return m, true
}

func (m RuleModel) start() committee.Gram {
	if m.gram == nil {
		return matrix.Identity(len(m.vectors))
	}
	return m.gram
}

func (m RuleModel) check() error {
	err := cmp.Or(needCount("the number of Vectors", len(m.vectors), 1, rule.MostVectors), needFunction("Update", m.update != nil),
		needCount("the number of Scalars and MetricFuncs", len(m.scalars)+len(m.metrics), 0, maxAverages), checkJumps(m.jumps), m.gramErr)
	if err != nil {
		return err
	}
	for i, name := range m.vectors {
		if name == "" || strings.Contains(name, ",") || slices.Contains(m.vectors[:i], name) {
			return invalid("Vectors", fmt.Sprintf("%q", m.vectors), "names that differ, are not empty, and have no comma")
		}
	}
	for _, s := range m.scalars {
		err = cmp.Or(err, needFinite(fmt.Sprintf("the start of Scalar(%q)", s.name), s.start))
	}
	for _, metric := range m.metrics {
		err = cmp.Or(err, needFunction(fmt.Sprintf("MetricFunc(%q)", metric.name), metric.of != nil))
	}
	return cmp.Or(err, m.checkStart())
}

func (m RuleModel) checkStart() error {
	gram := m.start()
	if err := checkGram(gram, len(m.vectors), fmt.Sprintf("the Vectors %q", m.vectors)); err != nil {
		return err
	}
	if _, err := gram.Factor(); err != nil {
		return fmt.Errorf("StartGram is not positive semidefinite, so no vectors have these overlaps: %w", err)
	}
	for _, name := range m.units {
		i := slices.Index(m.vectors, name)
		if i < 0 {
			return invalid("a name in Unit", fmt.Sprintf("%q", name), fmt.Sprintf("one of the Vectors %q", m.vectors))
		}
		if math.Abs(gram[i][i]-1) > 1e-12 {
			return fmt.Errorf("StartGram gives %q the squared length %g: Unit needs 1", name, gram[i][i])
		}
	}
	return nil
}

// faintNotes warns of a first overlap whose rate is mostly rounding.
func (m RuleModel) faintNotes() []string {
	const faint = 1e-8 // a cosine
	gram := m.start()
	for _, pair := range matrix.Pairs(len(gram)) {
		i, j := pair[0], pair[1]
		if size := math.Abs(gram[i][j]); size > 0 && size < faint*math.Sqrt(gram[i][i]*gram[j][j]) {
			return []string{"A first overlap is so small that rounding may affect when it grows, beyond the Error: make its cosine 0, or 1e-8 or more."}
		}
	}
	return nil
}

func (m RuleModel) parameters() Parameters {
	p := Parameters{Model: cmp.Or(m.name, "rule"), own: true, further: []Setting{{"Vectors", "(" + strings.Join(m.vectors, ", ") + ")"}}}
	if m.gram != nil {
		p.further = append(p.further, matrixSetting("StartGram", m.gram))
	}
	if m.units != nil {
		p.further = append(p.further, Setting{"Unit", "(" + strings.Join(m.units, ", ") + ")"})
	}
	for _, s := range m.scalars {
		p.further = append(p.further, settingOf(s.name, s.start))
	}
	return p
}

// String lists the settings on one line.
func (m RuleModel) String() string {
	p := m.parameters()
	return settingList(p.Settings()).withJumps(m.jumps).
		with(m.metric != "", "Metric", m.metric).
		with(m.update != nil, "Update", "").
		after(p.Model)
}

func (m RuleModel) compile() (*blueprint, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	averages, err := newRuleAverages(m.vectors, m.scalars, m.metrics, m.metric)
	if err != nil {
		return nil, err
	}
	r := &rule.Rule{Vectors: m.vectors, Gram: m.start(), Unit: m.units, Update: func(s *rule.Step) { m.update(Sample{s}) }, Report: averages.report, Crossing: averages.crossing}
	for _, s := range m.scalars {
		r.Scalars, r.Values = append(r.Scalars, s.name), append(r.Values, s.start)
	}
	if err := r.Examine(); err != nil {
		return nil, err
	}
	theory := &ruleTheory{rule: r, names: averages.names}
	b := &blueprint{
		parameters: m.parameters(), names: averages.names, metric: averages.metric,
		theory: theory, algorithm: ruleAlgorithm{r}, saddle: theory.saddle,
		saddleNote: "A fixed vector has no overlap with those that learn and nothing pulls them there, so in the limit it never has. If that state is unstable, a run at finite n " +
			"escapes by chance, in a time of order log n. To follow that, give it an overlap of about 1/√n in StartGram, or use Simulate with Reduced.",
		timeline: timeline{jumps: m.jumps}, notes: m.faintNotes(),
	}
	if m.metric == "" && m.units == nil {
		b.goalNote = "The overlap ignores the vectors' lengths, so these settings may have a large or growing error. To tune for the error, add it with MetricFunc."
	}
	if r.Varies() {
		b.timeline.courses = r.Courses
	} else if len(m.jumps) > 0 {
		b.timeline.courses = func() []func(float64) float64 { return nil }
	}
	if r.Unknowns() == 0 {
		return nil, errors.New("Update changes nothing at the start: it must call AddInput, AddVector or AddScalar, if only with 0")
	}
	return b, nil
}

func (m RuleModel) linearize(_ context.Context, b *blueprint, q query, p *spread.Problem) error {
	return b.theory.(*ruleTheory).linearize(q, p)
}

func (m RuleModel) reduce(b *blueprint) (reduction, error) { //nolint:unparam // it is a reducibleModel
	return b.algorithm.(ruleAlgorithm).reduce(), nil
}
