package plots

import (
	"embed"
	_ "unsafe" // for go:linkname
)

// sourceTree holds this package's files, from which an installed scalinglab
// command compiles notebook cells. It is handed over without adding to the API,
// and the linker drops it from other programs.
//
//go:embed *.go internal
//go:linkname sourceTree github.com/scalinglab/scalinglab/notebooks/internal/source.plotsTree
var sourceTree embed.FS
