package scalinglimit

import (
	"errors"
	"fmt"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/reduced"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/progress"
)

const (
	// reducedStepCost is about how many coordinate updates take as long as a reduced step, for each vector.
	reducedStepCost = 100
	// longSimulation is the coordinate updates of about half a minute.
	longSimulation = 5e10
)

// A reducibleModel may be able to run with no vectors.
type reducibleModel interface {
	// reduce returns the reduced algorithm, or says why it would not be exact.
	reduce(b *blueprint) (reduction, error)
}

// reduction is an algorithm that follows only the overlaps of so many vectors.
type reduction struct {
	vectors int
	plan    func(n int, laws sampleLaws) (*trialPlan, error)
}

func (r reduction) at(n int, laws sampleLaws) (*trialPlan, error) { return r.plan(n, laws) }

// reduction returns the simulation's reduced algorithm, or says why it has none.
func (s *simulation) reduction() (reduction, error) {
	model, ok := s.model.(reducibleModel)
	if !ok {
		return reduction{}, fmt.Errorf("%s acts on each coordinate", s.blueprint.parameters.Model)
	}
	if !s.laws.inputs.Normal() {
		return reduction{}, fmt.Errorf("Inputs is %s, and only Gaussian inputs look the same in every direction", s.inputs)
	}
	return model.reduce(s.blueprint)
}

// useReduction has the simulation run with no vectors.
func (s *simulation) useReduction() error {
	r, err := s.reduction()
	if err != nil {
		return fmt.Errorf("Reduced would not be exact, as %w: leave it out", err)
	}
	if s.keep != 0 {
		return errors.New("Reduced runs have no coordinates: leave KeepCoordinates out")
	}
	s.algorithm, s.stepCost = r, reducedStepCost*r.vectors
	least := r.vectors + reduced.MostInputs
	return need(s.dimension >= least, "Dimension", s.dimension, fmt.Sprintf("at least %d for Reduced, to hold %d vectors and a step's inputs", least, r.vectors))
}

// suggestReduction says, before a long simulation, if Reduced would be far quicker.
func (s *simulation) suggestReduction() {
	if s.reduced || s.updates() < longSimulation {
		return
	}
	if _, err := s.reduction(); err == nil && s.dimension >= 10*reducedStepCost {
		progress.Notices()("this simulation is long: if you need only its averages, Reduced() gives them the same law, at a cost per step that does not grow with Dimension")
	}
}
