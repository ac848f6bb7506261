package scalinglimit

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/federated"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
)

// The most local work in a round. More is surely a mistake, such as the steps of a whole training.
const maxLocalSteps, maxLocalEpochs = 1_000_000, 10_000

// federation is the federated settings of a TrainModel. Each has a flag for whether it was set,
// since Tune and Reach choose those that were not.
type federation struct {
	owners                      []int
	clients                     federated.Clients `scalinglab:"unkeyed"` // the owners' rows, which every copy shares
	steps, epochs, participants int
	serverRate                  float64
	scaffold                    bool

	hasClients, hasSteps, hasEpochs, hasParticipants, hasServerRate bool
}

// Clients makes the training federated: row i belongs to the client owners[i]. Any numbers may name
// the clients. Time and schedules then count rounds. A round is FedAvg's, as Flower runs it:
//
//  1. The server draws its Participants without replacement.
//  2. Each starts from the server's x, and does its LocalSteps or LocalEpochs of plain SGD, at the
//     LearningRate and with the problem's Batch.
//  3. The server averages their changes x − xₖ, weighted by their numbers of rows, and takes that for
//     the gradient of a step at the ServerRate.
//
// Momentum, Nesterov and Adam apply to the server's step. The curves are those of the server's x, on
// all the rows.
func (m TrainModel) Clients(owners []int) TrainModel {
	m.federation.owners, m.federation.hasClients = append([]int{}, owners...), true
	m.federation.clients = federated.Group(owners)
	return m
}

// LocalSteps sets the steps of each participant in a round, in place of LocalEpochs. It draws its rows
// with replacement, or with Shuffle from a new order in each round. The default is one step, or with
// Shuffle one epoch.
func (m TrainModel) LocalSteps(count int) TrainModel {
	m.federation.steps, m.federation.hasSteps, m.federation.epochs, m.federation.hasEpochs = count, true, 0, false
	return m
}

// LocalEpochs sets the passes of each participant over its rows in a round, in place of LocalSteps.
// Each pass is shuffled, and its last batch may be short.
func (m TrainModel) LocalEpochs(count int) TrainModel {
	m.federation.epochs, m.federation.hasEpochs, m.federation.steps, m.federation.hasSteps = count, true, 0, false
	return m
}

// Participants sets how many of the Clients take part in each round. The default is all.
func (m TrainModel) Participants(count int) TrainModel {
	m.federation.participants, m.federation.hasParticipants = count, true
	return m
}

// ServerRate sets the size of the server's step. The default, 1, moves to the participants' average.
func (m TrainModel) ServerRate(rate float64) TrainModel {
	m.federation.serverRate, m.federation.hasServerRate = rate, true
	return m
}

// ControlVariates selects SCAFFOLD, by Karimireddy and others, with its option II. Each local step adds
// c − cₖ to its gradient, where cₖ is the client's mean gradient in the last round that it joined, and c
// is the mean of those, weighted by rows. All start at 0. It is measured by Simulate, and has no Moments.
func (m TrainModel) ControlVariates() TrainModel {
	m.federation.scaffold = true
	return m
}

func (m TrainModel) isFederated() bool { return m.federation.hasClients }

// round is the federated settings, with their defaults.
func (m TrainModel) round() federated.Round {
	f := m.federation
	local := federated.Local{Steps: f.steps, Epochs: f.epochs, Shuffled: m.shuffle || f.hasEpochs}
	switch {
	case f.hasSteps || f.hasEpochs:
	case m.shuffle:
		local.Epochs = 1
	default:
		local.Steps = 1
	}
	return federated.Round{
		Clients: f.clients, Local: local, Participants: cmp.Or(f.participants, len(f.clients)), ServerRate: cmp.Or(f.serverRate, 1), Scaffold: f.scaffold,
	}
}

func (m TrainModel) checkClients() error {
	f, rows := m.federation, len(m.problem.matrix)
	if !f.hasClients {
		return need(!f.hasSteps && !f.hasEpochs && !f.hasParticipants && !f.hasServerRate && !f.scaffold, "Clients", "not set",
			"given the owner of each row, for LocalSteps, LocalEpochs, Participants, ServerRate or ControlVariates")
	}
	clients := len(f.clients)
	return cmp.Or(need(len(f.owners) == rows, "the number of owners in Clients", len(f.owners), fmt.Sprintf("%d, one for each row of the problem", rows)),
		need(!f.hasSteps || f.steps >= 1 && f.steps <= maxLocalSteps, "LocalSteps", f.steps, fmt.Sprint("from 1 to ", maxLocalSteps)),
		need(!f.hasEpochs || f.epochs >= 1 && f.epochs <= maxLocalEpochs, "LocalEpochs", f.epochs, fmt.Sprint("from 1 to ", maxLocalEpochs)),
		need(!f.hasParticipants || f.participants >= 1 && f.participants <= clients, "Participants", f.participants,
			fmt.Sprintf("from 1 to the %d clients", clients)),
		need(!f.hasServerRate || f.serverRate > 0 && f.serverRate <= fault.Huge, "ServerRate", f.serverRate, "positive and finite"),
		need(!m.dropLast, "DropLast", "set", "left out with Clients, since one that is smaller than a batch would take no step"))
}

// epochStops is the steps that Epochs records.
func (m TrainModel) epochStops(count int) stepTable {
	if m.isFederated() {
		return stepTable{err: errors.New("with Clients, time counts rounds and not Epochs: use At or Until, and LocalEpochs for the work in a round")}
	}
	return epochEnds(count, m.epochSteps())
}

// withClients adds the federated settings to a model's other parameters.
func (m TrainModel) withClients(p TrainParameters) TrainParameters {
	if m.isFederated() {
		r := m.round()
		p.Clients, p.Participants, p.LocalSteps, p.LocalEpochs = len(r.Clients), r.Participants, r.Steps, r.Epochs
		p.ServerRate, p.ControlVariates = r.ServerRate, r.Scaffold
	}
	return p
}

// federation returns the settings but for the owners, which the parameters do not hold.
func (p TrainParameters) federation() federation {
	return federation{
		steps: p.LocalSteps, epochs: p.LocalEpochs, participants: p.Participants, serverRate: p.ServerRate, scaffold: p.ControlVariates,
		hasSteps: p.LocalSteps > 0, hasEpochs: p.LocalEpochs > 0, hasParticipants: p.Clients > 0, hasServerRate: p.Clients > 0,
	}
}

// clientSettings lists the federated settings, if there are any.
func (p TrainParameters) clientSettings() settingList {
	if p.Clients == 0 {
		return nil
	}
	return settingList{settingOf("Clients", p.Clients), settingOf("Participants", p.Participants), p.localWork(), {"ServerRate", fmt.Sprintf("%.4g", p.ServerRate)}}.
		with(p.ControlVariates, "ControlVariates", "SCAFFOLD")
}

func (p TrainParameters) localWork() Setting {
	if p.LocalEpochs > 0 {
		return Setting{"LocalEpochs", fmt.Sprint(p.LocalEpochs)}
	}
	return Setting{"LocalSteps", fmt.Sprint(p.LocalSteps)}
}

// federatedPlan is the model as the federated engines take it.
func (s trainSetUp) federatedPlan() federated.Plan {
	return federated.Plan{Training: s.training(), Round: s.round()}
}

func (s trainSetUp) newPredictor() *federated.Predictor {
	return federated.NewPredictor(s.training(), s.federation.clients)
}
