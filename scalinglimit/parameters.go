package scalinglimit

import (
	"fmt"
	"strings"
)

// Parameters describes the mean-field model that a result came from.
// The settings that a model does not have are zero.
type Parameters struct {
	Model         string // "regression", "PCA", "SGD", or the name of your own algorithm
	Signal, Start Distribution
	StartOverlap  float64
	Penalty       Penalty
	StepSize      float64 // τ; 0 if it was a function of time
	Noise         float64 // σ
	SNR           float64 // ω

	own bool // it is a user's algorithm, whatever its name
}

// Setting is one setting, as text.
type Setting struct {
	Name, Value string
}

// Settings lists the settings that the model has. They are for people to read, so their
// wording may change between versions.
func (p Parameters) Settings() []Setting {
	settings := []Setting{{"Signal", p.Signal.String()}, {"Start", p.Start.String()}}
	step := Setting{"StepSize", fmt.Sprint(p.StepSize)}
	if p.StepSize == 0 {
		step.Value = "τ(t)"
	}
	penalty, noise := Setting{"Penalty", p.Penalty.String()}, Setting{"Noise", fmt.Sprint(p.Noise)}
	if p.StartOverlap != 0 {
		settings = append(settings, Setting{"StartOverlap", fmt.Sprint(p.StartOverlap)})
	}
	if p.own {
		return settings
	}
	switch p.Model {
	case regressionName:
		return append(settings, penalty, step, noise)
	case pcaName:
		return append(settings, penalty, step, Setting{"SNR", fmt.Sprint(p.SNR)})
	case sgdName:
		if settings = append(settings[1:], step, noise); p.Signal.Mean() != 0 {
			settings = append(settings, Setting{"Target", fmt.Sprint(p.Signal.Mean())})
		}
		return settings
	default:
		return settings
	}
}

// String lists the model and its settings on one line.
func (p Parameters) String() string {
	var words []string
	for _, setting := range p.Settings() {
		words = append(words, setting.Name+" "+setting.Value)
	}
	return p.Model + ": " + strings.Join(words, ", ")
}

// The built-in models' names.
const (
	regressionName = "regression"
	pcaName        = "PCA"
	sgdName        = "SGD"
)
