//go:build integration && linux

package scalinglimit_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

func TestSlurm(t *testing.T) {
	program := buildSweeper(t)
	reference := newSweeper(t, program)
	reference.must(errOf(reference.run("-both")))
	startCluster(t)

	for _, c := range []struct {
		name string
		test func(s, reference sweeper)
	}{
		{"lost tasks", survivesLostTasks},
		{"interrupt", cancelsOnInterrupt},
		{"detach", detachesAndCollects},
		{"rejection", reportsRejection},
		{"crash", boundsRetries},
		{"other settings on a worker", refusesOtherSettings},
		{"notebook", submitsFromNotebook},
	} {
		t.Run(c.name, func(t *testing.T) {
			defer drainQueue(t)
			c.test(newSweeper(t, program), reference)
		})
	}
}

// hold makes each point stall, until the function is called.
func (s sweeper) hold() (release func()) {
	s.must(os.WriteFile(s.path("hold"), nil, 0o666))
	return func() { s.must(os.Remove(s.path("hold"))) }
}

func survivesLostTasks(s, reference sweeper) {
	const name = `a "b" 'c' $HOME $(touch y); %j`
	t, release := s.t, s.hold()
	_, wait := s.start("-mode=slurm", "-both", "-name="+name)
	s.await("four tasks at work", func() bool { return s.begun() == 4 })

	running, pending := queue(t, "%i", "RUNNING"), queue(t, "%i", "PENDING")
	if len(running) != 4 || len(pending) != clusterArraySize-4 {
		t.Fatalf("running %q, pending %q", running, pending)
	}
	if nodes := queue(t, "%N", "RUNNING"); !slices.Contains(nodes, "n1") || !slices.Contains(nodes, "n2") {
		t.Errorf("the tasks run on %q, not on both nodes", nodes)
	}
	if got, want := queue(t, "%j|%P|%l|%c")[0], name+"|main|5:00|1"; got != want {
		t.Errorf("Slurm has the job as %s, want %s", got, want)
	}
	askSlurm(t, "scancel", pending[0])
	askSlurm(t, "scancel", "--batch", "--signal=KILL", running[0])
	s.await("the task's death", func() bool { return !slices.Contains(queue(t, "%i"), running[0]) })
	release()

	s.must(errOf(wait()))
	s.wantTables(reference, "lasso", "lpsa")
	// Only the point that the killed task was at is begun twice.
	if s.begun() != sweeperPoints-1+1 || s.count("before") != 1 || s.count("after") != 1 {
		t.Errorf("the journal is %q", s.journal())
	}
	for _, entry := range sl.Must(os.ReadDir(s.path("lasso", "slurm"))) {
		if strings.HasPrefix(entry.Name(), "program") {
			t.Errorf("%s is left behind", entry.Name())
		}
	}
}

func cancelsOnInterrupt(s, reference sweeper) {
	release := s.hold()
	process, wait := s.start("-mode=slurm")
	s.await("a task at work", func() bool { return s.begun() > 0 })
	s.must(process.Signal(os.Interrupt))
	wantError(s.t, errOf(wait()), "interrupt", "job was cancelled")
	s.await("an empty queue", func() bool { return len(queue(s.t, "%i")) == 0 })

	release()
	s.must(errOf(s.run()))
	s.wantTables(reference, "lasso")
}

func detachesAndCollects(s, reference sweeper) {
	release := s.hold()
	job := sl.Must(s.run("-mode=submit", "-tasks=3"))
	if again := sl.Must(s.run("-mode=submit")); again != job || !slices.Equal(queue(s.t, "%F"), []string{job, job, job}) {
		s.t.Errorf("submitted %q, then %q, and the queue has %q", job, again, queue(s.t, "%F"))
	}
	// A waiting program that is killed leaves the job alone, and the next takes over.
	process, wait := s.start("-mode=slurm")
	s.await("the waiting program", func() bool { return s.count("before") == 3 && s.begun() == 3 })
	s.must(process.Kill())
	_, _ = wait()
	_, wait = s.start("-mode=slurm", "-retries=0")
	release()
	s.must(errOf(wait()))
	s.wantTables(reference, "lasso")
	if s.begun() != sweeperPoints-1 {
		s.t.Errorf("the journal is %q", s.journal())
	}
}

func reportsRejection(s, reference sweeper) {
	wantError(s.t, errOf(s.run("-mode=slurm", "-partition=no such $place")), "Slurm rejected the job", "no such $place")
	s.must(errOf(s.run("-mode=slurm", "-tasks=2")))
	s.wantTables(reference, "lasso")
}

func boundsRetries(s, reference sweeper) {
	s.must(os.WriteFile(s.path("crash"), nil, 0o666))
	wantError(s.t, errOf(s.run("-mode=slurm", "-retries=1")), "after 2 submissions", "out of luck")
	if s.count("1") != 2 || len(s.stored()) != sweeperPoints-1 {
		s.t.Errorf("the point that crashes was begun %d times, and %d others are stored", s.count("1"), len(s.stored()))
	}
	s.must(os.Remove(s.path("crash")))
	s.must(errOf(s.run()))
	s.wantTables(reference, "lasso")
}

func refusesOtherSettings(s, _ sweeper) {
	wantError(s.t, errOf(s.run("-mode=slurm", "-fickle", "-tasks=1", "-retries=0")), "other settings than the one submitted")
	if s.begun() != 0 {
		s.t.Errorf("the journal is %q", s.journal())
	}
}

// submitsFromNotebook runs real GoNB cells. Unless SCALINGLAB_HOME names a set-up to reuse, it makes one.
func submitsFromNotebook(s, _ sweeper) {
	var cells []map[string]any
	for i, source := range []string{
		`import sl "github.com/scalinglab/scalinglab/scalinglimit"

var sweep = sl.Sweep(func(k sl.Knobs) sl.ComparisonBuilder {
	return sl.Regression().Signal(sl.Sparse(0.1, 1)).StepSize(k.Get("step")).Compare().Dimension(100).Tolerance(1e-3).At(1)
}, sl.Between("step", 0.1, 1).Points(4))`,
		"%%\nfmt.Println(sl.Must(sweep.Run()).Save(\"local.json\"))",
		"%%\nplots.Line(\"\", []float64{0, 1}, []float64{0, 1}).Show() // a task must keep this from the notebook\n" +
			"fmt.Println(sl.Must(sweep.Remember(\"waited\").On(sl.Slurm()).Run()).Save(\"waited.json\"))",
		"%%\nfmt.Println(sl.Must(sweep.Remember(\"detached\").On(sl.Slurm()).Submit()))",
		"%%\nfmt.Println(sl.Must(sweep.Remember(\"detached\").On(sl.Slurm().Retries(0)).Run()).Save(\"detached.json\"))",
	} {
		cells = append(cells, map[string]any{
			"cell_type": "code", "id": fmt.Sprint("cell-", i), "metadata": struct{}{}, "execution_count": nil, "outputs": []any{}, "source": source,
		})
	}
	s.must(os.WriteFile(s.path("cluster.ipynb"), sl.Must(json.Marshal(map[string]any{
		"nbformat": 4, "nbformat_minor": 5, "cells": cells,
		"metadata": map[string]any{"kernelspec": map[string]string{"name": "scalinglab", "display_name": "Go (scalinglab)", "language": "go"}},
	})), 0o666))
	if os.Getenv("SCALINGLAB_HOME") == "" {
		s.t.Setenv("SCALINGLAB_HOME", s.t.TempDir())
	}
	s.t.Setenv("TMPDIR", s.t.TempDir())
	cmd := exec.CommandContext(s.t.Context(), "go", "run", "../notebooks/scalinglab", "run", "--save", "--out", s.path("pages"), s.path("cluster.ipynb"))
	if output, err := cmd.CombinedOutput(); err != nil {
		s.t.Fatalf("%v\n%s", err, output)
	}

	want := string(sl.Must(os.ReadFile(s.path("local.json"))))
	for _, name := range []string{"waited", "detached"} {
		if string(sl.Must(os.ReadFile(s.path(name+".json")))) != want {
			s.t.Errorf("the table %q differs from the local one", name)
		}
		logs := slices.DeleteFunc(sl.Must(os.ReadDir(s.path(name, "slurm"))), func(entry os.DirEntry) bool { return filepath.Ext(entry.Name()) != ".log" })
		if len(logs) != 4 {
			s.t.Errorf("the sweep %q had %d tasks, want 4", name, len(logs))
		}
	}
	if charts := strings.Count(string(sl.Must(os.ReadFile(s.path("cluster.ipynb")))), `"image/png"`); charts != 1 {
		s.t.Errorf("the notebook has %d charts, want 1", charts)
	}
}
