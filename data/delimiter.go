package data

import (
	"cmp"
	"slices"
	"strings"
)

// sampleBytes is how much of a file's start decides its delimiter.
const sampleBytes = 64 << 10

var delimiterNames = map[rune]string{'\t': "tabs", ';': "semicolons", '|': "bars", ',': "commas", ' ': "spaces"}

// reading is how well one delimiter explains a sample of a file.
type reading struct {
	delimiter rune
	digits    int    // that fall in cells that are numbers
	first     record // the first that has a number
	width     int    // the commonest among the records that have a number
	ragged    bool   // some of them have another
	wordy     bool   // some of them have words too
	above     int    // the width of the record before the first of the commonest width
}

func read(sample string, delimiter rune) reading {
	records, _ := split(sample, delimiter) // an error here will come again, if this delimiter is right
	r, widths := reading{delimiter: delimiter}, map[int]int{}
	for _, row := range records {
		if !row.hasNumber() || isComment(row) {
			continue
		}
		if widths[len(row.cells)]++; widths[len(row.cells)] >= widths[r.width] {
			r.width = len(row.cells)
		}
		r.wordy = r.wordy || len(row.cells) == r.width && slices.Contains(row.kinds, word)
		for j, cell := range row.cells {
			if row.kinds[j].isNumber() {
				r.digits += countDigits(cell)
			}
		}
	}
	if i := slices.IndexFunc(records, func(row record) bool { return row.hasNumber() && len(row.cells) == r.width }); i >= 0 {
		r.first = records[i]
		if i > 0 {
			r.above = len(uncomment(records[i-1]).cells)
		}
	}
	r.ragged = len(widths) > 1
	return r
}

func countDigits(cell string) (count int) {
	for _, r := range cell {
		if !notDigit(r) {
			count++
		}
	}
	return count
}

// headed reports whether the record above the numbers splits as they do.
func (r reading) headed() bool { return r.above > 1 && r.above >= r.width }

// findDelimiter returns the delimiter under which the header fits the rows and the most
// digits make numbers.
func findDelimiter(text string) (rune, error) {
	sample := text[:min(len(text), sampleBytes)]
	if end := strings.LastIndexByte(sample, '\n'); end > sampleBytes/2 && len(sample) < len(text) {
		sample = sample[:end]
	}
	var readings []reading
	for _, delimiter := range "\t;|, " {
		if !strings.ContainsRune(sample, delimiter) {
			continue
		}
		r := read(sample, delimiter)
		if delimiter == ' ' && (r.width < 2 || r.wordy && (len(readings) > 0 || !r.headed())) {
			continue // the spaces are those of ordinary text
		}
		if r.digits > 0 {
			readings = append(readings, r)
		}
	}
	single := read(sample, oneColumn)
	if len(readings) == 0 {
		return oneColumn, nil
	}
	best := slices.MaxFunc(readings, func(a, b reading) int { return cmp.Compare(a.score(), b.score()) })
	switch {
	case single.digits < best.digits, best.headed() && best.width > 1:
		return best.delimiter, nil
	case best.width == 1, best.ragged, best.above == 1, single.digits > best.digits:
		return oneColumn, nil
	}
	// Each line is one number, or several, and nothing says which.
	return 0, errorAt(best.first.line, 1, "%s may be one number or %d: read the file with CSV().OneColumn() or CSV().Delimiter(%q)",
		quote(strings.Join(best.first.cells, string(best.delimiter))), best.width, best.delimiter)
}

func (r reading) score() int {
	if r.headed() && r.width > 1 {
		return r.digits + sampleBytes
	}
	return r.digits
}

// cutDeclaration blanks a first line such as "sep=;", by which a file tells Excel its delimiter.
func cutDeclaration(text string) (rest string, delimiter rune) {
	line, _, _ := strings.Cut(text, "\n")
	if name, found := strings.CutPrefix(strings.ToLower(strings.Trim(line, `"`)), "sep="); found && len(name) == 1 && delimiterNames[rune(name[0])] != "" {
		return text[len(line):], rune(name[0])
	}
	return text, 0
}
