//go:build integration && linux

package scalinglimit_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"syscall"
	"testing"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// smallDisk mounts a file system of 24 kB, which needs root. The function changes its options.
func smallDisk(t *testing.T) (dir string, remount func(flags uintptr, size string)) {
	t.Helper()
	dir = t.TempDir()
	mount := func(flags uintptr, size string) {
		if err := syscall.Mount("tmpfs", dir, "tmpfs", flags, "size="+size); err != nil {
			t.Fatalf("cannot mount a small disk: %v", err)
		}
	}
	mount(0, "24k")
	t.Cleanup(func() { sl.Must(0, syscall.Unmount(dir, 0)) })
	return dir, func(flags uintptr, size string) { mount(syscall.MS_REMOUNT|flags, size) }
}

func TestSweepOnAFullOrReadOnlyDisk(t *testing.T) {
	dir, remount := smallDisk(t)
	sweep, count := countedSweep(dir, func(int64) {})
	partial, err := sweep.Run()
	wantError(t, err, "no space left on device", dir)
	computed := int(count.Load())
	if !errors.Is(err, syscall.ENOSPC) || computed < 2 || unfinishedRows(partial) != 10-computed || unfinishedRows(sl.Must(sweep.Collect())) != 11-computed {
		t.Fatalf("after %d computations: %v\n%v", computed, err, partial)
	}
	wantError(t, errOf(sweep.Run()), "cannot write", "no space left on device")
	remount(syscall.MS_RDONLY, "1m")
	wantError(t, errOf(sweep.Run()), "cannot write", "read-only file system")
	if int(count.Load()) != computed {
		t.Error("it computed what it could not store")
	}

	remount(0, "1m")
	table := sl.Must(sweep.Run())
	remount(syscall.MS_RDONLY, "1m")
	if count.Load() != 11 || !reflect.DeepEqual(sl.Must(sweep.Run()), table) {
		t.Errorf("%d computations, or a finished sweep does not read back", count.Load())
	}
}

func TestSavingOnAFullDisk(t *testing.T) {
	dir, _ := smallDisk(t)
	path, large := filepath.Join(dir, "runs.json"), lasso.Simulate().At(0.1)
	sl.Must(0, sl.Must(large.Dimension(10).Run()).Save(path))
	runs := sl.Must(large.Run())
	wantError(t, runs.Save(path), "cannot save "+path+": no space left on device")
	if old := sl.Must(sl.Load[sl.Runs](path)); old.Dimension != 10 || len(sl.Must(os.ReadDir(dir))) != 1 {
		t.Error("the old file is gone, or a part of the new one is left")
	}
}
