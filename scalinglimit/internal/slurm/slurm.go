// Package slurm spreads numbered units of work over a Slurm job array, each task of which runs
// a copy of this very program. Slurm does all the scheduling. A unit is finished when its
// result is on disk, whatever Slurm says: a cancelled task may leave no trace.
package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/storage"
)

const (
	firstPause = 100 * time.Millisecond // between two looks at the queue; it grows, to spare the controller
	lastPause  = 15 * time.Second
	patience   = 20 // looks at the queue that may fail in a row
)

// Work is a set of units, and how to ask Slurm for them.
type Work struct {
	Dir     string   // which every node sees
	Key     string   // by which a task knows the work
	Options []string // for sbatch
	Tasks   int      // the most in one array
	Retries int      // arrays after the first
	// Missing lists the units that are not finished.
	Missing func() ([]int, error)

	home string // of the programs, the assignments and the logs
}

func (w *Work) settle() (err error) {
	if w.Dir, err = filepath.Abs(w.Dir); err != nil {
		return err
	}
	if w.Dir, err = filepath.EvalSymlinks(w.Dir); err != nil {
		return err
	}
	if strings.ContainsAny(w.Dir, "\r\n\\") {
		return fmt.Errorf("the directory %q has a line break or a backslash in its path, which Slurm cannot take", w.Dir)
	}
	w.home = filepath.Join(w.Dir, "slurm")
	return os.MkdirAll(w.home, 0o777)
}

// Submit queues the missing units, unless the work has a job in the queue. It returns that
// job's id, or "" if nothing is missing.
func (w *Work) Submit(ctx context.Context) (id string, err error) {
	if err := w.settle(); err != nil {
		return "", err
	}
	unlock, err := storage.Lock(ctx, w.home, "submit")
	if err != nil {
		return "", err
	}
	defer unlock()
	if ids, err := w.queued(ctx); err != nil {
		return "", fmt.Errorf("cannot see Slurm's queue: %w", err)
	} else if len(ids) > 0 {
		return ids[0], nil
	}
	units, err := w.Missing()
	if err != nil || len(units) == 0 {
		return "", err
	}
	return w.submit(ctx, units)
}

// Run submits the work and waits for it, and submits again what its tasks leave undone.
// An interrupt, or the end of the context, cancels the job.
func (w *Work) Run(ctx context.Context) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	err := w.supervise(ctx)
	if err == nil || ctx.Err() == nil {
		return err
	}
	if err := w.cancel(ctx); err != nil {
		return fmt.Errorf("%w, but the Slurm job could not be cancelled, so use scancel: %w", context.Cause(ctx), err)
	}
	return fmt.Errorf("%w: the Slurm job was cancelled", context.Cause(ctx))
}

func (w *Work) supervise(ctx context.Context) error {
	for round := 0; ; round++ {
		id, err := w.Submit(ctx)
		if err != nil {
			return err
		}
		left, err := w.wait(ctx)
		switch {
		case err != nil:
			return err
		case left == 0:
			w.tidy(ctx)
			return nil
		case round == w.Retries:
			return fmt.Errorf("Slurm's tasks left work undone after %d submissions: raise Time or Retries if they ran out of time, and see the logs in %s%s", //nolint:staticcheck // a proper noun
				round+1, w.home, w.lastWords(id))
		}
	}
}

// wait returns the number of missing units, once it is 0 or the work has left the queue.
func (w *Work) wait(ctx context.Context) (left int, err error) {
	for pause, failures := firstPause, 0; ; pause = min(pause+pause/8, lastPause) {
		// The queue is read first, as a task stores its units before it leaves.
		ids, errQueue := w.queued(ctx)
		units, err := w.Missing()
		switch {
		case err != nil, len(units) == 0, errQueue == nil && len(ids) == 0:
			return len(units), err
		case errQueue == nil:
			failures = 0
		case failures == patience:
			return 0, fmt.Errorf("lost sight of Slurm's queue, where the job goes on; run again to wait for it: %w", errQueue)
		default:
			failures++
		}
		select {
		case <-ctx.Done():
			return 0, context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

// tidy frees what finished work still holds: waiting tasks, and the copies of the program.
// Neither does harm if it stays.
func (w *Work) tidy(ctx context.Context) {
	_ = w.cancel(ctx, "--state=PENDING")
	for _, path := range w.files(programPrefix) {
		_ = os.Remove(path)
	}
}

// files lists the paths in the work's home whose names begin with the prefix.
func (w *Work) files(prefix string) (paths []string) {
	entries, _ := os.ReadDir(w.home)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			paths = append(paths, filepath.Join(w.home, entry.Name()))
		}
	}
	return paths
}

// lastWords quotes the log of one of a job's tasks that did not end well.
func (w *Work) lastWords(id string) string {
	logs := w.files(id + "_")
	for _, path := range logs {
		if log, err := tail(path, 1500); err == nil && !strings.Contains(log, farewell) {
			return fmt.Sprintf("\n%s ends with:\n%s", filepath.Base(path), cmp.Or(log, "(nothing)"))
		}
	}
	if len(logs) == 0 {
		return "\nNo task wrote a log: they were cancelled while they waited, or the nodes cannot write to that directory."
	}
	return ""
}

func tail(path string, size int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	info, err := file.Stat()
	var text []byte
	if err == nil {
		text = make([]byte, min(size, info.Size()))
		_, err = file.ReadAt(text, info.Size()-int64(len(text)))
	}
	return strings.ToValidUTF8(strings.TrimSpace(string(text)), ""), errors.Join(err, file.Close())
}
