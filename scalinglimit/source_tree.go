package scalinglimit

import _ "unsafe" // for go:linkname

// An installed scalinglab command compiles notebook cells from librarySource.
// This hands it over without adding to the API.
//
//go:linkname librarySource github.com/scalinglab/scalinglab/notebooks/internal/source.libraryTree
