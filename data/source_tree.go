package data

import (
	"embed"
	_ "unsafe" // for go:linkname
)

// sourceTree holds this package's files, from which an installed scalinglab
// command compiles notebook cells. Package notebooks/internal/source reads it by
// name; the linker drops it from programs that do not.
//
//go:embed *.go *.csv *.LICENSE
//go:linkname sourceTree
var sourceTree embed.FS
