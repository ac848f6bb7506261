package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/alecthomas/kong"

	"github.com/scalinglab/scalinglab/notebooks/internal/source"
)

type versionFlag bool

// BeforeReset prints the version and exits. The digest tells apart builds to
// which Go gave no version.
func (versionFlag) BeforeReset(app *kong.Kong) error {
	files, err := source.Read()
	if err != nil {
		return err
	}
	var version string
	if build, ok := debug.ReadBuildInfo(); ok {
		version = build.Main.Version
	}
	fmt.Printf("scalinglab %s, source %s, %s\n", cmp.Or(version, "(devel)"), files.Digest(), runtime.Version())
	app.Exit(0)
	return nil
}
