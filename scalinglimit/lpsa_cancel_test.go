package scalinglimit_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// A fuse is a context that is cancelled when it has been looked at so many times.
type fuse struct {
	context.Context
	looks  atomic.Int64
	cancel func()
}

func (f *fuse) Err() error {
	if f.looks.Add(-1) < 0 {
		f.cancel()
	}
	return f.Context.Err()
}

// The verbs share one problem and run at once, so a cancelled one must also leave nothing wrong behind.
func TestLPSACancelledAnywhereIsRightOrAnError(t *testing.T) {
	t.Parallel()
	rounds := sl.LocalSGD(waveProblem.Ridge(0.01), waveProblem.Batch(2)).Steps(0.1, 0).Every(3).ControlVariates()
	falling := sl.LPSA(waveProblem).Steps(0.9, 0.7).Projection(0.5, 0.2)
	text := func(result any, err error) (string, error) {
		if err != nil {
			return "", err
		}
		return fmt.Sprint(result), nil
	}
	var group sync.WaitGroup
	for name, verb := range map[string]func(context.Context) (string, error){
		"Stability": func(ctx context.Context) (string, error) { return text(rounds.StabilityContext(ctx)) },
		"the floor": func(ctx context.Context) (string, error) { return text(rounds.Limit().SolveContext(ctx)) },
		"leaps":     func(ctx context.Context) (string, error) { return text(rounds.Moments().At(2, 1e7).SolveContext(ctx)) },
		"strides": func(ctx context.Context) (string, error) {
			return text(falling.Moments().Tolerance(1e-3).At(1e5).SolveContext(ctx))
		},
		"Compare": func(ctx context.Context) (string, error) {
			return text(rounds.Compare().Trials(2).At(9).RunContext(ctx))
		},
		"Tune": func(ctx context.Context) (string, error) { return text(rounds.Tune().Budget(12).SolveContext(ctx)) },
	} {
		group.Go(func() {
			want, err := verb(t.Context())
			for looks := int64(0); err == nil; looks += 1 + looks/3 {
				ctx, cancel := context.WithCancel(t.Context())
				f := &fuse{Context: ctx, cancel: cancel}
				f.looks.Store(looks)
				got, stopped := verb(f)
				cancel()
				if stopped == nil && got != want || stopped != nil && !errors.Is(stopped, context.Canceled) {
					t.Errorf("%s, cancelled at look %d, gives %v\n%s\nin place of\n%s", name, looks, stopped, got, want)
				}
				if f.looks.Load() >= 0 { // it ran to its end
					return
				}
			}
			t.Errorf("%s: %v", name, err)
		})
	}
	group.Wait()
}
