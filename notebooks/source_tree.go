// Package notebooks holds the tutorials, for the scalinglab command. It exports
// nothing.
package notebooks

import (
	"embed"
	_ "unsafe" // for go:linkname
)

// Package notebooks/internal/source reads sourceTree by name.
//
//go:embed [0-9][0-9]-*.ipynb
//go:linkname sourceTree
var sourceTree embed.FS
