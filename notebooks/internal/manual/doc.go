// Package manual checks that the Go snippets of README.md and docs/*.md compile.
//
// A block fenced as go that has a package clause is a program, and is checked as
// it stands. The other blocks of a page are fragments: they make the body of one
// function that returns an error, and each sees the names of those before it.
// Fragments need not import common packages, nor use what they declare. What a
// reader need not see goes in a comment:
//
//	<!-- go: var model sl.RegressionModel -->
//
// A block that is not meant to compile is fenced as "go sketch".
package manual
