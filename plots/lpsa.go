package plots

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/scalinglab/scalinglab/plots/internal/chart"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

const (
	stepLabel     = "step n"
	lpsaMSELabel  = "mean squared error of the estimate u"
	lpsaLinesNote = "Lines: the moments. Markers: simulation."
)

// lpsaCase is the results that there are for one LPSA model.
type lpsaCase struct {
	sl.LPSAComparison
	parameters sl.LPSAParameters
	optimum    []float64
	name       string // how it differs from the other cases
	color      chart.Color
}

func isLPSA(result Result) bool {
	switch result.(type) {
	case *sl.LPSALimit, *sl.LPSAMoments, *sl.LPSARuns, *sl.LPSAComparison:
		return true
	}
	return false
}

func lpsaCaseOf(result Result) (c lpsaCase, err error) {
	if v := reflect.ValueOf(result); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return c, errNil
	}
	switch r := result.(type) {
	case *sl.LPSALimit:
		c.Limit = r
	case *sl.LPSAMoments:
		c.Moments = r
	case *sl.LPSARuns:
		c.Runs = r
	case *sl.LPSAComparison:
		c.LPSAComparison = *r
	default:
		return c, fmt.Errorf("is a %T, which cannot share a chart with LPSA's results", result)
	}
	switch {
	case c.Runs != nil:
		c.parameters, c.optimum = c.Runs.Parameters, c.Runs.Optimum
	case c.Moments != nil:
		c.parameters, c.optimum = c.Moments.Parameters, c.Moments.Optimum
	case c.Limit != nil:
		c.parameters, c.optimum = c.Limit.Parameters, c.Limit.Optimum
	}
	if c.optimum == nil {
		return c, errNil
	}
	return c, nil
}

// absorb takes in another's results, if they are for the same model and of other kinds.
func (c *lpsaCase) absorb(other lpsaCase) bool {
	if !reflect.DeepEqual(c.parameters, other.parameters) || !slices.Equal(c.optimum, other.optimum) ||
		c.Limit != nil && other.Limit != nil || c.Moments != nil && other.Moments != nil || c.Runs != nil && other.Runs != nil {
		return false
	}
	c.Limit, c.Moments, c.Runs = cmp.Or(c.Limit, other.Limit), cmp.Or(c.Moments, other.Moments), cmp.Or(c.Runs, other.Runs)
	return true
}

// lpsaCases groups results by model, and gives each group a name and a colour.
func lpsaCases(results []Result) ([]lpsaCase, error) {
	if len(results) == 0 {
		return nil, errors.New("there are no results to draw")
	}
	var cases []lpsaCase
	var settings [][]sl.Setting
	for i, result := range results {
		c, err := lpsaCaseOf(result)
		if err != nil {
			return nil, fmt.Errorf("result %d %w", i+1, err)
		}
		k := 0
		for k < len(cases) && !cases[k].absorb(c) {
			k++
		}
		if k == len(cases) {
			c.color = chart.Color(k)
			cases, settings = append(cases, c), append(settings, c.parameters.Settings())
		}
	}
	for i := range cases {
		var words []string
		for _, s := range settings[i] {
			if slices.ContainsFunc(settings, func(other []sl.Setting) bool { return !slices.Contains(other, s) }) {
				words = append(words, strings.TrimPrefix(s.Name+" = "+s.Value, "Variant = "))
			}
		}
		if slices.ContainsFunc(slices.Concat(settings[:i], settings[i+1:]), func(other []sl.Setting) bool { return slices.Equal(other, settings[i]) }) {
			words = append(words, fmt.Sprint("case ", i+1))
		}
		cases[i].name = strings.Join(words, ", ")
	}
	return cases, nil
}

// lpsaCurves are what moments and runs both have.
type lpsaCurves interface {
	MSE() sl.Curve
	SquaredBias() sl.Curve
	Variance() sl.Curve
	Projections() sl.Curve
}

// A source is a case's moments or its runs.
type source struct {
	lpsaCurves
	kind      string
	simulated bool
}

func (c lpsaCase) sources() (all []source) {
	if m := c.Moments; m != nil && m.Approximate {
		all = append(all, source{m, "quadratic model", false})
	} else if m != nil {
		all = append(all, source{m, "exact moments", false})
	}
	if c.Runs != nil {
		all = append(all, source{c.Runs, "simulation", true})
	}
	return all
}

// logCurve adds a curve to log-log axes, where step 0 and a band of spread have no place.
func (f Figure) logCurve(verb, name string, color chart.Color, c sl.Curve, simulated bool) Figure {
	if len(c.Times) > 1 && c.Times[0] == 0 {
		c.Times, c.Values, c.StdErr = c.Times[1:], c.Values[1:], c.StdErr[min(1, len(c.StdErr)):]
	}
	c.StdDev = nil
	return f.curve(verb, name, color, c, simulated).LogX().LogY()
}

// finalSlope fits a curve's last decade, or all of a shorter one.
func finalSlope(c sl.Curve) (float64, error) {
	if len(c.Times) == 0 {
		return 0, errNil
	}
	last := c.Times[len(c.Times)-1]
	return c.Slope(min(last/10, c.Times[max(0, len(c.Times)-2)]), last)
}

func signed(v float64) string { return strings.Replace(fmt.Sprintf("%.2f", v), "-", "−", 1) }

// withSlope adds a curve's final slope to its name, if it has one.
func withSlope(name string, c sl.Curve) string {
	if slope, err := finalSlope(c); err == nil {
		return name + ": slope " + signed(slope)
	}
	return name
}

// lpsaMSE is MSE for LPSA's results.
func lpsaMSE(results []Result) Figure {
	cases, err := lpsaCases(results)
	if err != nil {
		return failed("MSE: %w", err)
	}
	f := Figure{}.XLabel(stepLabel).YLabel(lpsaMSELabel)
	for _, c := range cases {
		sources := c.sources()
		if sources == nil {
			return failed("MSE: a limit of LPSA has no steps to draw: pass its moments or its runs with it")
		}
		name, last := withSlope(c.name, sources[0].MSE()), 1.0
		if c.Limit != nil {
			name += ", limit " + signed(-c.Limit.Rate)
		}
		for i, s := range sources {
			mse := s.MSE()
			if len(cases) == 1 {
				name, c.color = withSlope(s.kind, mse), chart.Color(i)
			}
			f, last = f.logCurve("MSE", name, c.color, mse, s.simulated), max(last, slices.Max(append(mse.Times, 0)))
		}
		if c.Limit != nil {
			if len(cases) == 1 {
				name, c.color = "limit: slope "+signed(-c.Limit.Rate), chart.Neutral
			}
			f = f.draw(asymptote(name, c, last)).withNotes(c.Limit.Notes...)
		}
		if len(cases) > 1 && len(sources) == 2 {
			f = f.Note(lpsaLinesNote)
		}
		if len(cases) > 1 && c.Limit != nil {
			f = f.Note("Dashes: the limit's asymptote.")
		}
		f = f.withNotes(c.Notes...)
	}
	return f.Note("Slopes are fitted over the last decade.")
}

// asymptote is the limit's MSE over the later half of a log axis.
func asymptote(name string, c lpsaCase, last float64) chart.Series {
	var steps []int
	for _, n := range sl.LogSpace(math.Sqrt(last), last, 20) {
		steps = append(steps, int(math.Round(n)))
	}
	mse := c.Limit.Asymptote(slices.Compact(steps)...)
	return chart.Series{Name: name, Kind: chart.Dashed, Color: c.color, X: mse.Times, Y: mse.Values}
}

// eachSource draws the moments and the runs of every LPSA case.
func eachSource(verb string, results []Result, draw func(Figure, lpsaCase, source) Figure) Figure {
	cases, err := lpsaCases(results)
	if err != nil {
		return failed("%s: %w", verb, err)
	}
	var f Figure
	for _, c := range cases {
		sources := c.sources()
		if sources == nil {
			return failed("%s: a limit of LPSA has no steps to draw: pass its moments or its runs", verb)
		}
		for _, s := range sources {
			f = draw(f, c, s)
		}
		if len(sources) == 2 {
			f = f.Note(lpsaLinesNote)
		}
	}
	return f
}

// BiasVariance returns a chart of the two parts of LPSA's MSE against the step, on log-log
// axes. It takes moments, runs and comparisons. A simulated bias² is left out where it is
// within two standard errors of 0.
func BiasVariance(results ...Result) Figure {
	return eachSource("BiasVariance", results, func(f Figure, c lpsaCase, s source) Figure {
		for i, part := range []sl.Curve{s.SquaredBias(), s.Variance()} {
			if part.StdErr != nil && i == 0 {
				part = significant(part)
			}
			if name := strings.TrimSuffix(part.Name+", "+c.name, ", "); len(part.Times) > 0 {
				f = f.logCurve("BiasVariance", name, 2*c.color+chart.Color(i), part, s.simulated)
			}
		}
		return f
	}).XLabel(stepLabel).YLabel("part of the mean squared error")
}

func significant(c sl.Curve) sl.Curve {
	var kept []int
	for i, value := range c.Values {
		if value > barErrors*c.StdErr[i] {
			kept = append(kept, i)
		}
	}
	c.Times, c.Values, c.StdErr = pick(c.Times, kept), pick(c.Values, kept), pick(c.StdErr, kept)
	return c
}

// Projections returns a chart of LPSA's MSE against the mean number of projections so far,
// which for Local SGD are rounds of communication. It takes moments, runs and comparisons.
func Projections(results ...Result) Figure {
	return eachSource("Projections", results, func(f Figure, c lpsaCase, s source) Figure {
		mse, label := s.MSE(), "projections"
		if c.parameters.Clients > 0 {
			label = "rounds of communication"
		}
		mse.Times = s.Projections().Values
		if first := slices.IndexFunc(mse.Times, func(count float64) bool { return count >= 1 }); first > 0 {
			mse.Times, mse.Values, mse.StdErr = mse.Times[first:], mse.Values[first:], mse.StdErr[min(first, len(mse.StdErr)):]
		}
		return f.logCurve("Projections", cmp.Or(c.name, s.kind), c.color, mse, s.simulated).XLabel(label)
	}).YLabel(lpsaMSELabel)
}

// Rates returns a chart of the rate at which LPSA's MSE falls against β, which shows the
// transition at β = 1/2. A line is the limit's Rate, and a marker is the slope over the last
// decade of some moments or runs. Pass a result for each β, and for each horizon to compare.
func Rates(results ...Result) Figure {
	if len(results) == 0 {
		return failed("Rates: there are no results to draw")
	}
	var theories, fitted []chart.Series
	for i, result := range results {
		c, err := lpsaCaseOf(result)
		if err != nil {
			return failed("Rates: result %d %w", i+1, err)
		}
		theory, suffix := rateLine(c.parameters)
		if !slices.ContainsFunc(theories, func(s chart.Series) bool { return s.Name == theory.Name }) {
			theories = append(theories, theory)
		}
		for _, s := range c.sources() {
			mse := s.MSE()
			slope, err := finalSlope(mse)
			if err != nil {
				return failed("Rates: result %d: %w", i+1, err)
			}
			name := s.kind + " at step " + stepCount(mse.Times[len(mse.Times)-1]) + suffix
			k := slices.IndexFunc(fitted, func(s chart.Series) bool { return s.Name == name })
			if k < 0 {
				k, fitted = len(fitted), append(fitted, chart.Series{Name: name, Kind: chart.Markers})
			}
			fitted[k].X, fitted[k].Y = append(fitted[k].X, c.parameters.ProjectionPower), append(fitted[k].Y, -slope)
		}
	}
	all := slices.Concat(theories, fitted)
	for i := range all {
		if all[i].Color = chart.Color(i); len(theories) == 1 {
			all[i].Name, _, _ = strings.Cut(all[i].Name, ", α")
		}
	}
	return Figure{}.draw(all...).VLine("β = 1/2", 0.5).XLabel("β: projections get rarer to the right").YLabel("rate r, where the MSE falls as n^−r")
}

// stepCount writes a large power of ten as one.
func stepCount(n float64) string {
	power := int(math.Round(math.Log10(n)))
	if power < 4 || n != math.Pow10(power) {
		return fmt.Sprintf("%.0f", n)
	}
	return "10" + strings.Map(func(digit rune) rune { return []rune("⁰¹²³⁴⁵⁶⁷⁸⁹")[digit-'0'] }, fmt.Sprint(power))
}

// rateLine is the limit's Rate at every β, and the words that tell it from another model's.
func rateLine(p sl.LPSAParameters) (line chart.Series, suffix string) {
	corner := 0.5
	if suffix = fmt.Sprint(", α = ", p.StepDecay); p.Debiased {
		corner, suffix = 2.0/3, suffix+", debiased"
	}
	return chart.Series{Name: "limit" + suffix, X: []float64{0, corner, 1}, Y: []float64{p.StepDecay, p.StepDecay, 0}}, suffix
}
