package data

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
)

// The limits of both readers.
const (
	maxBytes = 256 << 20
	maxCells = 20_000_000
)

// Error says where a file cannot be read, and why.
type Error struct {
	Path   string
	Line   int // from 1; 0 if the cause is in no one line. For a NumPy array it is the row.
	Column int // from 1; 0 if the cause is in no one column
	Cause  error

	heading string // the column's name, if it has one
	array   bool
}

// Error gives the place and then the cause.
func (e *Error) Error() string {
	place, line := []string{e.Path}, "line"
	if e.array {
		line = "row"
	}
	if e.Line > 0 {
		place = append(place, fmt.Sprint(line, " ", e.Line))
	}
	if e.Column > 0 {
		place = append(place, fmt.Sprint("column ", e.Column))
	}
	if e.heading != "" {
		place[len(place)-1] += " (" + quote(e.heading) + ")"
	}
	return fmt.Sprintf("%s: %v", strings.Join(place, ", "), e.Cause)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Cause }

// errorAt is an Error that does not yet know its file.
func errorAt(line, column int, format string, args ...any) error {
	return &Error{Line: line, Column: column, Cause: fmt.Errorf(format, args...)}
}

// inFile makes any error an Error of the file.
func inFile(path string, err error) *Error {
	located := Error{Cause: err}
	if known, ok := errors.AsType[*Error](err); ok {
		located = *known
	} else if system, ok := errors.AsType[*fs.PathError](err); ok {
		located.Cause = system.Err
	}
	located.Path = path
	return &located
}

// quote shows a cell in a message, cut short if it is long.
func quote(cell string) string {
	const most = 40
	if len(cell) > 4*most || len([]rune(cell)) > most {
		return fmt.Sprintf("%.*q…", most, cell)
	}
	return fmt.Sprintf("%q", cell)
}

var (
	errTooLarge     = fmt.Errorf("the file is larger than the limit of %d MiB", maxBytes>>20)
	errTooManyCells = fmt.Errorf("the file has more cells than the limit of %d million", maxCells/1_000_000)
)

// readFile reads a whole file or pipe, unless it is past the limit.
func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it was only read
	if info, err := file.Stat(); err == nil && info.Size() > maxBytes {
		return nil, errTooLarge
	}
	content, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if len(content) > maxBytes {
		return nil, errTooLarge
	}
	return content, err
}
