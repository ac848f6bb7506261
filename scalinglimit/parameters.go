package scalinglimit

import (
	"fmt"
	"slices"
)

// Parameters describes the mean-field model that a result came from. The settings that a
// model does not have are zero, and Settings lists any that have no field.
type Parameters struct {
	Model         string // such as "regression" or "PCA", or the name of your own algorithm
	Signal, Start Distribution
	StartOverlap  float64
	Penalty       Penalty
	StepSize      float64 // τ; 0 if it was a function of time
	Noise         float64 // σ
	SNR           float64 // ω

	own     bool      // it is a user's algorithm, whatever its name
	further []Setting // those with no field
}

// Setting is one setting, as text.
type Setting struct {
	Name, Value string
}

func settingOf(name string, value any) Setting { return Setting{name, fmt.Sprint(value)} }

// Settings lists the settings that the model has. They are for people to read, so their
// wording may change between versions.
func (p Parameters) Settings() []Setting {
	for _, model := range builtIn {
		if model.name == p.Model && !p.own {
			return append(model.settings(p), p.further...)
		}
	}
	return append(p.startSettings(), p.further...)
}

// startSettings lists the signal and the start, where the model has them.
func (p Parameters) startSettings() []Setting {
	settings := settingList{settingOf("Signal", p.Signal), settingOf("Start", p.Start)}.with(p.StartOverlap != 0, "StartOverlap", p.StartOverlap)
	return slices.DeleteFunc(settings, func(s Setting) bool { return s.Value == "" })
}

func (p Parameters) stepSetting() Setting {
	if p.StepSize == 0 {
		return Setting{"StepSize", "τ(t)"}
	}
	return settingOf("StepSize", p.StepSize)
}

// String lists the model and its settings on one line.
func (p Parameters) String() string { return settingList(p.Settings()).after(p.Model) }
