// Package notebooks holds the tutorials, for the scalinglab command. It exports
// nothing.
package notebooks

import (
	"embed"
	_ "unsafe" // for go:linkname
)

//go:embed [0-9][0-9]-*.ipynb
//go:linkname sourceTree github.com/scalinglab/scalinglab/notebooks/internal/source.notebooksTree
var sourceTree embed.FS
