package script

import (
	"slices"
	"strings"
)

// The kernel's commands that make a whole cell something other than a program.
var foreign = []string{"%%writefile", "%%script", "%%bash", "%%sh", "%%gx", "%test", "%wasm"}

// translate returns a cell as a Go file with the same line numbers, as the kernel
// reads it, and the commands in it that a program has no place for.
func translate(cell string) (file string, omitted []string) {
	var (
		lines     = strings.Split(cell, "\n")
		ending    string
		continued bool // whether the line before was a command that ended in a backslash
	)
	for i, line := range lines {
		line = strings.TrimPrefix(line, "//gonb:")
		words := strings.Fields(line)
		switch {
		case continued:
			lines[i] = ""
		case len(words) == 0:
			continue
		case words[0] == "%%" || words[0] == "%main":
			lines[i], ending = "func main() {", "\n}"
			if len(words) > 1 {
				omitted = append(omitted, "the arguments of "+line)
			}
		case line[0] != '%' && line[0] != '!':
			continue
		case slices.Contains(foreign, words[0]):
			return "package main", []string{"the whole of this " + words[0] + " cell"}
		case words[0] == "%exec" && len(words) == 2:
			lines[i] = "func main() { " + words[1] + "() }"
		default:
			lines[i], omitted = "", append(omitted, line)
		}
		continued = strings.HasSuffix(line, `\`)
	}
	return "package main;" + strings.TrimRight(strings.Join(lines, "\n"), " \t\n") + ending + "\n", omitted
}
