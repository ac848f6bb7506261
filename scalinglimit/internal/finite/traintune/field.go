package traintune

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/trainlanes"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/ensemble"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/progress"
)

// A heat is the choices that can share a pack: those with one batch, and one family of optimizers.
type heat struct {
	contenders []*contender
	scout      *contender // which stands for them all at first
}

// A contender is a Choice, with the rates at which it has run.
type contender struct {
	Plan
	choice   Choice
	heat     *heat
	schedule *trainlanes.Schedule
	entries  map[int]*entry // by rung
}

// An entry is a contender at one rate.
type entry struct {
	*contender
	rung  int
	costs []float64 // in each trial of the latest stage that it was in
}

func (e *entry) cost() float64 { return stat.Mean(e.costs, nil) }

func (e *entry) diverged() bool { return math.IsInf(e.cost(), 1) }

// byEntry puts first the entries that have lasted the most trials, as a low cost in fewer may be luck.
func byEntry(a, b *entry) int {
	lasted := func(e *entry) int {
		if e.diverged() {
			return 0
		}
		return len(e.costs)
	}
	return cmp.Or(cmp.Compare(lasted(b), lasted(a)), cmp.Compare(a.cost(), b.cost()), slices.Compare(a.choice[:], b.choice[:]), cmp.Compare(a.rung, b.rung))
}

// enter returns entries, with no costs yet, at so many rungs a stride apart.
// It passes over a rung at which a run has diverged.
func (c *contender) enter(first, stride, count int) (entries []*entry) {
	for i := range count {
		e := &entry{contender: c, rung: first + i*stride}
		if old := c.entries[e.rung]; old != nil && old.diverged() {
			continue
		}
		c.entries[e.rung], entries = e, append(entries, e)
	}
	return entries
}

// ladder lists the entries by rising rate.
func (c *contender) ladder() []*entry {
	return slices.SortedFunc(maps.Values(c.entries), func(a, b *entry) int { return cmp.Compare(a.rung, b.rung) })
}

// safe reports whether no run has diverged at this rate or a lower one.
func (e *entry) safe() bool {
	for _, other := range e.entries {
		if other.rung <= e.rung && other.diverged() {
			return false
		}
	}
	return true
}

// best is the safe entry of least cost, or the lowest if none is safe. If many rates take a classifier to
// the floor it is the middle one, since the lowest of them got there by luck.
func (c *contender) best() *entry {
	ladder := c.ladder()
	if end := slices.IndexFunc(ladder, (*entry).diverged); end >= 0 {
		ladder = ladder[:max(end, 1)]
	}
	best := slices.MinFunc(ladder, byEntry)
	if c.Quadratic() {
		return best
	}
	ties := slices.DeleteFunc(ladder, func(e *entry) bool { return e != best && !slices.Equal(e.costs, best.costs) })
	return ties[len(ties)/2]
}

// outward returns new entries past the end of the ladder, if the best is at that end.
func (c *contender) outward(count int) []*entry {
	ladder := c.ladder()
	switch best := c.best(); best {
	case ladder[0]:
		return c.enter(best.rung-octave, -octave, count)
	case ladder[len(ladder)-1]:
		return c.enter(best.rung+octave, octave, count)
	}
	return nil
}

// discountLuck raises each dip in a ladder of single runs halfway to its lower neighbour. A smooth profile
// keeps its best rate, while a lone lucky run at a wild rate loses its lead.
func (c *contender) discountLuck() {
	ladder := c.ladder()
	for i := 1; i+1 < len(ladder); i++ {
		if near := min(ladder[i-1].cost(), ladder[i+1].cost()); near > ladder[i].cost() && !math.IsInf(near, 1) {
			ladder[i].costs[0] = (ladder[i].cost() + near) / 2
		}
	}
}

// ranked returns the best entry of each of the contenders that has run, by cost.
func ranked(contenders []*contender) (bests []*entry) {
	for _, c := range contenders {
		if len(c.entries) > 0 {
			bests = append(bests, c.best())
		}
	}
	slices.SortFunc(bests, byEntry)
	return bests
}

// A field is a search by runs, under way.
type field struct {
	Tuner
	judge
	heats      []*heat // by falling batch
	contenders []*contender
	left       float64 // of the allowance
	separable  bool    // nearly, as the scouts have found
	bar        *progress.Bar
}

func (t Tuner) newField() *field {
	const usualMomentum = 0.9 // it helps a large batch, and does a small one no harm
	f := &field{Tuner: t, judge: newJudge(t.Plan(Choice{}), t.ForTest)}
	for batch := range t.Lengths[1] {
		heats := map[any]*heat{}
		for shape := range t.Lengths[0] {
			var schedule *trainlanes.Schedule
			for rule := range t.Lengths[2] {
				c := &contender{choice: Choice{shape, batch, rule}, entries: map[int]*entry{}}
				c.Plan = t.Plan(c.choice)
				if c.Constant {
					schedule = trainlanes.Constant
				} else if schedule == nil {
					schedule = trainlanes.NewSchedule(c.Rate, c.Steps)
				}
				family := trainlanes.Family(c.Optimizer)
				if heats[family] == nil {
					heats[family] = new(heat)
					f.heats = append(f.heats, heats[family])
				}
				c.schedule, c.heat = schedule, heats[family]
				c.heat.contenders, f.contenders = append(c.heat.contenders, c), append(f.contenders, c)
			}
		}
	}
	for _, h := range f.heats {
		calm := slices.DeleteFunc(slices.Clone(h.contenders), func(c *contender) bool { return c.choice[0] != t.Calmest })
		h.scout = slices.MinFunc(calm, func(a, b *contender) int {
			if a.Batch == 1 && a.packWork() != b.packWork() { // momentum would cost a single row's step several times over
				return cmp.Compare(a.packWork(), b.packWork())
			}
			return cmp.Compare(math.Abs(a.momentum()-usualMomentum), math.Abs(b.momentum()-usualMomentum))
		})
	}
	slices.SortStableFunc(f.heats, func(a, b *heat) int { return cmp.Compare(b.scout.Batch, a.scout.Batch) })
	f.left = f.allowance()
	return f
}

// run adds to each entry its costs in so many trials, from the first on. A trial has the same rows
// in every pack.
func (f *field) run(ctx context.Context, entries []*entry, first, trials int) error {
	packs := f.packs(entries)
	f.left -= float64(trials) * f.work(entries)
	costs := make([]vector.Lanes, len(packs)*trials)
	err := ensemble.Run(ctx, len(costs), 0, func(ctx context.Context, i int) (err error) {
		defer f.bar.Add(1)
		pack := packs[i/trials]
		plans := make([]trainlanes.Plan, len(pack))
		for l, e := range pack {
			plans[l] = trainlanes.Plan{Optimizer: e.Optimizer, Schedule: e.schedule, Rate: rateAt(e.rung)}
		}
		costs[i], err = f.costs(ctx, pack[0].Plan, plans, first+i%trials)
		for l := 0; l < len(pack) && err == nil; l++ {
			var ceiling float64
			ceiling, err = pack[l].ceiling(ctx)
			if plans[l].Rate > ceiling {
				costs[i][l] = math.Inf(1)
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	for i, pack := range packs {
		for l, e := range pack {
			risk := e.risk()
			for _, trial := range costs[i*trials:][:trials] {
				cost := trial[l]
				if !f.ForTest && !e.stayedSeparated(cost) { // the test loss shows the harm of a wild rate in every run
					cost += risk
				}
				e.costs = append(e.costs, cost)
			}
		}
	}
	return nil
}
