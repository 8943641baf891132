// Package rowfile reads and writes a table's rows as text: TSV, CSV and JSON Lines.
// The formats are described in docs/import-export.md.
package rowfile

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/minkedb/minke/internal/cell"
)

// Format is a kind of file. The empty one leaves the choice to the file's name or contents.
type Format string

// The formats. TSV has no quoting, as in ImportTsv.
const (
	TSV   Format = "tsv"
	CSV   Format = "csv"
	JSONL Format = "jsonl"
)

// The special names in a list of columns.
const (
	RowKey       = "HBASE_ROW_KEY"
	TimestampKey = "HBASE_TS_KEY"
	TTLKey       = "HBASE_CELL_TTL"
	Ignored      = "-"
)

// MaxLine is the most bytes in a line, or in a CSV record of several.
const MaxLine = 64 << 20

// Dialect is what reading and writing a file must agree on.
type Dialect struct {
	Format Format
	// Separator replaces the tab or the comma, if it is not zero.
	Separator byte
	// Escaped fields have \xNN for a backslash, a control character, a separator or a byte that is not UTF-8.
	Escaped bool
	// Verbatim turns off the apostrophe that keeps a spreadsheet from taking a CSV field for a formula.
	Verbatim bool
}

// FormatOf returns the format that a file's name suggests, if any.
func FormatOf(name string) Format {
	switch filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz")) {
	case ".csv":
		return CSV
	case ".tsv", ".tab":
		return TSV
	case ".jsonl", ".ndjson", ".json":
		return JSONL
	}
	return ""
}

// Compressed reports whether a file's name says that it is gzipped.
func Compressed(name string) bool { return strings.EqualFold(filepath.Ext(name), ".gz") }

func (d Dialect) separator() byte {
	switch {
	case d.Separator != 0:
		return d.Separator
	case d.Format == CSV:
		return ','
	}
	return '\t'
}

// ParseSeparator reads a separator as people write it: the character, "tab", \t or \xNN.
func ParseSeparator(text string) (byte, error) {
	if text == "tab" || text == `\t` {
		return '\t', nil
	}
	b := cell.AppendUnescaped(nil, []byte(text))
	if len(b) != 1 || b[0] >= utf8.RuneSelf || strings.ContainsRune("\x00\r\n\"", rune(b[0])) {
		return 0, fmt.Errorf(`%q cannot be a separator: give one ASCII character, tab or \xNN`, text)
	}
	return b[0], nil
}

func appendEscaped(dst, text []byte, separator byte) []byte {
	const digits = "0123456789ABCDEF"
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if b := text[0]; b < ' ' || b == 0x7f || b == '\\' || b == separator || r == utf8.RuneError && size == 1 || r == '\uFEFF' {
			for _, b := range text[:size] {
				dst = append(dst, '\\', 'x', digits[b>>4], digits[b&15])
			}
		} else {
			dst = append(dst, text[:size]...)
		}
		text = text[size:]
	}
	return dst
}

// looksLikeFormula reports whether a spreadsheet would run the field, once any apostrophes before it were gone.
// Such a field is written with one more apostrophe, and read with one less.
func looksLikeFormula(field []byte) bool {
	for len(field) > 0 && field[0] == '\'' {
		field = field[1:]
	}
	if len(field) == 0 {
		return false
	}
	switch field[0] {
	case '=', '@', '\t', '\r':
		return true
	case '+', '-':
		return len(field) > 1 && !isNumber(field)
	}
	return false
}

func isNumber(field []byte) bool {
	_, err := strconv.ParseFloat(string(field), 64)
	return err == nil && bytes.ContainsAny(field, "0123456789")
}
