package data

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// oneColumn is the delimiter of a file that has none.
const oneColumn = '\x1f'

// record is one row of a file that is not blank.
type record struct {
	line  int
	cells []string // trimmed, without the empty ones at the end
	kinds []kind
	gap   bool // a blank row comes before it
}

func (r record) cell(column int) string {
	if column < len(r.cells) {
		return r.cells[column]
	}
	return ""
}

func (r record) kind(column int) kind {
	if column < len(r.kinds) {
		return r.kinds[column]
	}
	return empty
}

func (r record) hasNumber() bool { return slices.ContainsFunc(r.kinds, kind.isNumber) }

// filled counts the cells that are not empty.
func (r record) filled() (count int) {
	for _, k := range r.kinds {
		if k != empty {
			count++
		}
	}
	return count
}

// decode returns a file's text, with \n at the end of each line. A byte order mark gives the
// encoding. Without one it is UTF-8, or else the Windows-1252 of Excel's plain "CSV".
func decode(content []byte) (string, error) {
	switch {
	case bytes.HasPrefix(content, []byte(npyMagic)):
		return "", errors.New("this is a NumPy array: read it with ReadNPY")
	case bytes.HasPrefix(content, []byte("PK\x03\x04")), bytes.HasPrefix(content, []byte("\xd0\xcf\x11\xe0")):
		return "", errors.New("this is a workbook or an archive, not text: save the sheet as CSV")
	}
	unmarked := encoding.Nop
	if !utf8.Valid(content) {
		unmarked = charmap.Windows1252
	}
	content, _, err := transform.Bytes(utf.BOMOverride(unmarked.NewDecoder()), content)
	if err != nil {
		return "", err
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\uFEFF", "").Replace(strings.TrimRight(string(content), "\x1a"))
	if i := strings.IndexAny(text, "\x00"+string(oneColumn)); i >= 0 {
		return "", errorAt(1+strings.Count(text[:i], "\n"), 0,
			"this is not text, or is UTF-16 with no byte order mark: save the file as CSV in UTF-8")
	}
	return text, nil
}

// split cuts text into records. On an error it also returns those that came before.
func split(text string, delimiter rune) ([]record, error) {
	records, err := splitQuoted(text, delimiter, false)
	if errors.Is(err, csv.ErrBareQuote) { // as in: 5" disk
		records, err = splitQuoted(text, delimiter, true)
	}
	if bad, ok := errors.AsType[*csv.ParseError](err); ok {
		err = errorAt(bad.StartLine, 0, `a quoted cell does not end with its closing quote: write a quote inside one as ""`)
	}
	return records, err
}

func splitQuoted(text string, delimiter rune, lazy bool) (records []record, err error) {
	if countDelimiters(text, delimiter) >= maxCells { // before one long line can fill the memory
		return nil, errTooManyCells
	}
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = delimiter, -1, true
	reader.LazyQuotes, reader.TrimLeadingSpace = lazy, delimiter != '\t'
	for count, lastLine := 0, 0; ; {
		from := reader.InputOffset()
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return records, nil
		} else if err != nil {
			return records, err
		}
		if count += len(cells); count > maxCells {
			return nil, errTooManyCells
		}
		line, _ := reader.FieldPos(0)
		raw := strings.Trim(text[from:reader.InputOffset()], "\n")
		if lazy && strings.Contains(raw, "\n") { // an open quote would swallow the rows below
			return records, &csv.ParseError{StartLine: line, Err: csv.ErrQuote}
		}
		if delimiter == ' ' && len(cells) > 1 && cells[0] == "#" { // keep the mark of a comment on its first word
			cells = cells[1:]
			cells[0] = "# " + cells[0]
		}
		r := newRecord(line, cells)
		if len(r.cells) > 0 || raw == `""` && delimiter == oneColumn { // how pandas writes a missing value
			r.gap = line > lastLine+1
			records, lastLine = append(records, r), line+strings.Count(raw, "\n")
		}
	}
}

func newRecord(line int, cells []string) record {
	for i, cell := range cells {
		cells[i] = strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' })
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	r := record{line: line, cells: slices.Clone(cells), kinds: make([]kind, len(cells))}
	for i, cell := range cells {
		r.kinds[i] = classify(cell)
	}
	return r
}

// countDelimiters counts a run of spaces as one.
func countDelimiters(text string, delimiter rune) (count int) {
	if delimiter != ' ' {
		return strings.Count(text, string(delimiter))
	}
	for range strings.FieldsSeq(text) {
		count++
	}
	return count - 1
}
