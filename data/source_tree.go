package data

import (
	"embed"
	_ "unsafe" // for go:linkname
)

// sourceTree holds this package's files, from which an installed scalinglab
// command compiles notebook cells. It is handed over without adding to the API,
// and the linker drops it from other programs.
//
//go:embed *.go *.csv *.LICENSE
//go:linkname sourceTree github.com/scalinglab/scalinglab/notebooks/internal/source.dataTree
var sourceTree embed.FS
