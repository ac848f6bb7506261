package data

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// noHeader is the header line of a file that has none.
const noHeader = -1

// ReadCSV reads a table, or a single row or column, from a text file of up to 256 MiB and
// 20 million cells. It works out the encoding, the delimiter, the decimal mark and the
// header, and passes over titles and blank rows. If the file leaves one of these open, the
// error says which setting of [CSV] settles it.
func ReadCSV(path string) (*Table, error) { return CSV().Read(path) }

// CSVFormat says what [ReadCSV] would otherwise work out. A setter returns a changed copy.
type CSVFormat struct {
	delimiter, mark  rune
	header, lastLine int
	err              error
}

// CSV begins a format that leaves everything to be worked out:
//
//	table, err := data.CSV().OneColumn().DecimalComma().Read("signal.csv")
func CSV() CSVFormat { return CSVFormat{} }

// Delimiter sets what separates the cells: a comma, semicolon, tab, bar or space.
// A run of spaces counts as one.
func (f CSVFormat) Delimiter(delimiter rune) CSVFormat {
	if f.delimiter = delimiter; delimiterNames[delimiter] == "" {
		f.err = fmt.Errorf("Delimiter is %q: it must be a comma, semicolon, tab, bar or space", delimiter)
	}
	return f
}

// OneColumn says that each line is a single cell.
func (f CSVFormat) OneColumn() CSVFormat {
	f.delimiter = oneColumn
	return f
}

// DecimalPoint says that 1.234 is a little over one, and 1,234 over a thousand.
func (f CSVFormat) DecimalPoint() CSVFormat {
	f.mark = '.'
	return f
}

// DecimalComma says that 1,234 is a little over one, and 1.234 over a thousand.
func (f CSVFormat) DecimalComma() CSVFormat {
	f.mark = ','
	return f
}

// Header sets the line, from 1, that names the columns. The lines above it are passed over.
func (f CSVFormat) Header(line int) CSVFormat {
	f.header = line
	return f.needLine("Header", line)
}

// NoHeader says that no line names the columns. They are then "1", "2" and so on.
func (f CSVFormat) NoHeader() CSVFormat {
	f.header = noHeader
	return f
}

// LastLine sets the last line to read, to leave out totals or a second table.
func (f CSVFormat) LastLine(line int) CSVFormat {
	f.lastLine = line
	return f.needLine("LastLine", line)
}

func (f CSVFormat) needLine(setting string, line int) CSVFormat {
	if line < 1 {
		f.err = fmt.Errorf("%s is %d: it must be a line number, from 1", setting, line)
	}
	return f
}

// Read is [ReadCSV] in this format.
func (f CSVFormat) Read(path string) (*Table, error) {
	if f.err != nil {
		return nil, f.err
	}
	return readTable(path, f.parse)
}

// readTable parses a file, and puts its path on the table or the error.
func readTable(path string, parse func(content []byte) (*Table, error)) (table *Table, err error) {
	content, err := readFile(path)
	if err == nil {
		table, err = parse(content)
	}
	if err != nil {
		return nil, inFile(path, err)
	}
	table.path = path
	return table, nil
}

func (f CSVFormat) parse(content []byte) (*Table, error) {
	text, err := decode(content)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("the file is empty")
	}
	text, declared := cutDeclaration(firstLines(text, f.lastLine))
	if f.delimiter = cmp.Or(f.delimiter, declared); f.delimiter == 0 {
		if f.delimiter, err = findDelimiter(text); err != nil {
			return nil, err
		}
	}
	records, err := split(text, f.delimiter)
	if err != nil {
		return nil, err
	}
	parts, err := findLayout(records, f.header)
	if err != nil {
		return nil, err
	}
	parts.trim()
	width, err := parts.check(f.lastLine > 0)
	if err != nil {
		return nil, err
	}
	return f.table(parts, width), nil
}

// firstLines returns so many lines of text, or all of it if count is 0.
func firstLines(text string, count int) string {
	end := 0
	for line := range strings.Lines(text) {
		end += len(line)
		if count--; count == 0 {
			break
		}
	}
	return text[:end]
}

func (f CSVFormat) table(parts layout, width int) *Table {
	columns := tallies(parts.body)
	columns = append(columns, make([]tally, width-len(columns))...)
	marks := f.marks(columns)
	plainPoints := f.delimiter != ';' && f.delimiter != '\t' && !slices.Contains(marks, ',')
	t := &Table{rows: len(parts.body), width: width, header: parts.header.cells, cells: &sheet{parts, marks, plainPoints}, doubt: parts.doubt}
	headed := parts.header.line > 0
	for j, c := range columns {
		labels := headed && j == 0 && t.heading(0) == ""
		lost := c[word] == 0 && c[missing] > 0                // every value is missing
		inRow := !headed && t.rows == 1 && len(t.numeric) > 0 // a row vector has no columns of text
		if !labels && (c.numeric() || lost || inRow) {
			t.numeric = append(t.numeric, j)
		}
	}
	how, header := "one column", "no header"
	if f.delimiter != oneColumn {
		how = "cells between " + delimiterNames[f.delimiter]
	}
	if headed {
		header = fmt.Sprint("the header on line ", parts.header.line)
	}
	t.notes = []string{fmt.Sprintf("Read as %s, with %s and values on lines %d to %d.", how, header, parts.body[0].line, parts.body[t.rows-1].line)}
	return t
}

// marks returns each column's decimal mark, or 0 if nothing shows it. A column's own numbers
// decide, and failing them the other columns', if they agree.
func (f CSVFormat) marks(columns []tally) []rune {
	marks := make([]rune, len(columns))
	for j, c := range columns {
		switch {
		case f.mark != 0:
			marks[j] = f.mark
		case !c.numeric():
		case c[commaNumber] > c[pointNumber]:
			marks[j] = ','
		case c[pointNumber] > 0:
			marks[j] = '.'
		}
	}
	if point, comma := slices.Contains(marks, '.'), slices.Contains(marks, ','); point != comma {
		return slices.Repeat([]rune{slices.Max(marks)}, len(marks))
	}
	return marks
}

// sheet is the cells of a text file.
type sheet struct {
	layout
	marks []rune
	// plainPoints says that 1.234 needs no other evidence: the spreadsheets that group digits
	// with points put semicolons or tabs between cells.
	plainPoints bool
}

func (s *sheet) text(row, column int) string { return s.body[row].cell(column) }

func (s *sheet) number(row, column int) (float64, error) {
	r := s.body[row]
	cell, kind, mark := r.cell(column), r.kind(column), s.marks[column]
	fail := func(format string, args ...any) (float64, error) {
		return 0, errorAt(r.line, column+1, format, args...)
	}
	switch {
	case kind == empty:
		return fail("the value is missing")
	case kind == missing:
		return fail("the value is missing or not finite: the cell holds %s", quote(cell))
	case kind == word:
		return fail("%s is not a number", quote(cell))
	case kind == eitherMark && mark == 0 && (strings.Contains(cell, ",") || !s.plainPoints):
		point, _ := parse(cell, '.')
		comma, _ := parse(cell, ',')
		return fail("%s may be %v or %v: read the file with CSV().DecimalPoint() or CSV().DecimalComma()", quote(cell), point, comma)
	case kind == commaNumber && mark == 0:
		mark = ','
	}
	value, ok := parse(cell, cmp.Or(mark, '.'))
	if !ok {
		return fail("%s is not a number with the decimal mark %q, which the rest of the column has", quote(cell), mark)
	}
	if math.IsInf(value, 0) {
		return fail("%s is too large for a float64", quote(cell))
	}
	return value, nil
}

func (s *sheet) elsewhere(name string) string {
	const searched = 50 // rows of the body
	key := fold(name)
	for _, r := range slices.Concat(s.titles, s.body[:min(searched, len(s.body))]) {
		if slices.ContainsFunc(r.cells, func(cell string) bool { return fold(cell) == key }) {
			return fmt.Sprintf("; line %d has that name, so if it is the header, read the file with CSV().Header(%[1]d)", r.line)
		}
	}
	return ""
}
